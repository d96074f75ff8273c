"""The pattern driver, the passes and their log."""

from .driver import DidNotConverge, Pass
from .patterns import Pattern, Refusal, Replace, pattern
from .pipeline import PipelineError, optimize
from .registry import register_pass
from .remarks import Log, Remark

__all__ = [
    "DidNotConverge",
    "Log",
    "Pass",
    "Pattern",
    "PipelineError",
    "Refusal",
    "Remark",
    "Replace",
    "optimize",
    "pattern",
    "register_pass",
]
