"""Writes one function as MLIR text that the stock tools turn into C."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ...ir import Operation
from ...ir.affine import Number
from ...ir.attributes import quote
from ...ir.semantics import wrap
from .c_types import BOOL, CType, opaque, pointer_to


@dataclass(frozen=True)
class CValue:
    """A value of the written function.

    An index takes part in arithmetic with ints, so the formulas of views and maps write code.
    """

    name: str
    type: CType
    code: Code = field(compare=False, repr=False)

    def __add__(self, other: Number) -> Number:
        return self if other == 0 else self.code.arithmetic("add", self, other)

    def __sub__(self, other: Number) -> Number:
        return self if other == 0 else self.code.arithmetic("sub", self, other)

    def __rsub__(self, other: Number) -> Number:
        return self.code.arithmetic("sub", other, self)

    def __mul__(self, other: Number) -> Number:
        if other in (0, 1):
            return self if other else 0
        return self.code.arithmetic("mul", self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __str__(self) -> str:
        return self.name


def names_of(terms: Sequence[CValue]) -> str:
    """`%1, %2`."""
    return ", ".join(term.name for term in terms)


def types_of(terms: Sequence[CValue]) -> str:
    """`i32, f32`."""
    return ", ".join(term.type.mlir for term in terms)


def with_types(terms: Sequence[CValue]) -> str:
    """`%1, %2 : i32, f32`, or nothing."""
    return f"{names_of(terms)} : {types_of(terms)}" if terms else ""


def c_string(text: str) -> str:
    """The text as a string literal of C."""
    raw = text.encode(errors="surrogateescape")
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in raw)
    return f'"{"".join(plain)}"'


class Code:
    """The parameters and the lines of a function. `callees` gathers the names that it calls."""

    def __init__(self, index: CType, callees: set[str]) -> None:
        self.index = index
        self.callees = callees
        self.parameters: list[CValue] = []
        self.returned: CValue | None = None
        self.lines: list[str] = []
        self.origins: list[Operation | None] = []  # the user's op behind each line
        self.origin: Operation | None = None
        self.lock: int | None = None  # the part of the static arena that the call holds here
        self._count = 0
        self._known: dict[str, CValue] = {}
        self._magnitudes: dict[CValue, float] = {}

    def fresh(self, type_: CType) -> CValue:
        """A new name, for the caller to define."""
        self._count += 1
        return CValue(f"%v{self._count}", type_, self)

    def parameter(self, type_: CType) -> CValue:
        """Adds a parameter after the others."""
        self.parameters.append(self.fresh(type_))
        return self.parameters[-1]

    def line(self, text: str) -> None:
        """Adds a line."""
        self.lines.append(text)
        self.origins.append(self.origin)

    def define(self, text: str, type_: CType) -> CValue:
        """Adds an op with one result."""
        term = self.fresh(type_)
        self.line(f"{term} = {text}")
        return term

    def pure(self, text: str, type_: CType) -> CValue:
        """As `define`, but an equal op that is in sight is used again."""
        if text not in self._known:
            self._known[text] = self.define(text, type_)
        return self._known[text]

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is defined inside the `with` is not used again after it."""
        count = len(self._known)
        yield
        while len(self._known) > count:
            self._known.popitem()

    def literal(self, text: str, type_: CType) -> CValue:
        """A C expression, which is printed wherever it is used."""
        return self.pure(f"emitc.literal {quote(text)} : {type_.mlir}", type_)

    def integer(self, number: int, type_: CType) -> CValue:
        """An integer that has its full width in C, as a bare literal has not."""
        number = wrap(number, int(type_.mlir.lstrip("ui")))
        if number == -(1 << 63):
            return self.literal("INT64_MIN", type_)
        if type_ == BOOL:
            return self.pure(f"arith.constant {'true' if number else 'false'}", BOOL)
        return self.pure(f"arith.constant {number} : {type_.mlir}", type_)

    def operand(self, number: Number) -> CValue:
        """An index, for a place where C widens a literal by itself."""
        if isinstance(number, CValue):
            return number
        return self.literal(str(number), self.index) if 0 <= number < 1 << 31 else self.term(number)

    def term(self, number: Number) -> CValue:
        """An index, for any place."""
        return number if isinstance(number, CValue) else self.integer(number, self.index)

    def arithmetic(self, name: str, left: Number, right: Number) -> CValue:
        """A step that cannot overflow: part of an address, or one of known magnitude."""
        terms = [self.operand(left), self.operand(right)]
        type_ = terms[0].type
        text = f"emitc.{name} {names_of(terms)} : ({types_of(terms)}) -> {type_.mlir}"
        result = self.pure(text, type_)
        self.set_magnitude(result, self.magnitude_after(left, right, is_product=name == "mul"))
        return result

    def magnitude(self, number: Number) -> float:
        """The most that an index can be away from zero. It is infinite if nothing is known."""
        return abs(number) if isinstance(number, int) else self._magnitudes.get(number, math.inf)

    def set_magnitude(self, term: CValue, magnitude: float) -> None:
        """Records what `magnitude` gives. One that no index type holds is as good as none."""
        if magnitude < 1 << 63:
            self._magnitudes[term] = magnitude

    def magnitude_after(self, left: Number, right: Number, *, is_product: bool) -> float:
        """The magnitude of the exact product, or else of the exact sum or difference."""
        magnitudes = [self.magnitude(left), self.magnitude(right)]
        if math.inf in magnitudes:
            return math.inf
        return math.prod(magnitudes) if is_product else sum(magnitudes)

    def floor_divide(self, dividend: Number, divisor: Number) -> Number:
        """Division by a positive number, as in an affine map."""
        if isinstance(dividend, int) and isinstance(divisor, int) and divisor > 0:
            return dividend // divisor
        return self.apply("unview_floor_divide", [dividend, divisor], self.index)

    def compare(self, relation: str, left: Number, right: Number) -> CValue:
        """A comparison by one of C's operators, such as `lt`."""
        terms = [self.term(left), self.term(right)]
        text = f"emitc.cmp {relation}, {names_of(terms)} : ({types_of(terms)}) -> i1"
        return self.pure(text, BOOL)

    def choose(self, condition: CValue, if_true: CValue, if_false: CValue) -> CValue:
        """`condition ? if_true : if_false`."""
        text = f"emitc.conditional {condition}, {if_true}, {if_false} : {if_true.type.mlir}"
        return self.pure(text, if_true.type)

    def extreme(self, relation: str, numbers: Sequence[Number]) -> Number:
        """The least of the numbers for `lt`, and the greatest for `gt`."""
        best = numbers[0]
        for number in numbers[1:]:
            is_better = self.compare(relation, number, best)
            best = self.choose(is_better, self.term(number), self.term(best))
        return best

    def cast(self, term: CValue, type_: CType) -> CValue:
        """A C cast, if the types differ."""
        if term.type == type_:
            return term
        return self.pure(f"emitc.cast {term} : {term.type.mlir} to {type_.mlir}", type_)

    def _call_text(self, callee: str, arguments: Sequence[Number], result: str) -> str:
        self.callees.add(callee)
        terms = [self.operand(argument) for argument in arguments]
        return f'emitc.call_opaque "{callee}"({names_of(terms)}) : ({types_of(terms)}) -> {result}'

    def apply(self, callee: str, arguments: Sequence[Number], type_: CType) -> CValue:
        """Calls a function that has no effect."""
        return self.pure(self._call_text(callee, arguments, type_.mlir), type_)

    def call(
        self, callee: str, arguments: Sequence[Number], results: Sequence[CType] = ()
    ) -> list[CValue]:
        """Calls a function. Several results come back through pointers, as `finish` gives them."""
        if len(results) == 1:
            return [self.define(self._call_text(callee, arguments, results[0].mlir), results[0])]
        variables = [self.variable(type_) for type_ in results]
        self.line(self._call_text(callee, [*arguments, *map(self._address, variables)], "()"))
        return [self.read(variable) for variable in variables]

    def finish(self, results: Sequence[CValue]) -> None:
        """Returns one result, or writes several through further parameters."""
        if len(results) == 1:
            self.returned = results[0]
            return
        for result in results:
            self.write(
                self.element(self.parameter(pointer_to(result.type)), 0, result.type), result
            )

    def check(self, condition: CValue, message: str) -> None:
        """Stops the program unless the condition holds."""
        arguments = [condition, self.literal(c_string(message), opaque("text"))]
        if self.lock is None:
            self.call("UNVIEW_CHECK", arguments)
        else:
            self.call("UNVIEW_CHECK_HOLDING", [self.lock, *arguments])

    # A place is a term that is read and written. Its `type` is that of what it holds.

    def variable(self, type_: CType) -> CValue:
        """A new local place."""
        op = '"emitc.variable"() {value = #emitc.opaque<"0">}'
        return self.define(f"{op} : () -> !emitc.lvalue<{type_.mlir}>", type_)

    def element(self, pointer: CValue, position: Number, type_: CType) -> CValue:
        """The place `pointer[position]`."""
        terms = [pointer, self.operand(position)]
        signature = f"({types_of(terms)}) -> !emitc.lvalue<{type_.mlir}>"
        return self.define(f"emitc.subscript {pointer}[{terms[1]}] : {signature}", type_)

    def read(self, place: CValue) -> CValue:
        """What a place holds now."""
        return self.define(f"emitc.load {place} : <{place.type.mlir}>", place.type)

    def write(self, place: CValue, term: CValue) -> None:
        """Assigns to a place."""
        self.line(f"emitc.assign {term} : {term.type.mlir} to {place} : <{place.type.mlir}>")

    def _address(self, place: CValue) -> CValue:
        text = f"emitc.address_of {place} : !emitc.lvalue<{place.type.mlir}>"
        return self.define(text, pointer_to(place.type))

    def prototype(self, name: str) -> str:
        """The function's declaration in C."""
        parameters = ", ".join(term.type.c for term in self.parameters) or "void"
        return f"{self.returned.type.c if self.returned else 'void'} {name}({parameters});"

    def text(self, name: str, specifiers: Sequence[str]) -> list[tuple[str, Operation | None]]:
        """Each line of the whole function, with the user's op behind it."""
        parameters = ", ".join(f"{term}: {term.type.mlir}" for term in self.parameters)
        arrow = f" -> {self.returned.type.mlir}" if self.returned else ""
        quoted = ", ".join(map(quote, specifiers))
        attributes = f" attributes {{specifiers = [{quoted}]}}" if specifiers else ""
        return [
            (f"emitc.func @{name}({parameters}){arrow}{attributes} {{", self.origin),
            *zip(self.lines, self.origins),
            (
                f"emitc.return {with_types([self.returned] if self.returned else [])} }}",
                self.origin,
            ),
        ]
