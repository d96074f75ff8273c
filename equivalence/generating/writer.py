"""Writes the text of a generated function, and tracks what its values will be when it runs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from ...ir.layout import DYNAMIC, Dynamic, Layout
from ...ir.types import INDEX, MemRefType, OpaqueType, Strided, Type
from ..running.inputs import Buffer

T = TypeVar("T")
Sizes = tuple[int, ...]
Stated = int | Dynamic  # a number as a type gives it
Given = int | Buffer | str  # an input of the entry function, or else the caller's operand


@dataclass(frozen=True)
class Options:
    """The arguments of `programs`."""

    elements: Sequence[str]
    max_rank: int
    static: bool
    views_only: bool
    max_statements: int
    assume_no_alias: bool = False
    custom_form: bool = False
    for_tools: bool = False  # no op runs that we could not read back from a tool's custom form

    @property
    def is_plain(self) -> bool:
        """Whether programs keep to views, copies, accesses and structured control flow."""
        return self.static or self.views_only

    @property
    def runs_generic_ops(self) -> bool:
        """Whether ops that have a meaning only in generic form may run."""
        return not (self.is_plain or self.for_tools)


class Sketch:
    """What the functions of one program share.

    Every choice is one small integer, for which 0 is the simplest.
    """

    def __init__(
        self, draw_below: Callable[[int], int], options: Options, makers: Sequence[Maker]
    ) -> None:
        self.makers = makers  # the first eight can make an empty memref
        self._draw_below = draw_below
        self.options = options
        self.element = self.pick(options.elements)  # of the statement that is being written
        self.declarations: list[str] = []
        self.callees: list[str] = []
        self.leaves_base = False
        self.busy: list[Storage] = []  # what a region that has not been awaited yet may touch
        self._numbers = itertools.count()

    def below(self, limit: int) -> int:
        """A number from 0 to `limit - 1`."""
        # Hypothesis mixes in the larger constants of whichever modules are loaded, so each draw
        # stays under 100.
        if limit > 100:
            return (self.below(-(-limit // 100)) * 100 + self.below(100)) % limit
        return self._draw_below(limit) if limit > 1 else 0

    def one_in(self, count: int) -> bool:
        """True about once in `count` times."""
        return self.below(count) == count - 1

    def pick(self, choices: Sequence[T]) -> T:
        """One of the choices; the first is the simplest."""
        return choices[self.below(len(choices))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        """The items in some order."""
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in items]

    def fresh(self, hint: str) -> str:
        """A name that the program does not have yet."""
        return f"{hint}{next(self._numbers)}"

    @contextmanager
    def using(self, element: str) -> Iterator[None]:
        """Makes the memrefs and values that are written meanwhile have another element type."""
        usual, self.element = self.element, element
        yield
        self.element = usual


@dataclass(eq=False)
class Storage:
    """An allocation.

    It is named as on the `// args:` line if the caller can see it, and otherwise after its value.
    """

    name: str
    length: int
    element: str
    is_writable: bool = True


@dataclass(eq=False)
class Handle:
    """A memref value, with the descriptor that it will have."""

    name: str
    type: MemRefType
    layout: Layout
    storage: Storage
    shift: int = 0  # of its base pointer in the storage
    viewed: Handle | None = None  # the buffer at the start of its chain of views
    is_entry_argument: bool = False

    @property
    def element(self) -> str:
        """The element type, as text."""
        return str(self.type.element)

    def renamed(self, name: str) -> Handle:
        """Another value with this descriptor, from which no chain of views leads back here."""
        return Handle(name, self.type, self.layout, self.storage, self.shift)

    @property
    def base(self) -> Handle:
        """The start of its chain of views, which may be itself."""
        return self.viewed or self

    @property
    def sizes(self) -> Sizes:
        """The sizes that it will have."""
        return self.layout.sizes

    @property
    def is_empty(self) -> bool:
        """Whether it has no element."""
        return 0 in self.layout.sizes

    @property
    def stated(self) -> Layout:
        """The layout as the type gives it, which may have `?`."""
        assert self.type.layout
        return self.type.layout

    def cells(self) -> list[int]:
        """Where its elements are in the storage, in row-major order."""
        return [self.shift + address for address in self.layout.addresses()]


@dataclass
class Level:
    """What is defined in one region, or in one arm of a branch, and is out of sight after it."""

    takes_blocks: bool = False  # whether its region may have more than one block
    handles: list[Handle] = field(default_factory=list)
    elements: list[tuple[str, str]] = field(default_factory=list)  # name and type
    constants: dict[int, str] = field(default_factory=dict)
    # Each loop counter's name, its trips, and whether it is affine.
    counters: list[tuple[str, int, bool]] = field(default_factory=list)
    on_exit: list[Callable[[], None]] = field(default_factory=list)


def joined(entries: Sequence[object]) -> str:
    """The entries with commas between them."""
    return ", ".join(map(str, entries))


class Writer:
    """The lines, parameters and results of one function."""

    def __init__(self, sketch: Sketch, caller: Writer | None = None) -> None:
        self.sketch = sketch
        self.options = sketch.options
        self.caller = caller  # it supplies each parameter, when the parameter is first needed
        self.parameters: list[tuple[str, Type, Given]] = []
        self.results: list[tuple[str, str]] = []
        self.lines: list[str] = []
        self.levels = [Level(takes_blocks=True)]
        self.depth = 0  # how many statements are around the one that is being written
        self.checks_indices = False
        self._indices: dict[int, str] = {}

    def emit(self, line: str) -> None:
        """Adds a line at the current level."""
        self.lines.append("  " * len(self.levels) + line)

    def define(self, hint: str, op: str) -> str:
        """Adds an op with one result, and gives the result's name."""
        name = self.sketch.fresh(f"%{hint}")
        self.emit(f"{name} = {op}")
        return name

    def parameter(self, hint: str, type_: Type, given: Given) -> str:
        """Adds a parameter, which will be passed `given`."""
        self.parameters.append((self.sketch.fresh(f"%{hint}"), type_, given))
        return self.parameters[-1][0]

    def leave_level(self) -> None:
        """Writes what was put off to the end of the level."""
        while self.levels[-1].on_exit:
            self.levels[-1].on_exit.pop()()

    @contextmanager
    def level(self, takes_blocks: bool = False) -> Iterator[Level]:
        """What is defined meanwhile is released at the end, and forgotten."""
        self.levels.append(Level(takes_blocks))
        yield self.levels[-1]
        self.leave_level()
        self.levels.pop()

    @contextmanager
    def region(
        self, opening: str | None, closing: str = "}", takes_blocks: bool = False
    ) -> Iterator[Level]:
        """A level in braces.

        Without an `opening`, the closing of the region before it has opened it.
        """
        if opening:
            self.emit(opening + " {")
        with self.level(takes_blocks) as level:
            yield level
        self.emit(closing)

    def block_arguments(self, arguments: Sequence[str]) -> None:
        """Starts the region that was just opened with a block that takes these."""
        self.lines.append("  " * (len(self.levels) - 1) + f"^bb0({joined(arguments)}):")

    def terminate(self, op: str) -> None:
        """Ends the level with a terminator."""
        self.leave_level()
        self.emit(op)

    def text(self, head: str) -> str:
        """Finishes the function, and gives its text."""
        self.leave_level()
        names = joined([name for name, _ in self.results])
        types = joined([type_ for _, type_ in self.results])
        self.emit(f"return {names} : {types}" if self.results else "return")
        parameters = joined([f"{name}: {type_}" for name, type_, _ in self.parameters])
        arrow = f" -> ({types})" if types else ""
        return "\n".join([f"{head}({parameters}){arrow} {{", *self.lines, "}"])

    def handles(self) -> list[Handle]:
        """The memrefs that the statement may use, newest first."""
        in_sight = (handle for level in reversed(self.levels) for handle in reversed(level.handles))
        return [
            h
            for h in in_sight
            if h.element == self.sketch.element and h.storage not in self.sketch.busy
        ]

    def keep(self, handle: Handle) -> Handle:
        """Offers a memref to the rest of the level."""
        self.levels[-1].handles.append(handle)
        return handle

    def memref_type(self, stated: Layout, is_identity: bool = False, space: str = "") -> MemRefType:
        """A type with the statement's element type."""
        placement = None if is_identity else Strided(stated.strides, stated.offset)
        return MemRefType(stated.sizes, OpaqueType(self.sketch.element), placement, space)

    def constant(self, number: int) -> str:
        """An index constant, shared with any that is in sight."""
        for level in self.levels:
            if number in level.constants:
                return level.constants[number]
        name = self.define("k", f"arith.constant {number} : index")
        self.levels[-1].constants[number] = name
        return name

    def number(self, number: int) -> str:
        """A constant of the statement's element type, which is an integer or a float."""
        element = self.sketch.element
        literal = number if element.startswith("i") else float(number)
        return self.define("c", f"arith.constant {literal} : {element}")

    def unknown(self, number: int) -> str:
        """An index that no pass can see the value of."""
        if number not in self._indices:
            given = self.caller.unknown(number) if self.caller else number
            self._indices[number] = self.parameter("n", INDEX, given)
        return self._indices[number]

    def hidden_index(self, number: int) -> str:
        """A value that holds the number: mostly one that no pass can see."""
        if self.options.static or self.sketch.one_in(4):
            return self.constant(number)
        return self.unknown(number)

    def condition(self, holds: bool) -> str:
        """An `i1` that no pass can see the value of."""
        value, zero = self.unknown(int(holds)), self.constant(0)
        return self.define("flag", f"arith.cmpi ne, {value}, {zero} : index")

    def veil(self, numbers: Sequence[int]) -> tuple[Stated, ...]:
        """The numbers as a type or an op states them: mostly all static, at times some `?`."""
        if self.options.static or not self.sketch.one_in(4):
            return tuple(numbers)
        return tuple(DYNAMIC if self.sketch.one_in(2) else number for number in numbers)


# Makes a memref from another, given the sizes, whether it must be writable, and the chain's length.
Maker = Callable[[Writer, Sizes, bool, int], Handle | None]
