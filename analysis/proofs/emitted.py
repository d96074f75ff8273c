"""Reads the ops that a rewrite would add, and keeps the list of what has been shown about them."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from ...ir import INDEX, Block, Operation, Value
from ...ir.affine import AffineMap
from ...ir.dialects import affine, arith, func, memref, views
from ..arithmetic.polynomials import Term, plain
from ..memory.elements import Element, indexable_base
from ..memory.scope import Scope
from ..outcomes import Obstacle, refuted, spelt, unknown

# Hints about an address, which are undefined if they are false.
PROMISES = ("alignment", "invariant")
_DEEPEST_EXPRESSION = 100


def needs_check(op: Operation) -> bool:
    """Whether a pure op can be undefined, or give poison, for operands that are neither."""
    return op.can_fail or bool(getattr(op, "overflow", "") or getattr(op, "exact", None))


def _is_argument_or_counter(value: Value) -> bool:
    holder = value.block.parent if value.op is None and value.block else None
    return isinstance(holder, func.Function) or value is getattr(holder, "variable", None)


class Reading:
    """Reads new index arithmetic as terms.

    Sums and products may wrap around, so a term is right only modulo the index width until it is
    shown to be in range.
    """

    def __init__(
        self, scope: Scope, certain: Collection[Block | None] | None, checked: set[Operation]
    ) -> None:
        self.scope = scope
        # The blocks that run only if the access does, so that its facts hold there.
        self.certain = certain
        self.checked = checked  # gains each op that is shown to be defined
        self.obligations: list[str] = []
        self._terms: dict[Value, Term] = {}
        self._depth = 0

    def require(self, goal: Term, claim: str, code: str = "") -> None:
        """Raises an Obstacle that quotes `claim`, unless `goal >= 0` is shown."""
        if self.scope.holds(goal):
            return
        witness = self.scope.witness(goal)
        failure = (
            refuted(f"it is false that {claim.removeprefix('that ')} ({witness})")
            if witness
            else unknown(f"could not show {claim}")
        )
        raise Obstacle(code, failure.message) if code else failure

    def require_equal(self, first: Term, second: Term, claim: str) -> None:
        """Raises an Obstacle that quotes `claim`, unless the terms are shown to be equal."""
        if first != second:
            self.require(first - second, claim)
            self.require(second - first, claim)

    def require_exact(self, term: Term, lowest: int, role: str) -> None:
        """Raises an Obstacle unless the term is at least `lowest`, and fits an index."""
        low, high = self.scope.interval(term)
        if lowest <= low and high <= self.scope.largest:
            return
        shown = self.scope.show(term)
        self.require(term - lowest, f"{role} {shown} >= {lowest}")
        self.require(
            self.scope.largest - term,
            f"that {role} {shown} fits a {self.scope.bits}-bit index",
            "index-overflow",
        )

    def term(self, value: Value) -> Term:
        """The term of a value. Raises an Obstacle if the value may be undefined or poison."""
        value = self.scope.resolve(value)
        if value in self.scope.terms:
            return self.scope.terms[value]
        if value not in self._terms:
            if self._depth == _DEEPEST_EXPRESSION:
                raise Obstacle(
                    "proof-budget",
                    f"the index arithmetic is more than {_DEEPEST_EXPRESSION} ops deep",
                )
            self._depth += 1
            self._terms[value] = plain(self._read(value))
            self._depth -= 1
        return self._terms[value]

    def _read(self, value: Value) -> Term:
        op, scope = value.op, self.scope
        if value.type != INDEX and not isinstance(op, arith.Constant | arith.Wrapping | None):
            raise unknown(f"{value} is not index arithmetic")
        if isinstance(op, arith.Constant) and value.type == INDEX and scope.term(value) != op.value:
            raise Obstacle(
                "index-overflow", f"the constant {op.value} does not fit a {scope.bits}-bit index"
            )
        if isinstance(op, arith.Wrapping):
            exact = type(op).function(self.term(op.lhs), self.term(op.rhs))
            if op.overflow and ("nuw" in op.overflow or not scope.fits(exact, value)):
                raise unknown(
                    f"could not show that {scope.show(exact)} "
                    f"keeps the promise overflow<{op.overflow}>"
                )
            self.checked.add(op)
            return exact
        if isinstance(op, arith.DivSI | arith.RemSI) and not op.exact:
            dividend, divisor = self.term(op.lhs), self.term(op.rhs)
            quotient = self._divide(op, dividend, divisor, 0)
            return quotient if isinstance(op, arith.DivSI) else dividend - quotient * divisor
        if isinstance(op, affine.Apply):
            (result,) = self._apply(op, op.map, op.inputs)
            self.require_exact(result, -scope.largest - 1, "the value")
            self._check_placement(op)
            return result
        if isinstance(op, affine.MixedRadix):
            return self._digits(op)[value.index]
        # Any other value may be poison, which cancels out of a polynomial but not of the program.
        is_given = isinstance(op, arith.Constant | memref.Dim | views.ExtractMetadata)
        if not is_given and not _is_argument_or_counter(value):
            raise unknown(f"{value} comes from an op that the prover does not read")
        return scope.term(value)

    def _digits(self, op: affine.MixedRadix) -> list[Term]:
        scope, lowest = self.scope, -self.scope.largest - 1

        def index(entry: int | Value) -> Term:
            term = entry if isinstance(entry, int) else self.term(entry)
            self.require_exact(term, lowest, "the value")
            return term

        sizes = list(map(index, op.basis))
        for size in sizes:
            self.require_exact(size, 1 if isinstance(op, affine.Delinearize) else 0, "the size")
        for count in range(len(sizes)):
            self.require_exact(plain(math.prod(sizes[count:])), 0, "the size")
        if isinstance(op, affine.Delinearize) and len(sizes) == len(op.results):
            linear, limit = index(op.linear), plain(math.prod(sizes))
            for goal in (linear, limit - 1 - linear):  # MLIR may fold on the outermost size
                self.require(goal, f"0 <= {scope.show(linear)} < {scope.show(limit)}")
        if isinstance(op, affine.Linearize):
            digits, total = list(map(index, op.digits)), 0
            for digit, weight in zip(digits, op.weights(len(digits), index)):
                total = plain(total + digit * weight)
                for part in (plain(digit * weight), total):
                    self.require_exact(part, lowest, "the value")
            for digit, size in zip(reversed(digits), reversed(sizes)) if op.disjoint else ():
                claim = f"0 <= {scope.show(digit)} < {scope.show(size)}"
                self.require(digit, claim)
                self.require(size - 1 - digit, claim)
        self._check_placement(op)
        return op.formulas(index, scope.quotient)

    def _check_placement(self, op: Operation) -> None:
        if self.certain is None:  # only the value is wanted
            return
        if op.can_fail and op.block not in self.certain:
            raise unknown(f"{op.name} may be undefined where the original ops did not run")
        self.checked.add(op)

    def _divide(self, op: Operation, dividend: Term, divisor: Term, lowest: int) -> Term:
        self.require_exact(divisor, 1, "the divisor")
        self.require_exact(dividend, lowest, "the dividend")
        self._check_placement(op)
        show = self.scope.show
        division = f"{show(dividend, bracket=True)} / {show(divisor, bracket=True)}"
        note = f"{division} divides by a positive number"
        self.obligations.append(note + ("" if lowest else ", and its dividend is not negative"))
        return self.scope.quotient(dividend, divisor)

    def _apply(self, op: Operation, map_: AffineMap, inputs: Sequence[Value]) -> list[Term]:
        terms = [self.term(value) for value in inputs]
        for term, value in zip(terms, inputs):
            if self.scope.resolve(value) not in self.scope.terms:  # affine arithmetic does not wrap
                self.require_exact(term, -self.scope.largest - 1, "the value")
        return map_.apply(terms, lambda x, d: self._divide(op, x, d, -self.scope.largest - 1))

    def indices(self, access: memref.Access) -> list[Term]:
        """The indices of a new access, after its affine map if it has one."""
        if access.index_map:
            return [plain(index) for index in self._apply(access, access.index_map, access.indices)]
        return [self.term(index) for index in access.indices]

    def same_element(self, access: memref.Access, element: Element) -> str:
        """Shows that a new access is in bounds and reaches `element`. Returns it as `a[i, j]`."""
        scope, buffer = self.scope, access.memref
        base = scope.resolve(element.base)
        if scope.resolve(buffer) is not base and scope.resolve(indexable_base(buffer)) is not base:
            raise refuted(f"{buffer} is not a view of {element.base}")
        layout, indices = scope.layout(buffer), self.indices(access)
        bounds, texts = [], [scope.show(index) for index in indices]
        for dim, (index, size) in enumerate(zip(indices, layout.sizes)):
            claim = f"0 <= {texts[dim]} < {scope.show(size)}"
            if not scope.is_below(index, size):
                for goal in (index, size - 1 - index):
                    self.require(goal, f"{claim} in dimension {dim} of {buffer}")
            if index != 0:
                bounds.append(claim)
        shown, wanted = f"{spelt(buffer)}[{', '.join(texts)}]", scope.show(element.address)
        if (address := plain(layout.address(indices))) != element.address:
            claim = f"that {shown}, at address {scope.show(address)}, is the element at {wanted}"
            self.require_equal(address, element.address, claim)
        self.obligations.append(f"{shown} is at address {wanted}, as in the view")
        self.obligations.append(f"{shown} is in bounds{': ' if bounds else ''}{', '.join(bounds)}")
        return shown


def check_harmless(ops: Sequence[Operation], checked: Collection[Operation]) -> None:
    """Each of these new pure ops is safe wherever it runs, or was read as part of the proof."""
    for op in ops:
        is_new_view = isinstance(op, views.View) and (
            op.result.is_used or not isinstance(op, views.ExtractMetadata)
        )
        if not op.is_pure or is_new_view:
            raise unknown(f"the prover has no rule for a new {op.name} here")
        if needs_check(op) and op not in checked:
            raise unknown(f"a new {op.name} may be undefined")
