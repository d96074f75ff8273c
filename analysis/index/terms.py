"""Integers as sympy polynomials over *atoms*. A constant is a plain int.

A *condition* is a term too: it holds where the term is at least zero. sympy's own `floor` and `Mod`
simplify wrongly on integer symbols, so each operation that is not a ring's is an atom.
"""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Literal, cast

import sympy

from ...ir.affine import Number
from ...ir.semantics import wrap as wrap_int

Term = Number  # an int or a sympy expression; sympy's operators are not typed
Kind = Literal["counter", "input", "floor", "wrap", "min", "choice"]
Monomial = tuple["Atom", ...]

TRUE, FALSE = 0, -1
remembered = lru_cache(maxsize=1 << 16)


class Atom(sympy.Dummy):
    """A loop counter, an input, or an operation on terms. Equal atoms are one object."""

    operator: Kind
    parts: tuple[Term, ...]
    label: str  # its name in isl
    counters: frozenset[int]  # the loops that it varies with, by depth
    inputs: frozenset[Atom]
    is_affine: bool  # in the counters; whatever does not vary is a parameter
    height: int

    __hash__ = object.__hash__  # much quicker than sympy's


@lru_cache(maxsize=1 << 18)
def _atom(kind: Kind, *parts: Term) -> Atom:
    made = cast(Atom, Atom(kind))
    made.operator, made.parts = kind, parts
    made.counters = frozenset(parts if kind == "counter" else counters_in(*parts))
    made.inputs = inputs_in(*parts) | ({made} if kind == "input" else set())
    made.height = 1 + max((atom.height for part in parts for atom in atoms_in(part)), default=0)
    is_opaque = kind == "input" or (kind == "floor" and not isinstance(parts[1], int))
    made.is_affine = not made.counters or (not is_opaque and all(map(is_affine, parts)))
    if kind in ("counter", "input") and len(parts) == 1:
        made.label = f"{'i' if kind == 'counter' else 'p'}{parts[0]}".replace("-", "_")
    else:
        spelt = [[(label_of(m), c) for m, c in monomials(part)] for part in parts]
        made.label = kind + hashlib.sha256(repr(spelt).encode()).hexdigest()[:24]
    return made


@remembered
def counter(depth: int) -> Atom:
    """The counter of the loop that has `depth` loops around it."""
    return _atom("counter", depth)


@remembered
def counters(stop: int, start: int = 0) -> tuple[Atom, ...]:
    """The counters from one depth up to another."""
    return tuple(map(counter, range(start, stop)))


def input_(number: int, arguments: Iterable[Term] = ()) -> Atom:
    """An unknown integer, or an unknown function of some terms."""
    return _atom("input", number, *arguments)


def is_not_poison(unknown: Atom) -> Term:
    """The condition that an input is not poison. It is an input itself."""
    number, *arguments = unknown.parts
    return input_(-1 - number, arguments)


def label_of(monomial: Monomial) -> str:
    """A name that only this product has."""
    return "x".join(atom.label for atom in monomial)


@remembered
def monomials(term: Term) -> tuple[tuple[Monomial, int], ...]:
    """Each product of atoms in the expanded term, with its coefficient."""
    if isinstance(term, int):
        return (((), term),) if term else ()
    found = []
    for part, coefficient in _expanded(term).as_coefficients_dict().items():
        powers = () if part == 1 else part.as_powers_dict().items()
        factors = (atom for atom, power in powers for _ in range(power))
        if coefficient:
            found.append((tuple(sorted(factors, key=lambda atom: atom.label)), int(coefficient)))
    return tuple(sorted(found, key=lambda entry: label_of(entry[0])))


@remembered
def _expanded(term: Term) -> Term:
    """sympy takes long to find that there is nothing to expand."""
    factors = (each for part in sympy.Add.make_args(term) for each in sympy.Mul.make_args(part))
    return term if all(each.as_base_exp()[0].is_Atom for each in factors) else sympy.expand(term)


def polynomial(parts: Iterable[tuple[Monomial, int]]) -> Term:
    """The sum of monomials, each times its coefficient."""
    return total(_multiplied(weight, *monomial) for monomial, weight in parts)


_multiplied = remembered(sympy.Mul)


def total(summands: Iterable[Term]) -> Term:
    """The sum, expanded. sympy sorts a sum each time that it grows, so it gets all at once."""
    return plain(sympy.Add(*summands))


@remembered
def product(first: Term, second: Term) -> Term:
    """The product, expanded."""
    pairs = itertools.product(monomials(first), monomials(second))
    return polynomial((a + b, x * y) for (a, x), (b, y) in pairs)


@remembered
def plain(term: Term) -> Term:
    """The expanded term, as an int if it is constant. Equal polynomials are then equal."""
    parts = monomials(term)
    if not any(monomial for monomial, _ in parts):
        return sum(weight for _, weight in parts)
    return _expanded(term)


def constant_part(term: Term) -> int:
    """The coefficient of no atom."""
    return sum(weight for monomial, weight in monomials(term) if not monomial)


@remembered
def atoms_in(*terms: Term) -> tuple[Atom, ...]:
    """The atoms that the terms are polynomials in."""
    return tuple({a: None for term in terms for monomial, _ in monomials(term) for a in monomial})


@remembered
def counters_in(*terms: Term) -> frozenset[int]:
    """The loops that the terms vary with."""
    return frozenset().union(*(atom.counters for atom in atoms_in(*terms)))


@remembered
def inputs_in(*terms: Term) -> frozenset[Atom]:
    """The inputs that the terms are computed from."""
    return frozenset().union(*(atom.inputs for atom in atoms_in(*terms)))


@remembered
def is_polynomial(term: Term) -> bool:
    """Whether each of its atoms is a counter or an input."""
    return all(atom.operator in ("counter", "input") for atom in atoms_in(term))


@remembered
def is_affine(term: Term) -> bool:
    """Whether isl can follow how the term varies with the counters."""
    return all(
        (len(monomial) == 1 and monomial[0].is_affine) or not any(a.counters for a in monomial)
        for monomial, _ in monomials(term)
    )


@remembered
def floor(dividend: Term, divisor: Term) -> Term:
    """The quotient, rounded down, for a positive divisor."""
    dividend, divisor = plain(dividend), plain(divisor)
    if isinstance(dividend, int) and isinstance(divisor, int) and divisor > 0:
        return dividend // divisor
    if not isinstance(divisor, int) and (parts := divided(dividend, divisor))[1] == 0:
        return parts[0]
    return dividend if divisor == 1 or dividend == 0 else _atom("floor", dividend, divisor)


@remembered
def wrap(term: Term, bits: int) -> Term:
    """The signed number that a machine integer holds, if it is `term` modulo 2 ** bits."""
    term = modular(term, bits)
    return term if isinstance(term, int) else _atom("wrap", term, bits)


@remembered
def modular(term: Term, bits: int) -> Term:
    """The plainest term that is equal to this one modulo 2 ** bits."""

    def unwrapped(atom: Atom) -> Term:
        return atom.parts[0] if atom.operator == "wrap" and atom.parts[1] >= bits else atom

    term = replaced(term, unwrapped)
    parts = monomials(term)
    if all(wrap_int(weight, bits) == weight for _, weight in parts):
        return term
    return polynomial((monomial, wrap_int(weight, bits)) for monomial, weight in parts)


@remembered
def minimum(*terms: Term) -> Term:
    """The least of the terms."""
    distinct = dict.fromkeys(map(plain, terms))
    numbers = [term for term in distinct if isinstance(term, int)]
    parts = [*sorted(numbers)[:1], *(term for term in distinct if not isinstance(term, int))]
    return parts[0] if len(parts) == 1 else _atom("min", *parts)


@remembered
def maximum(*terms: Term) -> Term:
    """The greatest of the terms."""
    return -minimum(*(-term for term in terms))


@remembered
def choice(condition: Term, if_true: Term, if_false: Term) -> Term:
    """One term where the condition holds, and the other elsewhere."""
    condition, if_true, if_false = map(plain, (condition, if_true, if_false))
    if isinstance(condition, int):
        return if_true if condition >= 0 else if_false
    return _atom("choice", condition, if_true, if_false)


@remembered
def all_of(*conditions: Term) -> Term:
    """The condition that each holds."""
    open_ = [each for each in map(plain, conditions) if not isinstance(each, int) or each < 0]
    if any(isinstance(each, int) for each in open_):
        return FALSE
    return minimum(*open_) if open_ else TRUE


@remembered
def any_of(*conditions: Term) -> Term:
    """The condition that one holds."""
    return negated(all_of(*map(negated, conditions)))


@remembered
def negated(condition: Term) -> Term:
    """The condition that this one does not hold."""
    return plain(-1 - condition)


@remembered
def equal(first: Term, second: Term) -> Term:
    """The condition that two terms are equal."""
    return all_of(first - second, second - first)


@remembered
def bounds(index: Term, size: Term) -> tuple[Term, Term]:
    """The conditions `0 <= index` and `index < size`."""
    return plain(index), total([size - 1, product(-1, index)])


@remembered
def below(index: Term, size: Term) -> Term:
    """The condition `0 <= index < size`."""
    return all_of(*bounds(index, size))


@remembered
def fits(term: Term, bits: int) -> Term:
    """The condition that a signed integer of this width can hold the term."""
    return below(term + (1 << bits - 1), 1 << bits)


def replaced(term: Term, new: Callable[[Atom], Term]) -> Term:
    """The polynomial with `new(atom)` in place of each of its atoms."""
    changes = {atom: other for atom in atoms_in(term) if (other := new(atom)) is not atom}
    if not changes:
        return plain(term)
    products = ((tuple(changes.get(a, a) for a in m), weight) for m, weight in monomials(term))
    return polynomial(products)


def rebuilt(atom: Atom, parts: Iterable[Term]) -> Term:
    """The atom's operation on other parts."""
    makers = {"floor": floor, "wrap": wrap, "min": minimum, "choice": choice}
    return (
        makers[atom.operator](*parts) if atom.operator in makers else _atom(atom.operator, *parts)
    )


def without_wraps(term: Term, is_chosen: Callable[[Atom], bool]) -> tuple[Term, Term]:
    """The term without some of its wraps, and the condition under which it is the same."""
    fitting: list[Term] = []

    def unwrapped(atom: Atom) -> Term:
        if atom.operator in ("counter", "input") or not is_chosen(atom):
            return atom
        parts = [replaced(part, unwrapped) for part in atom.parts]
        if atom.operator != "wrap":
            return rebuilt(atom, parts)
        fitting.append(fits(*parts))
        return parts[0]

    return replaced(term, unwrapped), all_of(*fitting)


def renamed(term: Term, new: Callable[[Atom], Term]) -> Term:
    """The term with `new(atom)` in place of each counter and input, at any depth."""

    def changed(atom: Atom) -> Term:
        if atom.operator == "counter":
            return new(atom)
        inner = cast(Atom, rebuilt(atom, (renamed(part, new) for part in atom.parts)))
        return new(inner) if atom.operator == "input" else inner

    return replaced(term, changed)


@remembered
def at(term: Term, point: tuple[Term, ...]) -> Term:
    """The term with `point[k]` in place of counter k."""
    return renamed(term, lambda a: point[a.parts[0]] if a.operator == "counter" else a)


@remembered
def divided(term: Term, divisor: Term) -> tuple[Term, Term]:
    """(a, b) such that the term is `a * divisor + b`, where b holds what does not divide."""
    if not isinstance(divisor, int):
        atoms = sorted(atoms_in(term, divisor), key=lambda atom: atom.label)
        quotients, remainder = sympy.reduced(term, [divisor], *atoms, auto=False)
        return plain(sum(quotients)), plain(remainder)
    whole = [(m, c // divisor) for m, c in monomials(term) if divisor and not (m and c % divisor)]
    return polynomial(whole), plain(term - polynomial(whole) * divisor)


COUNTER_LETTERS = "ijklmn"


def shown(term: Term, names: Mapping[int, str], letters: str = COUNTER_LETTERS) -> str:
    """The term as text. Inputs go by their numbers in `names`, and counters by `letters`."""

    def of_atom(atom: Atom) -> str:
        if atom.operator == "input":
            return names.get(atom.parts[0], "?")
        if atom.operator == "counter":
            return letters[atom.parts[0]] if atom.parts[0] < len(letters) else atom.label
        parts = [shown(part, names, letters) if atom.height < 5 else "..." for part in atom.parts]
        if atom.operator == "choice":
            return f"({parts[1]} if {parts[0]} >= 0 else {parts[2]})"
        return f"{'floordiv' if atom.operator == 'floor' else atom.operator}({', '.join(parts)})"

    text = ""
    for monomial, weight in monomials(term):
        factors = [str(abs(weight))] * (abs(weight) != 1 or not monomial)
        text += (" - " if weight < 0 else " + ") + "*".join([*factors, *map(of_atom, monomial)])
    return ("-" if text.startswith(" -") else "") + text[3:] or "0"
