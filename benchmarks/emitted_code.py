"""Times copies under LLVM -O3: unview's, beside `memref.copy` and `linalg.copy` as they are.

emitted_code.py [WORD...]    only the copies whose names have one of these words
"""

import ctypes
import math
import re
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from common import best_times, llvm_harness, print_table
from unview.ir import parse
from unview.ir.layout import Layout
from unview.rewrites import optimize

ELEMENTS_PER_CALL = 2_000_000
ROUNDS = 25


class Side(NamedTuple):
    """The shape of a buffer, and the offset and the strides of a view of it."""

    shape: Sequence[int]
    offset: int
    strides: Sequence[int]


class Case(NamedTuple):
    """One copy. One side is None, which is a whole buffer.

    If it is dynamic, both buffers are matrices whose sizes are `?`.
    """

    sizes: Sequence[int]
    target: Side | None = None
    source: Side | None = None
    element: str = "f32"
    is_dynamic: bool = False


def runs(length: int, element: str, *, from_window: bool = False, is_dynamic: bool = False) -> Case:
    """Rows of this length, to or from a buffer with longer ones. There are some 64,000 elements."""
    count, pitch = 65_536 // length, length + 5
    window = Side([count, pitch], 2, [pitch, 1])
    sides = (None, window) if from_window else (window, None)
    return Case([count, length], *sides, element, is_dynamic)


def transpose(
    shape: Sequence[int], order: Sequence[int], element: str = "f32", *, is_dynamic: bool = False
) -> Case:
    """Dimension k of the target is dimension `order[k]` of a source of this shape."""
    strides = Layout.row_major(shape).strides
    source = Side(shape, 0, [strides[dim] for dim in order])
    return Case([shape[dim] for dim in order], None, source, element, is_dynamic)


TO_NHWC, TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)
COPIES = {
    "feature column": Case([4096, 1], Side([4096, 42], 16, [42, 1])),
    "channel concat": Case([1, 64, 55, 55], Side([1, 128, 55, 55], 193600, [387200, 3025, 55, 1])),
    "pad": Case([64, 56, 56], Side([64, 58, 58], 59, [3364, 58, 1])),
    "row-crossing window, runs of 256": Case([256, 512], Side([257, 1024], 768, [1024, 1])),
    "row-crossing window, runs of 56 and 72": Case([512, 128], Side([513, 256], 200, [256, 1])),
    "reshape to rows of 256": Case([128, 1024], Side([512, 256], 0, [1024, 1])),
    "reshape to rows of 28": Case([4, 28, 784], Side([112, 28, 28], 0, [21952, 784, 1])),
    "1024x1024 transpose": Case([1024, 1024], Side([1024, 1024], 0, [1, 1024])),
    **{f"runs of {n}": runs(n, "f32") for n in (3, 7, 16, 100, 4096)},
    **{f"runs of {n}, i16, cropped": runs(n, "i16", from_window=True) for n in (5, 33, 1000)},
    **{f"runs of {n}, i8": runs(n, "i8") for n in (3, 24, 200, 4096)},
    **{f"dynamic runs of {n}": runs(n, "f32", is_dynamic=True) for n in (1, 3, 7, 16, 56, 1000)},
    **{
        f"dynamic runs of {n}, {element}, cropped": runs(
            n, element, from_window=True, is_dynamic=True
        )
        for element, lengths in (("i8", (3, 30, 320, 4096)), ("i16", (12, 300)))
        for n in lengths
    },
    "every second element": Case([32768], None, Side([65536], 0, [2])),
    "every second pixel, i8": Case(
        [16, 56, 56], None, Side([16, 112, 112], 0, [12544, 224, 2]), "i8"
    ),
    "one of three channels, i16": Case([128, 128], Side([128, 128, 3], 1, [384, 3]), None, "i16"),
    "64x64 transpose": transpose([64, 64], (1, 0)),
    "250x131 transpose": transpose([250, 131], (1, 0)),
    "512x512 transpose, i16": transpose([512, 512], (1, 0), "i16"),
    "301x203 transpose, i8": transpose([301, 203], (1, 0), "i8"),
    "dynamic 250x131 transpose": transpose([250, 131], (1, 0), is_dynamic=True),
    "dynamic 512x512 transpose, i8": transpose([512, 512], (1, 0), "i8", is_dynamic=True),
    "NCHW to NHWC, 64x56x56": transpose([1, 64, 56, 56], TO_NHWC),
    "NHWC to NCHW, 14x14x96, i8": transpose([4, 14, 14, 96], TO_NCHW, "i8"),
    "NCHW to NHWC, 3x224x224": transpose([1, 3, 224, 224], TO_NHWC),
    "NHWC to NCHW, 224x224x3": transpose([1, 224, 224, 3], TO_NCHW),
    "NCHW to NHWC, 3x224x224, i8": transpose([1, 3, 224, 224], TO_NHWC, "i8"),
    "NHWC to NCHW, 224x224x3, i8": transpose([1, 224, 224, 3], TO_NCHW, "i8"),
    "attention heads, 128x12x64": transpose([128, 12, 64], (1, 0, 2)),
}


def _memref(shape: Sequence[object], element: str, layout: str = "") -> str:
    return f"memref<{'x'.join(map(str, shape))}x{element}{layout}>"


def _listed(numbers: Iterable[object]) -> str:
    return ", ".join(map(str, numbers))


def _buffer(case: Case, side: Side | None, *, is_dynamic: bool) -> str:
    shape = side.shape if side else case.sizes
    return _memref(["?"] * len(shape) if is_dynamic else shape, case.element)


def _static_view(case: Case, side: Side, name: str) -> tuple[str, str]:
    """The op that makes `%view`, and its type."""
    layout = f", strided<{list(side.strides)}, offset: {side.offset}>"
    place = f"offset: [{side.offset}], sizes: {list(case.sizes)}, strides: {list(side.strides)}"
    type_, base = _memref(case.sizes, case.element, layout), _buffer(case, side, is_dynamic=False)
    return f"%view = memref.reinterpret_cast {name} to {place} : {base} to {type_}", type_


def _dynamic_view(case: Case, side: Side, name: str, other: str) -> tuple[str, str]:
    """The same for a matrix that is transposed, or else has a window as large as the other."""
    base = _buffer(case, side, is_dynamic=True)
    if side.strides[0] == 1:
        type_ = _memref("??", case.element, ", strided<[1, ?]>")
        return f"%view = memref.transpose {name} (i, j) -> (j, i) : {base} to {type_}", type_
    type_ = _memref("??", case.element, f", strided<[?, 1], offset: {side.offset}>")
    ops = [f"%c{k} = arith.constant {k} : index" for k in (0, 1)]
    ops += [f"%n{k} = memref.dim {other}, %c{k} : {base}" for k in (0, 1)]
    window = f"{name}[0, {side.offset}] [%n0, %n1] [1, 1]"
    return "\n  ".join([*ops, f"%view = memref.subview {window} : {base} to {type_}"]), type_


def program(case: Case, op: str) -> str:
    """MLIR that repeats a copy, written with `op`. `@once` is public, so `?` stays unknown."""
    sides = {"%a": case.source, "%b": case.target}
    static = {name: _buffer(case, side, is_dynamic=False) for name, side in sides.items()}
    given = {name: _buffer(case, side, is_dynamic=case.is_dynamic) for name, side in sides.items()}
    name, other = ("%a", "%b") if case.source else ("%b", "%a")
    side = sides[name]
    assert side and not sides[other]
    view, type_ = (
        _dynamic_view(case, side, name, other)
        if case.is_dynamic
        else _static_view(case, side, name)
    )
    operands = {other: (other, given[other]), name: ("%view", type_)}
    (source, source_type), (target, target_type) = operands["%a"], operands["%b"]
    copy = f"memref.copy {source}, {target} : {source_type} to {target_type}"
    if op == "linalg.copy":
        copy = f"linalg.copy ins({source} : {source_type}) outs({target} : {target_type})"
    return f"""
func.func @once(%a: {given["%a"]}, %b: {given["%b"]}) attributes {{no_inline}} {{
  {view}
  {copy}
  return
}}
func.func @repeated(%a: {static["%a"]}, %b: {static["%b"]}) {{
  %x = memref.cast %a : {static["%a"]} to {given["%a"]}
  %y = memref.cast %b : {static["%b"]} to {given["%b"]}
  affine.for %i = 0 to {max(ELEMENTS_PER_CALL // math.prod(case.sizes), 1)} {{
    func.call @once(%x, %y) : ({_listed(given.values())}) -> ()
  }}
  return
}}"""


def _optimized(text: str, pipeline: str) -> str:
    module = parse(text)
    optimize(module, pipeline)
    return str(module)


def times(texts: Sequence[str], stem: Path) -> list[float]:
    """The time of each program, on the same two buffers. All must leave the same bytes."""
    harness, calls, results = llvm_harness(), [], []
    function = harness.callable_functions(texts[0])[-1]
    libraries = [
        harness.build(harness.with_entries(text, [function]), Path(f"{stem}_{k}.so"), "-O3")
        for k, text in enumerate(texts)
    ]
    _, (source, target) = harness.bind(libraries[0], function)
    start, descriptors = target[:], []
    for buffer, type_ in zip((source, target), function.types):
        shape = [int(size) for size in re.findall(r"(\d+)x", type_)]
        numbers = [*[buffer.buffer_info()[0]] * 2, *Layout.row_major(shape).numbers]
        descriptors.append((ctypes.c_int64 * len(numbers))(*numbers))
    for library in libraries:
        calls.append(partial(ctypes.CDLL(library)["_mlir_ciface_repeated_entry"], *descriptors))
        target[:] = start
        calls[-1]()
        results.append(bytes(target))
    assert len(set(results)) == 1
    return best_times(calls, ROUNDS)


def rows(folder: Path, words: Sequence[str] = ()) -> Iterator[list[str]]:
    """The speed-ups for `COPIES`, and then their means. Libraries are built in `folder`."""
    ratios: list[tuple[float, float]] = []
    for number, (name, case) in enumerate(COPIES.items()):
        if words and not any(word in name for word in words):
            continue
        text = program(case, "memref.copy")
        ours = [_optimized(text, pipeline) for pipeline in ("llvm", "default")]
        texts = [text, program(case, "linalg.copy"), *ours]
        stock, loops, llvm, default = times(texts, folder / str(number))
        best = min(stock, loops)
        ratios.append((best / llvm, best / default))
        rival = "`memref.copy`" if stock < loops else "`linalg.copy`"
        yield [name, rival, *(f"{ratio:.2f}x" for ratio in ratios[-1])]
    for name, summary in (("Least", min), ("Geometric mean", statistics.geometric_mean)):
        yield [f"**{name}**", "", *(f"{summary(column):.2f}x" for column in zip(*ratios))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        heading = ["Copy", "Faster rival", "`-p llvm`", "`-p default`"]
        print_table(heading, rows(Path(scratch), sys.argv[1:]))
