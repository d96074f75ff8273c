"""Reads, prints, checks and applies the affine maps of ops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...affine import AffineMap, Expression, Input, show
from ...attributes import AffineMapAttr
from ...core import Operation, Value
from ...semantics import Machine, Undefined, floor_divide, wrap
from ...text.parser import NameUse, Parser, Pending
from ...text.printer import Printer


def map_of(op: Operation, key: str) -> AffineMap:
    """The map of an attribute that holds an affine map or an affine set."""
    value = op.attributes[key].value
    return value if isinstance(value, AffineMap) else value.constraints


def apply_map(map_: AffineMap, operands: Sequence[Value], machine: Machine) -> list[int]:
    """The map's results in a run. Raises Undefined if one overflows."""
    results = map_.apply([machine.index(operand) for operand in operands], floor_divide)
    return [fitting(result, machine) for result in results]


def miscounted(map_: AffineMap, operands: Sequence[Value]) -> Iterator[str]:
    """Yields a problem unless there is one operand for each input of the map."""
    if map_.dims + map_.symbols != len(operands):
        yield f"the map takes {map_.dims + map_.symbols} operands, but {len(operands)} are given"


def parse_application(parser: Parser, pending: Pending, key: str, field: str) -> None:
    """`#map(%dims)[%symbols]`."""
    pending.attributes[key] = parser.attribute()
    dims = parser.enclosed("(", parser.use)
    pending.operands[field] = dims + (parser.enclosed("[", parser.use) if parser.at("[") else [])


def print_application(printer: Printer, op: Operation, key: str, operands: Sequence[Value]) -> str:
    """The map of the attribute `key`, followed by `(%dims)[%symbols]`."""
    dims = map_of(op, key).dims
    symbols = f"[{printer.values(operands[dims:])}]" if operands[dims:] else ""
    return f"{op.attributes[key]}({printer.values(operands[:dims])}){symbols}"


class _InlineInputs:
    """Reads affine expressions that have their operands in place, and numbers those."""

    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.dims: dict[str, NameUse] = {}
        self.symbols: dict[str, NameUse] = {}

    def expression(self) -> Expression:
        """Reads one result of the map."""
        return self.parser.affine_expression(self._leaf)

    def _leaf(self) -> Input:
        if symbolic := self.parser.accept("symbol"):
            self.parser.expect("(")
        use = self.parser.use()
        if symbolic:
            self.parser.expect(")")
        symbolic = use.name in self.symbols or (symbolic and use.name not in self.dims)
        named = self.symbols if symbolic else self.dims
        named.setdefault(use.name, use)
        return Input(list(named).index(use.name), symbolic)

    def map_to(self, results: Sequence[Expression]) -> tuple[AffineMapAttr, list[NameUse]]:
        """The map with these results, and its operands."""
        map_ = AffineMap(len(self.dims), len(self.symbols), tuple(results))
        return AffineMapAttr(map_), [*self.dims.values(), *self.symbols.values()]


def parse_inline_map(parser: Parser, opener: str) -> tuple[AffineMapAttr, list[NameUse]]:
    """`[%i + 1, symbol(%n)]`: a map that is written with its operands in place."""
    inputs, depth = _InlineInputs(parser), parser.depth
    try:
        return inputs.map_to(parser.enclosed(opener, inputs.expression))
    finally:
        parser.depth = depth


def parse_bounds(parser: Parser, combiner: str) -> tuple[AffineMapAttr, list[NameUse], list[int]]:
    """`(min(%i, 8), 4)`: one map for all bounds, its operands, and each bound's share of it."""
    inputs = _InlineInputs(parser)

    def bound() -> list[Expression]:
        if parser.accept(combiner):
            return parser.enclosed("(", inputs.expression)
        return [inputs.expression()]

    groups = parser.enclosed("(", bound)
    map_, operands = inputs.map_to([result for group in groups for result in group])
    return map_, operands, list(map(len, groups))


def print_inline_map(printer: Printer, map_: AffineMap, operands: Sequence[Value]) -> str:
    """The map's results, with its operands in place."""

    def name(input_: Input) -> str:
        first = map_.dims if input_.is_symbol else 0
        text = printer.value(operands[first + input_.position])
        return f"symbol({text})" if input_.is_symbol else text

    return ", ".join(show(result, name) for result in map_.results)


def fitting(number: int, machine: Machine) -> int:
    """The number itself. Raises Undefined unless it fits in an `index`."""
    if wrap(number, machine.data_layout.index_bits) != number:
        raise Undefined("an affine expression overflows")
    return number
