"""Copies, loads and stores, and what makes their values part of the outcome."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from ...ir.layout import DYNAMIC
from .pointer_writer import PointerWriter
from .view_writer import window
from .writer import Handle, Sizes, joined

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


class AccessWriter(PointerWriter):
    """Writes the statements that reach elements."""

    def full_sizes(self) -> Sizes:
        """Sizes with no zero."""
        return tuple(size or 1 for size in self.sizes())

    def small_sizes(self) -> Sizes:
        """Sizes of at most four elements."""
        return self.sketch.pick([(), (1,), (2,), (3,), (2, 2), (1, 1), ()])[: self.options.max_rank]

    # Copies

    def target_for(self, source: Handle) -> Handle:
        """A memref into which the source may be copied."""
        target = self.shaped(source.sizes, writable=True)
        return target if can_copy(source, target) else self.argument(source.sizes)

    def copy(self) -> None:
        """A copy between any two memrefs."""
        source = self.shaped(self.sizes())
        target = self.target_for(source)
        if not self.options.is_plain and self.is_arithmetic and self.sketch.one_in(20):
            ins, outs = f"{source.name} : {source.type}", f"{target.name} : {target.type}"
            self.emit(f"linalg.copy ins({ins}) outs({outs})")
        else:
            self.move(source, target)

    def part(self, whole: Handle, position: int | str) -> Handle:
        """One slice along the outermost dimension.

        For a position that varies, the descriptor is the first one's.
        """
        whole = self.settled(whole) if 1 in whole.sizes[1:] else whole
        rank, is_known = len(whole.sizes), isinstance(position, int)
        kept, steps = range(1, rank), [1] * rank
        shape, rest = (1, *whole.type.shape[1:]), [0] * (rank - 1)
        sizes = (1, *whole.sizes[1:])
        first = position if isinstance(position, int) else DYNAMIC
        stated = window(whole.stated, [first, *rest], shape, steps, kept)
        type_ = self.memref_type(stated)
        layout = window(whole.layout, [first if is_known else 0, *rest], sizes, steps, kept)
        lists = f"[{joined([position, *rest])}] [{self.entries(shape, sizes)}] {steps}"
        handle = self.view(whole, f"subview {whole.name}{lists}", type_, layout)
        return handle if is_known else self.levels[-1].handles.pop()

    def inner_sizes(self) -> Sizes:
        """Sizes that leave room for one more dimension."""
        return self.full_sizes()[: self.options.max_rank - 1]

    def copy_within(self) -> None:
        """Between two parts of one buffer, or from a part onto itself."""
        whole = self.shaped((2 + self.sketch.below(2), *self.inner_sizes()), writable=True)
        source, target = (self.part(whole, self.sketch.below(whole.sizes[0])) for _ in range(2))
        if not self.options.is_plain and self.sketch.one_in(2):
            source, target = self._rows_apart(whole) or (source, target)
        self.move(source, target if can_copy(source, target) else self.argument(source.sizes))

    def _rows_apart(self, whole: Handle) -> tuple[Handle, Handle] | None:
        """The first row, and one that only the inputs show to be another."""
        if len(set(whole.cells())) < len(whole.cells()):
            return None
        first, last = self.part(whole, 0), self.part(whole, whole.sizes[0] - 1)
        chosen = self.part(whole, self.unknown(whole.sizes[0] - 1))
        return first, replace(chosen, layout=last.layout)

    def copy_rows(self) -> None:
        """A loop that copies one row at a time."""
        source = self.shaped((2 + self.sketch.below(2), *self.inner_sizes()))
        target = self.target_for(source)
        with self.loop(source.sizes[0]) as row:
            if source.storage is not target.storage and self.sketch.one_in(2):
                written = self.from_the_end(row, source.sizes[0])
            else:
                written = row
            self.move(self.part(source, row), self.part(target, written))

    # Accesses

    @property
    def is_arithmetic(self) -> bool:
        """Whether the statement's elements are integers or floats."""
        return bool(
            _INTEGER.fullmatch(self.sketch.element) or _FLOAT.fullmatch(self.sketch.element)
        )

    def position(self, sizes: Sizes, is_affine: bool, is_constant: bool = False) -> list[str]:
        """Indices within the sizes, from loop counters, constants and parameters."""
        found = []
        for size in sizes:
            counters = [
                (name, trips)
                for level in self.levels
                for name, trips, affine in level.counters
                if (affine or not is_affine) and trips <= size and not is_constant
            ]
            number = size - 1 - self.sketch.below(size)
            if counters and not self.sketch.one_in(4):
                name, trips = self.sketch.pick(counters)
                start = min(number, size - trips)
                if start and not is_affine:
                    name = self.define("at", f"arith.addi {name}, {self.constant(start)} : index")
                found.append(f"{name} + {start}" if start and is_affine else name)
            elif is_constant or (size == 1 and not self.sketch.one_in(4)) or self.sketch.one_in(2):
                found.append(str(number) if is_affine else self.constant(number))
            else:
                name = self.unknown(number)
                found.append(f"symbol({name})" if is_affine else name)
        return found

    def load(self, handle: Handle, at: Sequence[str], is_affine: bool = False) -> str:
        """Adds a load, and gives its result."""
        dialect = "affine" if is_affine else "memref"
        op = f"{dialect}.load {handle.name}[{joined(at)}] : {handle.type}"
        if not is_affine and not self.options.static and self.sketch.one_in(16):
            types = joined([handle.type, *["index"] * len(at)])
            operands = joined([handle.name, *at])
            signature = f"({types}) -> {self.sketch.element}"
            op = f'"memref.load"({operands}) {{nontemporal = true}} : {signature}'
        return self.define("x", op)

    def store(self, value: str, handle: Handle, at: Sequence[str], is_affine: bool = False) -> None:
        """Adds a store."""
        dialect = "affine" if is_affine else "memref"
        self.emit(f"{dialect}.store {value}, {handle.name}[{joined(at)}] : {handle.type}")

    def value(self) -> str:
        """An element from the inputs."""
        element = self.sketch.element
        in_sight = (pair for level in self.levels for pair in level.elements)
        if known := [name for name, type_ in in_sight if type_ == element]:
            return self.changed(self.sketch.pick(known))
        value = self.load(self.argument((1,)), [self.constant(0)])
        self.levels[-1].elements.append((value, element))
        return value

    def changed(self, value: str) -> str:
        """Another element that depends on this one."""
        element = self.sketch.element
        if _INTEGER.fullmatch(element):
            bits = 1 if element in ("i1", "i2", "i3") else 5
            mask = self.define("mask", f"arith.constant {bits} : {element}")
            return self.define("x", f"arith.xori {value}, {mask} : {element}")
        if _FLOAT.fullmatch(element):
            return self.define("x", f"arith.negf {value} : {element}")
        if not (vector := _VECTOR.fullmatch(element)):
            return value
        first, second, third = (self.sketch.below(int(vector[1])) for _ in range(3))
        out_of, into = f"{vector[2]} from {element}", f"{vector[2]} into {element}"
        lane = self.define("lane", f"vector.extract {value}[{first}] : {out_of}")
        mixed = self.define("x", f"vector.insert {lane}, {value} [{second}] : {into}")
        lane = self.define("lane", f"vector.extract {mixed}[{third}] : {out_of}")
        return self.define("x", f"vector.insert {lane}, {mixed} [{first}] : {into}")

    def observe(self, value: str, type_: str) -> None:
        """Makes a value part of the outcome."""
        if len(self.levels) == 1 and not self.caller and not self.options.static:
            self.results.append((value, type_))
        elif type_ == self.sketch.element:
            self.store(value, self.argument((1,)), [self.constant(0)])
        elif _INTEGER.fullmatch(element := self.sketch.element):
            converted = self.define("x", f"arith.index_cast {value} : index to {element}")
            self.observe(converted, element)

    def read(self, handle: Handle, is_constant: bool = False) -> None:
        """Makes some element part of the outcome."""
        is_affine = self.sketch.one_in(5)
        value = self.load(handle, self.position(handle.sizes, is_affine, is_constant), is_affine)
        self.levels[-1].elements.append((value, self.sketch.element))
        self.observe(value, self.sketch.element)

    def write(self, handle: Handle, is_constant: bool = False) -> None:
        """Stores into some element."""
        value, is_affine = self.value(), self.sketch.one_in(5)
        self.store(value, handle, self.position(handle.sizes, is_affine, is_constant), is_affine)

    def touch(self, handle: Handle, is_constant: bool = False) -> None:
        """Reads or writes some element, if there is one."""
        if handle.is_empty:
            return
        if handle.storage.is_writable and self.sketch.one_in(2):
            self.write(handle, is_constant)
        else:
            self.read(handle, is_constant)

    def access(self) -> None:
        """A load, a store, or a loop nest of both."""
        kind, sizes = self.sketch.below(6), self.full_sizes()
        if kind < 3:
            self.read(self.shaped(sizes))
        elif kind < 5:
            self.write(self.shaped(sizes, writable=True))
        else:
            self.elementwise(self.shaped(sizes), self.shaped(sizes, writable=True))

    def probe(self) -> None:
        """At times reads through a view made for something else, so that it has two uses."""
        views = [handle for handle in self.sources(False) if handle.viewed]
        if views and self.sketch.one_in(2):
            self.read(self.sketch.pick(views))

    @contextmanager
    def each_element(self, sizes: Sizes, is_affine: bool) -> Iterator[list[str]]:
        """A loop nest over the sizes. Gives the counters."""
        with ExitStack() as loops:
            yield [loops.enter_context(self.loop(size, is_affine)) for size in sizes]

    def elementwise(self, source: Handle, target: Handle, reverses: bool = False) -> None:
        """Unlike a copy, a loop nest is defined whatever overlaps."""
        is_affine = self.sketch.one_in(3)
        with self.each_element(target.sizes, is_affine) as at:
            if reverses:
                read_at = [
                    self.from_the_end(index, size, is_affine)
                    for index, size in zip(at, source.sizes)
                ]
            elif source.sizes != target.sizes or self.sketch.one_in(3):
                read_at = self.position(source.sizes, is_affine)
            else:
                read_at = at
            self.store(self.changed(self.load(source, read_at, is_affine)), target, at, is_affine)

    def transfer(self, source: Handle, target: Handle) -> None:
        """A copy where that is defined, and otherwise a loop nest."""
        (self.move if can_copy(source, target) else self.elementwise)(source, target)

    def from_the_end(self, index: str, size: int, is_affine: bool = False) -> str:
        """The index that is as far from the end of a dimension as this one is from its start."""
        if is_affine:
            return f"{size - 1} - {index}"
        return self.define("back", f"arith.subi {self.constant(size - 1)}, {index} : index")

    def fill(self, target: Handle) -> None:
        """Stores one value in every element."""
        value = self.value()
        if self.is_arithmetic and not self.options.static and self.sketch.one_in(2):
            ins, outs = f"{value} : {self.sketch.element}", f"{target.name} : {target.type}"
            self.emit(f"linalg.fill ins({ins}) outs({outs})")
        else:
            with self.each_element(target.sizes, False) as at:
                self.store(value, target, at)

    def inspect(self) -> None:
        """Makes a size, a stride or an offset of some memref part of the outcome."""
        handle = self.shaped(self.sizes())
        if handle.sizes and (handle.is_empty or self.sketch.one_in(2)):
            dimension = self.constant(self.sketch.below(len(handle.sizes)))
            size = self.define("size", f"memref.dim {handle.name}, {dimension} : {handle.type}")
            self.observe(size, "index")
        else:
            self.observe_metadata(handle)

    def observe_metadata(self, handle: Handle) -> None:
        """Makes a number of the descriptor part of the outcome."""
        # The stride of a unit dimension means nothing, and lowerings differ on it.
        numbers, rank = self.metadata(handle)[1], len(handle.sizes)
        strides = [stride for stride, size in zip(numbers[rank + 1 :], handle.sizes) if size > 1]
        self.observe(self.sketch.pick([*numbers[: rank + 1], *strides]), "index")
