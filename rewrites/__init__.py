"""The pattern driver, the passes and their log."""

from .builder import PatternBuilder
from .driver import DidNotConverge, Pass
from .options import PipelineError
from .patterns import Answer, Pattern, Refusal, Replace, Rewritten, module_pass, pattern
from .pipeline import optimize
from .registry import register_pass
from .remarks import Log, Remark

__all__ = [
    "Answer",
    "DidNotConverge",
    "Log",
    "Pass",
    "Pattern",
    "PatternBuilder",
    "PipelineError",
    "Refusal",
    "Remark",
    "Replace",
    "Rewritten",
    "module_pass",
    "optimize",
    "pattern",
    "register_pass",
]
