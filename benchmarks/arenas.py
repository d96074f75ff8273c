"""Sets what `-p emitc --assume-no-alias` allocates beside other planners' arenas, in MB.

The peak, largest first and omnimalloc's `supermalloc` are for the buffers that reach
`plan-memory`. unview can be below that peak, since it places each value that a buffer holds on its
own. Upstream's planner gets the model itself, and then the result of `default` with
--assume-no-alias. omnimalloc and iree-opt come with the `dev` extra.
"""

import argparse
import re
from collections.abc import Iterator, Sequence

import omnimalloc
from common import llvm_harness, print_table
from models import shared_models
from unview.analysis.planning.analyses import Analyses
from unview.analysis.planning.peaks import live_ranges, typical_bytes
from unview.ir import parse
from unview.rewrites.pipeline import PIPELINES
from whole_model import mlir_opt, rewritten

MODELS = [
    "densenet121",
    "resnet50",
    "shufflenet",
    "squeezenet",
    "gpt2_decode",
    "minilm",
    "speech_embedding",
]
HEADING = [
    "Model",
    "unview",
    "Peak",
    "Largest first",
    "omnimalloc",
    "Upstream",
    "Upstream after `default`",
]
ALIGNMENT = 64
WITH_EARLY_DEALLOCS = ("--buffer-deallocation-pipeline", "--optimize-allocation-liveness")
UPSTREAM = "builtin.module(func.func(static-memory-planner-analysis{algorithm=best-fit}))"


def buffers_of(text: str) -> list[omnimalloc.Allocation]:
    """The temporaries of a model's function, with sizes in bytes that keep them aligned."""
    (function,) = (op for op in parse(text).walk() if op.name == "func.func")
    spans = live_ranges(function.regions[0].blocks[0], Analyses())
    buffers = []
    for number, (buffer, (first, last)) in enumerate(spans.items()):
        first, last = first.order, last.order
        size = typical_bytes(buffer)
        padded = size + -size % ALIGNMENT
        buffers.append(omnimalloc.Allocation(id=number, size=padded, start=first, end=last + 1))
    return buffers


def packed_size(buffers: Sequence[omnimalloc.Allocation], allocator: str) -> int:
    """The bytes that one of omnimalloc's allocators needs."""
    pool = omnimalloc.Pool(id="arena", allocations=tuple(buffers))
    return omnimalloc.allocate(pool, allocator=allocator, validate=True).size


def upstream_size(text: str) -> int:
    """The bytes that are allocated after upstream's planner: its arena, and what it leaves out."""
    harness = llvm_harness()
    from memory_use import size  # it lies beside the harness

    freed = mlir_opt(text, *WITH_EARLY_DEALLOCS, "--mlir-print-op-generic")
    planned = harness.tool("iree-opt", f"--pass-pipeline={UPSTREAM}", text=freed)
    return sum(map(size, re.findall(r"= memref\.alloca?\(.* : (memref<.*)", planned)))


def sizes(text: str) -> list[int]:
    """The bytes under HEADING."""
    llvm_harness()
    from memory_use import measure  # it lies beside the harness

    passes = list(PIPELINES["emitc"].members)
    unplanned = rewritten(text, ",".join(passes[: passes.index("plan-memory")]), True)
    buffers = buffers_of(unplanned)
    return [
        measure(rewritten(text, "emitc", assume_no_alias=True)).allocated,
        measure(unplanned).peak,
        packed_size(buffers, "greedy_by_size"),
        packed_size(buffers, "supermalloc"),
        upstream_size(text),
        upstream_size(rewritten(text, assume_no_alias=True)),
    ]


def rows(names: Sequence[str]) -> Iterator[list[str]]:
    """A row for each of the shared models that is named."""
    paths = shared_models("linalg")
    for name in names:
        yield [name, *(f"{size / 1e6:.4g}" for size in sizes(paths[name].read_text()))]


def main() -> None:
    """Prints the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="names such as resnet50")
    names, known = parser.parse_args().models, shared_models("linalg")
    for name in names:
        if name not in known:
            parser.error(f"{name} is not one of {', '.join(known)}")
    print_table(HEADING, rows(names))


if __name__ == "__main__":
    main()
