"""Measures and checks what `default` makes of one model, without and with --assume-no-alias."""

import ctypes
import math
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from common import best_times, llvm_harness
from unview.ir import parse
from unview.rewrites import optimize

FIGURES = ["MB moved", "MB allocated", "MB at the peak", "Input's ms", "Run time", "Output"]
VERDICTS = ["No deallocs added", "Added after unview", "Added before unview"]

TO_LOOPS = ("--convert-linalg-to-loops", "--canonicalize", "--cse")
ROUNDS = 5
LEAST_SECONDS_PER_TURN = 0.05
HARNESS_COMMENT = re.compile(r"// integers below: \d+\n")
MUTABLE_GLOBAL = re.compile(r'memref\.global (?:"\w+" )?@(\w+) : (memref<[^>]*>)')


@dataclass(frozen=True)
class Model:
    """A statically shaped program with one public function, at one stage of lowering."""

    name: str
    stage: str
    text: str

    @classmethod
    def at_stage(cls, name: str, stage: str, source: str) -> "Model":
        """The model that a file holds, with its linalg ops lowered if the stage is `loops`."""
        if stage != "loops":
            return cls(name, stage, source)
        # mlir-opt drops the comment that keeps a model's seeded indices in bounds.
        comments = "".join(HARNESS_COMMENT.findall(source))
        return cls(name, stage, comments + mlir_opt(source, *TO_LOOPS))


def mlir_opt(text: str, *flags: str) -> str:
    """What LLVM's passes make of a text."""
    return llvm_harness().tool("mlir-opt-22", *flags, text=text)


def with_deallocs(text: str) -> str:
    """The program with the deallocs that LLVM gives it."""
    return mlir_opt(text, "--buffer-deallocation-pipeline")


def rewritten(text: str, passes: str = "default", assume_no_alias: bool = False) -> str:
    """What unview's passes make of a text."""
    module = parse(text)
    optimize(module, passes, assume_no_alias=assume_no_alias)
    return str(module)


def results(text: str) -> list[str]:
    """The result of `default`, without and with --assume-no-alias."""
    return [rewritten(text), rewritten(text, assume_no_alias=True)]


def verdicts(model: Model) -> list[str]:
    """The cells under VERDICTS: whether same_output.py finds each result equal to the input."""

    @cache  # The flag often changes nothing, and a large model compiles slowly.
    def verdict(result: str) -> str:
        found = llvm_harness().compare(model.text, result)
        return ", ".join(sorted(set(found.values()))) or "no function to call"

    plain = results(model.text)
    freed_after = [with_deallocs(result) for result in plain]
    freed_before = results(with_deallocs(model.text))
    return [" / ".join(map(verdict, pair)) for pair in (plain, freed_after, freed_before)]


def figures(model: Model, folder: Path) -> list[str]:
    """The cells under FIGURES. Libraries are built in `folder`."""
    llvm_harness()
    from memory_use import measure  # it lies beside the harness

    texts = [model.text, *results(model.text)]
    memory = [
        f"{before / 1e6:.4g} → {after / 1e6:.4g} / {assuming / 1e6:.4g}"
        for before, after, assuming in zip(*map(measure, texts))
    ]
    # The models never free their buffers, and a wrong result may crash: a child runs them.
    with ProcessPoolExecutor(max_workers=1) as child:
        try:
            return [*memory, *child.submit(run_cells, texts, folder).result()]
        except BrokenProcessPool:
            return [*memory, "", "", "crashed"]


def run_cells(texts: Sequence[str], folder: Path) -> list[str]:
    """The first text's run time, the others' as ratios to it, and whether their outputs match."""
    programs = [
        Compiled(text, texts[0], folder / f"variant{number}.so")
        for number, text in enumerate(texts)
    ]
    calls = [program.call for program in programs]
    once = max(best_times(calls, rounds=1))
    expected, *outputs = [program.output() for program in programs]

    repeats = math.ceil(LEAST_SECONDS_PER_TURN / once)
    before, *after = best_times([partial(repeat, call, repeats) for call in calls], ROUNDS)
    return [
        f"{before / repeats * 1e3:.4g}",
        " / ".join(f"{seconds / before:.2f}x" for seconds in after),
        " / ".join("same" if output == expected else "different output" for output in outputs),
    ]


def repeat(call: Callable[[], object], times: int) -> None:
    """Calls a function several times, so that a short one takes long enough to be timed."""
    for _ in range(times):
        call()


class Compiled:
    """A program built with LLVM -O3 at `path`, and bound to the seeded arguments of `original`."""

    def __init__(self, text: str, original: str, path: Path) -> None:
        harness = llvm_harness()
        from memory_use import size  # it lies beside the harness

        # A streaming model's result may say little, so its state is exported and compared too.
        state = MUTABLE_GLOBAL.findall(original)
        for name, _ in state:
            text = text.replace(f'memref.global "private" @{name} ', f"memref.global @{name} ")
        (function,) = harness.callable_functions(original)
        harness.build(harness.with_entries(text, [function]), path, "-O3")
        self.call, arguments = harness.bind(path, function)
        library = ctypes.CDLL(str(path))
        globals_ = [(ctypes.c_char * size(type_)).in_dll(library, name) for name, type_ in state]
        self.buffers = [*arguments, *globals_]

    def output(self) -> list[bytes]:
        """What the arguments and the mutable globals hold now."""
        return [bytes(buffer) for buffer in self.buffers]
