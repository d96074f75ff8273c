"""The inputs of one run, and their spelling on an `// args:` line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ...ir.affine import AffineMap
from ...ir.core import Operation
from ...ir.dialects.builtin import data_layout_of
from ...ir.dialects.func import Function
from ...ir.dialects.memref import Global, differ
from ...ir.floats import NaN
from ...ir.layout import DYNAMIC, Dynamic, Layout
from ...ir.types import BufferType, MemRefType, Type
from .encoding import from_word
from .symbols import symbols_around
from .values import NumericType, Scalar, Token, from_number, is_unusual_nan, show

DEFAULT_SIZE = 4
_ARGS_LINE = re.compile(r"^[ \t]*// args:(.*)$", re.MULTILINE)
_BUFFER_WORD = re.compile(r"arg(\d{1,9}):(.*)", re.ASCII)
_BUFFER_KEYS = ("sizes", "strides", "offset", "symbols", "in", "shift")


@dataclass(frozen=True)
class Buffer:
    """A memref argument.

    With a `host`, its base pointer is `shift` elements into that argument or global.
    """

    layout: Layout
    symbols: tuple[int, ...] = ()  # of a layout map that is not strided
    host: str = ""
    shift: int = 0


Argument: TypeAlias = "Buffer | Scalar | None"


@dataclass(frozen=True)
class Inputs:
    """A `Buffer` or a number for each argument.

    None leaves the value to `seed`, which also fills the memory.
    """

    arguments: tuple[Argument, ...]
    seed: int = 0

    def with_argument(self, position: int, value: Argument) -> Inputs:
        """These inputs with one argument changed."""
        return replace(
            self, arguments=(*self.arguments[:position], value, *self.arguments[position + 1 :])
        )

    def spelling(self, types: Sequence[Type]) -> str:
        """The scalars in order, then whatever differs from the defaults."""
        words = [
            _word(value, type_)
            for value, type_ in zip(self.arguments, types)
            if isinstance(type_, NumericType)
        ]
        for position, (buffer, type_) in enumerate(zip(self.arguments, types)):
            if isinstance(buffer, Buffer) and (fields := _fields(buffer, type_)):
                words.append(f"arg{position}:{fields}")
        return " ".join([*words, *([f"seed={self.seed}"] if self.seed else [])])


def _word(value: Argument, type_: Type) -> str:
    if value is None or isinstance(value, Buffer):
        return str(value)
    if isinstance(value, NaN) and is_unusual_nan(value, type_):
        return hex(value.pattern)
    return hex(value.identity) if isinstance(value, Token) else show(value, type_)


def _fields(buffer: Buffer, type_: Type) -> str:
    usual = plain_buffer(type_, buffer.layout.sizes)
    fields = {
        "sizes": not getattr(type_, "has_static_shape", False) and (buffer.layout.sizes or ("",)),
        "strides": buffer.layout.strides != usual.layout.strides and buffer.layout.strides,
        "offset": buffer.layout.offset != usual.layout.offset and (buffer.layout.offset,),
        "symbols": buffer.symbols != usual.symbols and buffer.symbols,
        "in": buffer.host and (buffer.host,),
        "shift": buffer.shift and (buffer.shift,),
    }
    return ":".join(
        f"{key}={','.join(map(str, values))}" for key, values in fields.items() if values
    )


def shape_of(type_: Type) -> tuple[int | Dynamic, ...]:
    """The sizes that a type states. An unranked memref counts as one `?`."""
    return type_.shape if isinstance(type_, MemRefType) else (DYNAMIC,)


def plain_buffer(type_: Type, sizes: Sequence[int] | None = None) -> Buffer:
    """A buffer that is as near to row-major as its type allows."""
    if sizes is None:
        sizes = [DEFAULT_SIZE if isinstance(size, Dynamic) else size for size in shape_of(type_)]
    if not isinstance(type_, MemRefType) or type_.is_identity or not (stated := type_.layout):
        placement = getattr(type_, "placement", None)
        symbols = (1,) * placement.symbols if isinstance(placement, AffineMap) else ()
        return Buffer(Layout.row_major(sizes), symbols)
    strides, run = [], 1
    for size, stride in zip(reversed(sizes), reversed(stated.strides)):
        strides.insert(0, run if stride is DYNAMIC else stride)
        run = max(run, abs(strides[0]) * size)
    return Buffer(above_base(Layout(stated.offset, tuple(sizes), tuple(strides))))


def above_base(layout: Layout, margin: int = 0) -> Layout:
    """Chooses a dynamic offset that leaves room for negative strides."""
    if layout.offset is not DYNAMIC:
        return layout
    lowest = 0 if 0 in layout.sizes else layout._replace(offset=0).extent()[0]
    return layout._replace(offset=margin - lowest)


def globals_of(function: Function) -> dict[str, Global]:
    """The globals of the function's module, by `@name`."""
    return symbols_around(function).globals


def written_above(function: Operation) -> str | None:
    """The words of the `// args:` comment between this function and the op before it."""
    if not function.origin:
        return None
    source, end = function.origin
    start = function.previous.origin[1] if function.previous and function.previous.origin else 0
    lines = _ARGS_LINE.findall(source.text, start, end)
    if not lines and function.previous and not isinstance(function.previous, Function):
        return written_above(function.previous)
    return lines[-1].strip() if lines else None


def parse_inputs(text: str, function: Function) -> Inputs:
    """Reads the words of an `// args:` line. A scalar that is left out is 0. Raises ValueError."""
    types, layout = function.type.inputs, data_layout_of(function)
    arguments: list[Argument] = [
        plain_buffer(type_) if isinstance(type_, BufferType) else None for type_ in types
    ]
    scalars = [
        (position, type_) for position, type_ in enumerate(types) if isinstance(type_, NumericType)
    ]
    for position, type_ in scalars:
        arguments[position] = from_number(0, type_, layout)
    waiting, seed = iter(scalars), 0
    for word in text.split():
        try:
            if word.startswith("seed="):
                (seed,) = _integers(word.removeprefix("seed="), 1)
            elif found := _BUFFER_WORD.fullmatch(word):
                position = int(found[1])
                type_ = types[position] if position < len(types) else None
                if not isinstance(type_, BufferType):
                    raise ValueError(f"argument {found[1]} is not a memref; arguments count from 0")
                arguments[position] = _parse_buffer(found[2], type_)
            elif scalar := next(waiting, None):
                arguments[scalar[0]] = _parse_scalar(word, scalar[1], function)
            else:
                raise ValueError(f"@{function.symbol} has only {len(scalars)} scalar arguments")
        except ValueError as error:
            raise ValueError(f"in the argument '{word}': {error}") from None
    _check_hosts(arguments, function)
    return Inputs(tuple(arguments), seed)


def _parse_scalar(word: str, type_: Type, function: Function) -> Scalar:
    try:
        return from_word(word, type_, data_layout_of(function))
    except ValueError:
        raise ValueError(f"expected a value of type {type_}") from None


def _integers(text: str, count: int | None = None) -> tuple[int, ...]:
    if not re.fullmatch(r"(-?\d{1,19}(,-?\d{1,19})*)?", text, re.ASCII):
        raise ValueError(f"expected integers joined by commas, not '{text}'")
    numbers = tuple(map(int, text.split(","))) if text else ()
    if count not in (None, len(numbers)):
        raise ValueError(f"expected {count} integers, not '{text}'")
    return numbers


def _parse_buffer(text: str, type_: BufferType) -> Buffer:
    fields = {key: value for key, _, value in (field.partition("=") for field in text.split(":"))}
    if unknown := [key for key in fields if key not in _BUFFER_KEYS]:
        raise ValueError(f"'{unknown[0]}' is not one of {', '.join(_BUFFER_KEYS)}")
    rank = type_.rank if isinstance(type_, MemRefType) else None
    usual = plain_buffer(type_, _integers(fields["sizes"], rank) if "sizes" in fields else None)

    def numbers(key: str, default: Sequence[int]) -> tuple[int, ...]:
        return _integers(fields[key], len(default)) if key in fields else tuple(default)

    offset, sizes, strides = usual.layout
    layout = Layout(numbers("offset", [offset])[0], sizes, numbers("strides", strides))
    (shift,) = numbers("shift", [0])
    if min(shift, *sizes, 0) < 0 or (shift and "in" not in fields):
        raise ValueError("sizes and shifts must not be negative, and a shift needs 'in'")
    if isinstance(type_, MemRefType):
        stated = Layout.row_major(sizes) if type_.is_identity or not type_.layout else type_.layout
        if differ(sizes, type_.shape) or differ(layout.numbers, stated.numbers):
            raise ValueError(f"this is not a {type_}")
    return Buffer(layout, numbers("symbols", usual.symbols), fields.get("in", ""), shift)


def _check_hosts(arguments: Sequence[Argument], function: Function) -> None:
    types = function.type.inputs
    hosts = {
        f"arg{k}": types[k]
        for k, buffer in enumerate(arguments)
        if isinstance(buffer, Buffer) and not buffer.host
    }
    hosts |= {name: op.type for name, op in globals_of(function).items() if not op.is_constant}
    for position, buffer in enumerate(arguments):
        if not isinstance(buffer, Buffer) or not buffer.host:
            continue
        if not may_share(types[position], hosts.get(buffer.host)):
            raise ValueError(
                f"arg{position} cannot be in '{buffer.host}': that must be a mutable global, or an "
                "argument with memory of its own, and have the same element type and memory space"
            )


def may_share(first: Type, second: Type | None) -> bool:
    """Whether buffers of the two types can lie in one allocation."""
    return (
        isinstance(first, BufferType)
        and isinstance(second, BufferType)
        and (first.element, first.space) == (second.element, second.space)
    )
