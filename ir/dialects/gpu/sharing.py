"""Which buffers the threads of a device share."""

from __future__ import annotations

from ...core import Operation, Value
from .. import func, memref
from .kernels import Function, Module
from .launch import Launch

# NVVM and ROCDL both give workgroup memory the number 3.
_WORKGROUP_SPACES = ("#gpu.address_space<workgroup>", "#spirv.storage_class<Workgroup>", "3")


def is_attribution(value: Value) -> bool:
    """Whether `value` is a workgroup or a private buffer that a launch or a kernel declares."""
    holder = value.block.parent if value.op is None and value.block else None
    return isinstance(holder, Launch | Function) and value in holder.attributions


def is_device_value(value: Value) -> bool:
    """Whether `value` is defined in code that many threads run at once."""
    holder = value.block and value.block.parent
    around = [holder, *holder.ancestors()] if holder else []
    return any(isinstance(op, Launch | Function | Module) for op in around)


def is_workgroup_allocation(op: memref.Allocation) -> bool:
    """Whether every thread of a block may get the same buffer from `op`.

    Compilers for GPUs read an allocation in workgroup memory in that way, in a plain function too.
    It can only show if the function has some way to tell threads apart or to make them wait.
    """
    if op.type.space not in _WORKGROUP_SPACES:
        return False
    function = next((outer for outer in op.ancestors() if outer.is_isolated), op)
    return any(map(_may_involve_threads, function.walk()))


def _may_involve_threads(op: Operation) -> bool:
    is_call = isinstance(op, func.Call | func.CallIndirect)
    return is_call or not op.is_known or op.name.startswith("gpu.")
