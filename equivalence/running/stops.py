"""The ways in which a run may fail to reach its end."""

from __future__ import annotations

from ...ir.source import Location, printable


class Stopped(Exception):
    """A run that did not reach its end."""

    def __init__(self, message: str, location: Location) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {printable(self.message)}"


class UndefinedBehavior(Stopped):
    """The program did something that has no meaning, such as reading out of bounds."""


class Undecided(Stopped):
    """The interpreter cannot go on: an op has no known meaning, or the step budget is spent."""


class OutOfSteps(Undecided):
    """The step budget is spent, or the calls nest too deeply."""


class Inconclusive(Undecided):
    """Two runs differ, but the first had a choice, and another one might have matched."""
