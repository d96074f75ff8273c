"""Prints a generated program as `--mlir-print-op-generic` and `--mlir-print-debuginfo` would."""

from __future__ import annotations

from ...ir.dialects.builtin import Module
from ...ir.reading import parse

# Each kind of location, to be filled in with a line number.
_LOCATIONS = (
    '"model.py":{0}:1',
    "unknown",
    '"layer{0}"("model.py":{0}:5)',
    'fused["model.py":{0}:1, "model.py":{0}:9]',
    'callsite("inner" at "model.py":{0}:3)',
)
_HINTS = {"alignment", "nontemporal"}


def in_generic_form(text: str) -> str:
    """The program with every declared op in generic form, inside a `builtin.module`."""
    return parse(text).text(generic=True)


def with_debug_info(text: str) -> str:
    """The program with a location on each op and block argument, in place or as an alias."""
    module = parse(text)
    above: list[str] = []
    below: list[str] = []

    def location(line: int, aliases: list[str]) -> str:
        spelt = f"loc({_LOCATIONS[line % len(_LOCATIONS)].format(line)})"
        if line % 3 == 0:
            return spelt
        alias = f"#loc{len(above) + len(below)}"
        aliases.append(f"{alias} = {spelt}")
        return f"loc({alias})"

    for line, op in enumerate(module.walk()[1:], 1):
        op.loc = location(line, below)
        for block in (block for region in op.regions for block in region.blocks):
            block.locations = {
                argument.index: location(line, above) for argument in block.arguments
            }
    module.header, module.footer = (*module.header, *above), (*module.footer, *below)
    return str(module)


def make_plain(module: Module) -> None:
    """Undoes both forms, in place.

    An op with a hint keeps the one form that suits every version of MLIR.
    """
    module.is_implied, module.header, module.footer = True, (), ()
    for op in module.walk():
        op.loc = ""
        if not _HINTS & op.attributes.keys():
            op.spelling = frozenset()
        for block in (block for region in op.regions for block in region.blocks):
            block.locations = {}
