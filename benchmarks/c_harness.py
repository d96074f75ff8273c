"""Calls a model with seeded arguments, once as LLVM compiles it and once as C."""

import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from common import llvm_harness
from whole_model import HARNESS_COMMENT, mlir_opt

DYNAMIC_SIZES = (5, 16)  # what each `?` stands for, in turn
PUBLIC_FUNCTION = re.compile(r"func\.func @(\w+)\((.*)\)")
RETURNING_FUNCTION = re.compile(
    r"func\.func @(\w+)\(%\w+: (memref<(\w+), strided<[^>]*>>)\) -> (memref<\w+>)"
)
MUTABLE_GLOBAL = re.compile(r'memref\.global (?:"\w+" )?(@\S+) : (memref<[^>]*>)')

# Each argument is an allocation of its own, so that AddressSanitizer sees its ends.
DRIVER = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "model.h"

static void *read_argument(size_t bytes) {
  void *data = malloc(bytes);
  if (fread(data, 1, bytes, stdin) != bytes) abort();
  return data;
}

static void write_argument(void *data, size_t bytes) {
  fwrite(data, 1, bytes, stdout);
  free(data);
}

int main(void) {
  clock_t least = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    clock_t spent = 0;
CALLS
    if (trial == 0 || spent < least) least = spent;
  }
  fprintf(stderr, "%f", (double)least / CLOCKS_PER_SEC);
}
"""


class Failure(Exception):
    """A command failed. The message is short enough for a table's cell."""


def run(*command: object, given: bytes = b"", folder: Path | None = None) -> tuple[bytes, str]:
    """What a command writes to standard output and to standard error."""
    words = list(map(str, command))
    done = subprocess.run(words, input=given, capture_output=True, cwd=folder)
    messages = done.stderr.decode(errors="replace")
    if done.returncode:
        errors = [line for line in messages.splitlines() if "error" in line.lower()]
        raise Failure(f"exit {done.returncode}: {(errors or [messages])[0][:200]}")
    return done.stdout, messages


class Call(NamedTuple):
    """A function whose arguments are memrefs of these types, with `sizes` for their `?` in turn."""

    function: str
    types: list[str]
    sizes: Sequence[int] = ()

    @property
    def static_types(self) -> list[str]:
        """The types with the sizes filled in."""
        sizes = iter(self.sizes)
        return [re.sub(r"\?", lambda _: str(next(sizes)), type_) for type_ in self.types]

    @property
    def byte_counts(self) -> list[int]:
        """The size of each argument."""
        llvm_harness()
        from memory_use import size  # it lies beside the harness

        return [size(type_) for type_ in self.static_types]

    def as_mlir(self, name: str) -> str:
        """A function of static shapes that makes this call."""
        numbers = range(len(self.types))
        casts = [
            f"%cast{k} = memref.cast %arg{k} : {static} to {type_}"
            for k, static, type_ in zip(numbers, self.static_types, self.types)
        ]
        operands = ", ".join(f"%cast{k}" for k in numbers)
        call = f"call @{self.function}({operands}) : ({', '.join(self.types)}) -> ()"
        return mlir_function(name, self.static_types, [*casts, call])

    def as_c(self) -> str:
        """A block of DRIVER that reads the arguments, makes this call and writes them back."""
        sized, sizes = list(enumerate(self.byte_counts)), iter(self.sizes)
        arguments = [
            ", ".join([f"arg{k}", *(str(next(sizes)) for _ in range(type_.count("?")))])
            for k, type_ in enumerate(self.types)
        ]
        lines = [
            *(f"void *arg{k} = read_argument({count});" for k, count in sized),
            "clock_t start = clock();",
            f"{self.function}({', '.join(arguments)});",
            "spent += clock() - start;",
            *(f"write_argument(arg{k}, {count});" for k, count in sized),
        ]
        return "\n".join(["{", *lines, "}"])


def mlir_function(name: str, types: Sequence[str], body: Sequence[str]) -> str:
    """A function that returns nothing, and whose arguments are %arg0, %arg1 and so on."""
    arguments = ", ".join(f"%arg{k}: {type_}" for k, type_ in enumerate(types))
    return "\n".join([f"func.func @{name}({arguments}) {{", *body, "return", "}"])


def with_functions(text: str, functions: Sequence[str]) -> str:
    """The module with more functions at its end."""
    head, end, tail = mlir_opt(text).rpartition("\n}\n")
    return "".join(HARNESS_COMMENT.findall(text)) + "\n".join([head, *functions]) + end + tail


def with_state_reader(text: str) -> str:
    """The module with a function that copies out its mutable globals, if it has any."""
    state = MUTABLE_GLOBAL.findall(text)
    body = []
    for k, (name, type_) in enumerate(state):
        body.append(f"%state{k} = memref.get_global {name} : {type_}")
        body.append(f"memref.copy %state{k}, %arg{k} : {type_} to {type_}")
    reader = mlir_function("read_state", [type_ for _, type_ in state], body)
    return with_functions(text, [reader]) if state else text


def with_plain_entry(text: str) -> str:
    """The module behind a function of plain arrays, if its own has a layout and a result."""
    if not (found := RETURNING_FUNCTION.search(text)):
        return text
    name, strided, shape, result = found.groups()
    plain = f"memref<{shape}>"
    body = [
        f"%given = memref.cast %arg0 : {plain} to {strided}",
        f"%result = call @{name}(%given) : ({strided}) -> {result}",
        f"memref.copy %result, %arg1 : {result} to {result}",
    ]
    hidden = text.replace(f"func.func @{name}(", f"func.func private @{name}(")
    return with_functions(hidden, [mlir_function("entry", [plain, result], body)])


def calls_of(text: str, sizes: Sequence[Sequence[int]] = ()) -> list[Call]:
    """A call of each public function; with dynamic shapes, one for each list of sizes."""
    calls = []
    for name, arguments in PUBLIC_FUNCTION.findall(text):
        types, count = re.findall(r"memref<[^>]*>", arguments), arguments.count("?")
        choices = sizes or [[size] * count for size in DYNAMIC_SIZES]
        calls += [Call(name, types, each) for each in (choices if count else [()])]
    return calls


def arena_bytes(folder: Path) -> int:
    """The size that the folder's model.h states."""
    return int(re.findall(r"MODEL_ARENA_BYTES (\d+)", (folder / "model.h").read_text())[0])


@dataclass(frozen=True)
class Recording:
    """Several trials of some calls, and the bytes of all arguments before and after LLVM's runs."""

    calls: list[Call]
    trials: int
    before: bytes
    after: bytes

    @classmethod
    def of(cls, text: str, folder: Path, sizes: Sequence[Sequence[int]] = ()) -> "Recording":
        """Records a module. A child runs it, since the models never free their buffers."""
        with ProcessPoolExecutor(max_workers=1) as child:
            return child.submit(cls._record, text, folder / "llvm.so", sizes).result()

    @classmethod
    def _record(cls, text: str, library: Path, sizes: Sequence[Sequence[int]]) -> "Recording":
        harness, calls = llvm_harness(), calls_of(text, sizes)
        text = with_functions(text, [call.as_mlir(f"caller{k}") for k, call in enumerate(calls)])
        callers = harness.callable_functions(text)[-len(calls) :]
        harness.build(harness.with_entries(text, callers), library, "-O1")
        # A second trial meets a used arena. An argmax or a streaming state needs many more.
        trials = 20 if sum(sum(call.byte_counts) for call in calls) < 20_000 else 2
        before, after = [], []
        for trial in range(trials):
            for caller in callers:
                call, buffers = harness.bind(library, caller, trial)
                before += map(bytes, buffers)
                call()
                after += map(bytes, buffers)
        return cls(calls, trials, b"".join(before), b"".join(after))

    def build(self, folder: Path, compiler: Sequence[str]) -> Path:
        """Builds the folder's model.c and model.h into a program that makes these calls."""
        blocks = "\n".join(call.as_c() for call in self.calls)
        (folder / "driver.c").write_text(DRIVER.replace("CALLS", blocks))
        run(*compiler, "-c", "model.c", folder=folder)
        sources = [f"-DTRIALS={self.trials}", "driver.c", "model.o"]
        run(*compiler, *sources, "-lm", "-o", "driver", folder=folder)
        return folder / "driver"

    def replay(self, program: Path) -> tuple[str, float]:
        """Whether a program gives LLVM's bytes, and the seconds of its quickest trial."""
        after, seconds = run("bash", "-c", 'ulimit -s 1024; "$0"', program, given=self.before)
        return "same" if after == self.after else "different output", float(seconds)
