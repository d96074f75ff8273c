"""The pattern driver, the passes and their log."""

from .builder import PatternBuilder
from .context import Context
from .driver import DidNotConverge, Pass
from .options import PipelineError
from .patterns import Answer, Pattern, Refusal, Replace, Rewritten, module_pass, pattern
from .pipeline import Passes, optimize
from .registry import register_pass
from .remarks import Blame, Box, Census, Fate, Footprint, Log, Remark

__all__ = [
    "Answer",
    "Blame",
    "Box",
    "Census",
    "Context",
    "DidNotConverge",
    "Fate",
    "Footprint",
    "Log",
    "Pass",
    "Passes",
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
