"""Hypothesis strategies for MLIR programs that are well defined by construction."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ..running.inputs import Inputs
from . import accesses, pointers, statements, views
from .features import FEATURES, WRITERS
from .forms import in_generic_form, with_debug_info
from .nest_writer import NEST_ELEMENTS, NestWriter
from .writer import Maker, Options, Sketch, Writer

if TYPE_CHECKING:
    from hypothesis.strategies import DrawFn, SearchStrategy

# What every build of MLIR takes in a memref. A type is repeated to make it likelier.
STOCK_ELEMENTS = (
    *("i32", "f32") * 4,
    *("i64", "i8", "i1", "i3", "index", "f64", "f16", "bf16", "f8E4M3FN"),
    *("complex<f32>", "vector<4xf32>", "vector<2x!llvm.ptr>"),
)
# A bug report is easiest to read with the first two.
_TOOL_ELEMENTS = (*("i32", "i32", "f32") * 12, *STOCK_ELEMENTS)
ALL_ELEMENTS = (
    *STOCK_ELEMENTS,
    "!ptr.ptr<#ptr.generic_space>",
    "!quant.uniform<i8:f32, 0.5:3>",
    "!other.type",
)


@dataclass(frozen=True)
class Program:
    """MLIR text whose function `@f` is defined for the inputs on its `// args:` line."""

    text: str
    # Whether a cast in it reaches outside an argument of `@f` that is not a bare pointer.
    leaves_base: bool = False

    def __repr__(self) -> str:
        flag = ", leaves_base=True" if self.leaves_base else ""
        return f'Program("""\n{self.text}"""{flag})'


def write_program(draw_below: Callable[[int], int], options: Options) -> Program:
    """The program that a sequence of choices stands for."""
    sketch = Sketch(draw_below, options, _makers(options))
    writer = Writer(sketch)
    for position in range(1 + sketch.below(options.max_statements)):
        is_mixed = position > 0 and sketch.one_in(4)
        with sketch.using(sketch.pick(options.elements) if is_mixed else sketch.element):
            statements.statement(writer)
            accesses.probe(writer)
    if not options.is_plain and sketch.element in NEST_ELEMENTS and sketch.one_in(3):
        is_parallel = sketch.one_in(4)
        nests = NestWriter(writer, is_affine=sketch.one_in(2))
        nests.nests(1 + sketch.below(2), is_parallel=is_parallel, has_views=not is_parallel)
    return _finished(writer)


def _makers(options: Options) -> list[Maker]:
    """The ways to make a memref from another. One is repeated to make it likelier."""
    makers: list[Maker] = [views.reinterpreted] * 5 + [views.subview] * 3
    makers += [views.transposed, views.expanded, views.collapsed]
    if not options.static:
        makers += [views.cast, views.rebuilt]
    if not options.is_plain:
        makers += [pointers.from_pointer, pointers.from_elsewhere]
    return makers


def _finished(writer: Writer) -> Program:
    sketch, options = writer.sketch, writer.options
    text = "\n".join([writer.text("func.func @f"), *sketch.callees, *sketch.declarations]) + "\n"
    if not (options.custom_form or options.is_plain):
        text = in_generic_form(text) if sketch.one_in(10) else text
        text = with_debug_info(text) if sketch.one_in(10) else text
    # Only a callee is given names.
    inputs = Inputs(tuple(given for _, _, given in writer.parameters if not isinstance(given, str)))
    words = inputs.spelling([type_ for _, type_, _ in writer.parameters])
    return Program(f"// args: {words}".rstrip() + f"\n{text}", sketch.leaves_base)


def programs(
    *,
    elements: Sequence[str] = ALL_ELEMENTS,
    max_rank: int = 5,
    max_statements: int = 2,
    static: bool = False,
    views_only: bool = False,
    assume_no_alias: bool = False,
    custom_form: bool = False,
) -> SearchStrategy[Program]:
    """Programs that copy, load and store through chains of views.

    `elements` are the element types to choose from, as MLIR text. With `static`, no type has a `?`
    or a zero size, every base has the identity layout, and there are no calls or results. With
    `views_only`, there are no temporaries, calls or linalg ops, and every cast stays inside a base
    whose type gives each address an index. With `assume_no_alias`, the arguments of `@f` overlap
    nothing. With `custom_form`, `static` or `views_only`, no program is printed in generic form or
    with debug information.
    """
    has_elements = not isinstance(elements, str) and 0 < len(elements) <= 100
    if not has_elements or not 1 <= max_rank <= 8 or max_statements < 1:
        raise ValueError(
            "programs need a list of 1 to 100 elements, a max_rank from 1 to 8, and a statement"
        )
    options = Options(
        tuple(elements), max_rank, static, views_only, max_statements, assume_no_alias, custom_form
    )
    return _programs(lambda draw_below: write_program(draw_below, options))


def _programs(write: Callable[[Callable[[int], int]], Program]) -> SearchStrategy[Program]:
    from hypothesis import strategies as st

    @st.composite
    def program(draw: DrawFn) -> Program:
        # Each number is a choice that hypothesis can shrink. Drawn from strategies of their own,
        # the numbers would be swapped with one another to make the next examples, and most programs
        # would be near copies.
        return write(draw(st.randoms(use_true_random=False)).randrange)

    return program()


def program_for_tools(
    draw_below: Callable[[int], int], features: frozenset[str], *, assume_no_alias: bool = False
) -> Program:
    """A short program that MLIR itself takes, with a part for one or two of the `features`.

    Raises ValueError unless they are some of `FEATURES`.
    """
    if not features or not features <= set(FEATURES):
        raise ValueError(f"a program needs some of the features {', '.join(FEATURES)}")
    options = Options(
        _TOOL_ELEMENTS,
        max_rank=4,
        static=False,
        views_only=False,
        max_statements=2,
        assume_no_alias=assume_no_alias,
        custom_form=True,
        for_tools=True,
    )
    sketch = Sketch(draw_below, options, _makers(options))
    writer = Writer(sketch)
    for feature in sketch.shuffled(sorted(features))[: 1 + sketch.one_in(3)]:
        WRITERS[feature](writer)
    return _finished(writer)


def programs_for_tools(*, assume_no_alias: bool = False) -> SearchStrategy[Program]:
    """Programs as `program_for_tools` writes them, with any features."""
    return _programs(
        partial(program_for_tools, features=frozenset(FEATURES), assume_no_alias=assume_no_alias)
    )
