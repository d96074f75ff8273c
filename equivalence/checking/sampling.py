"""Inputs to test a function on, and smaller ones near an input that fails."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...ir.attributes import IntegerAttr, IntegersAttr
from ...ir.dialects.builtin import data_layout_of
from ...ir.dialects.func import Function
from ...ir.floats import FLOAT_FORMATS
from ...ir.layout import DYNAMIC, Dynamic, Layout
from ...ir.types import BufferType, FloatType, MemRefType, Type
from ..running.inputs import (
    Argument,
    Buffer,
    Inputs,
    above_base,
    globals_of,
    may_share,
    plain_buffer,
    shape_of,
)
from ..running.memory import span
from ..running.values import NumericType, from_number

_SHIFTS_PER_PAIR = 64
_LARGEST_SIZE = 1 << 20
_LEAST_EDGE, _LARGEST_EDGE, _MOST_EDGES = 7, 66, 9
_FINITE_FLOATS = (0.0, 1.0, -1.0, -0.0, 0.5, 3.0, 0.1, 1e30, -1e-30)
_FLOATS = (*_FINITE_FLOATS, math.inf, -math.inf, math.nan, -math.nan)


def numbers_in(functions: Sequence[Function]) -> list[int]:
    """The integers that the functions mention, and their neighbours: behaviour changes at these."""
    found: set[int] = set()
    for op in (op for function in functions for op in function.walk()):
        for attribute in op.attributes.values():
            if isinstance(attribute, IntegerAttr):
                found.add(attribute.value)
            elif isinstance(attribute, IntegersAttr):
                found.update(attribute.value)
        for value in op.defined_values():
            if isinstance(value.type, MemRefType) and value.type.layout:
                found.update(
                    number for number in value.type.layout.numbers if number is not DYNAMIC
                )
    return sorted(
        {number + step for number in found for step in (-1, 0, 1) if abs(number) < 1 << 62}
    )


class Sampler:
    """Draws at random, and half the time changes one argument of an input that was defined."""

    def __init__(
        self, function: Function, numbers: Sequence[int], generator: random.Random | None = None
    ) -> None:
        self.types = function.type.inputs
        self.layout = data_layout_of(function)
        self.numbers = numbers or [0]
        self.random = generator or random.Random(0)
        self.defined: list[Inputs] = []

    def inputs(self) -> Iterator[Inputs]:
        """Inputs without end, the plainest first."""
        # One size for every `?`, and one value for every scalar, satisfies most functions.
        yield from itertools.starmap(self.uniform, itertools.product((4, 1, 7), (0, 1, 2, 4)))
        # A tile, or an unrolled body, goes wrong only past its edge.
        edges = (number for number in self.numbers if _LEAST_EDGE < number <= _LARGEST_EDGE)
        yield from (self.uniform(edge, edge) for edge in itertools.islice(edges, _MOST_EDGES))
        yield from map(self.drawn, itertools.count(1))

    def uniform(self, size: int, number: int) -> Inputs:
        """The inputs with one size for every `?`, and one number for every scalar."""
        shapes = (
            [n if isinstance(n, int) else size for n in shape_of(type_)] for type_ in self.types
        )
        return Inputs(tuple(map(self._plain, self.types, shapes, itertools.repeat(number))))

    def drawn(self, seed: int) -> Inputs:
        """Random inputs, whose memory holds what the seed gives."""
        sizes = [self._size() for _ in range(self.random.choice((1, 1, 2, 3, 4)))]
        if self.defined and self.types and self.random.random() < 0.5:
            position = self.random.randrange(len(self.types))
            known = replace(self.random.choice(self.defined), seed=seed)
            return known.with_argument(position, self._argument(self.types[position], sizes))
        return Inputs(tuple(self._argument(type_, sizes) for type_ in self.types), seed)

    def _plain(self, type_: Type, sizes: Sequence[int], number: int) -> Argument:
        if isinstance(type_, BufferType):
            return plain_buffer(type_, sizes)
        return from_number(number, type_, self.layout) if isinstance(type_, NumericType) else None

    def _size(self) -> int:
        mentioned = self.random.choice(self.numbers) + self.random.choice((0, 0, 2))
        return self.random.choice((1, 2, 3, 4, 5, 8, 0, *[min(abs(mentioned), _LARGEST_SIZE)] * 3))

    def _argument(self, type_: Type, sizes: Sequence[int]) -> Argument:
        choose = self.random.choice
        if isinstance(type_, BufferType):
            return self._buffer(type_, sizes)
        if not isinstance(type_, NumericType):
            return None
        if isinstance(type_, FloatType):
            number = choose(_FLOATS) if FLOAT_FORMATS[type_.name].exponent else self._size()
            return from_number(number, type_, self.layout)
        top = 1 << type_.bits(self.layout) >> 1
        extreme = choose((-1, -2, top - 1, -top, self.random.randrange(2 * top + 1)))
        small = choose(sizes), self.random.randrange(max(sizes) + 1), self.random.randrange(10)
        mentioned = choose(self.numbers), choose(self.numbers)
        return from_number(choose((0, 1, *small, *small, *mentioned, extreme)), type_, self.layout)

    def _buffer(self, type_: BufferType, sizes: Sequence[int]) -> Buffer:
        choose = self.random.choice
        if isinstance(type_, MemRefType):
            shape: Sequence[int | Dynamic] = type_.shape
        else:
            shape = (DYNAMIC,) * choose((1, 2, 0, 3))
        turn = self.random.randrange(len(sizes))
        if self.random.random() >= 0.3:
            turn = 0
        chosen = [
            sizes[(k + turn) % len(sizes)] if isinstance(n, Dynamic) else n
            for k, n in enumerate(shape)
        ]
        plain = plain_buffer(type_, chosen)
        stated = getattr(type_, "layout", None)
        if not stated or getattr(type_, "is_identity", False):
            return replace(plain, symbols=tuple(self.random.randrange(1, 5) for _ in plain.symbols))
        strides, run = list(plain.layout.strides), choose((1, 1, 2))
        order = list(reversed(range(len(strides))))
        for dim in self.random.sample(order, len(order)) if self.random.random() < 0.3 else order:
            if stated.strides[dim] is DYNAMIC:
                unusual = -1 if stated.offset is DYNAMIC else 2
                strides[dim] = run * choose((1, 1, 1, 1, 1, 1, 0, unusual))
            run = max(run, abs(strides[dim]) * plain.layout.sizes[dim]) + choose((0, 0, 1, 3))
        layout = Layout(stated.offset, plain.layout.sizes, tuple(strides))
        return Buffer(above_base(layout, choose((0, 1, 3))))


def overlapping(function: Function, inputs: Inputs, used: set[str]) -> Iterator[Inputs]:
    """Lays each used buffer over each other one that it may share memory with.

    Each pair's best shifts come first.
    """
    types = function.type.inputs
    buffers = {
        k: b for k, b in enumerate(inputs.arguments) if isinstance(b, Buffer) and f"arg{k}" in used
    }
    if any(isinstance(buffer, Buffer) and buffer.host for buffer in inputs.arguments):
        return
    pairs: list[Iterator[Inputs]] = []
    for position, buffer in buffers.items():
        length = span(buffer.layout)
        hosts = [
            (f"arg{k}", types[k], span(other.layout) - 1)
            for k, other in buffers.items()
            if k != position
        ]
        for name, op in globals_of(function).items():
            if name in used and not op.is_constant and op.type.layout and op.type.layout.is_static:
                hosts.append((name, op.type, span(op.type.layout) - length))
        for name, type_, room in hosts:
            if may_share(types[position], type_):
                pairs.append(_laid_over(inputs, position, buffer, name, room))
    for _ in range(_SHIFTS_PER_PAIR):
        yield from (each for pair in pairs for each in itertools.islice(pair, 1))


def _laid_over(
    inputs: Inputs, position: int, buffer: Buffer, host: str, room: int
) -> Iterator[Inputs]:
    for shift in _shifts(room):
        yield inputs.with_argument(position, replace(buffer, host=host, shift=shift))


def _shifts(room: int) -> list[int]:
    if room < _SHIFTS_PER_PAIR:
        return list(range(room + 1))
    near = range(_SHIFTS_PER_PAIR // 4)
    spread = random.Random(room).sample(range(min(room, 1 << 62)), _SHIFTS_PER_PAIR // 2)
    return list(dict.fromkeys([*near, *(room - k for k in near), *spread]))


def _toward_zero(number: int) -> list[int]:
    sign = 1 if number > 0 else -1
    candidates = dict.fromkeys((0, 1, abs(number) // 2 * sign, number - sign))
    return [n for n in candidates if abs(n) < abs(number)]


def simpler(inputs: Inputs, types: Sequence[Type]) -> Iterator[Inputs]:
    """The inputs that are one step simpler than these."""
    if inputs.seed:
        yield replace(inputs, seed=0)
    for position, (value, type_) in enumerate(zip(inputs.arguments, types)):
        options: list[Argument] = [*_toward_zero(value)] if isinstance(value, int) else []
        if isinstance(value, float) and repr(value) not in ("0.0", "1.0"):
            options = [0.0, 1.0]
        if isinstance(value, Buffer):
            sizes = value.layout.sizes
            options += [
                replace(value, host="", shift=0),
                *(replace(value, shift=n) for n in _toward_zero(value.shift)),
            ]
            options += [plain_buffer(type_, sizes)]
            shape = shape_of(type_)[: len(sizes)]
            for dim in (dim for dim, size in enumerate(shape) if size is DYNAMIC):
                options += [
                    plain_buffer(type_, (*sizes[:dim], n, *sizes[dim + 1 :]))
                    for n in _toward_zero(sizes[dim])
                ]
        yield from (inputs.with_argument(position, option) for option in options if option != value)
