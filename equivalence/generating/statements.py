"""The statements of a generated function: temporaries, background work, control flow and calls."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext

from ...ir.layout import Layout
from . import accesses, bases, chains, flow, pointers, structured
from .accesses import can_copy
from .networks import network
from .vector_writer import vector_statement
from .writer import Handle, Sizes, Storage, Writer

_MAX_DEPTH = 3


def statement(writer: Writer) -> None:
    """Writes a statement of any kind that the options allow."""
    options = writer.options
    kinds: list[Callable[[Writer], None]] = [accesses.copy, structured.access] * 6
    kinds += [accesses.copy_within, accesses.copy_rows, accesses.inspect]
    if writer.depth < 2:
        kinds += [nested] * 2
    if writer.depth < 2 and not options.views_only:
        kinds += [temporary] * 6 + [scalars] * 2 + [carried, chosen]
    if writer.depth < 2 and not options.is_plain:
        kinds += [never_run, checked_result, chains.reversal, chains.unpacking]
        kinds += [structured.structured] * 4 + [chains.chain] * 4
        kinds += [vector_statement] * 4
        if not writer.caller:
            kinds += [call, call, call_in_place]
        if options.runs_generic_ops:
            kinds += [overlapped] * 3 + [network] * 4
    writer.depth += 1
    flow.at_times_next_block(writer, 8)
    writer.sketch.pick(kinds)(writer)
    writer.depth -= 1


def nested(writer: Writer) -> None:
    """Statements under a branch or in a loop."""
    with flow.sometimes(writer):
        for _ in range(1 + writer.sketch.below(2)):
            statement(writer)


def new_callee(writer: Writer) -> Writer:
    """The writer of a private function, whose memrefs are the caller's and so may alias."""
    callee = Writer(writer.sketch, writer)
    callee.depth = writer.depth
    return callee


def call(writer: Writer, body: Callable[[Writer], None] | None = None) -> None:
    """Writes a statement in a function of its own, and calls that."""
    callee = new_callee(writer)
    (body or statement)(callee)
    flow.invoke(writer, callee)


def call_in_place(writer: Writer) -> None:
    """Passes one memref as both input and output of a function that uses a temporary."""
    data, callee = (
        bases.shaped(writer, accesses.full_sizes(writer), writable=True),
        new_callee(writer),
    )
    source, target = bases.passed(callee, data), bases.passed(callee, data)
    buffer = bases.allocation(callee, data.sizes)
    if writer.sketch.one_in(3):
        bases.move(callee, source, buffer)
        structured.elementwise(callee, buffer, target, reverses=True)
    else:
        structured.elementwise(callee, source, buffer, reverses=not writer.sketch.one_in(4))
        structured.transfer(callee, buffer, target)
    flow.invoke(writer, callee)


def never_run(writer: Writer) -> None:
    """An op known only as text, between two uses of its memref, on a path that is not taken."""
    handle = bases.shaped(writer, accesses.full_sizes(writer))
    accesses.touch(writer, handle)
    opaque_use(writer, handle)
    bases.move(writer, handle, accesses.target_for(writer, handle))


def opaque_use(writer: Writer, handle: Handle) -> None:
    """Names a memref in the custom form of an op that is not declared."""
    with flow.branch(writer, holds=False):
        if writer.sketch.one_in(2):
            with writer.region("memref.alloca_scope"):
                accesses.touch(writer, handle)
                types = f"{handle.type} to {handle.type}"
                name = writer.sketch.fresh("%same")
                writer.emit(f"{name} = memref.memory_space_cast {handle.name} : {types}")
        else:
            writer.define("same", f"memref.distinct_objects {handle.name} : {handle.type}")


# Regions that run later


def launch(writer: Writer, source: Handle, target: Handle) -> str:
    """Starts to move the elements in a region that may run at any time. Gives its token."""
    token = writer.sketch.fresh("%token")
    writer.emit(f'{token} = "async.execute"() <{{operandSegmentSizes = array<i32: 0, 0>}}> ({{')
    with writer.region(None, "}) : () -> !async.token"):
        if writer.sketch.one_in(2):
            structured.transfer(writer, source, target)
        else:  # plain loops, since a linalg op may take more memrefs and so race
            accesses.elementwise_loops(writer, source, target)
        writer.terminate('"async.yield"() : () -> ()')
    return token


@contextmanager
def in_background(writer: Writer, handle: Handle) -> Iterator[None]:
    """Reads or writes a memref while the ops that are written meanwhile run.

    They keep away from its storage.
    """
    ends = [handle, bases.argument(writer, handle.sizes)]
    if handle.storage.is_writable and writer.sketch.one_in(4):
        ends.reverse()
    writer.sketch.busy += [end.storage for end in ends]
    if writer.sketch.one_in(2):
        callee = new_callee(writer)
        callee.results.append(
            (launch(callee, *(bases.passed(callee, end) for end in ends)), "!async.token")
        )
        token = flow.invoke(writer, callee)
    else:
        token = launch(writer, *ends)
    yield
    writer.emit(f'"async.await"({token}) : (!async.token) -> ()')
    del writer.sketch.busy[-len(ends) :]


def overlapped(writer: Writer) -> None:
    """Work beside a region that runs later.

    A second buffer lets both sides use the same data with no race.
    """
    sketch, sizes = writer.sketch, accesses.full_sizes(writer)
    if sketch.one_in(6):
        data = bases.shaped(writer, sizes, writable=True)
    else:
        data = bases.local(writer, sizes, is_dense=False)
    if sketch.one_in(6):
        with in_background(writer, data):
            statement(writer)
        return
    second = bases.allocation(writer, sizes)
    if writer.levels[-1].takes_blocks and not sketch.one_in(3):
        flow.next_block(writer)
    if sketch.one_in(2):  # the region gets a snapshot
        bases.move(writer, data, second)
        with in_background(writer, second):
            (accesses.fill if sketch.one_in(2) else accesses.write)(writer, data)
    else:  # the next contents are prepared
        is_kept_local = sketch.one_in(2)  # so that they have no other home to go to
        if is_kept_local:
            outer, data = data, bases.allocation(writer, sizes)
            bases.move(writer, outer, data)
        with in_background(writer, data):
            accesses.fill(writer, second)
        structured.transfer(writer, second, data)
        if is_kept_local:
            structured.elementwise(writer, data, bases.argument(writer, sizes))


# Temporaries


def disturb(writer: Writer, handles: Sequence[Handle]) -> None:
    """At times does something to one of the buffers that forwarding a copy must respect."""
    if not writer.sketch.one_in(4):
        return
    handle = writer.sketch.pick(handles)
    kind = writer.sketch.below(8 if writer.options.is_plain else 9)
    if kind < 4 or handle.is_empty:
        accesses.touch(writer, handle)
    elif kind == 4 and not (writer.caller or writer.options.static):
        call(writer, lambda callee: accesses.touch(callee, bases.passed(callee, handle)))
    elif kind == 5 and can_copy(source := bases.shaped(writer, handle.sizes), handle):
        bases.move(writer, source, handle)
    elif kind == 6:
        accesses.observe_metadata(writer, handle)
    elif kind == 8:
        opaque_use(writer, handle)
    else:
        bases.move(writer, handle, accesses.target_for(writer, handle))


def temporary(writer: Writer, target: Handle | None = None) -> None:
    """Fills a buffer and copies it into a target: an older or newer buffer, or a temporary."""
    sketch, sizes = writer.sketch, target.sizes if target else accesses.full_sizes(writer)
    target = target or (None if sketch.one_in(3) else bases.shaped(writer, sizes, writable=True))
    space = "1" if not writer.options.static and sketch.one_in(20) else ""
    buffer = bases.allocation(writer, sizes, space=space)
    involved = [buffer, *([target, target.base] if target else [])]
    kind = sketch.below(7)
    if kind == 0:
        accesses.fill(writer, buffer)
    elif kind == 6 and sizes and writer.depth < _MAX_DEPTH and sizes[0] <= 3:
        writer.depth += 1
        for position in range(sizes[0]):  # a concat
            temporary(writer, accesses.part(writer, buffer, position))
        writer.depth -= 1
    else:
        is_involved = target and sketch.one_in(4)
        source = sketch.pick(involved[1:]) if is_involved else bases.shaped(writer, sizes)
        involved += [source, source.base]
        if kind < 3 or source.sizes != sizes or not can_copy(source, buffer):
            structured.elementwise(writer, source, buffer)
        else:
            bases.move(writer, source, buffer)
    disturb(writer, involved)
    flow.at_times_next_block(writer, 12)
    target = target or bases.shaped(writer, sizes, writable=True)
    if not writer.options.is_plain and sketch.one_in(5):
        buffer = pointers.handed_on(writer, buffer)
    with flow.sometimes(writer) if sketch.one_in(6) else nullcontext():
        (structured.elementwise if sketch.one_in(5) else structured.transfer)(
            writer, buffer, target
        )
        disturb(writer, [*involved, target])
    disturb(writer, [*involved, target])


def checked_result(writer: Writer) -> None:
    """Computes into a buffer, and only then checks the indices of the result's place."""
    sizes = accesses.full_sizes(writer)
    buffer = bases.allocation(writer, sizes)
    if writer.sketch.one_in(2):
        structured.elementwise(writer, bases.shaped(writer, sizes), buffer)
    else:
        accesses.fill(writer, buffer)
    is_in_pool = bases.has_byte_views(writer) and not writer.sketch.one_in(4)
    with flow.checking_indices(writer):
        if is_in_pool:
            target = bases.slot(writer, sizes, is_local=True)
        else:
            target = bases.shaped(writer, sizes, writable=True)
    structured.transfer(writer, buffer, target)
    bases.move(writer, target, bases.argument(writer, sizes))


def scalars(writer: Writer) -> None:
    """A small local buffer, reached by constant indices, across loops and branches."""
    buffer = bases.allocation(writer, accesses.small_sizes(writer))
    for flat in range(math.prod(buffer.sizes) - writer.sketch.one_in(6)):
        strides = Layout.row_major(buffer.sizes).strides
        at = [writer.constant(flat // stride % size) for size, stride in zip(buffer.sizes, strides)]
        accesses.store(writer, accesses.any_value(writer), buffer, at)
    for _ in range(1 + writer.sketch.below(3)):
        with ExitStack() as regions:
            for _ in range(writer.sketch.below(3)):
                regions.enter_context(flow.sometimes(writer))
            value = accesses.load(
                writer, buffer, accesses.any_position(writer, buffer.sizes, False, is_constant=True)
            )
            value = accesses.changed(writer, value)
            accesses.store(
                writer,
                value,
                buffer,
                accesses.any_position(writer, buffer.sizes, False, is_constant=True),
            )
            accesses.touch(writer, buffer, is_constant=not writer.sketch.one_in(10))
    accesses.read_back(writer, buffer, is_constant=True)


# Memrefs that flow through control flow. They stay out of scope, since no copy could know what
# they overlap.


def heap(writer: Writer, sizes: Sizes) -> Handle:
    """A new allocation that is never freed."""
    layout = Layout.row_major(sizes)
    name = writer.define("t", f"memref.alloc() : {(type_ := writer.memref_type(layout, True))}")
    return Handle(name, type_, layout, Storage(name, math.prod(sizes), writer.sketch.element))


def state(writer: Writer, sizes: Sizes) -> Handle:
    """A buffer with contents, for control flow to hand on."""
    if writer.sketch.one_in(4):
        return bases.argument(writer, sizes)
    bases.move(writer, bases.argument(writer, sizes), buffer := heap(writer, sizes))
    return buffer


def carried(writer: Writer) -> None:
    """A loop that hands a buffer from each trip to the next."""
    sketch, sizes = writer.sketch, accesses.small_sizes(writer)
    initial, outside = state(writer, sizes), state(writer, sizes) if sketch.one_in(4) else None

    def step(current: Handle) -> Handle:
        following = outside or (current if sketch.one_in(6) else heap(writer, sizes))
        structured.elementwise(writer, current, following)
        if sketch.one_in(3):
            accesses.touch(writer, sketch.pick([current, following, initial]))
        return following

    result = flow.carry(writer, initial, sketch.pick((2, 3, 1, 0)), step)
    if sketch.one_in(3):
        accesses.touch(writer, sketch.pick([initial, result, outside or initial]))
    bases.move(writer, result, bases.argument(writer, sizes))


def chosen(writer: Writer) -> None:
    """A write through a choice of two buffers, one of which was saved first."""
    sizes = accesses.small_sizes(writer)
    first, second = state(writer, sizes), state(writer, sizes)
    result = flow.either(writer, *writer.sketch.shuffled([first, second]))
    saved = bases.allocation(writer, sizes)
    bases.move(writer, first, saved)
    accesses.write(writer, result)
    bases.move(writer, saved, bases.argument(writer, sizes))
    accesses.read_back(writer, writer.sketch.pick([first, second]))
