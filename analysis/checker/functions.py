"""Reads two whole bodies: a function before and after an edit, or its namesakes in two files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...ir import Effect, Operation, Value
from ..outcomes import unknown
from . import control, memrefs
from .comparison import Comparison
from .model import View
from .outside import Outside
from .program import Common, ProgramModel, read_old
from .reader import Held, Reader


def read_before(common: Common, before: Operation) -> Callable[[Operation], Comparison]:
    """Reads the old function. The result reads the new one: the same op, if an edit changed it."""
    thread = before if before.name == "gpu.func" else None

    def read(program: ProgramModel) -> list[Held]:
        outside = Outside(program, lambda op: False)
        given = [outside.held(argument) for argument in before.regions[0].blocks[0].arguments]
        _read(program, before, given)
        return given

    old, given = read_old(common, thread, read)

    def read_after(after: Operation) -> Comparison:
        new = ProgramModel(common, old, thread and after)
        _read(new, after, given)
        return Comparison(old, new, is_whole=True)

    return read_after


def _read(program: ProgramModel, function: Operation, given: list[Held]) -> None:
    def outer(value: Value) -> Held:
        raise unknown(f"{value} is used ahead of its definition")

    reader = Reader(program, outer)
    for argument, held in zip(function.regions[0].blocks[0].arguments, given, strict=True):
        if isinstance(held, View):
            root = program.roots[held.root.key] = replace(held.root, value=argument)
            if program.old and root.kind == "argument":  # what is promised is said of the old one
                (origin,) = program.old.origins[program.old.roots[root.key]]
                program.origins[root] = [origin._replace(identity=argument)]
            held = memrefs.whole_view(root)
        reader.values[argument] = held

    def at_exit(terminator: Operation | None) -> None:
        if terminator:
            control.read_op(reader, terminator)
        if not terminator or terminator.name != "func.return":
            reader.event("exit", ambient=Effect.READ)

    control.read_region(reader, function.regions[0], at_exit)
    program.finish()
