"""The module, which holds the symbols and the data layout."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from ..attributes import StringAttr, SymbolAttr
from ..core import Block, Effect, Operation, Region
from ..fields import Operands, Property, Results
from ..text.parser import Parser, Pending
from ..text.printer import Printer
from ..types import DataLayout

_INDEX_ENTRY = re.compile(r"\bindex\s*[=,]\s*(\d{1,4})")
_ENDIANNESS_ENTRY = re.compile(r'dlti\.endianness"?\s*[=,]\s*"(\w+)"')
_POINTER_ENTRY = re.compile(
    r"(!(?:llvm|ptr)\.ptr(?:<[^=]*?>)?)\s*[=,]\s*(?:dense<\s*\[?|#ptr\.spec<\s*size\s*=)\s*(\d{1,4})"
)


class Module(Operation):
    """A whole file, or a module nested in one. `str(module)` is its MLIR text."""

    name = "builtin.module"
    region_count = 1
    is_isolated = True
    needs_terminators = False
    symbol = Property(StringAttr, "sym_name", optional=True)
    header: tuple[str, ...] = ()  # aliases
    footer: tuple[str, ...] = ()  # location aliases and resources
    is_implied = False  # the file had no `module` around its ops

    @classmethod
    def empty(cls) -> Module:
        """A module with no ops."""
        return cls(regions=[Region([Block()])])

    @property
    def body(self) -> Block:
        """The block that holds the module's ops."""
        return self.regions[0].blocks[0]

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if parser.at("@"):
            pending.attributes["sym_name"] = StringAttr(parser.symbol().value)
        parser.optional_attributes(pending, "attributes")
        region = parser.region(is_isolated=True)
        pending.regions.append(region if region.blocks else Region([Block()]))

    def print(self, printer: Printer) -> str:
        name = f" {SymbolAttr(self.symbol)}" if self.symbol else ""
        attributes = printer.remaining(self, keyword="attributes")
        return f"{name}{attributes} {printer.region(self.regions[0])}"

    def text(self, generic: bool = False) -> str:
        """The whole file as MLIR text. With `generic`, every known op is in generic form."""
        printer = Printer(self, generic)
        ops = self.body if self.is_implied and not generic else [self]
        return "".join(
            f"{line}\n" for line in (*self.header, *map(printer.operation, ops), *self.footer)
        )

    def __str__(self) -> str:
        return self.text()

    def symbols(self) -> dict[str, Operation]:
        """The ops directly in the module that define a symbol, by its name."""
        return {
            op.attributes["sym_name"].value: op for op in self.body if "sym_name" in op.attributes
        }

    def verify(self) -> Iterator[str]:
        if len(self.regions[0].blocks) != 1 or self.body.arguments:
            yield "needs one block, without arguments"
        symbols = self.symbols()
        has_hidden_symbols = any(op.is_opaque and "@" in vars(op)["text"] for op in self.body)
        for op in self.body:
            if (name := op.attributes.get("sym_name")) and symbols[name.value] is not op:
                raise symbols[name.value].error(f"{SymbolAttr(name.value)} is already defined")
            for inner in op.walk() if op.is_known and not isinstance(op, Module) else ():
                if not isinstance(inner, SymbolUser):
                    continue
                if not all(outer.is_known for outer in inner.ancestors()):
                    continue
                target = symbols.get(inner.symbol)
                if target and target.is_known:
                    for problem in inner.verify_target(target):
                        raise inner.error(f"{inner.name}: {problem}")
                elif not target and not has_hidden_symbols and enclosing_module(inner) is self:
                    raise inner.error(f"{inner.name}: {SymbolAttr(inner.symbol)} is not defined")


class SymbolUser(Operation):
    """An op that refers to a symbol of the nearest module."""

    symbol: Property[str]

    def verify_target(self, target: Operation) -> Iterator[str]:
        """Yields what is wrong with `target` as the op that the symbol names."""
        raise NotImplementedError


def enclosing_module(op: Operation) -> Module | None:
    """The nearest module around the op."""
    return next((outer for outer in op.ancestors() if isinstance(outer, Module)), None)


def data_layout_of(op: Operation) -> DataLayout:
    """The layout that holds at `op`, from the `dlti.dl_spec` of each op around it."""
    specs: list[str] = []
    outer: Operation | None = op
    while outer:
        if spec := outer.attributes.get("dlti.dl_spec"):
            specs.append(str(spec.value))
        outer = outer.parent
    return _data_layout(*reversed(specs))


@lru_cache(maxsize=64)
def _data_layout(*specs: str) -> DataLayout:
    index_bits, pointer_bits, is_little_endian = 64, {}, True
    for spec in specs:
        if entry := _INDEX_ENTRY.search(spec):
            index_bits = max(int(entry[1]), 1)
        if entry := _ENDIANNESS_ENTRY.search(spec):
            is_little_endian = entry[1] == "little"
        pointer_bits |= {
            key.replace("<0>", ""): int(bits) for key, bits in _POINTER_ENTRY.findall(spec)
        }
    return DataLayout(index_bits, pointer_bits, is_little_endian)


class UnrealizedConversionCast(Operation):
    """A cast of unknown meaning, left by a conversion that is not finished."""

    name = "builtin.unrealized_conversion_cast"
    syntax = "{? $inputs : type($inputs)?} to type($outputs)$attrs"
    inputs = Operands(effect=Effect.ALL)
    outputs = Results()
