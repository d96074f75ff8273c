"""Relations between tuples of integers, in isl. A set is a relation to the empty tuple.

Equal relations are one object, and each operation is remembered. So a loop nest of a shape that was
met before costs next to nothing.
"""

from __future__ import annotations

import functools
import math
import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import ParamSpec, TypeVar, cast

import islpy as isl

from ..outcomes import Obstacle
from . import terms
from .boxes import BoundingBox
from .terms import Atom, Monomial, Term, remembered

# One operation on relations may take so many of isl's own steps. A short question that takes many
# has numbers that explode, and so does a division among numbers as wide as a machine integer.
LEAST_STEPS, STEPS_PER_CHARACTER, MOST_STEPS = 70_000, 200, 500_000
_WIDE_NUMBER, _DIVISION = re.compile(r"\d{15}"), re.compile("floor|mod|exists")
IN, OUT, PARAMETER = isl.dim_type.in_, isl.dim_type.out, isl.dim_type.param

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_PARAMETERS: dict[str, Monomial] = {}
_RELATIONS: weakref.WeakValueDictionary[str, Relation] = weakref.WeakValueDictionary()


def _budget_for(arguments: Sequence[object]) -> int:
    given = [each for each in arguments if isinstance(each, Relation)]
    if any(each.is_wide for each in given) and any(_DIVISION.search(e.text) for e in given):
        return LEAST_STEPS
    length = sum(len(each.text) for each in given)
    return min(LEAST_STEPS + STEPS_PER_CHARACTER * length, MOST_STEPS)


def _in_isl(compute: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Remembers a function that calls isl, and holds each call to the budget."""
    too_hard: set[object] = set()

    def budgeted(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        isl.DEFAULT_CONTEXT.set_max_operations(_budget_for(arguments))
        isl.DEFAULT_CONTEXT.reset_operations()
        try:
            if arguments not in too_hard:
                return compute(*arguments, **keywords)
        except isl.Error:
            too_hard.add(arguments)
        finally:
            isl.DEFAULT_CONTEXT.set_max_operations(0)
        raise Obstacle("proof-budget", "a question about the indices takes isl too many steps")

    return cast(Callable[Arguments, Result], functools.wraps(compute)(remembered(budgeted)))


class Relation:
    """Pairs of an input and an output tuple. Terms that do not vary are its parameters."""

    def __init__(self, map_: isl.Map, text: str) -> None:
        self.map, self.text = map_, text
        self.is_empty, self.is_wide = map_.is_empty(), bool(_WIDE_NUMBER.search(text))
        self.piece_count = map_.n_basic_map()
        self.inputs, self.outputs = map_.dim(IN), map_.dim(OUT)
        self.parameters = [_PARAMETERS[name] for name in _parameter_names(map_)]

    def __bool__(self) -> bool:
        return not self.is_empty

    @_in_isl
    def then(self, other: Relation) -> Relation:
        """This relation followed by the other."""
        return _of(self.map.apply_range(other.map))

    @_in_isl
    def inverse(self) -> Relation:
        """The pairs the other way round."""
        return _of(self.map.reverse())

    @_in_isl
    def __and__(self, other: Relation) -> Relation:
        return _of(self.map.intersect(other.map))

    @_in_isl
    def __or__(self, other: Relation) -> Relation:
        return _merged(self.map.union(other.map))

    @_in_isl
    def beside(self, other: Relation) -> Relation:
        """The union, with its pieces as they are."""
        return _of(self.map.union(other.map))

    @_in_isl
    def is_function(self) -> bool:
        """Whether no input has two outputs."""
        return self.map.is_single_valued()

    @_in_isl
    def __sub__(self, other: Relation) -> Relation:
        return _merged(self.map.subtract(other.map))

    @_in_isl
    def __le__(self, other: Relation) -> bool:
        return self is other or self.map.is_subset(other.map)

    @_in_isl
    def within(self, inputs: Relation) -> Relation:
        """The pairs whose input starts with a point of the set."""
        return _of(self.map.intersect_domain(_padded(inputs, self.inputs)))

    @_in_isl
    def merged(self) -> Relation:
        """The same pairs, in fewer pieces if isl finds such."""
        return _merged(self.map)

    @_in_isl
    def solved(self) -> Relation:
        """The same pairs, with the equations that bounds imply, as between digits of indices."""
        # With parameters, the equations bring divisions that make the last write harder to find.
        solved = self.map if self.parameters else self.map.detect_equalities()
        return _of(solved.remove_redundancies())

    @_in_isl
    def prefixes(self, inputs: int, outputs: int = 0) -> Relation:
        """The pairs cut to these lengths. With no outputs, that is a set."""
        cut = self.map.project_out(IN, inputs, self.inputs - inputs)
        return _merged(cut.project_out(OUT, outputs, self.outputs - outputs))

    def domain(self) -> Relation:
        """The set of inputs."""
        return self.prefixes(self.inputs)

    def range(self) -> Relation:
        """The set of outputs."""
        return self.inverse().domain()

    @_in_isl
    def flattened(self) -> Relation:
        """The set of each input followed by its output."""
        return _of(self.map.move_dims(IN, self.inputs, OUT, 0, self.outputs))

    @_in_isl
    def unflattened(self, inputs: int) -> Relation:
        """The relation from the first numbers of each point of a set to the rest."""
        return _of(self.map.move_dims(OUT, 0, IN, inputs, self.inputs - inputs))

    @_in_isl
    def with_equal(self, count: int) -> Relation:
        """The pairs with `count` more numbers on each side, which are the same on both."""
        wider = self.map.add_dims(IN, count).add_dims(OUT, count)
        for k in range(count):
            wider = wider.equate(IN, self.inputs + k, OUT, self.outputs + k)
        return _of(wider)

    @_in_isl
    def last(self) -> Relation:
        """For each input, its lexicographically greatest output."""
        return _merged(self.map.lexmax())

    @_in_isl
    def closure(self) -> tuple[Relation, bool]:
        """A superset of the relation applied once or more often, and whether it is exact."""
        closed, is_exact = self.map.transitive_closure()
        return _merged(closed), bool(is_exact)

    @_in_isl
    def hull(self, *, keeps_bounds: bool) -> Relation:
        """The pairs that meet each equation, and maybe each inequality, that all of these meet."""
        hull = self.map.affine_hull()
        if keeps_bounds:
            hull = hull.intersect(self.map.compute_divs().unshifted_simple_hull())
        return _of(isl.Map.from_basic_map(hull))

    @_in_isl
    def for_any(self, parameters: tuple[Monomial, ...]) -> Relation:
        """The pairs that are there for some value of these parameters."""
        map_ = self.map
        for name in (terms.label_of(each) for each in parameters if each in self.parameters):
            map_ = map_.project_out(PARAMETER, map_.find_dim_by_name(PARAMETER, name), 1)
        return _of(map_)

    @_in_isl
    def pieces(self) -> list[Relation]:
        """Convex relations whose union is this one."""
        pieces = (_of(isl.Map.from_basic_map(piece)) for piece in self.map.get_basic_maps())
        return [piece for piece in pieces if piece]

    @_in_isl
    def constraints(self) -> list[Term]:
        """Conditions that hold on the whole of a convex set."""
        found: list[Term] = []
        for constraint in self.map.domain().remove_divs().simple_hull().get_constraints():
            parts: list[tuple[Monomial, isl.Val]] = [((), constraint.get_constant_val())]
            for k, atom in enumerate(terms.counters(self.inputs)):
                parts.append(((atom,), constraint.get_coefficient_val(isl.dim_type.set, k)))
            for k, monomial in enumerate(self.parameters):
                parts.append((monomial, constraint.get_coefficient_val(PARAMETER, k)))
            term = terms.polynomial((monomial, int(str(weight))) for monomial, weight in parts)
            found += [term, -term] if constraint.is_equality() else [term]
        return found

    @_in_isl
    def extremes(self, term: Term) -> tuple[int | None, int | None]:
        """The least and the greatest value of a term on a set; None where there is none."""
        values = _affine(term, self.inputs).intersect_domain(self.map.domain())
        ends = isl.Map.from_pw_aff(values).range().project_out_all_params()
        least, greatest = ends.dim_min_val(0), ends.dim_max_val(0)
        return _finite(least), _finite(greatest)

    def box(self) -> BoundingBox:
        """Bounds on each number of the inputs. There are none if isl does not find them in time."""
        try:
            ends = list(map(self.domain().extremes, terms.counters(self.inputs)))
        except Obstacle:
            ends = [(None, None)] * self.inputs
        return tuple((-math.inf if a is None else a, math.inf if b is None else b) for a, b in ends)

    @_in_isl
    def small_point(self) -> tuple[dict[Monomial, int], tuple[int, ...]]:
        """Parameters near zero for which the set has a point, and one such point."""
        count = len(self.parameters)
        points = self.map.move_dims(IN, 0, PARAMETER, 0, count).domain()
        numbers = []
        for k in range(count + self.inputs):
            above = points.lower_bound_val(isl.dim_type.set, k, isl.Val(0))
            number = points.dim_max_val(k) if above.is_empty() else above.dim_min_val(k)
            points = points.fix_val(isl.dim_type.set, k, number)
            numbers.append(int(str(number)))
        return dict(zip(self.parameters, numbers)), tuple(numbers[count:])

    def fixed(self, values: Mapping[Monomial, int]) -> Relation:
        """The relation for these values of its parameters."""
        given = tuple(each for each in self.parameters if each in values)
        fixings = (terms.equal(terms.polynomial([(each, 1)]), values[each]) for each in given)
        return self.within(points(0, tuple(fixings))).for_any(given)

    @remembered
    def image(self, point: tuple[int, ...]) -> tuple[int, ...] | None:
        """The first output for one input, in a relation with no parameters."""
        map_ = self.map
        for k, number in enumerate(point):
            map_ = map_.fix_val(IN, k, isl.Val(str(number)))
        if (found := map_.range().sample_point()).is_void():
            return None
        values = (found.get_coordinate_val(isl.dim_type.set, k) for k in range(self.outputs))
        return tuple(int(str(value)) for value in values)


def _finite(value: isl.Val) -> int | None:
    return int(str(value)) if value.is_int() else None


def _parameter_names(map_: isl.Map) -> list[str]:
    return [str(map_.get_dim_name(PARAMETER, k)) for k in range(map_.dim(PARAMETER))]


def _of(map_: isl.Map) -> Relation:
    map_ = map_.drop_unused_params() if map_.dim(PARAMETER) else map_
    text = _text_of(map_)
    if (found := _RELATIONS.get(text)) is None:
        found = _RELATIONS[text] = Relation(map_, text)
    return found


def _text_of(map_: isl.Map) -> str:
    """isl's printer crashes if the budget ends while it runs, so it has none."""
    budget = isl.DEFAULT_CONTEXT.get_max_operations()
    isl.DEFAULT_CONTEXT.set_max_operations(0)
    try:
        if map_.n_basic_map() < 2:
            return map_.to_str()
        # Given several pieces, it factors out what they share, and that can recurse without end.
        return "\n".join(piece.to_str() for piece in map_.get_basic_maps())
    finally:
        isl.DEFAULT_CONTEXT.set_max_operations(budget)


def _merged(map_: isl.Map) -> Relation:
    """With as few pieces as isl finds. That is slow, so it follows only what makes new pieces."""
    if map_.n_basic_map() < 2:
        return _of(map_)
    # isl can crash while it merges a piece that has rational points but no integer one.
    pieces = (isl.Map.from_basic_map(each) for each in map_.get_basic_maps() if not each.is_empty())
    return _of(functools.reduce(isl.Map.union, pieces, isl.Map.empty(map_.get_space())).coalesce())


def _padded(set_: Relation, depth: int) -> isl.Set:
    return set_.map.domain().add_dims(isl.dim_type.set, depth - set_.inputs)


@remembered
def _universe(depth: int) -> isl.Set:
    return isl.Set.universe(isl.Space.set_alloc(isl.DEFAULT_CONTEXT, 0, depth))


@remembered
def _affine(term: Term, depth: int) -> isl.PwAff:
    """What is not affine becomes a parameter, which is right for one instance at a time."""
    total = _universe(depth).pw_aff_on_domain_val(isl.Val(str(terms.constant_part(term))))
    for monomial, weight in terms.monomials(term):
        if monomial:
            total = total.add(_factor(monomial, depth).scale_val(isl.Val(str(weight))))
    return total


@remembered
def _factor(monomial: Monomial, depth: int) -> isl.PwAff:
    atom, universe = monomial[0], _universe(depth)
    if len(monomial) > 1 or is_parameter(atom):
        name = terms.label_of(monomial)
        _PARAMETERS[name] = monomial
        return isl.PwAff(f"[{name}] -> {{ [({name})] }}").insert_domain(universe.get_space())
    if atom.operator == "counter":
        space = isl.LocalSpace.from_space(universe.get_space())
        return isl.PwAff.var_on_domain(space, isl.dim_type.set, atom.parts[0])
    parts = [_affine(part, depth) for part in atom.parts]
    if atom.operator == "min":
        return functools.reduce(isl.PwAff.min, parts)
    if atom.operator == "choice":
        return _where(atom.parts[0], depth).indicator_function().cond(parts[1], parts[2])
    if atom.operator == "floor":
        return parts[0].scale_down_val(isl.Val(str(atom.parts[1]))).floor()
    term, bits = atom.parts
    return _affine(term - (1 << bits) * terms.floor(term + (1 << bits - 1), 1 << bits), depth)


def is_parameter(atom: Atom) -> bool:
    """Whether isl knows nothing of how the atom is computed."""
    is_opaque_quotient = atom.operator == "floor" and not (
        isinstance(atom.parts[1], int) and atom.parts[1] > 0
    )
    return atom.operator == "input" or is_opaque_quotient


@remembered
def _where(condition: Term, depth: int) -> isl.Set:
    for monomial, weight in terms.monomials(condition):
        if len(monomial) == 1 and monomial[0].operator == "min":
            rest = condition - weight * monomial[0]
            sets = (_where(terms.plain(rest + weight * p), depth) for p in monomial[0].parts)
            return functools.reduce(isl.Set.intersect if weight > 0 else isl.Set.union, sets)
    return _affine(condition, depth).nonneg_set()


@remembered
def _where_all(conditions: tuple[Term, ...], depth: int) -> isl.Set:
    """Most questions add one condition to a domain, so the set without the last is kept too."""
    if not conditions:
        return _universe(depth)
    return _where_all(conditions[:-1], depth).intersect(_where(conditions[-1], depth))


@_in_isl
def points(depth: int, conditions: tuple[Term, ...] = ()) -> Relation:
    """The set of values of `depth` counters for which each condition holds."""
    return _merged(isl.Map.from_domain(_where_all(conditions, depth)))


@_in_isl
def function(depth: int, results: tuple[Term, ...]) -> Relation:
    """The relation from `depth` counters to the values of these terms."""
    found = isl.Map.from_domain(_universe(depth))
    for result in results:
        found = found.flat_range_product(isl.Map.from_pw_aff(_affine(result, depth)))
    return _merged(found)


def identity(depth: int) -> Relation:
    """Each tuple of this length with itself."""
    return function(depth, terms.counters(depth))


def product(inputs: Relation, outputs: Relation) -> Relation:
    """Each point of one set with each point of the other."""
    return inputs.then(outputs.inverse())


@_in_isl
def earlier(length: int) -> Relation:
    """From each tuple to those that are lexicographically less."""
    return _of(isl.Map.lex_gt(_universe(length).get_space()))


@_in_isl
def are_contradictory(depth: int, conditions: tuple[Term, ...]) -> bool:
    """Whether no rational point meets the conditions, which is quick to tell."""
    rest = functools.reduce(isl.Set.intersect, (_where(each, depth) for each in conditions))
    return all(piece.remove_redundancies().plain_is_empty() for piece in rest.get_basic_sets())
