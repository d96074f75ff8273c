"""Reads and writes the user's files."""

from __future__ import annotations

import os
import stat
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO


def display_name(path: str) -> str:
    """A name for logs, which must not differ from one checkout to another."""
    if path == "-":
        return "<stdin>"
    file = Path(path)
    if file.is_absolute():
        return file.relative_to(Path.cwd()).as_posix() if file.is_relative_to(Path.cwd()) else file.name
    return file.as_posix()


def read_text(path: str) -> tuple[str, str]:
    """The text, and the name to give in errors. Bytes that are not UTF-8 pass through unchanged."""
    from ..ir import InputError, Location
    from ..ir.source import MAX_FILE_BYTES

    name = "<stdin>" if path == "-" else path
    with ExitStack() as stack:
        stream = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        is_too_large = path != "-" and os.path.getsize(path) > MAX_FILE_BYTES
        data = bytearray()
        while not is_too_large and (chunk := stream.read(1 << 24)):
            data += chunk
            is_too_large = len(data) > MAX_FILE_BYTES
    if is_too_large:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES >> 30} GiB", Location(name, 1, 1))
    return data.decode("utf-8-sig", "surrogateescape"), name


def send(stream: BinaryIO, text: str) -> None:
    stream.write(text.encode("utf-8", "surrogateescape"))
    stream.flush()


def write_text(path: str, text: str) -> None:
    write_all({path: text})


def write_all(texts: Mapping[str, str]) -> None:
    """Replaces no file until every one has been written in full."""
    staged: dict[str, str] = {}
    umask = os.umask(0)
    os.umask(umask)
    try:
        for path, text in texts.items():
            try:
                if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe cannot be replaced
                    with open(path, "wb") as stream:
                        send(stream, text)
                    continue
                final = os.path.realpath(path)
                descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(final), prefix=".unview-")
                staged[temporary] = final
                with open(descriptor, "wb") as stream:
                    send(stream, text)
                os.chmod(temporary, stat.S_IMODE(os.stat(final).st_mode) if os.path.exists(final) else 0o666 & ~umask)
            except OSError as error:
                raise OSError(error.errno, error.strerror, path) from None
        for temporary, final in staged.items():
            os.replace(temporary, final)
    finally:
        for temporary in staged:
            Path(temporary).unlink(missing_ok=True)
