"""The features that a program for a tool may draw on. Each is enough for a whole program."""

from __future__ import annotations

from collections.abc import Callable

from . import accesses, chains, statements, structured
from .layer_writer import LayerWriter
from .nest_writer import NEST_ELEMENTS, NestWriter
from .strip_writer import StripWriter
from .vector_writer import vector_statement
from .writer import Writer

Write = Callable[[Writer], None]


def _views(writer: Writer) -> None:
    for _ in range(2 + writer.sketch.below(3)):
        writer.sketch.pick([structured.access] * 5 + [accesses.inspect])(writer)
        accesses.probe(writer)


def _copies(writer: Writer) -> None:
    for _ in range(1 + writer.sketch.below(2)):
        writer.sketch.pick([accesses.copy] * 4 + [accesses.copy_within, accesses.copy_rows])(writer)
        accesses.probe(writer)


def _temporaries(writer: Writer) -> None:
    writer.sketch.pick([statements.temporary, chains.chain, statements.scalars])(writer)


def _affine_nest(writer: Writer) -> None:
    twists = writer.sketch.pick(
        [[], ["partial ranges", "steps"], ["triangles", "imperfect nests"], []]
    )
    NestWriter(writer, is_affine=True, twists=twists).nests(1)


def _affine_sequence(writer: Writer) -> None:
    NestWriter(writer, is_affine=True).nests(2 + writer.sketch.one_in(4))


def _scf_nests(writer: Writer) -> None:
    twists = writer.sketch.pick([[], ["steps"], ["computed counters", "partial ranges"]])
    NestWriter(writer, is_affine=False, twists=twists).nests(1 + writer.sketch.below(2))


def _parallel_loops(writer: Writer) -> None:
    sketch = writer.sketch
    twists = sketch.pick([[], ["scratch buffers"], ["local arrays"], ["local arrays"]])
    NestWriter(writer, sketch.one_in(3), twists).nests(sketch.pick((2, 1, 2, 3)), is_parallel=True)


def _allocations(writer: Writer) -> None:
    twists = ["scratch buffers", *(["branches"] if writer.sketch.one_in(3) else [])]
    NestWriter(writer, writer.sketch.one_in(3), twists).nests(1 + writer.sketch.below(2))


def _vectors(writer: Writer) -> None:
    if writer.sketch.one_in(4):
        vector_statement(writer)
    else:
        StripWriter(writer).strips()


def _on_numbers(write: Write) -> Write:
    """Makes a feature use `i32` where the program's element type is not one that it computes in."""

    def write_on_numbers(writer: Writer) -> None:
        element = writer.sketch.element
        with writer.sketch.using(element if element in NEST_ELEMENTS else "i32"):
            write(writer)

    return write_on_numbers


WRITERS: dict[str, Write] = {
    "views": _views,
    "copies": _copies,
    "temporaries": _temporaries,
    "mixed": statements.statement,
    "affine nest": _on_numbers(_affine_nest),
    "affine sequence": _on_numbers(_affine_sequence),
    "scf nests": _on_numbers(_scf_nests),
    "parallel loops": _on_numbers(_parallel_loops),
    "allocations": _on_numbers(_allocations),
    "linalg generics": _on_numbers(lambda writer: LayerWriter(writer).generic()),
    "named linalg ops": _on_numbers(lambda writer: LayerWriter(writer).named()),
    "vectors": _on_numbers(_vectors),
}
FEATURES: tuple[str, ...] = tuple(WRITERS)
