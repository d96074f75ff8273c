"""The integer ops as terms. A result is right modulo 2 ** bits; `exact` makes a number of it."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir import Operation
from ...ir.dialects import arith
from ...ir.semantics import wrap
from ...ir.types import IndexType, IntegerType, Type, element_of
from ..index import terms
from ..index.facts import Domain, Facts
from ..index.terms import Atom, Term, choice, floor, remembered
from .model import Apply
from .program import Common

_HIGHEST_TERM = 8
_MOST_MONOMIALS = 32
_SIGNED_CASTS = (arith.IndexCast, arith.ExtSI, arith.TruncI)
_UNSIGNED_CASTS = (arith.IndexCastUI, arith.ExtUI)
_WITH_FORMULAS = (arith.IntegerBinary, arith.CmpI, arith.Select, *_SIGNED_CASTS, *_UNSIGNED_CASTS)


def is_integer(type_: Type) -> bool:
    """Whether it is an integer or an index, or a vector of those."""
    return isinstance(element_of(type_), IntegerType | IndexType) and "tensor" not in str(type_)[:6]


def exact(term: Term, bits: int) -> Term:
    """The signed number that an integer of this width holds."""
    if isinstance(term, Atom):
        is_narrow = term.operator == "wrap" and term.parts[1] <= bits
        is_flag = term.operator == "choice" and term.parts[1:] == (-1, 0)
        if is_narrow or is_flag or term.operator in ("counter", "input"):
            return term
    return terms.wrap(term, bits)


def rewrapped(term: Term, bits: int, fitting: Sequence[Term] = ()) -> Term:
    """`exact` trusts a lone counter or input. So one that others cancel to must show its wrap."""
    is_lone = isinstance(term, Atom) and term.operator in ("counter", "input")
    return terms.wrap(term, bits) if is_lone and term not in fitting else term


def at_lane(term: Term, point: tuple[Term, ...], bits: int) -> Term:
    """The integer that one lane of a vector holds."""
    found = terms.at(term, point)
    return found if exact(term, bits) is term else rewrapped(found, bits)


def _unsigned(number: Term, bits: int) -> Term:
    return choice(number, number, number + (1 << bits))


def truth(flag: Term) -> Term:
    """The condition that an exact `i1` is true, which is -1."""
    is_choice_ = isinstance(flag, Atom) and flag.operator == "choice" and flag.parts[1:] == (-1, 0)
    return flag.parts[0] if is_choice_ else terms.negated(flag)


def flag_of(condition: Term) -> Term:
    """The `i1` that says whether the condition holds."""
    return choice(condition, -1, 0)


def flags_of(op: Operation) -> set[str]:
    """The op's flags, each of which may make its result poison."""
    words = set(getattr(op, "overflow", "").replace(",", " ").split()) - {"none"}
    return words | {key for key in ("isExact", "nonNeg") if key in op.attributes}


def is_choice(op: Operation) -> bool:
    """Whether the op's result may be sound though an operand is poison."""
    return isinstance(op, arith.Select)


def has_formula(node: Apply) -> bool:
    """Whether the node is an integer op on its operands, lane by lane."""
    op = node.op
    if not isinstance(op, _WITH_FORMULAS) or len(node.operands) != len(op.operands):
        return False
    return all(is_integer(value.type) for value in (*op.operands, *op.results))


def is_small(term: Term) -> bool:
    """Whether a term is small enough for isl. A larger one is left as the op that computes it."""
    is_low = all(atom.height <= _HIGHEST_TERM for atom in terms.atoms_in(term))
    parts = terms.monomials(term)
    return is_low and len(parts) <= _MOST_MONOMIALS and all(len(m) <= 8 for m, _ in parts)


def formula(op: Operation, operands: Sequence[Term], common: Common) -> Term | None:
    """The result of an op where it is defined and no flag makes it poison, if one is known."""
    bits, result_bits = (
        getattr(element_of(value.type), "inherent_bits", None) or common.bits
        for value in (op.operands[-1], op.results[0])
    )
    if isinstance(op, arith.Wrapping):
        found = type(op).function(*operands)
    elif isinstance(op, arith.Select):
        found = choice(truth(exact(operands[0], 1)), *(exact(arm, bits) for arm in operands[1:]))
    elif isinstance(op, arith.Conversion):
        number = exact(operands[0], min(bits, result_bits))
        number = terms.wrap(number, result_bits) if result_bits < bits else number
        is_widened = isinstance(op, _UNSIGNED_CASTS) and bits < result_bits
        found = _unsigned(number, bits) if is_widened else number
    else:
        found = _binary(op, exact(operands[0], bits), exact(operands[1], bits), bits)
    # In `x - x`, the term would forget that the result is poison if `x` is.
    if found is None or not is_small(found) or common.doubtful(*operands) - terms.inputs_in(found):
        return None
    if isinstance(op, arith.Wrapping) and common.doubtful(*operands):
        cancelled = set(terms.atoms_in(*operands)).difference(terms.atoms_in(found))
        if common.doubtful(*cancelled):
            return None
    return rewrapped(terms.plain(found), result_bits, operands if bits <= result_bits else ())


def _binary(op: Operation, a: Term, b: Term, bits: int) -> Term | None:
    word = op.predicate if isinstance(op, arith.CmpI) else op.name.removeprefix("arith.")
    if isinstance(op, arith.Shift):
        if not (isinstance(b, int) and 0 <= b < bits):
            return None
        return (
            a * 2**b if word == "shli" else floor(_unsigned(a, bits) if op.is_unsigned else a, 2**b)
        )
    if word[0] == "u" or word.endswith("ui"):
        a, b = _unsigned(a, bits), _unsigned(b, bits)
    match word:
        case "eq" | "ne":
            return flag_of(terms.equal(a, b) if word == "eq" else terms.negated(terms.equal(a, b)))
        case "slt" | "ult" | "sle" | "ule":
            return flag_of(b - a - word.endswith("t") * 1)
        case "sgt" | "ugt" | "sge" | "uge":
            return flag_of(a - b - word.endswith("t") * 1)
        case "minsi" | "minui":
            return terms.minimum(a, b)
        case "maxsi" | "maxui":
            return terms.maximum(a, b)
        case "andi" | "ori" | "xori":
            return _bitwise(op, a, b, bits)
    if b == 0:
        return None
    down = choice(b, floor(a, b), floor(-a, -b))
    up = choice(b, -floor(-a, b), -floor(a, -b))
    if word.startswith(("floordiv", "divui", "remui", "ceildiv")):
        quotient = up if word.startswith("ceildiv") else down
    else:
        quotient = choice(b, choice(a, floor(a, b), -floor(-a, b)), choice(a, up, down))
    return a - quotient * b if word.startswith("rem") else quotient


def _bitwise(op: Operation, a: Term, b: Term, bits: int) -> Term | None:
    assert isinstance(op, arith.IntegerBinary)
    if isinstance(a, int) and isinstance(b, int):
        return wrap(type(op).function(a, b), bits)
    if bits == 1:
        both, either = terms.all_of(truth(a), truth(b)), terms.any_of(truth(a), truth(b))
        if isinstance(op, arith.XOrI):
            return flag_of(terms.all_of(either, terms.negated(both)))
        return flag_of(both if isinstance(op, arith.AndI) else either)
    if b == (-1 if isinstance(op, arith.AndI) else 0):
        return a
    is_low_mask = isinstance(op, arith.AndI) and isinstance(b, int) and b > 0 and not b & b + 1
    return a - floor(a, b + 1) * (b + 1) if is_low_mask else None


@remembered
def strict_inputs(term: Term) -> frozenset[Atom]:
    """The inputs that make the term poison if they are."""
    found = set[Atom]()
    for atom in terms.atoms_in(term):
        if atom.operator == "choice":
            condition, if_true, if_false = map(strict_inputs, atom.parts)
            found |= condition | (if_true & if_false)
        elif atom.operator != "counter":
            found.update(
                [atom] if atom.operator == "input" else (), *map(strict_inputs, atom.parts)
            )
    return frozenset(found)


def learn(facts: Facts, condition: Term, domain: Domain) -> None:
    """Adds a fact of the old program.

    An index that grows with a counter leaves its bounds before it can wrap. So the fact is first
    added for the instances on which nothing has wrapped, and that may show that nothing does.
    """
    if not terms.inputs_in(condition, *domain.conditions):
        return
    plainer, fitting = terms.without_wraps(condition, lambda atom: bool(atom.counters))
    if plainer != condition:
        facts.add(plainer, domain.where(fitting))
        facts.forget_doubts()
        condition = facts.simplified(condition, domain)
    facts.add(condition, domain)
