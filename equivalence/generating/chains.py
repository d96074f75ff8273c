"""Chains of statements as bufferization leaves them: a few buffers, each used again and again."""

from __future__ import annotations

from ...ir.layout import Layout
from . import accesses, bases, structured
from .writer import Handle, Writer, joined


def chain(writer: Writer) -> None:
    """Some steps among buffers of one shape, each of which is written before it is read."""
    sketch, sizes = writer.sketch, accesses.full_sizes(writer) or (2,)
    outside = bases.argument(writer, sizes)
    pool = [bases.allocation(writer, sizes) for _ in range(2 + sketch.below(2))]
    written: list[Handle] = []
    for _ in range(3 + sketch.below(6)):
        target = sketch.pick(pool)
        if written and not sketch.one_in(4):
            _step(writer, sketch.pick(written[::-1]), target, outside)
        else:
            _start(writer, target, outside)
        written.append(target)
    for last in written[-1 - sketch.below(2) :]:
        bases.move(writer, last, outside if sketch.one_in(2) else bases.argument(writer, sizes))


def reversal(writer: Writer) -> None:
    """Moves a buffer backwards into a temporary, as `tosa.reverse` does, and then uses that."""
    source = bases.shaped(writer, accesses.full_sizes(writer))
    buffer = bases.allocation(writer, source.sizes)
    with accesses.each_element(writer, source.sizes, False) as at:
        backwards = [
            accesses.from_the_end(writer, index, size) for index, size in zip(at, source.sizes)
        ]
        accesses.store(writer, accesses.load(writer, source, backwards), buffer, at)
    structured.elementwise(writer, buffer, bases.argument(writer, source.sizes))


def unpacking(writer: Writer) -> None:
    """Copies elements out of a packet of bytes in which they are not aligned, and uses them."""
    if writer.caller or not bases.has_byte_views(writer):
        return reversal(writer)
    payload = bases.slot(writer, accesses.full_sizes(writer), is_local=False, is_aligned=False)
    writer.levels[-1].handles.remove(payload)  # only a copy may take it
    buffer = bases.allocation(writer, payload.sizes)
    bases.move(writer, payload, buffer)
    structured.elementwise(writer, buffer, bases.argument(writer, payload.sizes))


def _start(writer: Writer, target: Handle, outside: Handle) -> None:
    """Gives the buffer a value that owes nothing to the others."""
    kind = writer.sketch.below(4)
    if kind == 0:
        accesses.fill(writer, target)
    elif kind == 1:
        bases.move(writer, outside, target)
    elif kind == 2 or not structured.has_linalg(writer):
        structured.elementwise(writer, outside, target)
    else:
        writer.sketch.pick((structured.permuted, structured.broadcast))(writer, target)


def _step(writer: Writer, source: Handle, target: Handle, outside: Handle) -> None:
    kind = writer.sketch.below(6)
    if kind == 0 and source is not target:
        bases.move(writer, source, target)
        return
    if kind in (1, 2):
        source = _joined(writer, source, outside, is_padded=kind == 1)
    elif kind == 3:
        bases.move(writer, source, bases.argument(writer, source.sizes))
    structured.elementwise(writer, source, target, reverses=writer.sketch.one_in(6))


def _joined(writer: Writer, part: Handle, outside: Handle, *, is_padded: bool) -> Handle:
    """Pads `part`, or puts `outside` beside it, along one dimension. Gives a window of that."""
    sketch, sizes = writer.sketch, part.sizes
    axis = sketch.below(len(sizes))
    extra = 2 if is_padded else sizes[axis]
    whole = bases.allocation(writer, (*sizes[:axis], sizes[axis] + extra, *sizes[axis + 1 :]))
    if is_padded:
        accesses.fill(writer, whole)
        bases.move(writer, part, _window(writer, whole, part, axis, 1))
    else:
        for piece, start in zip(sketch.shuffled([part, outside]), (0, extra)):
            bases.move(writer, piece, _window(writer, whole, part, axis, start))
    return _window(writer, whole, part, axis, sketch.below(extra + 1))


def _window(writer: Writer, whole: Handle, like: Handle, axis: int, start: int) -> Handle:
    """The subview of `whole` with the sizes of `like` that starts there along `axis`."""
    offsets = [start if dim == axis else 0 for dim in range(len(like.sizes))]
    stated, actual = (
        Layout(layout.address(offsets), like.sizes, layout.strides)
        for layout in (whole.stated, whole.layout)
    )
    type_ = writer.memref_type(stated)
    place = f"[{joined(offsets)}] [{joined(like.sizes)}] [{joined([1] * len(offsets))}]"
    name = writer.define("v", f"memref.subview {whole.name}{place} : {whole.type} to {type_}")
    return Handle(name, type_, actual, whole.storage, whole.shift, whole)
