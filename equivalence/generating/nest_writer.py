"""Loop nests over a few shared arrays, with dependences within each nest and between them.

Floats stay whole numbers that `f32` holds exactly, so a tool may reorder a sum: one side of each
addition is a constant, or comes from an array that nothing writes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from ...ir.layout import Layout
from . import accesses, bases
from .loops import Loops, Range
from .subscripts import Subscript, Variable
from .writer import Handle, Sizes, Storage, Writer, joined

NEST_ELEMENTS = ("i32", "f32", "i64", "f64")
# Each program allows only some of these. One that had them all would be too odd for any pass.
TWISTS = (
    "partial ranges",
    "steps",
    "computed counters",
    "triangles",
    "symbols",
    "distances",
    "fixed elements",
    "skews",
    "divisions",
    "interchanges",
    "branches",
    "imperfect nests",
    "carried values",
    "scratch buffers",
    "lower ranks",
    "local arrays",
)
_EXTENTS = {1: (5, 4, 7, 8, 9, 6, 10, 3), 2: (3, 4, 2, 5, 6), 3: (2, 3, 2)}
_INTEGER_OPS = ("addi", "muli", "subi", "xori", "addi")


@dataclass(eq=False)
class Array:
    """A buffer with contents. Each of its dimensions usually follows one axis of the nests."""

    handle: Handle
    axes: tuple[int, ...]
    is_input: bool = False  # nothing writes it


Place = tuple[Array, list[Subscript]]


class NestWriter:
    """Adds nests to the function of another writer, outside any loop."""

    def __init__(self, writer: Writer, is_affine: bool, twists: Sequence[str] = ()) -> None:
        sketch = writer.sketch
        self.writer, self.sketch, self.loops = writer, sketch, Loops(writer, is_affine)
        self.element, self.is_float = sketch.element, sketch.element.startswith("f")
        self.twists = {*twists, *(sketch.pick(TWISTS) for _ in range(1 + sketch.below(5)))}
        rank = min(sketch.pick((1, 2, 1, 2, 1, 2, 2, 3)), writer.options.max_rank)
        self.extents = tuple(sketch.pick(_EXTENTS[rank]) for _ in range(rank))
        self.axes = tuple(range(rank))
        self.margin = sketch.pick((0, 0, 1, 2, 3) if rank < 3 else (0, 1))
        if "distances" in self.twists:
            self.margin = self.margin or 2
        self.arrays: list[Array] = []
        self.outputs: list[Array] = []  # those whose last contents are part of the outcome
        self.counters: dict[int, Variable] = {}  # by axis
        self.last_read: Array | None = None  # in this statement
        self.last_written: Array | None = None
        self.owned: Place | None = None  # all that an iteration of a parallel loop may write
        self.ranges = [self._range(axis) for axis in self.axes]

    def twist(self, name: str, one_in: int = 2) -> bool:
        """Whether to do the unusual thing here."""
        return name in self.twists and self.sketch.one_in(one_in)

    # Nests

    def nests(self, count: int, *, is_parallel: bool = False, has_views: bool = False) -> None:
        """Nests in a row, of which each tends to read what the one before it wrote.

        With `has_views`, the arrays are any memrefs, which may overlap.
        """
        sketch = self.sketch
        for position in range(2 + sketch.below(2)):
            axes = self.axes
            if position and self.twist("lower ranks"):
                axes = tuple(axis for axis in axes if sketch.one_in(2))
            sizes = tuple(self.extents[axis] + self.margin for axis in axes)
            handle = bases.shaped(self.writer, sizes, True) if has_views else self._buffer(sizes)
            self.outputs.append(Array(handle, axes))
        self.arrays += self.outputs
        if self.is_float or is_parallel:
            source = self._buffer(self.arrays[0].handle.sizes)
            self.arrays.append(Array(source, self.axes, is_input=True))
        is_forall = is_parallel and not self.loops.is_affine and sketch.one_in(3)
        for position in range(count):
            if position and sketch.one_in(4):
                self.ranges = [self._range(axis) for axis in self.axes]
            if position < count - 1 and sketch.one_in(3):
                self._produce_temporary()
            elif is_parallel and sketch.one_in(6):
                self._parallel_sum()
            elif is_parallel:
                self._parallel_nest(is_forall)
            else:
                self._nest(self._order())

    def _buffer(self, sizes: Sizes) -> Handle:
        """An argument, or a local copy of one, which every pass can tell from the other arrays."""
        writer, argument = self.writer, bases.argument(self.writer, sizes)
        if "local arrays" not in self.twists or self.sketch.one_in(6):
            return argument
        local = self._allocation(sizes)
        bases.move(writer, argument, local)
        writer.levels[-1].on_exit.append(lambda: bases.move(writer, local, argument))
        return local

    def _order(self) -> Sequence[int]:
        return self.sketch.shuffled(self.axes) if self.twist("interchanges") else self.axes

    def _range(self, axis: int) -> Range:
        sketch, start, stop = self.sketch, 0, self.extents[axis]
        if self.twist("partial ranges"):
            start = sketch.below(min(3, stop))
            stop = max(stop - sketch.below(3), start + 1 - sketch.one_in(8))
        step = sketch.pick((2, 3, 2, 4)) if self.twist("steps") else 1
        return Range(start, stop, step, self.twist("symbols"))

    def _inner_range(self, axis: int) -> Range:
        range_ = self.ranges[axis]
        if not (self.counters and range_.stop and self.twist("triangles")):
            return range_
        outer = self.sketch.pick(list(self.counters.values()))
        if self.sketch.one_in(2):
            return replace(range_, stops_after=outer, is_symbolic=False)
        return replace(range_, starts_at=outer)

    @contextmanager
    def _counting(self, counters: dict[int, Variable]) -> Iterator[None]:
        outer, self.counters = self.counters, self.counters | counters
        yield
        self.counters = outer

    def _nest(self, axes: Sequence[int]) -> None:
        if not axes:
            for _ in range(self.sketch.pick((1, 1, 2, 1, 2, 3))):
                self._statement()
            return
        if self.counters and self.twist("carried values"):
            self._store(self._reduced(axes[0]), self._target())
            return
        if self.twist("computed counters"):
            loop = self.loops.computing(self.ranges[axes[0]], self.sketch.one_in(4))
        else:
            loop = self.loops.sequential(self._inner_range(axes[0]))
        with loop as counter, self._counting({axes[0]: counter}):
            if axes[1:] and self.twist("imperfect nests"):
                self._statement()
            self._nest(axes[1:])
            if axes[1:] and self.twist("imperfect nests"):
                self._nest(axes[1:] if self.sketch.one_in(2) else ())
        if not self.counters and self.twist("carried values"):
            self._store(self._reduced(axes[0]), self._target())

    def _parallel_nest(self, is_forall: bool) -> None:
        """Each iteration writes one element, and reads no other element of that array."""
        sketch = self.sketch
        whole = [array for array in self.outputs if array.axes == self.axes]
        target, outer = sketch.pick(whole), self.axes[: len(self.axes) - sketch.one_in(4) or 1]
        with (
            self.loops.parallel([self.ranges[axis] for axis in outer], is_forall) as counters,
            self._counting(dict(zip(outer, counters))),
        ):
            at = [Subscript(((counter, 1),), self._distance()) for counter in counters]
            at += [Subscript() for _ in self.axes[len(outer) :]]
            self.owned = target, [s.within(size) for s, size in zip(at, target.handle.sizes)]
            self._nest(self.axes[len(outer) :])
            self.owned = None

    def _parallel_sum(self) -> None:
        source = next(array for array in self.arrays if array.is_input)

        def term(counters: list[Variable]) -> str:
            with self._counting(dict(zip(self.axes, counters))):
                return self._load(self._place(source))

        self._store(self.loops.parallel_sum(self.ranges, term), self._target())

    def _produce_temporary(self) -> None:
        """A new allocation, and a nest that writes all of it."""
        sizes = self.arrays[0].handle.sizes if self.sketch.one_in(2) else self.extents
        array = Array(self._allocation(sizes), self.axes)
        with ExitStack() as loops:
            for axis in self._order():
                counter = loops.enter_context(self.loops.sequential(Range(0, sizes[axis])))
                loops.enter_context(self._counting({axis: counter}))
            at = [Subscript(((self.counters[axis], 1),)) for axis in self.axes]
            self._store(self._value(), (array, at))
        self.arrays.append(array)

    def _allocation(self, sizes: Sizes) -> Handle:
        writer, layout, kind = self.writer, Layout.row_major(sizes), self.sketch.below(4)
        type_ = writer.memref_type(layout, True)
        name = writer.define("t", f"memref.{'alloca' if kind > 1 else 'alloc'}() : {type_}")
        if kind == 1:
            writer.levels[-1].on_exit.append(
                lambda: writer.emit(f"memref.dealloc {name} : {type_}")
            )
        return Handle(name, type_, layout, Storage(name, len(layout.addresses()), self.element))

    # Statements

    def _statement(self) -> None:
        if self.twist("branches"):
            arms = [self._assignment] * (1 + self.sketch.one_in(3))
            self.loops.branch(list(self.counters.values()), arms)
        else:
            self._assignment()

    def _assignment(self) -> None:
        target = self._target()
        if len(target[0].axes) < len(self.counters) or self.sketch.one_in(5):
            value = self._combined(self._load(target), self._source())
        else:
            value = self._value()
        self._store(
            self._through_scratch(value) if self.twist("scratch buffers") else value, target
        )

    def _reduced(self, axis: int) -> str:
        """A loop along the axis that gathers elements into one value."""

        def step(counter: Variable, partial: str) -> str:
            with self._counting({axis: counter}):
                return self._combined(partial, self._source())

        initial = self._load(self._source()) if self.sketch.one_in(2) else self.writer.number(0)
        return self.loops.carrying(self._inner_range(axis), initial, step)

    def _through_scratch(self, value: str) -> str:
        """Puts the value, and maybe another, in a buffer of their own, and reads one back."""
        sketch, writer = self.sketch, self.writer
        scratch = self._allocation(sketch.pick([(), (2,), (), (2,), (1,)]))
        is_affine = self.loops.is_affine and not sketch.one_in(3)
        spell = str if is_affine else writer.constant
        places = [[spell(cell)] for size in scratch.sizes for cell in range(size)] or [[]]
        accesses.store(writer, value, scratch, places[-1], is_affine)
        for at in places[:-1]:
            accesses.store(writer, self._load(self._source()), scratch, at, is_affine)
        return self._read(scratch, sketch.pick(places[::-1]), is_affine)

    # Values

    def _apply(self, op: str, left: str, right: str) -> str:
        return self.writer.define("x", f"arith.{op} {left}, {right} : {self.element}")

    def _value(self) -> str:
        sketch = self.sketch
        value = self._load(self._source())
        for _ in range(sketch.pick((1, 0, 1, 2))):
            value = self._combined(value, self._source())
        if sketch.one_in(3):
            op = "addf" if self.is_float else sketch.pick(("addi", "muli"))
            value = self._apply(op, value, self.writer.number(2 + sketch.below(4)))
        if self.counters and not self.is_float and sketch.one_in(12):
            counter = sketch.pick(list(self.counters.values())).name
            number = self.writer.define(
                "x", f"arith.index_cast {counter} : index to {self.element}"
            )
            value = self._apply("addi", value, number)
        return value

    def _combined(self, value: str, place: Place) -> str:
        ops = _INTEGER_OPS
        if self.is_float:
            ops = ("addf", "addf", "subf") if place[0].is_input else ("maximumf", "minimumf")
        return self._apply(self.sketch.pick(ops), value, self._load(place))

    # Accesses

    def _source(self) -> Place:
        """Tends to be in the array last written, and seldom in the one last read."""
        sketch, array = self.sketch, self.sketch.pick(self.arrays)
        if self.last_written and sketch.one_in(2):
            array = self.last_written
        # An element that meets itself tends to cancel. A stencil reads its neighbours instead.
        if array is self.last_read and not self.twist("distances"):
            array = sketch.pick([other for other in self.arrays if other is not array])
        return self.owned if self.owned and array is self.owned[0] else self._place(array)

    def _target(self) -> Place:
        if self.owned:
            return self.owned
        return self._place(self.sketch.pick(self.outputs), oddness=6)

    def _place(self, array: Array, oddness: int = 3) -> Place:
        axes = array.axes[::-1] if self.twist("interchanges", oddness) else array.axes
        pairs = zip(axes, array.handle.sizes)
        return array, [self._subscript(axis, size, oddness) for axis, size in pairs]

    def _distance(self) -> int:
        return self.sketch.pick((0, 1, -1, 2, 1, -2)) if "distances" in self.twists else 0

    def _subscript(self, axis: int, size: int, oddness: int) -> Subscript:
        """Mostly the axis's counter. Each twist applies once in `oddness` times."""
        sketch, counter = self.sketch, self.counters.get(axis)
        if not counter or self.twist("fixed elements", oddness):
            return Subscript(constant=sketch.pick((0, size - 1, sketch.below(size))))
        if self.twist("divisions", oddness):
            divisor = max(sketch.pick((2, 3)), counter.highest // size + 1)
            division = "mod" if divisor <= size and sketch.one_in(2) else "floordiv"
            return Subscript(((counter, 1),), 0, division, divisor)
        terms = [(counter, 1)]
        if self.twist("skews", oddness):
            others = [other for other in self.counters.values() if other is not counter]
            if others and sketch.one_in(2):
                terms.append((sketch.pick(others), sketch.pick((1, -1))))
            else:
                terms = [(counter, sketch.pick((-1, 2)))]
        if self.twist("symbols", 2 * oddness):
            number = sketch.below(3)
            terms.append((Variable(self.writer.unknown(number), number, number, True), 1))
        return Subscript(tuple(terms), self._distance()).within(size)

    def _indices(self, subscripts: Sequence[Subscript]) -> list[str]:
        if self.loops.is_affine:
            return [subscript.affine_text() for subscript in subscripts]
        return [subscript.computed(self.writer) for subscript in subscripts]

    def _read(self, handle: Handle, at: Sequence[str], is_affine: bool) -> str:
        op = "affine.load" if is_affine else "memref.load"
        return self.writer.define("x", f"{op} {handle.name}[{joined(at)}] : {handle.type}")

    def _load(self, place: Place) -> str:
        self.last_read = place[0]
        return self._read(place[0].handle, self._indices(place[1]), self.loops.is_affine)

    def _store(self, value: str, place: Place) -> None:
        accesses.store(
            self.writer, value, place[0].handle, self._indices(place[1]), self.loops.is_affine
        )
        self.last_read, self.last_written = None, place[0]
