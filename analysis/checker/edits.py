"""The way into the checker for an edit from the journal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from ...ir import Module, Operation
from ...ir.c_names import is_library_name
from ...ir.dialects import func, linalg, memref
from ...ir.dialects.builtin import data_layout_of
from ..accesses.callers import symbols_named_by
from ..accesses.survey import Survey
from ..outcomes import Obstacle, Proof, unknown, where
from .changes import Changes, reverted
from .comparison import Comparison, prove_whole, with_fewest_assumptions
from .counterparts import CounterpartsInEdit
from .edit import Edit
from .functions import read_before
from .program import Common, Setting
from .sameness import PLAIN_ATTRIBUTES
from .windows import Window

MOST_OPS = 3_000  # of a function that is read whole for one edit


def prove_edit(edit: Edit, survey: Survey, setting: Setting) -> Proof:
    """Shows that the IR refines what it was before the edit. Raises an Obstacle."""
    lines, changed = changed_functions(edit, survey)
    proofs = [_prove_changes(holder, changes, survey, setting) for holder, changes in changed]
    return joined(proofs, lines)


def joined(proofs: Sequence[Proof], lines: Sequence[str] = ()) -> Proof:
    """The proof of an edit, from those of its functions."""
    lines = [*lines, *(line for proof in proofs for line in proof.obligations)]
    return Proof(
        tuple(lines or ["only pure ops that nothing uses, or that are always defined, changed"]),
        tuple(sorted({name for proof in proofs for name in proof.assumptions})),
        "\n".join(proof.index_map for proof in proofs if proof.index_map),
        method="checker",
    )


def changed_functions(
    edit: Edit, survey: Survey
) -> tuple[list[str], list[tuple[Operation, Changes]]]:
    """Checks the symbols that came or went. Gives a line for each, and what is left to prove."""
    if edit.root in (*edit.altered, *edit.rewired):
        raise unknown("the attributes of the module have changed")
    by_holder: dict[Operation, list[Operation]] = defaultdict(list)
    lines: list[str] = []
    for op in dict.fromkeys((*edit.erased, *edit.added, *edit.moved, *edit.rewired, *edit.altered)):
        _check_library_calls(op, edit)
        holders = [_holder(op.ancestors())] if edit.is_in(op) else []
        holders += [_holder(edit.former_ancestors(op))] if edit.was_in(op) else []
        for holder in dict.fromkeys(filter(None, holders)):
            if not (edit.is_in(holder) and edit.was_in(holder)):
                continue
            is_named = "sym_name" in edit.former(op).attributes or "sym_name" in op.attributes
            is_member = holder in (op.parent, edit.former_parent(op))
            if is_named and is_member and not isinstance(holder, func.Function):
                lines.append(_check_symbol(op, edit, survey))
            else:
                by_holder[holder].append(op)
    found = ((holder, Changes(edit, ops)) for holder, ops in by_holder.items())
    return lines, [
        (holder, changes) for holder, changes in found if changes.ops or changes.replaced
    ]


def _check_library_calls(op: Operation, edit: Edit) -> None:
    for each in op.walk(linalg.Structured):
        had = edit.former(each).attributes.get("library_call") if edit.was_in(each) else None
        if each.attributes.get("library_call", had) != had:
            raise unknown(f"the new {each.name} names a library call, which may do anything")


def _holder(ancestors: Iterator[Operation]) -> Operation | None:
    return next((op for op in ancestors if op.is_isolated), None)


def _prove_changes(holder: Operation, changes: Changes, survey: Survey, setting: Setting) -> Proof:
    """Tries ever more of the code around the edit."""
    windows: list[Window] = []
    failure = unknown("the edit spans several blocks of a module")
    for holds_lifetimes in (False, True):
        window = Window.around(changes, survey, holds_lifetimes=holds_lifetimes)
        outer = window and window.block.parent
        is_inside = outer and holder in (outer, *outer.ancestors())
        if window and is_inside and not (windows and len(window.marks) == len(windows[-1].marks)):
            windows.append(window)
            try:
                return with_fewest_assumptions(window.compare, setting)
            except Obstacle as obstacle:
                failure = obstacle
    if isinstance(holder, Module) or (windows and len(holder.walk()) > MOST_OPS):
        raise failure
    try:
        return prove_whole(
            lambda each: next(compare_whole([holder], changes.edit, survey, each)), setting
        )
    except Obstacle as obstacle:
        if obstacle.code != "proof-refuted" or not isinstance(holder, func.Function):
            raise
        # Known callers need not give the inputs of a counterexample, or look at what differs.
        if survey.callers.all_calls_of(holder):
            reason = f"the function differs, though maybe not for its callers: {obstacle.message}"
            raise Obstacle("proof-unknown", reason, obstacle.blame) from None
        raise


def compare_whole(
    functions: Sequence[Operation], edit: Edit, survey: Survey, setting: Setting
) -> Iterator[Comparison]:
    """Reads all of each function, as it was before the edit and as it is."""
    counterparts, as_it_was = CounterpartsInEdit(edit), partial(reverted, edit, survey)

    def common(function: Operation) -> Common:
        layout = data_layout_of(function)
        return Common(survey, layout, setting, counterparts, as_it_was, edit.keeps_a_free)

    with as_it_was():
        readers = [read_before(common(function), function) for function in functions]
    return (read_after(function) for read_after, function in zip(readers, functions))


def _has_a_body(op: Operation) -> bool:
    return isinstance(op, func.Function) and not op.is_declaration


def _check_symbol(op: Operation, edit: Edit, survey: Survey) -> str:
    """A private symbol may go if nothing names it, and may come if only new ops do."""
    stated = (op if edit.is_in(op) else edit.former(op)).attributes
    name, visibility = (stated.get(key) for key in ("sym_name", "sym_visibility"))
    is_private = name and visibility and visibility.value == "private"
    if not (name and is_private and edit.was_in(op) != edit.is_in(op)):
        raise unknown(f"{where(op)} is part of the module's interface, and has changed")
    if edit.was_in(op) and edit.former_blocks(op) and "llvm.emit_c_interface" in stated:
        raise unknown(f"{where(op)} has a wrapper that C may call")
    is_defined = isinstance(op, memref.Global) or _has_a_body(op) or edit.former_blocks(op)
    if is_defined and is_library_name(name.value):
        raise unknown(f"the code that other ops lower to may call @{name.value}")
    is_constant = isinstance(op, memref.Global) and op.is_constant
    is_new_definition = edit.is_in(op) and (is_constant or _has_a_body(op))
    for user in survey.callers.mentions(edit.root, name.value):
        if not is_new_definition or edit.was_in(user):
            raise unknown(f"{where(op)} is named by {where(user)}, and has changed")
    if edit.is_in(op) and _has_a_body(op) and stated.keys() - PLAIN_ATTRIBUTES:
        raise unknown(f"{where(op)} has an attribute that may be a promise")
    erased = map(edit.former, edit.erased)
    if is_new_definition and any(name.value in symbols_named_by(each) for each in erased):
        raise unknown(f"the name of {where(op)} had another meaning")
    return f"no old op names the private @{name.value}, which has come or gone"
