"""Writes docs/api.md from the docstrings of the names that each package exports."""

import importlib
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from enum import Enum
from functools import cached_property
from pathlib import Path

import click
from unview.ir import Operation

PAGE = Path(__file__).with_name("api.md")
PACKAGES = ["ir", "analysis", "rewrites", "equivalence", "reports", "cli"]
FOR_BUILT_IN_PASSES = {"Context.profile"}  # members that are no part of the interface
INTRODUCTION = """\
# API reference

Every name that a package exports, and every [op class](#op-classes).
`python docs/generate_api.py` writes this page from the docstrings."""


class _Text(str):
    """Text that a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _plain(part: object, show: Callable[[object], str]) -> object:
    """An annotation or a default, without the module paths and addresses that vary."""
    if part is inspect.Parameter.empty:
        return part
    text = show(part)
    return _Text("..." if " at 0x" in text else re.sub(r"\b(?:[a-z_]\w*\.)+(?=[A-Z])", "", text))


def _annotation(annotation: object) -> str:
    return annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)


def _default(default: object) -> str:
    return default.__name__ if isinstance(default, type) else repr(default)


def signature(function: Callable[..., object]) -> str:
    """The parameters and the result of a function, without `self`."""
    whole = inspect.signature(function)
    parameters = [
        each.replace(
            annotation=_plain(each.annotation, _annotation), default=_plain(each.default, _default)
        )
        for each in whole.parameters.values()
        if each.name not in ("self", "cls")
    ]
    result = _plain(whole.return_annotation, _annotation)
    return str(whole.replace(parameters=parameters, return_annotation=result))


def one_line(docstring: str | None) -> str:
    """A docstring that fits in a list item or a table cell."""
    return " ".join((docstring or "").split())


def members(cls: type) -> Iterator[str]:
    """A list item for each enum value, attribute, and documented method or property."""
    if issubclass(cls, Enum):
        yield from (f"- `{name}`" for name in cls.__members__)
    if not is_dataclass(cls):  # whose constructor shows its attributes
        for name, annotation in inspect.get_annotations(cls).items():
            if not name.startswith("_"):
                yield f"- `{name}: {_plain(annotation, _annotation)}`"
    for name, member in vars(cls).items():
        function = getattr(member, "__func__", member)
        if name.startswith("_") or f"{cls.__name__}.{name}" in FOR_BUILT_IN_PASSES:
            continue
        if isinstance(member, property | cached_property) and member.__doc__:
            yield f"- `{name}`: {one_line(member.__doc__)}"
        elif inspect.isfunction(function) and function.__doc__:
            yield f"- `{name}{signature(function)}`: {one_line(function.__doc__)}"


def describe(name: str, exported: Callable[..., object]) -> Iterator[str]:
    """The paragraphs on one class or function."""
    yield f"### `{name}`"
    if inspect.isfunction(exported):
        yield f"`{name}{signature(exported)}`"
    elif isinstance(exported, type):
        constructor = exported.__init__
        if inspect.isfunction(constructor) and constructor.__module__.startswith("unview."):
            yield f"`{name}{signature(constructor).removesuffix(' -> None')}`"
    yield inspect.cleandoc(exported.__doc__ or "")
    if isinstance(exported, type):
        yield "\n".join(members(exported))


def package_section(name: str) -> Iterator[str]:
    """The paragraphs on one package."""
    package = importlib.import_module(f"unview.{name}")
    yield f"## `{package.__name__}`"
    yield inspect.cleandoc(package.__doc__ or "")
    exports = {key: getattr(package, key) for key in sorted(package.__all__)}
    documented = {
        key: exported
        for key, exported in exports.items()
        if inspect.isfunction(exported) or isinstance(exported, type | click.Command)
    }
    if constants := [f"`{key}`" for key in exports if key not in documented]:
        yield f"Constants and type aliases: {', '.join(constants)}."
    for key, exported in documented.items():
        yield from describe(key, exported)


def op_table() -> Iterator[str]:
    """The lines of the table of op classes. Those that users have declared are left out."""
    yield "| Op | Class | Fields | What it is |\n|---|---|---|---|"
    for name, cls in sorted(Operation.registry.items()):
        if found := re.match(r"unview\.ir\.dialects\.(\w+)", cls.__module__):
            fields = ", ".join(f"`{field}`" for field in cls.fields)
            summary = one_line((cls.__doc__ or "").partition("\n\n")[0])
            yield f"| `{name}` | `{found[1]}.{cls.__name__}` | {fields} | {summary} |"


def page() -> str:
    """The whole text of the reference."""
    paragraphs = [INTRODUCTION]
    for name in PACKAGES:
        paragraphs += package_section(name)
    paragraphs += [
        "## Op classes",
        "Each module is in `unview.ir.dialects`, as in `from unview.ir.dialects import arith`.",
        "\n".join(op_table()),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
