"""Whether a tool changed a program. A tool respells even what it leaves alone."""

from __future__ import annotations

from collections.abc import Hashable

from ...ir.accesses import Effect
from ...ir.core import Block, Operation, Value
from ...ir.dialects.builtin import Module
from ...ir.types import BufferType


def is_same(before: Module, after: Module) -> bool:
    """Whether the two differ in nothing but names, locations and spelling."""
    if before.footer != after.footer:  # it holds the resources
        return False
    old, new = before.walk(), after.walk()
    if len(old) != len(new) or not all(op.is_known for op in (*old, *new)):
        return False
    return _in_full(old) == _in_full(new)


def _in_full(ops: list[Operation]) -> list[Hashable]:
    blocks = [block for op in ops for region in op.regions for block in region.blocks]
    values = [value for op in ops for value in op.defined_values()]
    numbers: dict[Block | Value | None, int] = {
        thing: number for number, thing in enumerate([None, *blocks, *values])
    }
    return [
        (
            op.name,
            numbers[op.block],
            tuple(numbers[used] for used in (*op.operands, *op.successors)),
            op.segments,
            tuple(value.type for value in op.defined_values()),
            # As text, since 0.0 equals -0.0.
            tuple(sorted((key, str(attribute)) for key, attribute in op.attributes.items())),
            tuple(tuple(len(block.arguments) for block in region.blocks) for region in op.regions),
        )
        for op in ops
    ]


def is_rewritten(before: Module, after: Module) -> bool:
    """Whether more changed than constants and unused ops, which most passes tidy in passing."""
    return _outline(before) != _outline(after)


def is_restructured(before: Module, after: Module) -> bool:
    """Whether there is a new kind of op, or a change to the accesses and the loops around them.

    Folding alone seldom does that, so it is a sign that the pass found work of its own.
    """
    old, new = _telling_ops(before), _telling_ops(after)
    if {op.name for op in new} - {op.name for op in before.walk()}:
        return True

    def accesses(ops: list[Operation]) -> list[Hashable]:
        return [
            (op.name, *(outer.name for outer in op.ancestors()))
            for op in ops
            if op.regions or not (op.is_pure or op.is_terminator)
        ]

    return accesses(old) != accesses(new)


def _outline(module: Module) -> list[Hashable]:
    """Each telling op, its depth, and which of the others give it operands."""
    ops = _telling_ops(module)
    values = (value for op in ops for value in op.defined_values())
    numbers = {value: number for number, value in enumerate(values)}
    return [
        (
            op.name,
            len(list(op.ancestors())),
            tuple(value.type for value in op.results),
            # An affine map may take a repeated operand only once.
            tuple(dict.fromkeys(numbers[value] for value in op.operands if value in numbers)),
        )
        for op in ops
    ]


def _telling_ops(module: Module) -> list[Operation]:
    """The ops that are neither constant nor unused, in the order of the text."""
    constants: set[Value] = set()
    varying = []
    for op in module.walk():
        is_arithmetic = op.is_pure and op.results and not op.regions
        gives_buffer = any(isinstance(value.type, BufferType) for value in op.results)
        if is_arithmetic and not gives_buffer and constants.issuperset(op.operands):
            constants.update(op.results)
        else:
            varying.append(op)

    needed: set[Value] = set()
    telling = []
    for op in reversed(varying):
        only_reads = op.is_known and op.ambient == Effect.NONE and not op.regions
        only_reads = only_reads and all(effect == Effect.READ for _, effect in op.effects())
        if op.results and only_reads and needed.isdisjoint(op.results):
            continue
        needed.update(op.operands)
        telling.append(op)
    return telling[::-1]
