"""Proves that one load or store reaches the element that another did, by other indices."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir import Operation
from ...ir.dialects import memref
from ..memory.elements import access_indices, element_at
from ..memory.scope import Scope
from ..outcomes import Proof, refuted, spelt, unknown
from .emitted import PROMISES, Reading, check_harmless


def prove_access(
    old: memref.Access, new: Operation, pure: Sequence[Operation], around: Scope
) -> Proof:
    """`pure` lists the other new ops. No op with an effect stands between any of them and `old`."""
    if not isinstance(new, memref.Access) or new.is_store != old.is_store:
        raise refuted(f"{new.name} does not do what {old.name} does")
    if old.is_store and new.element is not old.element:
        raise refuted("another value is stored")
    for key in PROMISES:
        if key in new.attributes and new.attributes[key] != old.attributes.get(key):
            raise unknown(f"the new {new.name} makes a promise that the old one did not")
    scope, checked = around.at(old), set[Operation]()
    indices = access_indices(scope, old)
    element = element_at(scope, old.memref, indices)
    reading = Reading(scope, [new.block], checked)
    shown = reading.same_element(new, element)
    check_harmless(pure, checked)
    index_map = f"{spelt(old.memref)}[{', '.join(map(scope.show, indices))}] = {shown}"
    lines = tuple(dict.fromkeys(reading.obligations))
    return Proof(lines, tuple(sorted(scope.assumptions)), index_map, method="access")
