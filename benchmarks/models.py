"""Counts what each pipeline clears in ../shared/models, and measures the four networks.

models.py coverage   views left and programs that reach object code, beside upstream's pass
models.py networks   bytes moved, allocated and live, and run time; also compares the outputs
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import SHARED, best_times, llvm_harness, print_table
from unview.ir import Module, parse
from unview.rewrites import optimize

VIEW = re.compile(
    r"memref\.(reinterpret_cast|subview|expand_shape|collapse_shape|transpose|cast)\b|strided<"
)
UPSTREAM = (
    "mlir-opt-22 --mlir-print-op-generic"
    " | iree-opt --memref-elide-reinterpret-cast --mlir-print-op-generic"
)


def rewritten(text: str, passes: str) -> Module:
    """The module that the passes make of a text."""
    optimize(module := parse(text), passes)
    return module


def shell(command: str, text: str) -> str | None:
    """What a command prints when it reads `text`, or None if it fails."""
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], input=text, text=True, capture_output=True
    )
    return None if done.returncode else done.stdout


def coverage() -> Iterator[list[object]]:
    """For each tool and stage, how many models lose their views and how many compile."""
    to_object = f"bash '{SHARED}/tools/to_c.sh' - | g++ -w -c -x c++ - -o /dev/null"
    for tool, stage in (("upstream", "casts"), ("unview", "casts"), ("unview", "views")):
        cleared = compiled = 0
        paths = sorted(SHARED.glob(f"models/*.{stage}.mlir"))
        for text in map(Path.read_text, paths):
            if tool == "upstream":
                plain = for_c = shell(UPSTREAM, text) or text
            else:
                plain, for_c = (str(rewritten(text, passes)) for passes in ("default", "emitc"))
            cleared += not VIEW.search(plain)
            compiled += shell(to_object, for_c) is not None
        yield [tool, f"`{stage}`", f"{cleared} of {len(paths)}", f"{compiled} of {len(paths)}"]


def networks(folder: Path) -> Iterator[list[object]]:
    """The figures of each network, before and after. Libraries are built in `folder`."""
    harness = llvm_harness()
    from memory_use import measure  # it lies beside the harness

    for path in sorted(SHARED.glob("models/net_*.casts.mlir")):
        text = path.read_text()
        module = rewritten(text, "default")
        (function,) = harness.callable_functions(text)
        bound = []
        for variant, each in enumerate((text, str(module))):
            path_of_library = folder / f"{path.stem}{variant}.so"
            library = harness.build(harness.with_entries(each, [function]), path_of_library, "-O3")
            bound.append(harness.bind(library, function))
        before, after = best_times([call for call, _ in bound], rounds=3)
        assert list(map(bytes, bound[0][1])) == list(map(bytes, bound[1][1]))
        uses = zip(measure(text), measure(str(module)))
        cells = [f"{a / 1e6:.1f} → {b / 1e6:.1f}" for a, b in uses]
        yield [
            path.name[4:].partition(".")[0],
            *cells,
            f"{before:.2f} → {after:.2f} ({after / before:.2f}x)",
        ]


if __name__ == "__main__":
    if sys.argv[1:] == ["coverage"]:
        print_table(
            ["Tool", "Stage", "No view or strided copy left", "Reach object code through EmitC"],
            coverage(),
        )
    elif sys.argv[1:] == ["networks"]:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(
                ["Network", "MB moved", "MB allocated", "MB at the peak", "Seconds to run"],
                networks(Path(scratch)),
            )
    else:
        sys.exit(__doc__)
