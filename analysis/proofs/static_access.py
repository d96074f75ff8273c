"""Proves that loads and stores reach the same elements through other static views.

Each old index is an unknown in the range of its dimension, as the old access is defined. Each new
one must be one of those plus a constant, so the proof is sums of integers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...ir import Value
from ...ir.dialects import arith, memref, views
from ...ir.layout import Layout
from ..arithmetic.facts import show_linear
from ..memory.effects import Effects
from ..memory.placements import placement_of
from ..outcomes import Proof, spelt
from .changes import floats, is_inert
from .edit import Edit
from .ghosts import Ghosts

_ACCESSES = (memref.Load, memref.Store)
_MOST_SHOWN = 2


class _Index(NamedTuple):
    unknown: Value | None
    constant: int

    def __str__(self) -> str:
        return show_linear(self.constant, [(1, spelt(self.unknown))] if self.unknown else [])


class _Shown(NamedTuple):
    """An access that has the same address through both memrefs."""

    view: Value
    olds: Sequence[_Index]
    buffer: Value
    news: Sequence[_Index]
    layout: Layout  # of `buffer`


def prove_static_access(edit: Edit, effects: Effects) -> Proof | None:
    """None for any other kind of edit, and where it takes more than this to show."""
    changed = [*edit.rewired, *edit.altered]  # an access counts as altered if its rank is another
    accesses = [op for op in changed if isinstance(op, _ACCESSES)]
    if not accesses or len(accesses) < len(changed) or edit.retyped:
        return None
    if not all(is_inert(edit.former(op)) for op in edit.erased):
        return None
    if not all(map(floats, (*edit.added, *edit.moved))):
        return None
    ghosts, shown = Ghosts(edit, edit.erased), list[_Shown]()
    for new in accesses:
        old = edit.former(new)
        if not (found := _same_element(old, ghosts.of(old.memref), new, effects)):
            return None
        shown.append(found)
    lines = [line for each in shown[:_MOST_SHOWN] for line in _obligations(each)]
    if len(shown) > _MOST_SHOWN:
        lines.append(f"and the same holds of {len(shown) - _MOST_SHOWN} more accesses")
    maps = (f"{_text(s.view, s.olds)} = {_text(s.buffer, s.news)}" for s in shown[:_MOST_SHOWN])
    return Proof(tuple(dict.fromkeys(lines)), (), "\n".join(dict.fromkeys(maps)), method="access")


def _same_element(
    old: memref.Access, view: Value, new: memref.Access, effects: Effects
) -> _Shown | None:
    """`view` is the memref that `old` took."""
    if (old.name, old.attributes, old.element) != (new.name, new.attributes, new.element):
        return None
    buffer = new.memref
    before, after = placement_of(view, effects), placement_of(buffer, effects)
    if not (before and after and before.base is after.base):
        return None
    if views.ranked(view).space != views.ranked(buffer).space:
        return None
    given = old.indices
    limits = _limits(given, before.layout.sizes)
    olds, news = _read_all(given, limits), _read_all(new.indices, limits)
    if olds is None or news is None:
        return None
    if _address(before.layout, olds) != _address(after.layout, news):
        return None
    for (unknown, constant), size in zip(news, after.layout.sizes):
        if constant < 0 or constant + (limits[unknown] if unknown else 1) > size:
            return None
    return _Shown(view, olds, buffer, news, after.layout)


def _limits(indices: Sequence[Value], sizes: Sequence[int]) -> dict[Value, int]:
    """Each index that is not a constant is at least zero, and below its limit."""
    limits: dict[Value, int] = {}
    for index, size in zip(indices, sizes):
        if not isinstance(index.op, arith.Constant):
            limits[index] = min(size, limits.get(index, size))
    return limits


def _read_all(values: Sequence[Value], limits: dict[Value, int]) -> list[_Index] | None:
    indices: list[_Index] = []
    for value in values:
        op = value.op
        if value in limits:
            unknown, constant = value, 0
        elif isinstance(op, arith.AddI) and not op.attributes and op.operands[0] in limits:
            unknown, constant = op.operands[0], arith.constant_of(op.operands[1])
        else:
            unknown, constant = None, arith.constant_of(value)
        if constant is None:
            return None
        indices.append(_Index(unknown if unknown and limits[unknown] > 1 else None, constant))
    return indices


def _address(layout: Layout, indices: Sequence[_Index]) -> tuple[int, dict[Value, int]]:
    """The constant part, and the weight of each unknown."""
    offset, weights = layout.offset, dict[Value, int]()
    for (unknown, constant), stride in zip(indices, layout.strides):
        offset += constant * stride
        if unknown:
            weights[unknown] = weights.get(unknown, 0) + stride
    return offset, weights


def _text(buffer: Value, indices: Sequence[_Index]) -> str:
    return f"{spelt(buffer)}[{', '.join(map(str, indices))}]"


def _obligations(access: _Shown) -> tuple[str, str]:
    shown = _text(access.buffer, access.news)
    offset, weights = _address(access.layout, access.news)
    address = show_linear(offset, ((n, spelt(value)) for value, n in weights.items()))
    dims = zip(access.news, access.layout.sizes)
    bounds = [f"0 <= {index} < {size}" for index, size in dims if any(index)]
    return (
        f"{shown} is at address {address}, as in the view",
        f"{shown} is in bounds{': ' if bounds else ''}{', '.join(bounds)}",
    )
