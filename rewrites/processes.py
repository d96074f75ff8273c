"""Runs an outside command once, and leaves no process behind."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

MAX_OUTPUT_BYTES = 1 << 24
_POLL_SECONDS = 0.01

Ending = int | Literal["hang", "flood"]


@dataclass(frozen=True)
class Answer:
    """What a command wrote, and its exit status or the reason why it was killed."""

    ending: Ending
    output: str
    errors: str


def call(
    words: Sequence[str],
    text: str,
    patience: float,
    environment: Mapping[str, str] | None = None,
    most_bytes: int = MAX_OUTPUT_BYTES,
) -> Answer:
    """Feeds `text` to a command, and kills it after `patience` seconds."""
    # Files, not pipes: a tool that floods its output or leaves a child behind cannot block us.
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(text.encode())
        given.seek(0)
        process = subprocess.Popen(
            words, stdin=given, stdout=out, stderr=err, env=environment, start_new_session=True
        )
        try:
            ending = _wait(process, [out.fileno(), err.fileno()], patience, most_bytes)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        output = out.read(most_bytes).decode(errors="replace")
        errors = err.read(MAX_OUTPUT_BYTES).decode(errors="replace")
    return Answer(ending, output, errors)


def _wait(
    process: subprocess.Popen[bytes], outputs: list[int], patience: float, most_bytes: int
) -> Ending:
    deadline = time.monotonic() + patience
    while (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, _POLL_SECONDS))
        if any(os.fstat(output).st_size > most_bytes for output in outputs):
            return "flood"
    return "hang"
