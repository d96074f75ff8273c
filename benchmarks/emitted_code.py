"""Times unview's loops under LLVM -O3, beside `memref.copy` and `linalg.copy` lowered to loops."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import best_times, llvm_harness, print_table
from unview.ir import parse
from unview.rewrites import optimize

# The source has the view's sizes. name: (the target's shape, the view's offset, sizes and strides)
COPIES = {
    "feature column": ([4096, 42], 16, [4096, 1], [42, 1]),
    "channel concat": ([1, 128, 55, 55], 193600, [1, 64, 55, 55], [387200, 3025, 55, 1]),
    "pad": ([64, 58, 58], 59, [64, 56, 56], [3364, 58, 1]),
    "row-crossing window, runs of 256": ([257, 1024], 768, [256, 512], [1024, 1]),
    "row-crossing window, runs of 56 and 72": ([513, 256], 200, [512, 128], [256, 1]),
    "reshape to rows of 256": ([512, 256], 0, [128, 1024], [1024, 1]),
    "reshape to rows of 28": ([112, 28, 28], 0, [4, 28, 784], [21952, 784, 1]),
    "1024x1024 transpose": ([1024, 1024], 0, [1024, 1024], [1, 1024]),
}
ELEMENTS_PER_CALL = 4_000_000


def program(name: str, op: str) -> str:
    """MLIR that repeats one of `COPIES`, written with `op`."""
    shape, offset, sizes, strides = COPIES[name]
    base, source = (f"memref<{'x'.join(map(str, dims))}xf32>" for dims in (shape, sizes))
    view = f"{source[:-1]}, strided<{strides}, offset: {offset}>>"
    copy = f"memref.copy %a, %v : {source} to {view}"
    if op == "linalg.copy":
        copy = f"linalg.copy ins(%a : {source}) outs(%v : {view})"
    layout = f"offset: [{offset}], sizes: {sizes}, strides: {strides}"
    return f"""
func.func private @once(%a: {source}, %b: {base}) attributes {{no_inline}} {{
  %v = memref.reinterpret_cast %b to {layout} : {base} to {view}
  {copy}
  return
}}
func.func @repeated(%a: {source}, %b: {base}) {{
  affine.for %i = 0 to {ELEMENTS_PER_CALL // math.prod(sizes)} {{
    func.call @once(%a, %b) : ({source}, {base}) -> ()
  }}
  return
}}"""


def rows(folder: Path) -> Iterator[list[str]]:
    """The speed-ups for each of `COPIES`. Libraries are built in `folder`."""
    harness = llvm_harness()
    for number, name in enumerate(COPIES):
        ours = parse(program(name, "memref.copy"))
        assert optimize(ours).after.views == 0
        bound = []
        texts = [str(ours), program(name, "linalg.copy"), program(name, "memref.copy")]
        for variant, text in enumerate(texts):
            (function,) = harness.callable_functions(text)
            library = harness.build(
                harness.with_entries(text, [function]), folder / f"{number}_{variant}.so", "-O3"
            )
            bound.append(harness.bind(library, function))
        unview, loops, stock = best_times([call for call, _ in bound], rounds=40)
        assert bound[0][1] == bound[1][1] == bound[2][1]
        yield [name, f"{loops / unview:.2f}x", f"{stock / unview:.2f}x"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Copy", "Speed-up over `linalg.copy` loops", "Over stock `memref.copy`"],
            rows(Path(scratch)),
        )
