"""What the log needs to draw one side of a copy as a window in its buffer."""

from __future__ import annotations

from ....analysis.planning.scope import Scope
from ....ir import MemRefType, Value
from ....ir.layout import Layout
from ...remarks import Footprint


def footprint(scope: Scope, role: str, view: Value, base: Value) -> Footprint | None:
    """The elements of `base` that `view` covers, if both are static and `base` is row-major."""
    if view is base or not isinstance(base.type, MemRefType) or not base.type.layout:
        return None
    layout, own = scope.layout(view), scope.layout(base)
    if not (layout.is_static and own.is_static and own == Layout.row_major(own.sizes)):
        return None
    return Footprint(role, str(base), own.sizes, *layout)
