"""What tells one bug from another."""

from __future__ import annotations

import re
from collections import Counter

from ...ir.core import Operation
from ...ir.dialects import arith
from ...ir.reading import parse
from ...ir.source import InputError
from ..generating.strategies import Program
from ..running.execution import function_named, stated_inputs
from .assumptions import has_overlapping_arguments
from .crashes import ASSERTION, PYTHON_FRAME, top_frames
from .subjects import Trial

OVERLAP = "overlap"
Symptom = tuple[str, str]  # the kind of failure, and what is the same in each instance of it

_QUOTED_IR = re.compile(r': (%|"\w+\.\w+"\().*')
_PARTICULARS = re.compile(
    r"\w+<.*>|[%@^#][\w.#]*|\b(index|[su]?i\d+|b?f\d\w*)\b|\b\d\w*|\b(arg|element)\w*"
)


def symptom_of(trial: Trial) -> Symptom:
    """How a trial failed, in terms that do not change as its program is shrunk."""
    assert trial.failure
    kind, message = trial.failure.kind, trial.failure.message
    if kind == "crash":
        return kind, _place_of_crash(trial.errors) or trial.failure.signature[1]
    if kind == "wrong edit" or trial.failure.signature[1] in ("value", "poison"):
        return trial.failure.signature
    # Which op of AFTER meets the undefined behaviour is an accident of the program.
    return kind, _gist(re.sub(r"(?<=BEFORE is not: )[\w.]+: ", "", message))


def _gist(message: str) -> str:
    """The words of a message, without values, types and numbers. The names of ops stay."""
    text = _PARTICULARS.sub(" ", _QUOTED_IR.sub("", message))
    return " ".join(re.findall(r"[A-Za-z_][\w.]+", text))


def _place_of_crash(errors: str) -> str:
    if assertion := ASSERTION.search(errors):
        return _gist(assertion[0])
    # Many frames have no name. An address's offset in its page is the same in every run.
    top = [frame["offset"] for frame in top_frames(errors)]
    return " ".join(top or PYTHON_FRAME.findall(errors)[-1:])


def traits_of(program: Program, trial: Trial) -> frozenset[str]:
    """For a wrong output, the kinds of op removed (`-`) and added (`+`), and any `OVERLAP`."""
    if not trial.failure or trial.failure.kind != "wrong output":
        return frozenset()
    before = parse(program.text)
    inputs = stated_inputs(function_named(before, None))
    overlap = [OVERLAP] if inputs and has_overlapping_arguments(inputs) else []
    try:
        old, new = _kinds_of_op(before), _kinds_of_op(parse(trial.output))
    except InputError:
        return frozenset(overlap)
    changes = [*(f"-{name}" for name in old - new), *(f"+{name}" for name in new - old)]
    return frozenset([*changes, *overlap])


def _kinds_of_op(module: Operation) -> Counter[str]:
    """Leaves out what comes and goes with any rewrite: arithmetic on scalars, and terminators."""

    def is_incidental(op: Operation) -> bool:
        is_arithmetic = op.name.startswith(("arith.", "affine.", "ub.")) and op.is_pure
        return op.is_terminator or (is_arithmetic and not isinstance(op, arith.Conversion))

    return Counter(op.name for op in module.walk() if not is_incidental(op))
