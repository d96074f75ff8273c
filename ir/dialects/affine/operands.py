"""Which values MLIR accepts as the operands of an affine map."""

from __future__ import annotations

from ...core import Value
from ..arith import Constant
from ..func import Function
from .control import For, Parallel
from .indexing import (
    Apply,
)


def is_symbol(value: Value) -> bool:
    """Whether MLIR certainly accepts `value` as a symbol."""
    parent = value.block and value.block.parent
    return isinstance(value.op, Constant) or isinstance(parent, Function)


def is_dimension(value: Value) -> bool:
    """Whether MLIR certainly accepts `value` as a dimension."""
    found, seen = [value], {value}
    for each in found:
        if isinstance(each.op, Apply):
            found += set(each.op.inputs) - seen
            seen.update(each.op.inputs)
        elif not is_symbol(each) and not _is_loop_variable(each):
            return False
    return True


def _is_loop_variable(value: Value) -> bool:
    loop = value.block.parent if value.op is None and value.block else None
    return isinstance(loop, Parallel) or (isinstance(loop, For) and value is loop.variable)
