"""Structured control flow."""

from .parallel import Forall, InParallel, Parallel, Reduce, ReduceReturn
from .sequential import Condition, ExecuteRegion, For, If, IndexSwitch, While
from .structured import Branching, Loop, ParallelLoop, Structured, Yield, yielded

__all__ = [
    "Branching",
    "Condition",
    "ExecuteRegion",
    "For",
    "Forall",
    "If",
    "InParallel",
    "IndexSwitch",
    "Loop",
    "Parallel",
    "ParallelLoop",
    "Reduce",
    "ReduceReturn",
    "Structured",
    "While",
    "Yield",
    "yielded",
]
