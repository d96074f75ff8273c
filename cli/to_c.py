"""`unview to-c`."""

from __future__ import annotations

import atexit
import errno
import gc
import os
import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .files import Content, is_same_file, write_all
from .inputs import read_modules, require_buffers
from .logs import has_grown, log_formats, notes_on, read_baseline, rendered, show_log
from .options import (
    assume_no_alias_option,
    baseline_option,
    fail_on_growth_option,
    log_option,
    no_assume_option,
)
from .progress import progress_line

if TYPE_CHECKING:
    from ..ir import Module

# What the C includes, itself or through libc's headers.
_INCLUDED_HEADERS = "alloca endian features math stdbool stddef stdint stdlib string strings"


@click.command("to-c", short_help="Turn a model into C11 that needs no heap.")
@click.argument("file")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="MODEL.c",
    help="Write the C here, with MODEL.h and any MODEL.c.bin beside it.",
)
@click.option(
    "--max-dim",
    multiple=True,
    metavar="[ARGUMENT:DIM=]N",
    help="Promise that a dynamic size is at most N, as in x:0=4. A bare N bounds all the others.",
)
@click.option(
    "--workspace",
    is_flag=True,
    help="Keep temporaries in memory that the caller passes, so that calls can run in parallel.",
)
@assume_no_alias_option
@no_assume_option
@log_option
@baseline_option
@fail_on_growth_option
@click.option("--mlir-opt", metavar="PATH", help="LLVM 22's mlir-opt, if it is not on PATH.")
@click.option("--mlir-translate", metavar="PATH", help="The same for mlir-translate.")
def to_c(
    file: str,
    output: str,
    max_dim: tuple[str, ...],
    workspace: bool,
    assume_no_alias: bool,
    no_assume: bool,
    logs: tuple[str, ...],
    baseline_path: str | None,
    fail_on_growth: bool,
    mlir_opt: str | None,
    mlir_translate: str | None,
) -> None:
    """Turn bufferized MLIR into C11 that needs no heap.

    \b
    For example, with a main.c that includes model.h:
      unview to-c model.mlir -o model.c
      cc -O2 model.c main.c -lm
    """
    from ..rewrites.context import Context
    from ..rewrites.lowering.convert import convert
    from ..rewrites.lowering.llvm_tools import StockTools
    from ..rewrites.lowering.options import COptions, NotConvertible

    header, binary = _files_beside(output, file)
    formats = log_formats(logs, file, output)
    baseline = read_baseline(baseline_path, output, fail_on_growth)
    tools = StockTools(_find("mlir-opt", mlir_opt), _find("mlir-translate", mlir_translate))
    tools.check_versions()
    options = COptions(Path(output).stem, _checked(",".join(max_dim)), workspace, assume_no_alias)
    # The IR lives until the process ends, so looking for garbage in it is wasted time.
    gc.disable()
    atexit.register(gc.freeze)
    try:
        with progress_line() as progress:
            progress("reading")
            (module,) = read_modules(file)
            require_buffers([module])
            _require_public_function(module)
            context = Context(module, assume_no_alias, no_assume=no_assume)
            context.quotes_ir = bool(set(formats.values()) - {"txt"})
            context.is_logged = bool(formats or baseline)
            result = convert(context, options, tools, progress)
    except NotConvertible as problems:
        click.echo(str(problems), err=True)
        raise SystemExit(1) from None
    contents: dict[str, Content] = {output: result.source, header: result.header}
    if result.binary:
        _check_is_our_binary(binary, output)
        contents[binary] = result.binary
    for path in formats.keys() - {"-"}:
        contents[path] = rendered(result.log, file, formats[path], baseline)
    write_all(contents)
    notes = list(result.warnings)
    if options.stem in _INCLUDED_HEADERS.split():
        hidden = f"<{options.stem}.h>"
        notes.append(f"{header}: warning: under -I this hides libc's {hidden}; choose another name")
    if "-" in logs:
        show_log(result.log, file, baseline)
    else:
        notes += notes_on(result.log, baseline)
    for note in notes:
        click.echo(note, err=True)
    if fail_on_growth and has_grown(result.log, baseline):
        raise SystemExit(1)


def _checked(max_dim: str) -> str:
    from ..rewrites.max_dims import bounds_in

    try:
        if 0 in bounds_in(max_dim).values():
            raise ValueError("a bound must be at least 1")
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--max-dim") from None
    return max_dim


def _files_beside(output: str, file: str) -> tuple[str, str]:
    """The paths of the header and of the binary file."""
    from ..rewrites.lowering.globals import BINARY_SUFFIX

    # The name goes into an #include, which has no escapes.
    if not re.fullmatch(r"""[^"'\\?\x00-\x1f]+\.c""", os.path.basename(output)):
        message = f"{output!r} must end in .c, and have no quote, backslash or ? in its name"
        raise click.BadParameter(message, param_hint="-o")
    header, binary = output.removesuffix(".c") + ".h", output + BINARY_SUFFIX
    if any(is_same_file(path, file, 0) for path in (output, header, binary)):
        raise click.BadParameter(f"{output!r} would overwrite the input", param_hint="-o")
    if os.path.exists(header) and not _starts_with_notice(header):
        raise _not_ours(header)
    return header, binary


def _starts_with_notice(path: str) -> bool:
    from ..rewrites.lowering.files import NOTICE

    with open(path, encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(len(NOTICE)) == NOTICE


def _check_is_our_binary(binary: str, source: str) -> None:
    """It is if it has our mark, or if the C that we wrote beside it includes it."""
    from ..rewrites.lowering.globals import BINARY_MARK

    if not os.path.exists(binary) or Path(binary).read_bytes().endswith(BINARY_MARK):
        return
    is_beside_our_c = os.path.isfile(source) and _starts_with_notice(source)
    if not (is_beside_our_c and b".incbin" in Path(source).read_bytes()):
        raise _not_ours(binary)


def _not_ours(path: str) -> OSError:
    message = "unview did not write this file, so it is not replaced; move it, or choose another -o"
    return OSError(errno.EEXIST, message, path)


def _require_public_function(module: Module) -> None:
    from ..ir.dialects import func

    functions = module.walk(func.Function)
    if not any(each.is_public and not each.is_declaration for each in functions):
        raise module.error("there is no public function with a body, so the C would be empty")


def _find(tool: str, given: str | None) -> str:
    names = [given] if given else [f"{tool}-22", tool]
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise click.UsageError(
        f"cannot find {' or '.join(names)}. Install the MLIR tools of LLVM 22"
        f" (on Debian: apt-get install mlir-22-tools), or give the path with --{tool}."
    )
