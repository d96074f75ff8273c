"""Hypothesis strategies for MLIR programs that are well defined by construction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .body_writer import BodyWriter
from .inputs import Inputs
from .writer import Draft, Options

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

# What every build of MLIR takes in a memref. A type is repeated to make it likelier.
STOCK_ELEMENTS = (
    *("i32", "f32") * 4,
    *("i64", "i8", "i1", "i3", "index", "f64", "f16", "bf16", "f8E4M3FN"),
    *("complex<f32>", "vector<4xf32>", "vector<2x!llvm.ptr>"),
)
ALL_ELEMENTS = (*STOCK_ELEMENTS, "!ptr.ptr<#ptr.generic_space>", "!quant.uniform<i8:f32, 0.5:3>", "!other.type")


@dataclass(frozen=True)
class Program:
    """MLIR text whose function `@f` is defined for the inputs on its `// args:` line."""

    text: str
    leaves_base: bool = False  # a cast in it reaches outside its base, though not outside the allocation

    def __repr__(self) -> str:
        return f'Program("""\n{self.text}"""{", leaves_base=True" * self.leaves_base})'


def write_program(draw_below: Callable[[int], int], options: Options) -> Program:
    draft = Draft(draw_below, options)
    writer = BodyWriter(draft)
    for _ in range(1 + draft.below(options.max_statements)):
        writer.statement()
        writer.probe()
    entry = writer.text("func.func @f")
    inputs = Inputs(tuple(given for _, _, given in writer.parameters))
    types = [type_ for _, type_, _ in writer.parameters]
    lines = [f"// args: {inputs.spelling(types)}".rstrip(), entry, *draft.callees, *draft.declarations]
    return Program("\n".join(lines) + "\n", draft.leaves_base)


def programs(
    *,
    elements: Sequence[str] = ALL_ELEMENTS,
    max_rank: int = 5,
    max_statements: int = 2,
    static: bool = False,
    views_only: bool = False,
) -> SearchStrategy[Program]:
    """Programs that copy, load and store through chains of views.

    `elements` are the element types to choose from, as MLIR text. With `static`, no type has a `?` or a zero size,
    every base has the identity layout, and there are no calls or results. With `views_only`, there are no
    temporaries, calls or linalg ops, and every cast stays inside a base whose type gives each address an index.
    """
    from hypothesis import strategies as st

    if isinstance(elements, str) or not 0 < len(elements) <= 100 or not 1 <= max_rank <= 8 or max_statements < 1:
        raise ValueError("programs need a list of 1 to 100 elements, a max_rank from 1 to 8, and a statement")
    options = Options(tuple(elements), max_rank, static, views_only, max_statements)

    @st.composite
    def program(draw: DrawFn) -> Program:
        # Each number is a choice that hypothesis can shrink. Drawn from strategies of their own, the numbers would be
        # swapped with one another to make the next examples, and most programs would be near copies.
        return write_program(draw(st.randoms(use_true_random=False)).randrange, options)

    return program()


def programs_for_tools() -> SearchStrategy[Program]:
    """Starting a process costs more than any program does, so these are long; and MLIR itself takes their types."""
    return programs(elements=STOCK_ELEMENTS, max_statements=20)
