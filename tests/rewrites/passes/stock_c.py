"""The stock route to C, run on many modules at once."""

import os
import re
import subprocess
from bisect import bisect_right
from itertools import accumulate

MARKER = "// -----\n"
LOWERING = (
    "--canonicalize",
    "--promote-buffers-to-stack=max-alloc-size-in-bytes=500000000",
    "--lower-affine",
    "--math-expand-ops=ops=rsqrt",
    "--convert-math-to-libm",
    "--canonicalize",
    "--arith-expand",
    "--convert-to-emitc",
    "--reconcile-unrealized-casts",
)
HEADERS = ("math", "stdbool", "stddef", "stdint", "stdlib", "string")
_LARGEST_BATCH = 200
_AS_GCC_12 = ("-Wno-implicit-function-declaration", "-Wno-incompatible-pointer-types")


def _each(command, texts):
    """For each text, the tool's output and its first error. A crash is found by halving."""
    if not texts:
        return []
    if len(texts) <= _LARGEST_BATCH:
        done = subprocess.run(
            [*command, "--split-input-file", f"--output-split-marker={MARKER.strip()}"],
            input=MARKER.join(texts),
            text=True,
            capture_output=True,
            env={"PATH": os.environ["PATH"], "LLVM_DISABLE_SYMBOLIZATION": "1"},
        )
        outputs = done.stdout.split(MARKER)
        if done.returncode in (0, 1) and len(outputs) == len(texts):
            marker_lines = list(accumulate(text.count("\n") + 1 for text in texts))
            errors = {}
            for line, error in re.findall(r"split at <stdin>:(\d+) .*?error: (.*)", done.stderr):
                errors.setdefault(bisect_right(marker_lines, int(line)), error)
            return [
                (output, errors.get(k, "" if output.strip() else "no output"))
                for k, output in enumerate(outputs)
            ]
        if len(texts) == 1:
            return [("", f"{command[0]} crashed")]
    half = len(texts) // 2
    return _each(command, texts[:half]) + _each(command, texts[half:])


def _without_deallocs_and_alignment(text):
    return re.sub(r"(?m)^ *memref\.dealloc .*\n| \{alignment = \d+ : i64\}", "", text)


def stock_errors(texts, folder):
    """For each module, the first error on its way to an object file. Empty if it gets there."""
    errors = dict.fromkeys(range(len(texts)), "")
    alive = dict(enumerate(texts))
    for command, edit in (
        (["mlir-opt-22"], _without_deallocs_and_alignment),
        (["mlir-opt-22", *LOWERING], str),
        (["mlir-translate-22", "--mlir-to-cpp"], str),
    ):
        results = dict(zip(alive, _each(command, list(alive.values()))))
        errors |= {k: error for k, (_, error) in results.items()}
        alive = {k: edit(output) for k, (output, error) in results.items() if not error}
    (folder / "all.h").write_text("".join(f"#include <{name}.h>\n" for name in HEADERS))
    subprocess.run(["gcc", "-std=c11", "all.h"], cwd=folder, check=True)
    for k, source in alive.items():
        (folder / f"{k}.c").write_text(f'#include "all.h"\n{source}')
    command = ["gcc", "-std=c11", "-fsyntax-only", *_AS_GCC_12, "all.h", *(f"{k}.c" for k in alive)]
    output = subprocess.run(command, cwd=folder, text=True, capture_output=True).stderr
    found = re.findall(r"(?m)^(\d+)\.c:\d+:\d+: error: (.*)", output)
    errors |= {int(k): f"gcc: {error}" for k, error in reversed(found)}
    return list(errors.values())
