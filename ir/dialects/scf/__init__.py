"""Structured control flow."""

from .parallel import Forall, InParallel, Parallel, Reduce, ReduceReturn
from .sequential import Condition, ExecuteRegion, For, If, IndexSwitch, While
from .structured import (
    Bound,
    Branching,
    Counted,
    Counter,
    Loop,
    ParallelLoop,
    Structured,
    Yield,
    yielded,
)

__all__ = [
    "Bound",
    "Branching",
    "Condition",
    "Counted",
    "Counter",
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
