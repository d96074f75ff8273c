"""The elements of `dense`, `sparse` and `dense_resource` literals, as bytes."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from .attributes import Attribute, IntegerAttr, LiteralAttr, unquote
from .floats import FLOAT_FORMATS
from .layout import Layout
from .types import FloatType, IntegerType, TensorType, Type, element_of

_UNSIGNED_CODES: dict[int, Literal["B", "H", "I", "Q"]] = {1: "B", 2: "H", 4: "I", 8: "Q"}
_METADATA_TOKEN = re.compile(r'//[^\n]*|"(?:[^"\\]++|\\.)*+"|[\w$.-]+|\{-#|#-\}|[{}]')
_SPARSE_INDICES = re.compile(r"\s*(?:\[\s*\[.*?\]\s*\]|\[[^\]]*\]|\d+)", re.DOTALL)
_MOST_SPARSE_ELEMENTS = 1 << 26
_BUILTIN_RESOURCES = ["dialect_resources", "builtin"]


@dataclass(frozen=True)
class Elements:
    """Numbers of one type in row-major order, each little-endian. A splat holds just one."""

    type: Type
    width: int  # the bytes of one element
    data: bytes

    @property
    def count(self) -> int:
        """How many are held."""
        return len(self.data) // self.width

    def splat(self) -> Elements | None:
        """The one value that all the elements have; None if they differ."""
        first = self.data[: self.width]
        is_splat = self.data.endswith(first) and self.data == first * self.count
        return Elements(self.type, self.width, first) if first and is_splat else None

    def at(self, layout: Layout) -> Elements | None:
        """The elements at each point of a static layout; None if one of these is out of range."""
        lowest, highest = layout.extent()
        if 0 in layout.sizes or lowest < 0 or highest >= self.count:
            return None
        numbers = memoryview(self.data).cast(_UNSIGNED_CODES[self.width])
        if layout.sizes and layout.strides[-1] > 0:
            length, step = layout.sizes[-1], layout.strides[-1]
            layout = Layout(layout.offset, layout.sizes[:-1], layout.strides[:-1])
        else:
            length, step = 1, 1
        rows = (numbers[start : start + length * step : step] for start in layout.addresses())
        return Elements(self.type, self.width, b"".join(row.tobytes() for row in rows))

    def as_scalar(self) -> IntegerAttr | LiteralAttr:
        """The first element, as the value of an `arith.constant`."""
        first = self.data[: self.width]
        if not isinstance(self.type, FloatType):
            return IntegerAttr(int.from_bytes(first, "little", signed=True), self.type)
        pattern = int.from_bytes(first, "little")
        form = FLOAT_FORMATS[self.type.name]
        if form.exponent and math.isfinite(value := form.decode(pattern)):
            return LiteralAttr(f"{value:.16e}" if value % 1 else f"{value:.1f}", self.type)
        return LiteralAttr(f"0x{pattern:0{2 * self.width}X}", self.type)

    def as_dense(self, shape: Sequence[int]) -> LiteralAttr:
        """All of them, as a literal of this shape."""
        if self.type == IntegerType(1):  # MLIR versions differ in how a blob packs bits
            rows = ["true" if byte else "false" for byte in self.data]
            for size in reversed(shape):
                rows = [f"[{', '.join(rows[k : k + size])}]" for k in range(0, len(rows), size)]
            body = rows[0]
        else:
            body = f'"0x{self.data.hex().upper()}"'
        return LiteralAttr(f"dense<{body}>", TensorType(tuple(shape), self.type))


def elements_in(literal: Attribute, footer: Sequence[str] = ()) -> Elements | None:
    """The numbers of a scalar or of a dense literal; None if they are of another kind, or elided.

    `footer` is that of the file, which holds its resources.
    """
    if not isinstance(literal, IntegerAttr | LiteralAttr):
        return None
    element = element_of(literal.type)
    if (width := _width_of(element)) is None:
        return None
    shape = getattr(literal.type, "shape", None)
    if shape is None:
        data = _encode([str(literal.value)], element, width)
    elif (data := blob_of(literal, footer)) is None:
        data = _encode(words_of(literal), element, width)
    elif element == IntegerType(1):
        return None
    if data is None or len(data) not in (width, width * math.prod(shape or ())):
        return None
    return Elements(element, width, data)


def _width_of(element: Type) -> int | None:
    if isinstance(element, IntegerType):
        bits = 8 if element.width == 1 else element.width
    else:
        bits = FLOAT_FORMATS[element.name].bits if isinstance(element, FloatType) else 0
    return bits // 8 if bits in (8, 16, 32, 64) else None


def _encode(words: Sequence[str], element: Type, width: int) -> bytes | None:
    mask = 1 if element == IntegerType(1) else (1 << 8 * width) - 1
    try:
        patterns = {word: _pattern_of(word, element) & mask for word in set(words)}
    except ValueError:
        return None
    return b"".join(patterns[word].to_bytes(width, "little") for word in words)


def _pattern_of(word: str, element: Type) -> int:
    if word.lstrip("-").startswith("0x"):
        return int(word, 16)
    if not isinstance(element, FloatType):
        return int({"true": "1", "false": "0"}.get(word, word))
    if not FLOAT_FORMATS[element.name].exponent:
        raise ValueError(f"how {element} rounds is not known")
    return FLOAT_FORMATS[element.name].encode(float(word))  # like MLIR, by way of f64


def words_of(literal: Attribute) -> list[str]:
    """Each number of a `dense` list, or of a `sparse` one with its zeros; else none."""
    kind, _, body = str(literal.value).removesuffix(">").partition("<")
    words = re.findall(r"[^\s,()\[\]]+", body)
    if kind == "sparse" and isinstance(literal, LiteralAttr):
        return _with_zeros(body, words, literal.type)
    return words if kind == "dense" else []


def _with_zeros(body: str, words: list[str], type_: Type) -> list[str]:
    """A sparse literal lists the indices of some elements, and then their values."""
    shape, width = getattr(type_, "shape", None) or (), _width_of(element_of(type_))
    if not width or math.prod(shape) > _MOST_SPARSE_ELEMENTS:
        return []
    listed = _SPARSE_INDICES.match(body)
    indices = [int(word) for word in re.findall(r"\d+", listed[0])] if listed else []
    values = words[len(indices) :]
    if values and values[0].startswith('"0x'):
        data = bytes.fromhex(values[0][3:-1])
        values = [f"0x{data[k : k + width][::-1].hex()}" for k in range(0, len(data), width)]
    if len(indices) == 1:  # one number stands for all the indices of one element
        indices *= len(shape)
    points = list(zip(*[iter(indices)] * len(shape)))
    zero = "0.0" if isinstance(element_of(type_), FloatType) else "0"
    found = [zero] * math.prod(shape)
    for point, value in reversed(list(zip(points, itertools.cycle(values)))):
        if any(index >= size for index, size in zip(point, shape)):
            return []
        found[Layout.row_major(shape).address(point)] = value
    return found


def blob_of(literal: Attribute, footer: Sequence[str]) -> bytes | None:
    """The bytes of a literal that is written in hexadecimal, in its place or as a resource."""
    kind, _, body = str(literal.value).removesuffix(">").partition("<")
    body = body.strip()
    if kind == "dense_resource":
        name = unquote(body) if body.startswith('"') else body
        text, start, end = _resources(tuple(footer)).get(name, ("", 0, 0))
        digits = text[start:end] if text else None
    else:
        digits = body[3:-1] if kind == "dense" and body.startswith('"0x') else None
    try:
        return None if digits is None else bytes.fromhex(digits)
    except ValueError:
        return None


@lru_cache(maxsize=2)
def _resources(footer: tuple[str, ...]) -> dict[str, tuple[str, int, int]]:
    """Where the digits of each resource are, after the four bytes that give its alignment."""
    places: dict[str, tuple[str, int, int]] = {}
    for text in (entry for entry in footer if entry.startswith("{-#")):
        path, key = list[str](), ""
        for token in _METADATA_TOKEN.finditer(text):
            start, end = token.span()
            if path == _BUILTIN_RESOURCES and key and text.startswith('"0x', start):
                places[key], key = (text, start + len('"0x00000000'), end - 1), ""
            elif token[0] == "{":
                path, key = [*path, key], ""
            elif token[0] == "}":
                path = path[:-1]
            elif not token[0].startswith("//"):
                key = unquote(token[0]) if token[0].startswith('"') else token[0]
    return places
