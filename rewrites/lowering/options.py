"""What the user asks of the C, and how a failure to give it is told."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ...ir import InputError


@dataclass(frozen=True)
class COptions:
    """The choices of one run of `to-c`. `stem` is the name of its files, without a suffix."""

    stem: str = "model"
    max_dim: str = ""  # as `plan-memory` takes it
    has_workspace: bool = False
    assume_no_alias: bool = False


class NotConvertible(Exception):
    """The module has no form in C. It prints as one diagnostic for each cause."""

    def __init__(self, problems: Iterable[InputError]) -> None:
        distinct = {(problem.location, problem.message): problem for problem in problems}
        super().__init__("\n".join(str(distinct[key]) for key in sorted(distinct)))
