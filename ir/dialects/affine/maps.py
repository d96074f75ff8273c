"""Reads, prints, checks and applies the affine maps of ops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...affine import AffineMap, Input, show
from ...attributes import AffineMapAttr
from ...core import Operation, Value
from ...semantics import Machine, Undefined, floor_divide, wrap
from ...text.parser import Parser, Pending, Unsupported, Use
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


def parse_inline_map(parser: Parser, opener: str) -> tuple[AffineMapAttr, list[Use]]:
    """`[%i + 1, symbol(%n)]`: a map that is written with its operands in place."""
    dims: dict[str, Use] = {}
    symbols: dict[str, Use] = {}

    def leaf() -> Input:
        if opener == "(" and parser.at(("min", "max")):
            raise Unsupported
        if symbolic := parser.accept("symbol"):
            parser.expect("(")
        use = parser.use()
        if symbolic:
            parser.expect(")")
        symbolic = use.name in symbols or (symbolic and use.name not in dims)
        named = symbols if symbolic else dims
        named.setdefault(use.name, use)
        return Input(list(named).index(use.name), symbolic)

    depth = parser.depth
    try:
        results = parser.enclosed(opener, lambda: parser.affine_expression(leaf))
    finally:
        parser.depth = depth
    map_ = AffineMap(len(dims), len(symbols), tuple(results))
    return AffineMapAttr(map_), [*dims.values(), *symbols.values()]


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
