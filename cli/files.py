"""Reads and writes the user's files."""

from __future__ import annotations

import codecs
import errno
import io
import os
import re
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, cast

_DESCRIPTOR_PATH = re.compile(
    r"(?:/dev|/proc/(?P<process>[0-9]+)(?:/task/[0-9]+)?)/fd/(?P<number>[0-9]{1,9})"
)
_MOST_LINKS = 40

Content = str | bytes | bytearray


def prepare_standard_streams() -> None:
    """Makes every read and write of a standard stream either succeed in full or raise OSError.

    Python gives None for a closed stream, and an unbuffered one drops what a short write leaves
    over.
    """
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        stream, mode = getattr(sys, name), "r" if name == "stdin" else "w"
        if stream is None:
            # Opened the wrong way round, it fails as a closed one does, and no other file can take
            # its number.
            os.dup2(os.open(os.devnull, os.O_WRONLY if mode == "r" else os.O_RDONLY), descriptor)
        elif not isinstance(getattr(stream, "buffer", None), io.RawIOBase):
            continue
        # Whoever closes standard error wants no messages, and still the right exit status.
        is_silenced = stream is None and name == "stderr"
        target = os.open(os.devnull, os.O_WRONLY) if is_silenced else descriptor
        text_stream = open(target, mode, 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
        cast(io.FileIO, cast(io.BufferedReader, text_stream.buffer).raw).name = f"<{name}>"
        setattr(sys, name, text_stream)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Puts `name` in an OSError, in place of a temporary file's or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, name) from None


def display_name(path: str) -> str:
    """A name for logs, which must not differ from one checkout to another."""
    if path == "-":
        return "<stdin>"
    file = Path(path)
    if not file.is_absolute():
        return file.as_posix()
    if file.is_relative_to(Path.cwd()):
        return file.relative_to(Path.cwd()).as_posix()
    return file.name


def read_text(path: str) -> tuple[str, str]:
    """The text, and the name to give in errors. Bytes that are not UTF-8 pass through unchanged."""
    from ..ir import InputError, Location
    from ..ir.source import MAX_FILE_BYTES

    name = "<stdin>" if path == "-" else path
    with _blaming(name), ExitStack() as stack:
        stream = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        is_too_large = path != "-" and os.path.getsize(path) > MAX_FILE_BYTES
        data = bytearray()
        while not is_too_large and (chunk := stream.read(1 << 24)):
            data += chunk
            is_too_large = len(data) > MAX_FILE_BYTES
    if is_too_large:
        message = f"the file is larger than the limit of {MAX_FILE_BYTES >> 30} GiB"
        raise InputError(message, Location(name, 1, 1))
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("the file is in UTF-16; save it as UTF-8", Location(name, 1, 1))
    return data.decode("utf-8-sig", "surrogateescape"), name


def send(stream: BinaryIO, content: Content) -> None:
    """Writes all of the text or the bytes to a buffered stream."""
    data = content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
    with _blaming(str(getattr(stream, "name", "unview"))):
        stream.write(data)
        stream.flush()


def write_text(path: str, text: str) -> None:
    """Replaces the file only once the text has been written in full."""
    write_all({path: text})


def write_all(contents: Mapping[str, Content]) -> None:
    """Replaces no file until every one has been written in full."""
    streams = [path for path in contents if not _is_replaceable(path)]
    staged: dict[str, str] = {}
    umask = os.umask(0)
    os.umask(umask)
    try:
        for path in (path for path in contents if path not in streams):
            with _blaming(path):
                final = os.path.realpath(path)
                _check_is_writable(final)
                folder = os.path.dirname(final)
                descriptor, temporary = tempfile.mkstemp(dir=folder, prefix=".unview-")
                staged[temporary] = final
                with open(descriptor, "wb") as stream:
                    send(stream, contents[path])
                if os.path.exists(final):
                    os.chmod(temporary, stat.S_IMODE(os.stat(final).st_mode))
                else:
                    os.chmod(temporary, 0o666 & ~umask)
        for path in streams:
            with _blaming(path), _open_in_place(path) as stream:
                send(stream, contents[path])
        for temporary, final in staged.items():
            os.replace(temporary, final)
    finally:
        for temporary in staged:
            Path(temporary).unlink(missing_ok=True)


def _check_is_writable(path: str) -> None:
    """A rename would replace a read-only file, and for root so would a write."""
    if os.path.exists(path) and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise OSError(errno.EACCES, "the file is read-only, so it is not replaced")


def is_same_file(path: str, other: str, standard_descriptor: int) -> bool:
    """Whether two paths lead to one file. As `other`, "-" is that standard stream."""
    try:
        known = os.fstat(standard_descriptor) if other == "-" else os.stat(other)
        return stat.S_ISREG(known.st_mode) and os.path.samestat(os.stat(path), known)
    except OSError:
        return other != "-" and os.path.realpath(path) == os.path.realpath(other)


def _is_replaceable(path: str) -> bool:
    """False for a device, a pipe, an open descriptor, and a path that can only name a folder."""
    if os.path.basename(path) in ("", ".", "..") or _descriptor_behind(path):
        return False
    return os.path.isfile(path) or not os.path.exists(path)


def _descriptor_behind(path: str) -> re.Match[str] | None:
    """Follows links one by one, since `realpath` goes past a descriptor to its open file."""
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(path))
        path = os.path.join(folder, os.path.basename(path))
        if (found := _DESCRIPTOR_PATH.fullmatch(path)) or not os.path.islink(path):
            return found
        path = os.path.join(folder, os.readlink(path))
    return None


def _open_in_place(path: str) -> BinaryIO:
    found = _descriptor_behind(path)
    if found and found["process"] in (None, str(os.getpid())):
        # Opening it anew would lose its place in the file.
        return open(int(found["number"]), "wb", closefd=False)
    return open(path, "ab")
