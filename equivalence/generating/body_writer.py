"""The statements of a generated function: temporaries, background work, control flow and calls."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext

from ...ir.layout import Layout
from .access_writer import AccessWriter, can_copy
from .chain_writer import ChainWriter
from .vector_writer import VectorWriter
from .writer import Handle, Sizes, Storage

_MAX_DEPTH = 3


class BodyWriter(ChainWriter):
    """Writes whole statements."""

    depth = 0

    def statement(self) -> None:
        """Writes a statement of any kind that the options allow."""
        options = self.options
        kinds: list[Callable[[], None]] = [self.copy, self.access] * 6
        kinds += [self.copy_within, self.copy_rows, self.inspect]
        if self.depth < 2:
            kinds += [self.nested] * 2
        if self.depth < 2 and not options.views_only:
            kinds += [self.temporary] * 6 + [self.scalars] * 2 + [self.carried, self.chosen]
        if self.depth < 2 and not options.is_plain:
            kinds += [self.never_run, self.checked_result, self.reversal, self.unpacking]
            kinds += [self.structured] * 4 + [self.chain] * 4
            kinds += [VectorWriter(self).statement] * 4
            if not self.caller:
                kinds += [self.call, self.call, self.call_in_place]
            if options.runs_generic_ops:
                kinds += [self.overlapped] * 3
        self.depth += 1
        self.at_times_next_block(8)
        self.sketch.pick(kinds)()
        self.depth -= 1

    def nested(self) -> None:
        """Statements under a branch or in a loop."""
        with self.sometimes():
            for _ in range(1 + self.sketch.below(2)):
                self.statement()

    def callee(self) -> BodyWriter:
        """The writer of a private function, whose memrefs are the caller's and so may alias."""
        callee = BodyWriter(self.sketch, self)
        callee.depth = self.depth
        return callee

    def call(self, body: Callable[[BodyWriter], None] | None = None) -> None:
        """Writes a statement in a function of its own, and calls that."""
        callee = self.callee()
        (body or BodyWriter.statement)(callee)
        self.invoke(callee)

    def call_in_place(self) -> None:
        """Passes one memref as both input and output of a function that uses a temporary."""
        data, callee = self.shaped(self.full_sizes(), writable=True), self.callee()
        source, target = callee.passed(data), callee.passed(data)
        buffer = callee.allocation(data.sizes)
        if self.sketch.one_in(3):
            callee.move(source, buffer)
            callee.elementwise(buffer, target, reverses=True)
        else:
            callee.elementwise(source, buffer, reverses=not self.sketch.one_in(4))
            callee.transfer(buffer, target)
        self.invoke(callee)

    def never_run(self) -> None:
        """An op known only as text, between two uses of its memref, on a path that is not taken."""
        handle = self.shaped(self.full_sizes())
        self.touch(handle)
        self.opaque_use(handle)
        self.move(handle, self.target_for(handle))

    def opaque_use(self, handle: Handle) -> None:
        """Names a memref in the custom form of an op that is not declared."""
        with self.branch(holds=False):
            if self.sketch.one_in(2):
                with self.region("memref.alloca_scope"):
                    self.touch(handle)
                    types = f"{handle.type} to {handle.type}"
                    name = self.sketch.fresh("%same")
                    self.emit(f"{name} = memref.memory_space_cast {handle.name} : {types}")
            else:
                self.define("same", f"memref.distinct_objects {handle.name} : {handle.type}")

    # Regions that run later

    def launch(self, source: Handle, target: Handle) -> str:
        """Starts to move the elements in a region that may run at any time. Gives its token."""
        token = self.sketch.fresh("%token")
        self.emit(f'{token} = "async.execute"() <{{operandSegmentSizes = array<i32: 0, 0>}}> ({{')
        with self.region(None, "}) : () -> !async.token"):
            if self.sketch.one_in(2):
                self.transfer(source, target)
            else:  # plain loops, since a linalg op may take more memrefs and so race
                AccessWriter.elementwise(self, source, target)
            self.terminate('"async.yield"() : () -> ()')
        return token

    @contextmanager
    def in_background(self, handle: Handle) -> Iterator[None]:
        """Reads or writes a memref while the ops that are written meanwhile run.

        They keep away from its storage.
        """
        ends = [handle, self.argument(handle.sizes)]
        if handle.storage.is_writable and self.sketch.one_in(4):
            ends.reverse()
        self.sketch.busy += [end.storage for end in ends]
        if self.sketch.one_in(2):
            callee = self.callee()
            callee.results.append((callee.launch(*map(callee.passed, ends)), "!async.token"))
            token = self.invoke(callee)
        else:
            token = self.launch(*ends)
        yield
        self.emit(f'"async.await"({token}) : (!async.token) -> ()')
        del self.sketch.busy[-len(ends) :]

    def overlapped(self) -> None:
        """Work beside a region that runs later.

        A second buffer lets both sides use the same data with no race.
        """
        sketch, sizes = self.sketch, self.full_sizes()
        if sketch.one_in(6):
            data = self.shaped(sizes, writable=True)
        else:
            data = self.local(sizes, is_dense=False)
        if sketch.one_in(6):
            with self.in_background(data):
                self.statement()
            return
        second = self.allocation(sizes)
        if self.levels[-1].takes_blocks and not sketch.one_in(3):
            self.next_block()
        if sketch.one_in(2):  # the region gets a snapshot
            self.move(data, second)
            with self.in_background(second):
                (self.fill if sketch.one_in(2) else self.write)(data)
        else:  # the next contents are prepared
            is_kept_local = sketch.one_in(2)  # so that they have no other home to go to
            if is_kept_local:
                outer, data = data, self.allocation(sizes)
                self.move(outer, data)
            with self.in_background(data):
                self.fill(second)
            self.transfer(second, data)
            if is_kept_local:
                self.elementwise(data, self.argument(sizes))

    # Temporaries

    def disturb(self, handles: Sequence[Handle]) -> None:
        """At times does something to one of the buffers that forwarding a copy must respect."""
        if not self.sketch.one_in(4):
            return
        handle = self.sketch.pick(handles)
        kind = self.sketch.below(8 if self.options.is_plain else 9)
        if kind < 4 or handle.is_empty:
            self.touch(handle)
        elif kind == 4 and not (self.caller or self.options.static):
            self.call(lambda callee: callee.touch(callee.passed(handle)))
        elif kind == 5 and can_copy(source := self.shaped(handle.sizes), handle):
            self.move(source, handle)
        elif kind == 6:
            self.observe_metadata(handle)
        elif kind == 8:
            self.opaque_use(handle)
        else:
            self.move(handle, self.target_for(handle))

    def temporary(self, target: Handle | None = None) -> None:
        """Fills a buffer and copies it into a target: an older or newer buffer, or a temporary."""
        sketch, sizes = self.sketch, target.sizes if target else self.full_sizes()
        target = target or (None if sketch.one_in(3) else self.shaped(sizes, writable=True))
        space = "1" if not self.options.static and sketch.one_in(20) else ""
        buffer = self.allocation(sizes, space=space)
        involved = [buffer, *([target, target.base] if target else [])]
        kind = sketch.below(7)
        if kind == 0:
            self.fill(buffer)
        elif kind == 6 and sizes and self.depth < _MAX_DEPTH and sizes[0] <= 3:
            self.depth += 1
            for position in range(sizes[0]):  # a concat
                self.temporary(self.part(buffer, position))
            self.depth -= 1
        else:
            is_involved = target and sketch.one_in(4)
            source = sketch.pick(involved[1:]) if is_involved else self.shaped(sizes)
            involved += [source, source.base]
            if kind < 3 or source.sizes != sizes or not can_copy(source, buffer):
                self.elementwise(source, buffer)
            else:
                self.move(source, buffer)
        self.disturb(involved)
        self.at_times_next_block(12)
        target = target or self.shaped(sizes, writable=True)
        if not self.options.is_plain and sketch.one_in(5):
            buffer = self.handed_on(buffer)
        with self.sometimes() if sketch.one_in(6) else nullcontext():
            (self.elementwise if sketch.one_in(5) else self.transfer)(buffer, target)
            self.disturb([*involved, target])
        self.disturb([*involved, target])

    def checked_result(self) -> None:
        """Computes into a buffer, and only then checks the indices of the result's place."""
        sizes = self.full_sizes()
        buffer = self.allocation(sizes)
        if self.sketch.one_in(2):
            self.elementwise(self.shaped(sizes), buffer)
        else:
            self.fill(buffer)
        is_in_pool = self.has_byte_views and not self.sketch.one_in(4)
        with self.checking_indices():
            if is_in_pool:
                target = self.slot(sizes, is_local=True)
            else:
                target = self.shaped(sizes, writable=True)
        self.transfer(buffer, target)
        self.move(target, self.argument(sizes))

    def scalars(self) -> None:
        """A small local buffer, reached by constant indices, across loops and branches."""
        buffer = self.allocation(self.small_sizes())
        for flat in range(math.prod(buffer.sizes) - self.sketch.one_in(6)):
            strides = Layout.row_major(buffer.sizes).strides
            at = [
                self.constant(flat // stride % size) for size, stride in zip(buffer.sizes, strides)
            ]
            self.store(self.value(), buffer, at)
        for _ in range(1 + self.sketch.below(3)):
            with ExitStack() as regions:
                for _ in range(self.sketch.below(3)):
                    regions.enter_context(self.sometimes())
                value = self.load(buffer, self.position(buffer.sizes, False, is_constant=True))
                value = self.changed(value)
                self.store(value, buffer, self.position(buffer.sizes, False, is_constant=True))
                self.touch(buffer, is_constant=not self.sketch.one_in(10))
        self.read(buffer, is_constant=True)

    # Memrefs that flow through control flow. They stay out of scope, since no copy could know what
    # they overlap.

    def heap(self, sizes: Sizes) -> Handle:
        """A new allocation that is never freed."""
        layout = Layout.row_major(sizes)
        name = self.define("t", f"memref.alloc() : {(type_ := self.memref_type(layout, True))}")
        return Handle(name, type_, layout, Storage(name, math.prod(sizes), self.sketch.element))

    def state(self, sizes: Sizes) -> Handle:
        """A buffer with contents, for control flow to hand on."""
        if self.sketch.one_in(4):
            return self.argument(sizes)
        self.move(self.argument(sizes), buffer := self.heap(sizes))
        return buffer

    def carried(self) -> None:
        """A loop that hands a buffer from each trip to the next."""
        sketch, sizes = self.sketch, self.small_sizes()
        initial, outside = self.state(sizes), self.state(sizes) if sketch.one_in(4) else None

        def step(current: Handle) -> Handle:
            following = outside or (current if sketch.one_in(6) else self.heap(sizes))
            self.elementwise(current, following)
            if sketch.one_in(3):
                self.touch(sketch.pick([current, following, initial]))
            return following

        result = self.carry(initial, sketch.pick((2, 3, 1, 0)), step)
        if sketch.one_in(3):
            self.touch(sketch.pick([initial, result, outside or initial]))
        self.move(result, self.argument(sizes))

    def chosen(self) -> None:
        """A write through a choice of two buffers, one of which was saved first."""
        sizes = self.small_sizes()
        first, second = self.state(sizes), self.state(sizes)
        result = self.either(*self.sketch.shuffled([first, second]))
        saved = self.allocation(sizes)
        self.move(first, saved)
        self.write(result)
        self.move(saved, self.argument(sizes))
        self.read(self.sketch.pick([first, second]))
