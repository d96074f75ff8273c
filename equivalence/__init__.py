"""Runs MLIR, compares two programs, and fuzzes passes."""

from .campaign import Campaign, fuzz
from .execution import Outcome, run
from .findings import Finding
from .interpreter import Undecided, UndefinedBehavior
from .strategies import Program, programs
from .subjects import assert_refines
from .verdicts import Verdict, check

__all__ = [
    "Campaign",
    "Finding",
    "Outcome",
    "Program",
    "Undecided",
    "UndefinedBehavior",
    "Verdict",
    "assert_refines",
    "check",
    "fuzz",
    "programs",
    "run",
]
