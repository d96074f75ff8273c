"""Runs MLIR, compares two programs, and fuzzes passes."""

from .checking.verdicts import Status, Verdict, check
from .fuzzing.campaign import Campaign, fuzz
from .fuzzing.findings import Finding
from .fuzzing.subjects import assert_refines
from .generating.strategies import Program, programs
from .running.execution import Outcome, run
from .running.stops import Undecided, UndefinedBehavior

__all__ = [
    "Campaign",
    "Finding",
    "Outcome",
    "Program",
    "Status",
    "Undecided",
    "UndefinedBehavior",
    "Verdict",
    "assert_refines",
    "check",
    "fuzz",
    "programs",
    "run",
]
