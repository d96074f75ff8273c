"""Reads what a tool prints as it crashes."""

from __future__ import annotations

import re

ASSERTION = re.compile(r"Assertion .* failed|LLVM ERROR: .*|UNREACHABLE executed.*")
PYTHON_FRAME = re.compile(r'^  File ".*", line \d+', re.MULTILINE)

_TOP_FRAMES = 3
_HANDLER_FRAMES = 10  # a stack dump starts in the signal handler, which libc called
_FRAME = re.compile(r"^ *#?\d+ .*?\b0x[0-9a-f]{5,}(?P<offset>[0-9a-f]{3})\b(?P<rest>.*)", re.M)
_FUNCTION = re.compile(r"[A-Za-z_][^(]*(?=\()|[A-Za-z_].*")


def top_frames(errors: str) -> list[re.Match[str]]:
    """The first few frames of a stack dump that are not the signal handler's."""
    frames = list(_FRAME.finditer(errors))
    in_libc = [k for k, frame in enumerate(frames[:_HANDLER_FRAMES]) if "libc.so" in frame[0]]
    first = in_libc[-1] + 1 if in_libc else _HANDLER_FRAMES // 2
    return frames[first : first + _TOP_FRAMES]


def headline_of_crash(errors: str) -> str:
    """The assertion, or else the top frame that has a name, or a traceback's exception."""
    if assertion := ASSERTION.search(errors):
        return assertion[0]
    frames = top_frames(errors)
    if name := next(filter(None, (_FUNCTION.match(each["rest"].strip()) for each in frames)), None):
        return f"in {name[0].strip()}"
    if frames:
        return f"in the frame {frames[0]['rest'].strip().rpartition('/')[2].strip('()')}".rstrip()
    return errors.strip().rpartition("\n")[2] if PYTHON_FRAME.search(errors) else ""
