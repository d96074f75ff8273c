"""The little language of `Operation.syntax`: one string that both parses and prints an op.

`$name` is a field, `type($name)` its types and `$attrs` the remaining attributes. Anything else is
literal. A part in `{?` and `?}` is present only when its field is not empty. Optional fields print
their own leading space.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from ..core import Operation
from ..fields import Field, Held, Operand, Operands, Property, Typed
from .type_parser import COMMON_TYPE

_PART = re.compile(r"\{\?(.*?)\?\}|type\(\$(\w+)\)|\$(\w+)|((?:(?!\{\?|type\(\$|\$).)+)")


class Discardable(Property[Held]):
    """An attribute that generic form has in `{...}`, since MLIR 22 drops it from `<{...}>`."""


@dataclass(frozen=True)
class Literal:
    """Text that stands for itself, and the tokens that it is read as."""

    text: str
    tokens: tuple[str, ...]


@dataclass(frozen=True)
class TypeOf:
    """`type($field)`."""

    field: Typed


@dataclass(frozen=True)
class OptionalGroup:
    """`{?...?}`: parts that are there only if `field` is not empty. They start with `opener`."""

    parts: tuple[Part, ...]
    opener: str
    field: Typed


class RemainingAttributes:
    """`$attrs`: the attributes that no field owns."""


Part = Literal | TypeOf | OptionalGroup | RemainingAttributes | Field


@cache
def compile_syntax(cls: type[Operation], syntax: str) -> tuple[Part, ...]:
    """The parts of a syntax string over the fields of `cls`."""
    parts: list[Part] = []
    for group, typed, name, literal in _PART.findall(syntax):
        if group:
            inner = compile_syntax(cls, group)
            opener = (
                inner[0].tokens[0] if isinstance(inner[0], Literal) and inner[0].tokens else "%"
            )
            fields = (part.field if isinstance(part, TypeOf) else part for part in inner)
            parts.append(
                OptionalGroup(
                    inner, opener, next(field for field in fields if isinstance(field, Typed))
                )
            )
        elif typed:
            field = cls.fields[typed]
            assert isinstance(field, Typed)
            parts.append(TypeOf(field))
        elif name:
            parts.append(RemainingAttributes() if name == "attrs" else cls.fields[name])
        else:
            parts.append(Literal(literal, tuple(re.findall(r"\w+|->|\S", literal))))
    return tuple(parts)


def _is_optional(part: Part) -> bool:
    return isinstance(part, RemainingAttributes) or getattr(part, "optional", False)


@cache
def required_parts(cls: type[Operation], syntax: str) -> tuple[Part, ...]:
    """All that is printed of an op that has no attributes."""
    return tuple(part for part in compile_syntax(cls, syntax) if not _is_optional(part))


_NAME = r"%[\w$.-]++(?!#)"


@cache
def plain_form(
    cls: type[Operation], syntax: str
) -> tuple[re.Pattern[str], list[TypeOf | Operands]] | None:
    """A regular expression for how most ops are written: on one line, with nothing optional.

    It has a group for each of the parts that are returned with it. Text that it does not match is
    parsed part by part.
    """
    parts, pieces, captured = compile_syntax(cls, syntax), [], []
    for part in parts:
        if isinstance(part, Literal):
            for token in part.tokens:
                word_end = r"(?![\w$.])" if token[0].isalpha() else ""
                pieces.append(re.escape(token) + word_end)
        elif isinstance(part, TypeOf) and part.field.is_single:
            pieces.append(f"({COMMON_TYPE})")
            captured.append(part)
        elif type(part) in (Operand, Operands):
            pieces.append(
                f"({_NAME})" if type(part) is Operand else f"((?:{_NAME}(?:, {_NAME})*+)?+)"
            )
            captured.append(part)
        elif part is parts[-1] or not _is_optional(part):
            return None
    if type(parts[-1]) is Operands:
        return None  # the list may go on in a way that the expression does not see
    return re.compile(" *".join(pieces), re.ASCII), captured
