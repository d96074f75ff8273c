"""Copies, loads and stores, and what makes their values part of the outcome."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from ...ir.layout import DYNAMIC
from . import bases, flow, views
from .views import window
from .writer import Handle, Sizes, Writer, joined

_INTEGER = re.compile(r"i\d+|index")
_FLOAT = re.compile(r"f16|bf16|f32|f64")
_VECTOR = re.compile(r"vector<(\d+)x(\D.*)>")


def can_copy(source: Handle, target: Handle) -> bool:
    """Whether a `memref.copy` between the two is defined."""
    written = target.cells()
    if not target.storage.is_writable or len(set(written)) != len(written):
        return False
    if source.storage is not target.storage:
        return True
    read = source.cells()
    return read == written or not set(read) & set(written)


def full_sizes(writer: Writer) -> Sizes:
    """Sizes with no zero."""
    return tuple(size or 1 for size in bases.any_sizes(writer))


def small_sizes(writer: Writer) -> Sizes:
    """Sizes of at most four elements."""
    return writer.sketch.pick([(), (1,), (2,), (3,), (2, 2), (1, 1), ()])[: writer.options.max_rank]


# Copies


def target_for(writer: Writer, source: Handle) -> Handle:
    """A memref into which the source may be copied."""
    target = bases.shaped(writer, source.sizes, writable=True)
    return target if can_copy(source, target) else bases.argument(writer, source.sizes)


def copy(writer: Writer) -> None:
    """A copy between any two memrefs."""
    source = bases.shaped(writer, bases.any_sizes(writer))
    target = target_for(writer, source)
    if not writer.options.is_plain and is_arithmetic(writer) and writer.sketch.one_in(20):
        ins, outs = f"{source.name} : {source.type}", f"{target.name} : {target.type}"
        writer.emit(f"linalg.copy ins({ins}) outs({outs})")
    else:
        bases.move(writer, source, target)


def part(writer: Writer, whole: Handle, position: int | str) -> Handle:
    """One slice along the outermost dimension.

    For a position that varies, the descriptor is the first one's.
    """
    whole = views.settled(writer, whole) if 1 in whole.sizes[1:] else whole
    rank, is_known = len(whole.sizes), isinstance(position, int)
    kept, steps = range(1, rank), [1] * rank
    shape, rest = (1, *whole.type.shape[1:]), [0] * (rank - 1)
    sizes = (1, *whole.sizes[1:])
    first = position if isinstance(position, int) else DYNAMIC
    stated = window(whole.stated, [first, *rest], shape, steps, kept)
    type_ = writer.memref_type(stated)
    layout = window(whole.layout, [first if is_known else 0, *rest], sizes, steps, kept)
    lists = f"[{joined([position, *rest])}] [{flow.entries(writer, shape, sizes)}] {steps}"
    handle = views.view(writer, whole, f"subview {whole.name}{lists}", type_, layout)
    return handle if is_known else writer.levels[-1].handles.pop()


def inner_sizes(writer: Writer) -> Sizes:
    """Sizes that leave room for one more dimension."""
    return full_sizes(writer)[: writer.options.max_rank - 1]


def copy_within(writer: Writer) -> None:
    """Between two parts of one buffer, or from a part onto itself."""
    whole = bases.shaped(writer, (2 + writer.sketch.below(2), *inner_sizes(writer)), writable=True)
    source, target = (part(writer, whole, writer.sketch.below(whole.sizes[0])) for _ in range(2))
    if not writer.options.is_plain and writer.sketch.one_in(2):
        source, target = _rows_apart(writer, whole) or (source, target)
    bases.move(
        writer, source, target if can_copy(source, target) else bases.argument(writer, source.sizes)
    )


def _rows_apart(writer: Writer, whole: Handle) -> tuple[Handle, Handle] | None:
    """The first row, and one that only the inputs show to be another."""
    if len(set(whole.cells())) < len(whole.cells()):
        return None
    first, last = part(writer, whole, 0), part(writer, whole, whole.sizes[0] - 1)
    chosen = part(writer, whole, writer.unknown(whole.sizes[0] - 1))
    return first, replace(chosen, layout=last.layout)


def copy_rows(writer: Writer) -> None:
    """A loop that copies one row at a time."""
    source = bases.shaped(writer, (2 + writer.sketch.below(2), *inner_sizes(writer)))
    target = target_for(writer, source)
    with flow.loop(writer, source.sizes[0]) as row:
        if source.storage is not target.storage and writer.sketch.one_in(2):
            written = from_the_end(writer, row, source.sizes[0])
        else:
            written = row
        bases.move(writer, part(writer, source, row), part(writer, target, written))


# Accesses


def is_arithmetic(writer: Writer) -> bool:
    """Whether the statement's elements are integers or floats."""
    return bool(
        _INTEGER.fullmatch(writer.sketch.element) or _FLOAT.fullmatch(writer.sketch.element)
    )


def any_position(
    writer: Writer, sizes: Sizes, is_affine: bool, is_constant: bool = False
) -> list[str]:
    """Indices within the sizes, from loop counters, constants and parameters."""
    found = []
    for size in sizes:
        counters = [
            (name, trips)
            for level in writer.levels
            for name, trips, affine in level.counters
            if (affine or not is_affine) and trips <= size and not is_constant
        ]
        number = size - 1 - writer.sketch.below(size)
        if counters and not writer.sketch.one_in(4):
            name, trips = writer.sketch.pick(counters)
            start = min(number, size - trips)
            if start and not is_affine:
                name = writer.define("at", f"arith.addi {name}, {writer.constant(start)} : index")
            found.append(f"{name} + {start}" if start and is_affine else name)
        elif is_constant or (size == 1 and not writer.sketch.one_in(4)) or writer.sketch.one_in(2):
            found.append(str(number) if is_affine else writer.constant(number))
        else:
            name = writer.unknown(number)
            found.append(f"symbol({name})" if is_affine else name)
    return found


def load(writer: Writer, handle: Handle, at: Sequence[str], is_affine: bool = False) -> str:
    """Adds a load, and gives its result."""
    dialect = "affine" if is_affine else "memref"
    op = f"{dialect}.load {handle.name}[{joined(at)}] : {handle.type}"
    if not is_affine and not writer.options.static and writer.sketch.one_in(16):
        types = joined([handle.type, *["index"] * len(at)])
        operands = joined([handle.name, *at])
        signature = f"({types}) -> {handle.element}"
        op = f'"memref.load"({operands}) {{nontemporal = true}} : {signature}'
    return writer.define("x", op)


def store(
    writer: Writer, value: str, handle: Handle, at: Sequence[str], is_affine: bool = False
) -> None:
    """Adds a store."""
    dialect = "affine" if is_affine else "memref"
    writer.emit(f"{dialect}.store {value}, {handle.name}[{joined(at)}] : {handle.type}")


def any_value(writer: Writer) -> str:
    """An element from the inputs."""
    element = writer.sketch.element
    in_sight = (pair for level in writer.levels for pair in level.elements)
    if known := [name for name, type_ in in_sight if type_ == element]:
        return changed(writer, writer.sketch.pick(known))
    value = load(writer, bases.argument(writer, (1,)), [writer.constant(0)])
    writer.levels[-1].elements.append((value, element))
    return value


def changed(writer: Writer, value: str) -> str:
    """Another element that depends on this one."""
    element = writer.sketch.element
    if _INTEGER.fullmatch(element):
        bits = 1 if element in ("i1", "i2", "i3") else 5
        mask = writer.define("mask", f"arith.constant {bits} : {element}")
        return writer.define("x", f"arith.xori {value}, {mask} : {element}")
    if _FLOAT.fullmatch(element):
        return writer.define("x", f"arith.negf {value} : {element}")
    if not (vector := _VECTOR.fullmatch(element)):
        return value
    first, second, third = (writer.sketch.below(int(vector[1])) for _ in range(3))
    out_of, into = f"{vector[2]} from {element}", f"{vector[2]} into {element}"
    lane = writer.define("lane", f"vector.extract {value}[{first}] : {out_of}")
    mixed = writer.define("x", f"vector.insert {lane}, {value} [{second}] : {into}")
    lane = writer.define("lane", f"vector.extract {mixed}[{third}] : {out_of}")
    return writer.define("x", f"vector.insert {lane}, {mixed} [{first}] : {into}")


def observe(writer: Writer, value: str, type_: str) -> None:
    """Makes a value part of the outcome."""
    if len(writer.levels) == 1 and not writer.caller and not writer.options.static:
        writer.results.append((value, type_))
    elif type_ == writer.sketch.element:
        store(writer, value, bases.argument(writer, (1,)), [writer.constant(0)])
    elif _INTEGER.fullmatch(element := writer.sketch.element):
        converted = writer.define("x", f"arith.index_cast {value} : index to {element}")
        observe(writer, converted, element)


def read_back(writer: Writer, handle: Handle, is_constant: bool = False) -> None:
    """Makes some element part of the outcome."""
    is_affine = writer.sketch.one_in(5)
    value = load(
        writer, handle, any_position(writer, handle.sizes, is_affine, is_constant), is_affine
    )
    writer.levels[-1].elements.append((value, writer.sketch.element))
    observe(writer, value, writer.sketch.element)


def write(writer: Writer, handle: Handle, is_constant: bool = False) -> None:
    """Stores into some element."""
    value, is_affine = any_value(writer), writer.sketch.one_in(5)
    store(
        writer, value, handle, any_position(writer, handle.sizes, is_affine, is_constant), is_affine
    )


def touch(writer: Writer, handle: Handle, is_constant: bool = False) -> None:
    """Reads or writes some element, if there is one."""
    if handle.is_empty:
        return
    if handle.storage.is_writable and writer.sketch.one_in(2):
        write(writer, handle, is_constant)
    else:
        read_back(writer, handle, is_constant)


def probe(writer: Writer) -> None:
    """At times reads through a view made for something else, so that it has two uses."""
    viewed = [handle for handle in views.sources(writer, False) if handle.viewed]
    if viewed and writer.sketch.one_in(2):
        read_back(writer, writer.sketch.pick(viewed))


@contextmanager
def each_element(writer: Writer, sizes: Sizes, is_affine: bool) -> Iterator[list[str]]:
    """A loop nest over the sizes. Gives the counters."""
    with ExitStack() as loops:
        yield [loops.enter_context(flow.loop(writer, size, is_affine)) for size in sizes]


def elementwise_loops(
    writer: Writer, source: Handle, target: Handle, reverses: bool = False
) -> None:
    """Unlike a copy, a loop nest is defined whatever overlaps."""
    is_affine = writer.sketch.one_in(3)
    with each_element(writer, target.sizes, is_affine) as at:
        if reverses:
            read_at = [
                from_the_end(writer, index, size, is_affine)
                for index, size in zip(at, source.sizes)
            ]
        elif source.sizes != target.sizes or writer.sketch.one_in(3):
            read_at = any_position(writer, source.sizes, is_affine)
        else:
            read_at = at
        store(
            writer, changed(writer, load(writer, source, read_at, is_affine)), target, at, is_affine
        )


def from_the_end(writer: Writer, index: str, size: int, is_affine: bool = False) -> str:
    """The index that is as far from the end of a dimension as this one is from its start."""
    if is_affine:
        return f"{size - 1} - {index}"
    return writer.define("back", f"arith.subi {writer.constant(size - 1)}, {index} : index")


def fill(writer: Writer, target: Handle) -> None:
    """Stores one value in every element."""
    value = any_value(writer)
    if is_arithmetic(writer) and not writer.options.static and writer.sketch.one_in(2):
        ins, outs = f"{value} : {writer.sketch.element}", f"{target.name} : {target.type}"
        writer.emit(f"linalg.fill ins({ins}) outs({outs})")
    else:
        with each_element(writer, target.sizes, False) as at:
            store(writer, value, target, at)


def inspect(writer: Writer) -> None:
    """Makes a size, a stride or an offset of some memref part of the outcome."""
    handle = bases.shaped(writer, bases.any_sizes(writer))
    if handle.sizes and (handle.is_empty or writer.sketch.one_in(2)):
        dimension = writer.constant(writer.sketch.below(len(handle.sizes)))
        size = writer.define("size", f"memref.dim {handle.name}, {dimension} : {handle.type}")
        observe(writer, size, "index")
    else:
        observe_metadata(writer, handle)


def observe_metadata(writer: Writer, handle: Handle) -> None:
    """Makes a number of the descriptor part of the outcome."""
    # The stride of a unit dimension means nothing, and lowerings differ on it.
    numbers, rank = views.metadata(writer, handle)[1], len(handle.sizes)
    strides = [stride for stride, size in zip(numbers[rank + 1 :], handle.sizes) if size > 1]
    observe(writer, writer.sketch.pick([*numbers[: rank + 1], *strides]), "index")
