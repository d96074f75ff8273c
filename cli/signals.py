"""Lets a process that is told to stop clean up after itself."""

from __future__ import annotations

import signal
import threading
from types import FrameType

_STOPPING = (signal.SIGTERM, signal.SIGHUP)


class Terminated(KeyboardInterrupt):
    """A signal asked the process to end. No library swallows a KeyboardInterrupt."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.status = 128 + number


def unwind_when_terminated() -> None:
    """Turns SIGTERM and SIGHUP into an exception, so that each `finally` runs."""
    if threading.current_thread() is threading.main_thread():
        for number in _STOPPING:
            if signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
                signal.signal(number, _raise_terminated)


def _raise_terminated(number: int, frame: FrameType | None) -> None:
    for each in _STOPPING:
        signal.signal(each, signal.SIG_IGN)  # a second one must not cut the cleaning short
    raise Terminated(number)
