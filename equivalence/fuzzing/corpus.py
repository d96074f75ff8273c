"""Programs from the user's own files, and variations on them."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from ...ir import I32, I64, INDEX, InputError, Module, StringAttr, parse
from ...ir.dialects.func import Function
from ...ir.reading import parts_of
from ..checking.sampling import Sampler
from ..generating.strategies import Program
from ..running.execution import Execution, function_named, functions_of, stated_inputs
from ..running.inputs import Inputs
from ..running.stops import Stopped
from .candidates import Candidate
from .shape_edits import lower_numbers_above
from .shrinking import FAMILIES

_STEPS = 30_000  # of one run
_LARGEST_SIZE = 40  # past the edge of a tile of 32
_EDGES = (-3, -1, -1, 0, 1)  # bounds of loops that have no trips, or one
_EDITS = (0, 0, 1, 2, 3)  # how many a variation has
_ATTEMPTS = 4  # for each program that is wanted


def program_of(module: Module, name: str, args: str | None = None) -> Program:
    """The module with one function as its only public one, on `args` or else its stated inputs."""
    stated = stated_inputs(functions_of(module)[name]) if args is None else None
    module = module.clone()
    for other, function in functions_of(module).items():
        function.attributes.pop("sym_visibility", None)
        if other != name:
            function.attributes["sym_visibility"] = StringAttr("private")
    # The `// args:` line is that of the first function.
    entry = functions_of(module)[name]
    first = next(op for op in entry.block or () if isinstance(op, Function))
    if first is not entry:
        entry.move_before(first)
    words = stated.spelling(entry.type.inputs) if stated else args or ""
    return Program(f"// args: {words}".rstrip() + f"\n{module}")


def read_corpus(paths: Iterable[Path]) -> list[Program]:
    """A program for each function of each part. Raises ValueError if there is none.

    Parts that cannot be read are left out, as lit files have such on purpose.
    """
    files = (
        f for path in paths for f in (sorted(path.rglob("*.mlir")) if path.is_dir() else [path])
    )
    found: list[Program] = []
    for file in files:
        for part in parts_of(file.read_text("utf-8", "replace"), str(file)):
            with suppress(InputError):
                module = part.parse()
                found += [program_of(module, name) for name in functions_of(module)]
    if not found:
        raise ValueError("the corpus has no function that can be read")
    return found


def variations(corpus: Sequence[Program], generator: random.Random, count: int) -> list[Program]:
    """Up to `count` programs that are defined on their inputs, and quick to run."""
    starts = itertools.cycle(generator.sample(corpus, len(corpus)))
    tries = (_varied(start, generator) for start in itertools.islice(starts, _ATTEMPTS * count))
    return list(itertools.islice(filter(None, tries), count))


def _varied(program: Program, generator: random.Random) -> Program | None:
    largest = generator.randint(2, _LARGEST_SIZE)
    try:
        if generator.random() < 0.5:
            lower_numbers_above(candidate := Candidate(program), largest)
            program = candidate.program()
        for _ in range(generator.choice(_EDITS)):
            program = _edited(program, generator)
        return _with_inputs(program, largest, generator)
    except Exception:  # edits are blind, and code that handles the IR expects it to be valid
        return None


def _edited(program: Program, generator: random.Random) -> Program:
    candidate = Candidate(program)
    with suppress(Exception):
        generator.choice(list(generator.choice(FAMILIES)(candidate)))()
        _parsed((edited := candidate.program()).text)
        return edited
    return program


@lru_cache(maxsize=8)
def _parsed(text: str) -> Module:
    return parse(text)


def _with_inputs(program: Program, largest: int, generator: random.Random) -> Program | None:
    """Starts from small inputs, and changes each integer in turn while the run stays defined."""
    function = function_named(_parsed(program.text), None)
    sampler = Sampler(function, range(largest + 1), generator)

    def is_defined(inputs: Inputs) -> bool:
        with suppress(Stopped):
            return bool(Execution(function, inputs, _STEPS).finish())
        return False

    starts = [sampler.drawn(1)] if generator.random() < 0.25 else []
    plain = [sampler.uniform(largest, 2), sampler.uniform(2, 2), sampler.uniform(4, 0)]
    # Without a seed, memory holds a ramp, which an average of neighbours leaves as it is.
    starts += [replace(each, seed=seed) for seed in (generator.randrange(9), 0) for each in plain]
    if not (inputs := next(filter(is_defined, starts), None)):
        return None
    types = function.type.inputs
    integers = [k for k, each in enumerate(types) if each in (INDEX, I32, I64)]
    for position in generator.sample(integers, len(integers)):
        large = largest, largest // 2, largest // 4
        numbers = generator.choice((large, large, large, (2,), (generator.choice(_EDGES),)))
        changed = (inputs.with_argument(position, number) for number in numbers)
        inputs = next(filter(is_defined, changed), inputs)
    words = inputs.spelling(types)
    return Program(f"// args: {words}".rstrip() + "\n" + program.text.partition("\n")[2])
