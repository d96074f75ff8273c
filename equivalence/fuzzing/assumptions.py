"""Whether a program, on its inputs, breaks an assumption that a pass is allowed to make."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.core import Operation, Value
from ...ir.dialects import views
from ...ir.dialects.builtin import Module
from ...ir.semantics import Machine, known_memref
from ..running.execution import Execution, function_named
from ..running.inputs import Buffer, Inputs
from ..running.memory import addresses, is_bare_pointer


def has_overlapping_arguments(inputs: Inputs) -> bool:
    """Whether an argument lies in the memory of another, or of a global."""
    return any(isinstance(given, Buffer) and given.host for given in inputs.arguments)


def leaves_an_argument(module: Module, inputs: Inputs) -> bool:
    """Whether a cast in the run leaves an entry argument that is not a bare pointer."""
    function = function_named(module.clone(), None)
    watchers: list[_Watcher] = []
    for op in function.walk():
        if isinstance(op, views.ReinterpretCast) and op.block:
            base = _start_of_chain(op.source)
            if base.owner is function.entry and not is_bare_pointer(base.type):
                watchers.append(_Watcher([op.result, base]))
                op.block.insert(watchers[-1], op.next)
    Execution(function, inputs).finish()
    return any(watcher.saw_escape for watcher in watchers)


def _start_of_chain(value: Value) -> Value:
    while isinstance(value.op, views.View):
        value = value.op.source
    return value


class _Watcher(Operation):
    """Takes a view and its base, and notes whether the view ever reaches outside the base."""

    saw_escape = False

    def evaluate(self, machine: Machine, *operands: object) -> Sequence[object]:
        """Compares the addresses of the two."""
        memrefs = (known_memref(machine, each) for each in operands)
        view, base = (set(addresses(memref.layout, memref.index_map)) for memref in memrefs)
        self.saw_escape |= not view <= base
        return ()
