"""The features that a program for a tool may draw on. Each is enough for a whole program."""

from __future__ import annotations

from collections.abc import Callable

from .body_writer import BodyWriter
from .layer_writer import LayerWriter
from .nest_writer import NEST_ELEMENTS, NestWriter
from .strip_writer import StripWriter
from .vector_writer import VectorWriter

Write = Callable[[BodyWriter], None]


def _views(writer: BodyWriter) -> None:
    for _ in range(2 + writer.sketch.below(3)):
        writer.sketch.pick([writer.access] * 5 + [writer.inspect])()
        writer.probe()


def _copies(writer: BodyWriter) -> None:
    for _ in range(1 + writer.sketch.below(2)):
        writer.sketch.pick([writer.copy] * 4 + [writer.copy_within, writer.copy_rows])()
        writer.probe()


def _temporaries(writer: BodyWriter) -> None:
    writer.sketch.pick([writer.temporary, writer.chain, writer.scalars])()


def _affine_nest(writer: BodyWriter) -> None:
    twists = writer.sketch.pick(
        [[], ["partial ranges", "steps"], ["triangles", "imperfect nests"], []]
    )
    NestWriter(writer, is_affine=True, twists=twists).nests(1)


def _affine_sequence(writer: BodyWriter) -> None:
    NestWriter(writer, is_affine=True).nests(2 + writer.sketch.one_in(4))


def _scf_nests(writer: BodyWriter) -> None:
    twists = writer.sketch.pick([[], ["steps"], ["computed counters", "partial ranges"]])
    NestWriter(writer, is_affine=False, twists=twists).nests(1 + writer.sketch.below(2))


def _parallel_loops(writer: BodyWriter) -> None:
    sketch = writer.sketch
    twists = sketch.pick([[], ["scratch buffers"], ["local arrays"], ["local arrays"]])
    NestWriter(writer, sketch.one_in(3), twists).nests(sketch.pick((2, 1, 2, 3)), is_parallel=True)


def _allocations(writer: BodyWriter) -> None:
    twists = ["scratch buffers", *(["branches"] if writer.sketch.one_in(3) else [])]
    NestWriter(writer, writer.sketch.one_in(3), twists).nests(1 + writer.sketch.below(2))


def _vectors(writer: BodyWriter) -> None:
    if writer.sketch.one_in(4):
        VectorWriter(writer).statement()
    else:
        StripWriter(writer).strips()


def _on_numbers(write: Write) -> Write:
    """Makes a feature use `i32` where the program's element type is not one that it computes in."""

    def write_on_numbers(writer: BodyWriter) -> None:
        element = writer.sketch.element
        with writer.sketch.using(element if element in NEST_ELEMENTS else "i32"):
            write(writer)

    return write_on_numbers


WRITERS: dict[str, Write] = {
    "views": _views,
    "copies": _copies,
    "temporaries": _temporaries,
    "mixed": BodyWriter.statement,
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
