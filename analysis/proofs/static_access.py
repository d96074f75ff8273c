"""Proves that a load or a store reaches the same element through another static view.

Each old index is an unknown in the range of its dimension, as the old access is defined. Each new
one must be one of those plus a constant, so the proof is sums of integers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...ir import Value
from ...ir.dialects import arith, memref, views
from ...ir.layout import Layout
from ..memory.effects import Effects
from ..memory.placements import placement_of, show_sum
from ..outcomes import Proof, spelt
from .changes import floats, is_inert
from .edit import Edit
from .ghosts import Ghosts


class _Index(NamedTuple):
    unknown: Value | None
    constant: int

    def __str__(self) -> str:
        return show_sum(spelt(self.unknown) if self.unknown else "", self.constant)


def prove_static_access(edit: Edit, effects: Effects) -> Proof | None:
    """None for any other kind of edit, and where it takes more than this to show."""
    changed = [*edit.rewired, *edit.altered]  # it counts as altered if its rank is another
    if len(changed) != 1 or edit.retyped:
        return None
    new = changed[0]
    if not isinstance(new, memref.Load | memref.Store):
        return None
    old = edit.former(new)
    is_alone = all(map(floats, (*edit.added, *edit.moved)))
    is_alone = is_alone and all(is_inert(edit.former(op)) for op in edit.erased)
    is_alike = (old.name, old.attributes, old.element) == (new.name, new.attributes, new.element)
    if not is_alone or not is_alike:
        return None
    view = Ghosts(edit, edit.erased).of(old.memref) if edit.erased else old.memref
    before, after = placement_of(view, effects), placement_of(new.memref, effects)
    if not (before and after and before.base is after.base):
        return None
    if views.ranked(view).space != views.ranked(new.memref).space:
        return None
    limits = _limits(old.indices, before.layout.sizes)
    olds, news = ([_read(index, limits) for index in op.indices] for op in (old, new))
    known = [[index for index in indices if index] for indices in (olds, news)]
    if None in (*olds, *news) or _address(before.layout, known[0]) != _address(
        after.layout, known[1]
    ):
        return None
    for (unknown, constant), size in zip(known[1], after.layout.sizes):
        if constant < 0 or constant + (limits[unknown] if unknown else 1) > size:
            return None
    return _proof((view, known[0]), (new.memref, known[1]), after.layout)


def _limits(indices: Sequence[Value], sizes: Sequence[int]) -> dict[Value, int]:
    """Each index that is not a constant is at least zero, and below its limit."""
    limits: dict[Value, int] = {}
    for index, size in zip(indices, sizes):
        if not isinstance(index.op, arith.Constant):
            limits[index] = min(size, limits.get(index, size))
    return limits


def _read(value: Value, limits: dict[Value, int]) -> _Index | None:
    if value in limits:
        return _Index(value if limits[value] > 1 else None, 0)
    op = value.op
    if isinstance(op, arith.AddI) and not op.attributes and op.operands[0] in limits:
        unknown, constant = op.operands[0], arith.constant_of(op.operands[1])
    else:
        unknown, constant = None, arith.constant_of(value)
    if constant is None:
        return None
    return _Index(unknown if unknown and limits[unknown] > 1 else None, constant)


def _address(layout: Layout, indices: Sequence[_Index]) -> tuple[int, dict[Value, int]]:
    """The constant part, and the weight of each unknown."""
    offset, weights = layout.offset, dict[Value, int]()
    for (unknown, constant), stride in zip(indices, layout.strides):
        offset += constant * stride
        if unknown:
            weights[unknown] = weights.get(unknown, 0) + stride
    return offset, weights


def _proof(
    old: tuple[Value, Sequence[_Index]], new: tuple[Value, Sequence[_Index]], layout: Layout
) -> Proof:
    texts = list(map(str, new[1]))
    shown = f"{spelt(new[0])}[{', '.join(texts)}]"
    offset, weights = _address(layout, new[1])
    parts = [str(offset)] if offset or not weights else []
    parts += [f"{n}*{spelt(value)}" if n != 1 else spelt(value) for value, n in weights.items()]
    bounds = [f"0 <= {text} < {size}" for text, size in zip(texts, layout.sizes) if text != "0"]
    lines = (
        f"{shown} is at address {' + '.join(parts)}, as in the view",
        f"{shown} is in bounds{': ' if bounds else ''}{', '.join(bounds)}",
    )
    index_map = f"{spelt(old[0])}[{', '.join(map(str, old[1]))}] = {shown}"
    return Proof(lines, (), index_map, method="access")
