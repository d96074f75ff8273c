"""Times `unview opt` as a whole process.

It runs beside iree-opt and xdsl-opt, at ten times the size, and on hard input.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import SHARED, UNVIEW, print_table

MODEL = SHARED / "models/net_densenet121.casts.mlir"


def measure(*commands: list[object], rounds: int = 1, status: int = 0) -> list[tuple[float, float]]:
    """The least seconds and the peak megabytes of each command. They take turns."""
    best = [(float("inf"), 0.0)] * len(commands)
    for _ in range(rounds):
        for position, command in enumerate(commands):
            start = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, result, usage = os.wait4(process.pid, 0)
            assert os.waitstatus_to_exitcode(result) == status, command
            best[position] = min(
                best[position], (time.perf_counter() - start, usage.ru_maxrss / 1024)
            )
    return best


def tenfold(text: str) -> tuple[str, str]:
    """The model as ten functions, and as one function ten times as long."""
    head, signature, body = re.split(
        r"(  func\.func @entry.*\n)", text.rpartition("    return\n")[0]
    )
    end = "    return\n  }\n"
    functions = "".join(signature.replace("@entry", f"@entry{k}") + body + end for k in range(10))
    arguments = set(re.findall(r"%\w+", signature))

    def renamed(k: int) -> str:
        return re.sub(
            r"%[\w-]+",
            lambda name: name[0] if name[0] in arguments else f"%r{k}_{name[0][1:]}",
            body,
        )

    return f"{head}{functions}}}\n", f"{head}{signature}{''.join(map(renamed, range(10)))}{end}}}\n"


def rows(folder: Path) -> Iterator[list[str]]:
    """Each measurement as a row of the table. Inputs are written into `folder`."""

    def saved(name: str, text: str) -> Path:
        (folder / name).write_text(text)
        return folder / name

    def row(
        name: str, found: tuple[float, float], base: tuple[float, float] | None = None, of: str = ""
    ) -> list[str]:
        ratio = ""
        if base:
            seconds, memory = found[0] / base[0], found[1] / base[1]
            ratio = f"{seconds:.1f}x the time and {memory:.1f}x the memory of {of}"
        return [name, f"{found[0]:.2f}", f"{found[1]:.0f}", ratio]

    generic = folder / "generic.mlir"  # head does not read the model's spelling of `alignment`
    subprocess.run(["mlir-opt-22", "--mlir-print-op-generic", MODEL, "-o", generic], check=True)
    flag = "--memref-elide-reinterpret-cast"
    iree, same_job, ours = measure(
        ["iree-opt", flag, generic], [UNVIEW, "opt", flag, MODEL], [UNVIEW, "opt", MODEL], rounds=7
    )
    yield row(f"`iree-opt {flag}`", iree)
    yield row(f"`unview opt {flag}`", same_job, iree, "`iree-opt`")
    yield row("`unview opt`", ours, iree, "`iree-opt`")
    if shutil.which("xdsl-opt"):
        yield row(
            "`xdsl-opt`, read and print only", *measure(["xdsl-opt", generic]), iree, "`iree-opt`"
        )
    names = "ten such functions", "one function ten times as long"
    for name, text in zip(names, tenfold(MODEL.read_text())):
        yield row(name, *measure([UNVIEW, "opt", saved("large.mlir", text)]), ours, "`unview opt`")
    bare, help_ = measure([sys.executable, "-c", "import click"], [UNVIEW, "--help"], rounds=10)
    yield row("`unview --help`", help_, bare, "importing click")
    # A process inherits its parent's peak memory, so the large file is written in pieces.
    with open(folder / "dense.mlir", "w") as dense:
        dense.write("memref.global @g : memref<20000000xf32> = dense<[")
        dense.writelines("1.5, " * 1000 for _ in range(19_999))
        dense.write("1.5, " * 999 + "1.5]>\n")
    yield row("100 MB of dense constants", *measure([UNVIEW, "opt", folder / "dense.mlir"]))
    yield row(
        "refusing 50,000 nested regions",
        *measure([UNVIEW, "opt", saved("deep.mlir", "module {" * 50_000)], status=2),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Run", "Seconds", "MB", "Ratio"], rows(Path(scratch)))
