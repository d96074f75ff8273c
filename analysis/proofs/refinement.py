"""The way into the checker for an edit from the journal."""

from __future__ import annotations

from contextlib import suppress

from ...ir import Block, Value
from ...ir.accesses import Effect
from ...ir.dialects import memref, scf
from ..analyses import Analyses
from ..memory.callers import symbols_named_by
from ..memory.chains import base_of
from ..outcomes import Obstacle, Proof, unknown, where
from .changes import Anchors, Changes
from .edit import Edit
from .frees import former_base, once_freed
from .same_view import prove_same_view
from .static_access import prove_static_access
from .static_copy import prove_static_copy
from .static_walk import prove_static_walk


def prove_edit(edit: Edit, analyses: Analyses) -> Proof:
    """Shows that the IR refines what it was before the edit. Raises an Obstacle."""
    if edit.root in (*edit.altered, *edit.rewired):
        raise unknown("the attributes of the module have changed")
    if proof := prove_static_access(edit, analyses.effects):
        return proof
    with suppress(Obstacle):
        if proof := prove_same_view(edit, analyses):
            return proof
    changes = Changes(edit, analyses.effects)
    _check_no_leak(edit, analyses)
    proofs = [_prove_anchors(anchors, analyses) for anchors in changes.by_holder().values()]
    if len(proofs) == 1:
        return proofs[0]
    lines = [line for proof in proofs for line in proof.obligations]
    assumptions = sorted({name for proof in proofs for name in proof.assumptions})
    lines = lines or ["only pure ops that nothing uses, or that are always defined, changed"]
    return Proof(tuple(lines), tuple(assumptions), method="checker")


def _check_no_leak(edit: Edit, analyses: Analyses) -> None:
    """A buffer that is still there is still freed."""
    for base in once_freed(edit):
        uses = (each for _, each in analyses.aliasing.uses(base))
        if not any(Effect.FREE in each.effect for each in uses):
            raise unknown(f"{base} would no longer be freed")
    for op in (op for op in edit.erased if isinstance(op, memref.Dealloc)):
        base = former_base(edit, edit.former(op).operands[0])
        if isinstance(base.op, memref.Alloc) and edit.is_in(base.op):
            nest = (edit.former(each).block for each in (op, *edit.former_ancestors(op)))
            if not any(block and _always_frees(block, base) for block in nest):
                raise unknown(f"{base} would not be freed on every path that freed it")


def _always_frees(block: Block, base: Value) -> bool:
    for op in block:
        if isinstance(op, memref.Dealloc) and base_of(op.operands[0]) is base:
            return True
        arms = [region.blocks for region in op.regions] if isinstance(op, scf.If) else [[]]
        if all(blocks and _always_frees(blocks[0], base) for blocks in arms):
            return True
    return False


def _prove_anchors(anchors: Anchors, analyses: Analyses) -> Proof:
    for op in anchors.containers():
        if "sym_name" in op.attributes:
            return _prove_symbols(anchors, analyses)
    window = anchors.window()
    for short_form in (prove_static_copy, prove_static_walk):
        if window and (proof := short_form(window, anchors.changes, analyses)):
            return proof
    from .edited_code import prove_with_symbols  # it is slow to import, and static code needs none

    return prove_with_symbols(anchors, window, analyses)


def _prove_symbols(anchors: Anchors, analyses: Analyses) -> Proof:
    """A private symbol may go if nothing names it, and may come if only new ops do."""
    edit = anchors.changes.edit
    for op in {path[0] for path in (*anchors.old, *anchors.new)}:
        name, visibility = (op.attributes.get(key) for key in ("sym_name", "sym_visibility"))
        is_private = name and visibility and visibility.value == "private"
        if not (name and is_private and edit.was_in(op) != edit.is_in(op)):
            raise unknown(f"{where(op)} is part of the module's interface, and has changed")
        is_new_constant = edit.is_in(op) and isinstance(op, memref.Global) and op.is_constant
        for user in analyses.callers.mentions(edit.root, name.value):
            if not is_new_constant or edit.was_in(user):
                raise unknown(f"{where(op)} is named by {where(user)}, and has changed")
        if is_new_constant and any(name.value in symbols_named_by(each) for each in edit.erased):
            raise unknown(f"the name of {where(op)} had another meaning")
    return Proof(("only private symbols that no old op names came or went",), method="checker")
