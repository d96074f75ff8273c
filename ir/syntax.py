"""The little language of `Operation.syntax`: one string that both parses and prints an op.

`$name` is a field, `type($name)` its types and `$attrs` the remaining attributes. Anything else is literal.
A part in `{?` and `?}` is present only when its field is not empty. Optional fields print their own leading space.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from .core import Operation
from .fields import Field, Typed

_PART = re.compile(r"\{\?(.*?)\?\}|type\(\$(\w+)\)|\$(\w+)|((?:(?!\{\?|type\(\$|\$).)+)")


@dataclass(frozen=True)
class Literal:
    text: str
    tokens: tuple[str, ...]


@dataclass(frozen=True)
class TypeOf:
    field: Typed


@dataclass(frozen=True)
class Group:
    parts: tuple[Part, ...]
    opener: str
    field: Typed


class RemainingAttributes:
    pass


Part = Literal | TypeOf | Group | RemainingAttributes | Field


@cache
def compile_syntax(cls: type[Operation], syntax: str) -> tuple[Part, ...]:
    parts: list[Part] = []
    for group, typed, name, literal in _PART.findall(syntax):
        if group:
            inner = compile_syntax(cls, group)
            opener = inner[0].tokens[0] if isinstance(inner[0], Literal) and inner[0].tokens else "%"
            fields = (part.field if isinstance(part, TypeOf) else part for part in inner)
            parts.append(Group(inner, opener, next(field for field in fields if isinstance(field, Typed))))
        elif typed:
            field = cls.fields[typed]
            assert isinstance(field, Typed)
            parts.append(TypeOf(field))
        elif name:
            parts.append(RemainingAttributes() if name == "attrs" else cls.fields[name])
        else:
            parts.append(Literal(literal, tuple(re.findall(r"\w+|->|\S", literal))))
    return tuple(parts)
