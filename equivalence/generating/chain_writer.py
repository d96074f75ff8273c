"""Chains of statements as bufferization leaves them: a few buffers, each used again and again."""

from __future__ import annotations

from ...ir.layout import Layout
from .linalg_writer import LinalgWriter
from .writer import Handle, joined


class ChainWriter(LinalgWriter):
    """Writes reused buffers, shared fills, updates in place, pads, concats and round trips."""

    def chain(self) -> None:
        """Some steps among buffers of one shape, each of which is written before it is read."""
        sketch, sizes = self.sketch, self.full_sizes() or (2,)
        outside = self.argument(sizes)
        pool = [self.allocation(sizes) for _ in range(2 + sketch.below(2))]
        written: list[Handle] = []
        for _ in range(3 + sketch.below(6)):
            target = sketch.pick(pool)
            if written and not sketch.one_in(4):
                self._step(sketch.pick(written[::-1]), target, outside)
            else:
                self._start(target, outside)
            written.append(target)
        for last in written[-1 - sketch.below(2) :]:
            self.move(last, outside if sketch.one_in(2) else self.argument(sizes))

    def reversal(self) -> None:
        """Moves a buffer backwards into a temporary, as `tosa.reverse` does, and then uses that."""
        source = self.shaped(self.full_sizes())
        buffer = self.allocation(source.sizes)
        with self.each_element(source.sizes, False) as at:
            backwards = [self.from_the_end(index, size) for index, size in zip(at, source.sizes)]
            self.store(self.load(source, backwards), buffer, at)
        self.elementwise(buffer, self.argument(source.sizes))

    def unpacking(self) -> None:
        """Copies elements out of a packet of bytes in which they are not aligned, and uses them."""
        if self.caller or not self.has_byte_views:
            return self.reversal()
        payload = self.slot(self.full_sizes(), is_local=False, is_aligned=False)
        self.levels[-1].handles.remove(payload)  # only a copy may take it
        buffer = self.allocation(payload.sizes)
        self.move(payload, buffer)
        self.elementwise(buffer, self.argument(payload.sizes))

    def _start(self, target: Handle, outside: Handle) -> None:
        """Gives the buffer a value that owes nothing to the others."""
        kind = self.sketch.below(4)
        if kind == 0:
            self.fill(target)
        elif kind == 1:
            self.move(outside, target)
        elif kind == 2 or not self.has_linalg:
            self.elementwise(outside, target)
        else:
            self.sketch.pick((self.permuted, self.broadcast))(target)

    def _step(self, source: Handle, target: Handle, outside: Handle) -> None:
        kind = self.sketch.below(6)
        if kind == 0 and source is not target:
            self.move(source, target)
            return
        if kind in (1, 2):
            source = self._joined(source, outside, is_padded=kind == 1)
        elif kind == 3:
            self.move(source, self.argument(source.sizes))
        self.elementwise(source, target, reverses=self.sketch.one_in(6))

    def _joined(self, part: Handle, outside: Handle, *, is_padded: bool) -> Handle:
        """Pads `part`, or puts `outside` beside it, along one dimension. Gives a window of that."""
        sketch, sizes = self.sketch, part.sizes
        axis = sketch.below(len(sizes))
        extra = 2 if is_padded else sizes[axis]
        whole = self.allocation((*sizes[:axis], sizes[axis] + extra, *sizes[axis + 1 :]))
        if is_padded:
            self.fill(whole)
            self.move(part, self._window(whole, part, axis, 1))
        else:
            for piece, start in zip(sketch.shuffled([part, outside]), (0, extra)):
                self.move(piece, self._window(whole, part, axis, start))
        return self._window(whole, part, axis, sketch.below(extra + 1))

    def _window(self, whole: Handle, like: Handle, axis: int, start: int) -> Handle:
        """The subview of `whole` with the sizes of `like` that starts there along `axis`."""
        offsets = [start if dim == axis else 0 for dim in range(len(like.sizes))]
        stated, actual = (
            Layout(layout.address(offsets), like.sizes, layout.strides)
            for layout in (whole.stated, whole.layout)
        )
        type_ = self.memref_type(stated)
        place = f"[{joined(offsets)}] [{joined(like.sizes)}] [{joined([1] * len(offsets))}]"
        name = self.define("v", f"memref.subview {whole.name}{place} : {whole.type} to {type_}")
        return Handle(name, type_, actual, whole.storage, whole.shift, whole)
