"""The statements of a generated function: copies, accesses, temporaries, loops, branches and calls."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace

from ..ir.layout import DYNAMIC, Layout
from .view_writer import ViewWriter, window
from .writer import Handle, Sizes, Storage, joined

_MAX_DEPTH = 3
_INTEGER = re.compile(r"i\d+|index")
_FLOAT = re.compile(r"f16|bf16|f32|f64")
_VECTOR = re.compile(r"vector<(\d+)x(\D.*)>")


def can_copy(source: Handle, target: Handle) -> bool:
    written = target.cells()
    if not target.storage.is_writable or len(set(written)) != len(written):
        return False
    return source.storage is not target.storage or (read := source.cells()) == written or not set(read) & set(written)


class BodyWriter(ViewWriter):
    depth = 0

    def statement(self) -> None:
        kinds: list[Callable[[], None]] = [self.copy, self.access] * 5 + [self.copy_within, self.copy_rows]
        kinds += [self.inspect] + [self.nested] * 2 * (self.depth < 2)
        if not self.options.views_only and self.depth < 2:
            kinds += [self.temporary] * 5 + [self.scalars] * 2 + [self.carried, self.chosen]
            kinds += [] if self.caller or self.options.static else [self.call] * 2
        self.depth += 1
        self.draft.pick(kinds)()
        self.depth -= 1

    def full_sizes(self) -> Sizes:
        return tuple(size or 1 for size in self.sizes())

    def small_sizes(self) -> Sizes:
        return self.draft.pick([(), (1,), (2,), (3,), (2, 2), (1, 1), ()])[: self.options.max_rank]

    # Copies

    def target_for(self, source: Handle) -> Handle:
        target = self.shaped(source.sizes, writable=True)
        return target if can_copy(source, target) else self.argument(source.sizes)

    def copy(self) -> None:
        source = self.shaped(self.sizes())
        target = self.target_for(source)
        if not (self.options.static or self.options.views_only) and self.is_arithmetic and self.draft.one_in(20):
            self.emit(f"linalg.copy ins({source.name} : {source.type}) outs({target.name} : {target.type})")
        else:
            self.move(source, target)

    def part(self, whole: Handle, position: int | str) -> Handle:
        """One slice along the outermost dimension. For a position that varies, the descriptor is the first one's."""
        whole = self.settled(whole) if 1 in whole.sizes[1:] else whole
        rank, is_known = len(whole.sizes), isinstance(position, int)
        kept, steps = range(1, rank), [1] * rank
        shape, rest = (1, *whole.type.shape[1:]), [0] * (rank - 1)
        type_ = self.memref_type(window(whole.stated, [position if is_known else DYNAMIC, *rest], shape, steps, kept))
        layout = window(whole.layout, [position if is_known else 0, *rest], (1, *whole.sizes[1:]), steps, kept)
        lists = f"[{joined([position, *rest])}] [{self.entries(shape, (1, *whole.sizes[1:]))}] {steps}"
        handle = self.view(whole, f"subview {whole.name}{lists}", type_, layout)
        return handle if is_known else self.scopes[-1].handles.pop()

    def inner_sizes(self) -> Sizes:
        return self.full_sizes()[: self.options.max_rank - 1]

    def copy_within(self) -> None:
        """Between two parts of one buffer, or from a part onto itself."""
        whole = self.shaped((2 + self.draft.below(2), *self.inner_sizes()), writable=True)
        source, target = (self.part(whole, self.draft.below(whole.sizes[0])) for _ in range(2))
        self.move(source, target if can_copy(source, target) else self.argument(source.sizes))

    def copy_rows(self) -> None:
        source = self.shaped((2 + self.draft.below(2), *self.inner_sizes()))
        target = self.target_for(source)
        with self.loop(source.sizes[0]) as row:
            if source.storage is not target.storage and self.draft.one_in(2):
                written = self.define("back", f"arith.subi {self.constant(source.sizes[0] - 1)}, {row} : index")
            else:
                written = row
            self.move(self.part(source, row), self.part(target, written))

    # Accesses

    @property
    def is_arithmetic(self) -> bool:
        return bool(_INTEGER.fullmatch(self.draft.element) or _FLOAT.fullmatch(self.draft.element))

    def position(self, sizes: Sizes, is_affine: bool, is_constant: bool = False) -> list[str]:
        found = []
        for size in sizes:
            counters = [(name, trips) for s in self.scopes for name, trips, affine in s.counters if affine >= is_affine]
            counters = [(name, trips) for name, trips in counters if trips <= size and not is_constant]
            number = size - 1 - self.draft.below(size)
            if counters and not self.draft.one_in(4):
                name, trips = self.draft.pick(counters)
                start = min(number, size - trips)
                if start and not is_affine:
                    name = self.define("at", f"arith.addi {name}, {self.constant(start)} : index")
                found.append(f"{name} + {start}" if start and is_affine else name)
            elif is_constant or (size == 1 and not self.draft.one_in(4)) or self.draft.one_in(2):
                found.append(str(number) if is_affine else self.constant(number))
            else:
                found.append(f"symbol({self.unknown(number)})" if is_affine else self.unknown(number))
        return found

    def load(self, handle: Handle, at: Sequence[str], is_affine: bool = False) -> str:
        op = f"{'affine' if is_affine else 'memref'}.load {handle.name}[{joined(at)}] : {handle.type}"
        if not is_affine and not self.options.static and self.draft.one_in(16):
            types = joined([handle.type, *["index"] * len(at)])
            operands = joined([handle.name, *at])
            op = f'"memref.load"({operands}) {{nontemporal = true}} : ({types}) -> {self.draft.element}'
        return self.define("x", op)

    def store(self, value: str, handle: Handle, at: Sequence[str], is_affine: bool = False) -> None:
        self.emit(f"{'affine' if is_affine else 'memref'}.store {value}, {handle.name}[{joined(at)}] : {handle.type}")

    def value(self) -> str:
        """An element from the inputs."""
        if known := [name for scope in self.scopes for name in scope.elements]:
            return self.changed(self.draft.pick(known))
        source = self.argument((1,))
        self.scopes[-1].elements.append(self.load(source, [self.constant(0)]))
        return self.scopes[-1].elements[-1]

    def changed(self, value: str) -> str:
        """Another element that depends on this one."""
        element = self.draft.element
        if _INTEGER.fullmatch(element):
            mask = self.define("mask", f"arith.constant {1 if element in ('i1', 'i2', 'i3') else 5} : {element}")
            return self.define("x", f"arith.xori {value}, {mask} : {element}")
        if _FLOAT.fullmatch(element):
            return self.define("x", f"arith.negf {value} : {element}")
        if not (vector := _VECTOR.fullmatch(element)):
            return value
        first, second, third = (self.draft.below(int(vector[1])) for _ in range(3))
        lane = self.define("lane", f"vector.extract {value}[{first}] : {vector[2]} from {element}")
        mixed = self.define("x", f"vector.insert {lane}, {value} [{second}] : {vector[2]} into {element}")
        lane = self.define("lane", f"vector.extract {mixed}[{third}] : {vector[2]} from {element}")
        return self.define("x", f"vector.insert {lane}, {mixed} [{first}] : {vector[2]} into {element}")

    def observe(self, value: str, type_: str) -> None:
        """Makes a value part of the outcome."""
        if len(self.scopes) == 1 and not self.caller and not self.options.static:
            self.results.append((value, type_))
        elif type_ == self.draft.element:
            self.store(value, self.argument((1,)), [self.constant(0)])
        elif _INTEGER.fullmatch(element := self.draft.element):
            self.observe(self.define("x", f"arith.index_cast {value} : index to {element}"), element)

    def read(self, handle: Handle, is_constant: bool = False) -> None:
        is_affine = self.draft.one_in(5)
        value = self.load(handle, self.position(handle.sizes, is_affine, is_constant), is_affine)
        self.scopes[-1].elements.append(value)
        self.observe(value, self.draft.element)

    def write(self, handle: Handle, is_constant: bool = False) -> None:
        value, is_affine = self.value(), self.draft.one_in(5)
        self.store(value, handle, self.position(handle.sizes, is_affine, is_constant), is_affine)

    def touch(self, handle: Handle, is_constant: bool = False) -> None:
        if not handle.is_empty:
            (self.write if handle.storage.is_writable and self.draft.one_in(2) else self.read)(handle, is_constant)

    def access(self) -> None:
        kind, sizes = self.draft.below(6), self.full_sizes()
        if kind < 3:
            self.read(self.shaped(sizes))
        elif kind < 5:
            self.write(self.shaped(sizes, writable=True))
        else:
            self.elementwise(self.shaped(sizes), self.shaped(sizes, writable=True))

    def probe(self) -> None:
        """At times, reads through a view that was made for something else, so that one view has uses of two kinds."""
        if (views := [handle for handle in self.sources(False) if handle.viewed]) and self.draft.one_in(2):
            self.read(self.draft.pick(views))

    @contextmanager
    def each_element(self, sizes: Sizes, is_affine: bool) -> Iterator[list[str]]:
        with ExitStack() as loops:
            yield [loops.enter_context(self.loop(size, is_affine)) for size in sizes]

    def elementwise(self, source: Handle, target: Handle) -> None:
        """Unlike a copy, a loop nest is defined whatever overlaps."""
        is_affine = self.draft.one_in(3)
        with self.each_element(target.sizes, is_affine) as at:
            read_at = (
                self.position(source.sizes, is_affine) if source.sizes != target.sizes or self.draft.one_in(3) else at
            )
            self.store(self.changed(self.load(source, read_at, is_affine)), target, at, is_affine)

    def fill(self, target: Handle) -> None:
        value = self.value()
        if self.is_arithmetic and not self.options.static and self.draft.one_in(2):
            self.emit(f"linalg.fill ins({value} : {self.draft.element}) outs({target.name} : {target.type})")
        else:
            with self.each_element(target.sizes, False) as at:
                self.store(value, target, at)

    def inspect(self) -> None:
        handle = self.shaped(self.sizes())
        if handle.sizes and (handle.is_empty or self.draft.one_in(2)):
            dimension = self.constant(self.draft.below(len(handle.sizes)))
            self.observe(self.define("size", f"memref.dim {handle.name}, {dimension} : {handle.type}"), "index")
        else:
            self.observe_metadata(handle)

    def observe_metadata(self, handle: Handle) -> None:
        # The stride of a unit dimension means nothing, and lowerings differ on it.
        numbers, rank = self.metadata(handle)[1], len(handle.sizes)
        strides = [stride for stride, size in zip(numbers[rank + 1 :], handle.sizes) if size > 1]
        self.observe(self.draft.pick([*numbers[: rank + 1], *strides]), "index")

    # Control flow

    @contextmanager
    def sometimes(self) -> Iterator[None]:
        """A region that may run never, once, or several times."""
        kind = self.draft.below(3)
        with self.loop(self.draft.pick((2, 3, 1, 0)), kind == 2) if kind else self.region(f"scf.if {self.condition()}"):
            yield

    def nested(self) -> None:
        with self.sometimes():
            for _ in range(1 + self.draft.below(2)):
                self.statement()

    def call(self, body: Callable[[BodyWriter], None] | None = None) -> None:
        """The callee's memrefs are any of the caller's, so they may alias."""
        callee, symbol = BodyWriter(self.draft, self), self.draft.fresh("@callee")
        callee.depth = self.depth
        (body or BodyWriter.statement)(callee)
        self.draft.callees.append(callee.text(f"func.func private {symbol}"))
        operands, types = (joined([parameter[k] for parameter in callee.parameters]) for k in (2, 1))
        self.emit(f"func.call {symbol}({operands}) : ({types}) -> ()")

    # Temporaries

    def disturb(self, handles: Sequence[Handle]) -> None:
        """At times, does something to one of these buffers that a pass which forwards a copy must respect."""
        if not self.draft.one_in(4):
            return
        handle, kind = self.draft.pick(handles), self.draft.below(8)
        if kind < 4 or handle.is_empty:
            self.touch(handle)
        elif kind == 4 and not (self.caller or self.options.static):
            self.call(lambda callee: callee.touch(callee.passed(handle)))
        elif kind == 5 and can_copy(source := self.shaped(handle.sizes), handle):
            self.move(source, handle)
        elif kind == 6:
            self.observe_metadata(handle)
        else:
            self.move(handle, self.target_for(handle))

    def temporary(self, target: Handle | None = None) -> None:
        """Fills a buffer and copies it into a target, which is made before it, after it, or is a temporary too."""
        draft, sizes = self.draft, target.sizes if target else self.full_sizes()
        target = target or (None if draft.one_in(3) else self.shaped(sizes, writable=True))
        buffer = self.allocation(sizes, space="1" if not self.options.static and draft.one_in(20) else "")
        involved = [buffer, *([target, target.base] if target else [])]
        kind = draft.below(7)
        if kind == 0:
            self.fill(buffer)
        elif kind == 6 and sizes and self.depth < _MAX_DEPTH and sizes[0] <= 3:
            self.depth += 1
            for position in range(sizes[0]):  # a concat
                self.temporary(self.part(buffer, position))
            self.depth -= 1
        else:
            source = draft.pick(involved[1:]) if target and draft.one_in(4) else self.shaped(sizes)
            involved += [source, source.base]
            if kind < 3 or source.sizes != sizes or not can_copy(source, buffer):
                self.elementwise(source, buffer)
            else:
                self.move(source, buffer)
        self.disturb(involved)
        target = target or self.shaped(sizes, writable=True)
        with self.sometimes() if draft.one_in(6) else nullcontext():
            (self.move if can_copy(buffer, target) and not draft.one_in(5) else self.elementwise)(buffer, target)
            self.disturb([*involved, target])
        self.disturb([*involved, target])

    def scalars(self) -> None:
        """A small local buffer, reached by constant indices, across loops and branches."""
        buffer = self.allocation(self.small_sizes())
        for flat in range(math.prod(buffer.sizes) - self.draft.one_in(6)):
            strides = Layout.row_major(buffer.sizes).strides
            at = [self.constant(flat // stride % size) for size, stride in zip(buffer.sizes, strides)]
            self.store(self.value(), buffer, at)
        for _ in range(1 + self.draft.below(3)):
            with ExitStack() as regions:
                for _ in range(self.draft.below(3)):
                    regions.enter_context(self.sometimes())
                value = self.load(buffer, self.position(buffer.sizes, False, is_constant=True))
                self.store(self.changed(value), buffer, self.position(buffer.sizes, False, is_constant=True))
                self.touch(buffer, is_constant=not self.draft.one_in(10))
        self.read(buffer, is_constant=True)

    # Memrefs that flow through control flow. They stay out of scope, since no copy could know what they overlap.

    def heap(self, sizes: Sizes) -> Handle:
        layout = Layout.row_major(sizes)
        name = self.define("t", f"memref.alloc() : {(type_ := self.memref_type(layout, True))}")
        return Handle(name, type_, layout, Storage(name, math.prod(sizes)))

    def state(self, sizes: Sizes) -> Handle:
        if self.draft.one_in(4):
            return self.argument(sizes)
        self.move(self.argument(sizes), buffer := self.heap(sizes))
        return buffer

    def carried(self) -> None:
        draft, sizes = self.draft, self.small_sizes()
        initial, outside = self.state(sizes), self.state(sizes) if draft.one_in(4) else None
        current, result = (replace(initial, name=draft.fresh(hint)) for hint in ("%state", "%last"))
        head = f"{result.name} = scf.for {draft.fresh('%i')} = {self.bounds(draft.pick((2, 3, 1, 0)))}"
        with self.region(f"{head} iter_args({current.name} = {initial.name}) -> ({initial.type})"):
            following = outside or (current if draft.one_in(6) else self.heap(sizes))
            self.elementwise(current, following)
            if draft.one_in(3):
                self.touch(draft.pick([current, following, initial]))
            self.give_back(following.name, initial.type)
        if draft.one_in(3):
            self.touch(draft.pick([initial, result, outside or initial]))
        self.move(result, self.argument(sizes))

    def chosen(self) -> None:
        sizes, condition = self.small_sizes(), self.condition()
        first, second = self.state(sizes), self.state(sizes)
        result = replace(first, name=self.draft.fresh("%either"))
        if self.draft.one_in(2):
            self.emit(f"{result.name} = arith.select {condition}, {first.name}, {second.name} : {first.type}")
        else:
            with self.region(f"{result.name} = scf.if {condition} -> ({first.type})", "} else {"):
                self.give_back(first.name, first.type)
            with self.region(None):
                self.give_back(second.name, first.type)
        saved = self.allocation(sizes)
        self.move(first, saved)
        self.write(result)
        self.move(saved, self.argument(sizes))
        self.read(self.draft.pick([first, second]))
