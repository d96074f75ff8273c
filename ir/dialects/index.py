"""The `index` dialect. Each op is one of `arith`, on `index`."""

from __future__ import annotations

from typing import ClassVar

from ..attributes import IntegerAttr, OpaqueAttr
from ..composite import Composite
from ..fields import INTEGERS, Operand, Property, Result
from ..text.parser import Parser, Pending
from ..text.printer import Printer
from ..types import I1, INDEX
from .builtin import data_layout_of

_IN_ARITH = {
    **{word: f"{word}i" for word in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{
        f"{word}{sign}": f"{word}{sign}i"
        for word in ("div", "ceildiv", "rem", "max", "min", "shr")
        for sign in "su"
    },
    "floordivs": "floordivsi",
}


class IndexBinary(Composite):
    """An op on two indices."""

    is_pure = True
    syntax = " $lhs, $rhs$attrs"
    lhs = Operand(INDEX)
    rhs = Operand(INDEX)
    result = Result(INDEX)

    def defining_text(self) -> str:
        return f"%r0 = arith.{_IN_ARITH[self.name.removeprefix('index.')]} %0, %1 : index"


for _word, _same in _IN_ARITH.items():
    _members = {"name": f"index.{_word}", "__doc__": f"As `arith.{_same}`.", "__module__": __name__}
    globals()[_word.title()] = type(_word.title(), (IndexBinary,), _members)


class Cmp(Composite):
    """Compares two indices."""

    name = "index.cmp"
    is_pure = True
    syntax = "($lhs, $rhs)$attrs"
    pred = Property(OpaqueAttr)
    lhs = Operand(INDEX)
    rhs = Operand(INDEX)
    result = Result(I1)

    @property
    def word(self) -> str:
        """The predicate, such as "slt"."""
        return self.pred.replace("<", " ").rstrip(">").split()[-1]

    @property
    def is_modelled(self) -> bool:
        """False for a predicate that `arith.cmpi` lacks."""
        return self.word in ("eq", "ne") or (
            self.word[0] in "su" and self.word[1:] in ("lt", "le", "gt", "ge")
        )

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        pending.attributes["pred"] = OpaqueAttr(
            f"#index<cmp_predicate {parser.word('a predicate')}>"
        )
        super().parse(parser, pending)

    def print(self, printer: Printer) -> str:
        return f" {self.word}{super().print(printer)}"

    def defining_text(self) -> str:
        return f"%r0 = arith.cmpi {self.word}, %0, %1 : index"


class CastS(Composite):
    """Converts to or from `index`, as a signed number."""

    name = "index.casts"
    is_pure = True
    syntax = " $source$attrs : type($source) to type($result)"
    source = Operand(INTEGERS)
    result = Result(INTEGERS)
    in_arith: ClassVar[str] = "index_cast"

    @property
    def is_modelled(self) -> bool:
        """False unless one side is `index` and the other a signless integer, as in `arith`."""
        types = {self.source.type, self.result.type} - {INDEX}
        is_one_index = len(types) == 1 and self.source.type != self.result.type
        return is_one_index and getattr(types.pop(), "signedness", None) == ""

    def defining_text(self) -> str:
        return f"%r0 = arith.{self.in_arith} %0 : {self.source.type} to {self.result.type}"


class CastU(CastS):
    """Converts to or from `index`, as an unsigned number."""

    name = "index.castu"
    in_arith = "index_castui"


class Constant(Composite):
    """An index."""

    name = "index.constant"
    is_pure = True
    syntax = "$attrs"
    value = Property(IntegerAttr)
    result = Result(INDEX)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        pending.attributes["value"] = IntegerAttr(parser.integer(), INDEX)
        super().parse(parser, pending)

    def print(self, printer: Printer) -> str:
        return f" {self.value}{super().print(printer)}"

    def defining_text(self) -> str:
        return f"%r0 = arith.constant {self.value} : index"


class BoolConstant(Composite):
    """True or false."""

    name = "index.bool.constant"
    is_pure = True
    syntax = " $value$attrs"
    value = Property(IntegerAttr)
    result = Result(I1)

    def defining_text(self) -> str:
        return f"%r0 = arith.constant {'true' if self.value else 'false'}"


class IndexWidth(Composite):
    """The bits of an index."""

    name = "index.sizeof"
    is_pure = True
    syntax = "$attrs"
    result = Result(INDEX)

    def defining_text(self) -> str:
        return f"%r0 = arith.constant {data_layout_of(self).index_bits} : index"
