"""Reads `max-dim`: a list of `ARGUMENT:DIM=N`, and a bare `N` for the other sizes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..analysis.accesses.max_dims import MaxDims, NamedBound
from ..ir import DYNAMIC, MemRefType, Module, Value
from ..ir.dialects import func
from .lowering.symbol_names import CNames, wished_parameter_name
from .options import suggestion

_LARGEST = (1 << 31) - 1
_BOUND = re.compile(r"(?:%?(?P<name>[\w$.-]+):(?P<dim>\d{1,9})=)?(?P<most>\d{1,10})", re.ASCII)


def bounds_in(text: str) -> dict[tuple[str, int] | None, int]:
    """Each bound by its argument and dimension, the bare one by None. Raises ValueError."""
    bounds: dict[tuple[str, int] | None, int] = {}
    for word in text.replace(",", " ").split():
        found = _BOUND.fullmatch(word)
        if not found or int(found["most"]) > _LARGEST:
            raise ValueError(
                f"cannot read the bound {word!r}; write N or ARGUMENT:DIM=N, as in x:0=4,"
                f" with N from 0 to {_LARGEST}"
            )
        size = (found["name"], int(found["dim"])) if found["name"] else None
        if bounds.setdefault(size, int(found["most"])) != int(found["most"]):
            raise ValueError(f"the bound {word!r} contradicts an earlier one")
    return bounds


def name_in_header(argument: Value) -> str:
    """What the C header, and so `max-dim`, calls an argument."""
    return CNames().claim(wished_parameter_name(argument))


def read_max_dims(text: str, module: Module) -> MaxDims:
    """A name stands for that argument of each public function. Raises InputError if none has it."""
    bounds = bounds_in(text)
    named = (each for size, most in bounds.items() if size for each in _named(*size, most, module))
    return MaxDims(tuple(named), bounds.get(None))


def _named(name: str, dim: int, most: int, module: Module) -> Iterator[NamedBound]:
    functions = [f for f in module.walk(func.Function) if f.is_public and not f.is_declaration]
    arguments = [(function, each) for function in functions for each in function.entry.arguments]
    meant = [(f, each) for f, each in arguments if name in (name_in_header(each), each.name)]
    if not meant:
        known = dict.fromkeys(name_in_header(each) for _, each in arguments if _dynamic_dims(each))
        problem = f"no public function has an argument '{name}' to bound; {suggestion(name, known)}"
        raise (functions[0] if functions else module).error(problem)
    if not any(dim in _dynamic_dims(argument) for _, argument in meant):
        function, argument = meant[0]
        problem = f"cannot bound {name}:{dim}, since {argument.type} has no ? in dimension {dim}"
        raise function.error(problem)
    return (NamedBound(function.symbol, argument.index, dim, most) for function, argument in meant)


def _dynamic_dims(argument: Value) -> list[int]:
    shape = argument.type.shape if isinstance(argument.type, MemRefType) else ()
    return [dim for dim, size in enumerate(shape) if size is DYNAMIC]
