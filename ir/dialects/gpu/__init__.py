"""Code that many threads run at once: launches, kernels, and what a thread asks and waits for."""

from .kernels import Function, Module, Return
from .launch import Launch, Terminator
from .sharing import is_attribution, is_device_value, is_workgroup_allocation
from .threads import (
    Barrier,
    BlockDim,
    BlockId,
    ClusterBlockId,
    ClusterDim,
    ClusterDimBlocks,
    ClusterId,
    GlobalId,
    GridDim,
    LaneId,
    NumSubgroups,
    SubgroupId,
    SubgroupSize,
    ThreadId,
)

__all__ = [
    "Barrier",
    "BlockDim",
    "BlockId",
    "ClusterBlockId",
    "ClusterDim",
    "ClusterDimBlocks",
    "ClusterId",
    "Function",
    "GlobalId",
    "GridDim",
    "LaneId",
    "Launch",
    "Module",
    "NumSubgroups",
    "Return",
    "SubgroupId",
    "SubgroupSize",
    "Terminator",
    "ThreadId",
    "is_attribution",
    "is_device_value",
    "is_workgroup_allocation",
]
