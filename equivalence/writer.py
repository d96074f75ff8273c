"""Writes the text of a generated function, and tracks what each of its values will be when it runs."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ..ir.layout import DYNAMIC, Layout
from ..ir.types import INDEX, MemRefType, OpaqueType, Strided, Type

T = TypeVar("T")
Sizes = tuple[int, ...]


@dataclass(frozen=True)
class Options:
    elements: Sequence[str]
    max_rank: int
    static: bool
    views_only: bool
    max_statements: int


class Draft:
    """What the functions of one program share. Every choice is one small integer, for which 0 is the simplest."""

    def __init__(self, draw_below: Callable[[int], int], options: Options) -> None:
        self._draw_below = draw_below
        self.options = options
        self.element = self.pick(options.elements)
        self.declarations: list[str] = []
        self.callees: list[str] = []
        self.leaves_base = False
        self._numbers = itertools.count()

    def below(self, limit: int) -> int:
        # Hypothesis mixes in the larger constants of whichever modules are loaded, so each draw stays under 100.
        if limit > 100:
            return (self.below(-(-limit // 100)) * 100 + self.below(100)) % limit
        return self._draw_below(limit) if limit > 1 else 0

    def one_in(self, count: int) -> bool:
        return self.below(count) == count - 1

    def pick(self, choices: Sequence[T]) -> T:
        return choices[self.below(len(choices))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in items]

    def fresh(self, hint: str) -> str:
        return f"{hint}{next(self._numbers)}"


@dataclass(eq=False)
class Storage:
    name: str
    length: int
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

    @property
    def base(self) -> Handle:
        return self.viewed or self

    @property
    def sizes(self) -> Sizes:
        return self.layout.sizes

    @property
    def is_empty(self) -> bool:
        return 0 in self.layout.sizes

    @property
    def stated(self) -> Layout:
        assert self.type.layout
        return self.type.layout

    def cells(self) -> list[int]:
        return [self.shift + address for address in self.layout.addresses()]


@dataclass
class Scope:
    handles: list[Handle] = field(default_factory=list)
    elements: list[str] = field(default_factory=list)
    constants: dict[int, str] = field(default_factory=dict)
    counters: list[tuple[str, int, bool]] = field(default_factory=list)  # name, trips, and whether it is affine
    on_exit: list[Callable[[], None]] = field(default_factory=list)


def joined(entries: Sequence[Any]) -> str:
    return ", ".join(map(str, entries))


class Writer:
    def __init__(self, draft: Draft, caller: Any = None) -> None:
        self.draft = draft
        self.options = draft.options
        self.caller = caller  # it supplies each parameter, when the parameter is first needed
        self.parameters: list[tuple[str, Type, Any]] = []  # name, type, and the input or the caller's operand
        self.results: list[tuple[str, str]] = []
        self.lines: list[str] = []
        self.scopes = [Scope()]
        self._indices: dict[int, str] = {}

    def emit(self, line: str) -> None:
        self.lines.append("  " * len(self.scopes) + line)

    def define(self, hint: str, op: str) -> str:
        name = self.draft.fresh(f"%{hint}")
        self.emit(f"{name} = {op}")
        return name

    def parameter(self, hint: str, type_: Type, given: Any) -> str:
        self.parameters.append((self.draft.fresh(f"%{hint}"), type_, given))
        return self.parameters[-1][0]

    def leave_scope(self) -> None:
        while self.scopes[-1].on_exit:
            self.scopes[-1].on_exit.pop()()

    @contextmanager
    def region(self, opening: str | None, closing: str = "}") -> Iterator[Scope]:
        if opening:
            self.emit(opening + " {")
        self.scopes.append(Scope())
        yield self.scopes[-1]
        self.leave_scope()
        self.scopes.pop()
        self.emit(closing)

    def give_back(self, values: str, types: object) -> None:
        self.leave_scope()
        self.emit(f"scf.yield {values} : {types}")

    def text(self, head: str) -> str:
        self.leave_scope()
        names, types = joined([name for name, _ in self.results]), joined([type_ for _, type_ in self.results])
        self.emit(f"return {names} : {types}" if self.results else "return")
        parameters = joined([f"{name}: {type_}" for name, type_, _ in self.parameters])
        return "\n".join([f"{head}({parameters}){f' -> ({types})' if types else ''} {{", *self.lines, "}"])

    def handles(self) -> list[Handle]:
        """The memrefs in scope, newest first."""
        return [handle for scope in reversed(self.scopes) for handle in reversed(scope.handles)]

    def memref_type(self, stated: Layout, is_identity: bool = False, space: str = "") -> MemRefType:
        placement = None if is_identity else Strided(stated.strides, stated.offset)
        return MemRefType(stated.sizes, OpaqueType(self.draft.element), placement, space)

    def constant(self, number: int) -> str:
        for scope in self.scopes:
            if number in scope.constants:
                return scope.constants[number]
        name = self.scopes[-1].constants[number] = self.define("k", f"arith.constant {number} : index")
        return name

    def unknown(self, number: int) -> str:
        """An index that no pass can see the value of."""
        if number not in self._indices:
            given = self.caller.unknown(number) if self.caller else number
            self._indices[number] = self.parameter("n", INDEX, given)
        return self._indices[number]

    def index(self, number: int) -> str:
        if self.options.static or self.draft.one_in(4):
            return self.constant(number)
        return self.unknown(number)

    def condition(self) -> str:
        holds = not self.draft.one_in(2)
        return self.define("flag", f"arith.cmpi ne, {self.unknown(int(holds))}, {self.constant(0)} : index")

    def veil(self, numbers: Sequence[int]) -> tuple[Any, ...]:
        """The numbers as a type or an op states them: mostly all static, and otherwise some of them `?`."""
        if self.options.static or not self.draft.one_in(4):
            return tuple(numbers)
        return tuple(DYNAMIC if self.draft.one_in(2) else number for number in numbers)

    def entries(self, stated: Sequence[Any], numbers: Sequence[int]) -> str:
        return joined([self.index(number) if known is DYNAMIC else number for known, number in zip(stated, numbers)])

    @contextmanager
    def loop(self, trips: int, is_affine: bool = False) -> Iterator[str]:
        counter = self.draft.fresh("%i")
        head = f"affine.for {counter} = 0 to {trips}" if is_affine else f"scf.for {counter} = {self.bounds(trips)}"
        with self.region(head) as scope:
            scope.counters.append((counter, trips, is_affine))
            yield counter

    def bounds(self, trips: int) -> str:
        upper = self.index(trips) if self.draft.one_in(4) else self.constant(trips)
        return f"{self.constant(0)} to {upper} step {self.constant(1)}"
