"""Gathers the fields of an op class, and builds an op from them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from .attributes import UNIT, Attribute, Attributes, IntegerAttr
from .core import Op, Operation, Region, Value
from .fields import Choice, Field, Indices, Keyword, OperandField, Property, ResultField, Typed
from .types import Type


def declare(cls: type[Operation]) -> None:
    """Gathers the fields of an op class, those of its bases too, and numbers them."""
    cls.fields = {
        name: f
        for base in reversed(cls.__mro__)
        for name, f in vars(base).items()
        if isinstance(f, Field)
    }
    fields = cls.fields.values()
    cls.operand_fields = tuple(field for field in fields if isinstance(field, OperandField))
    cls.result_fields = tuple(field for field in fields if isinstance(field, ResultField))
    for group in (cls.operand_fields, cls.result_fields):
        for position, field in enumerate(group):
            field.position = position
        if any(
            later.is_single and not first.is_single for first, later in itertools.pairwise(group)
        ):
            raise TypeError(
                f"{cls.__name__} must declare its single operands and results ahead of its lists"
            )


def build(
    cls: type[Op], given: dict[str, Any], attributes: Attributes | None, regions: Iterable[Region]
) -> Op:
    """A detached op whose fields are as `given`, by name."""
    if strangers := given.keys() - cls.fields.keys():
        raise TypeError(
            f"{cls.name} has no field '{min(strangers)}'; it has {', '.join(cls.fields)}"
        )
    owned = dict(attributes or {})
    groups: list[Sequence[Value]] = []
    for name, field in cls.fields.items():
        if isinstance(field, Indices):
            owned[field.key] = field.literals(given.get(name, ()))
            groups.append([entry for entry in given.get(name, ()) if not isinstance(entry, int)])
        elif isinstance(field, OperandField):
            groups.append([given[name]] if field.is_single else given.get(name, ()))
        elif isinstance(field, Choice) and name in given:
            owned[field.key] = IntegerAttr(field.words.index(given[name]), field.type)
        elif isinstance(field, Keyword) and isinstance(given.get(name), bool):
            if given[name]:
                owned[field.key] = UNIT
        elif isinstance(field, Property) and name in given:
            owned[field.key] = (
                given[name] if isinstance(given[name], Attribute) else field.kind(given[name])
            )

    def type_of(name: str) -> Type:
        field = cls.fields[name]
        if name in given:
            return given[name].type if isinstance(field, OperandField) else given[name]
        if not isinstance(field, Typed) or not field.rule:
            raise TypeError(f"{cls.name} needs the type of its result, as '{name}'")
        return field.rule(type_of)

    results: list[Type] = []
    for field in cls.result_fields:
        results += [type_of(field.name)] if field.is_single else given.get(field.name, ())
    operands = [value for group in groups for value in group]
    return cls(operands, results, owned, regions, segments=[len(group) for group in groups])
