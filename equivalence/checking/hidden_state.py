"""Private globals that only their module can reach. A caller sees them only through its calls."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from ...analysis.planning.analyses import Analyses
from ...ir import Effect, Module
from ...ir.dialects import memref
from ...ir.dialects.func import Function
from ...ir.literals import blob_of
from ..running.execution import Execution
from ..running.external_calls import externals_of
from ..running.inputs import Buffer, Inputs, globals_of
from ..running.stops import Stopped
from ..running.symbols import symbols_around
from .comparison import Difference, difference, rerun
from .sampling import Sampler

_REPEATS = 3
_OTHER_FUNCTIONS = 8


class HiddenState:
    """The hidden globals of both files. A test gives them any contents, which no run may reach."""

    def __init__(self, before: Function, after: Function, steps: int) -> None:
        self.before, self.after, self.steps = before, after, steps

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """What the module does to each hidden global, by `@name`."""
        older = globals_of(self.before)
        declared = {name: op for name, op in older.items() if not op.is_constant}
        for name, op in globals_of(self.after).items():
            old = older.get(name)
            is_new = not old or (old.is_constant and old.visibility == "private")
            if is_new and not op.is_constant and op.initial is not None:
                declared[name] = op
        analyses = Analyses()
        found = {
            name: _effect_on(op, analyses)
            for name, op in declared.items()
            if op.visibility == "private" and "initial_value" in op.attributes
        }
        return {name: effect for name, effect in found.items() if Effect.CAPTURE not in effect}

    @cached_property
    def starts_differently(self) -> bool:
        """Whether a hidden global that is read has other initial contents in AFTER."""
        old, new = globals_of(self.before), globals_of(self.after)
        read = [name for name, effect in self.effects.items() if Effect.READ in effect]
        kept = (name for name in read if name in old and name in new)
        return any(_initial(old[name]) != _initial(new[name]) for name in kept)

    @property
    def carries_state(self) -> bool:
        """Whether one call may read what another wrote."""
        return any((Effect.READ | Effect.WRITE) in effect for effect in self.effects.values())

    def is_out_of_reach(self, inputs: Inputs) -> bool:
        """Whether an argument lies in a hidden global, whose address no caller has."""
        hosts = (given.host for given in inputs.arguments if isinstance(given, Buffer))
        return any(host in self.effects for host in hosts)

    def seen_difference(self, inputs: Inputs, *, may_grow: bool) -> Difference | None:
        """A difference that a caller sees in some calls from the start of the program."""
        last: Sequence[Execution | None] = None, None
        for before, after, given in [(self.before, self.after, inputs)] * _REPEATS + self._others():
            try:
                old = Execution(before, given, self.steps, may_grow=may_grow)
                old.machine.externals = externals_of(before) & externals_of(after)
                self._carry_over(last[0], old)
                new = rerun(old.finish(), after)
                self._carry_over(last[1], new)
                if found := difference(old, new, ignored=self.effects):
                    return found
            except Stopped:
                continue
            last = old, new
        return None

    def _others(self) -> list[tuple[Function, Function, Inputs]]:
        """The other public functions, in both files, each with some inputs."""
        found, newer = [], symbols_around(self.after).ops
        for name, old in symbols_around(self.before).ops.items():
            new = newer.get(name)
            if not (isinstance(old, Function) and isinstance(new, Function)) or old is self.before:
                continue
            if old.is_public and not (old.is_declaration or new.is_declaration):
                found.append((old, new, next(iter(Sampler(old, []).inputs()))))
            if len(found) == _OTHER_FUNCTIONS:
                break
        return [(old, new, inputs) for old, new, inputs in found if old.type == new.type]

    def _carry_over(self, last: Execution | None, run: Execution) -> None:
        """Starts the hidden globals as the last call left them, or else as they are declared."""
        declared = globals_of(run.function)
        for name in self.effects.keys() & run.shared.keys():
            if last:
                run.shared[name] = last.shared[name]
            else:
                run.shared[name] = run.machine.located(
                    lambda name=name: run.machine.declared_global(declared[name])
                )


def _effect_on(declaration: memref.Global, analyses: Analyses) -> Effect:
    effect = Effect.NONE
    for user in analyses.callers.mentions(declaration, declaration.symbol):
        if not isinstance(user, memref.GetGlobal):
            return Effect.ALL
        for _, access in analyses.aliasing.uses(user.result):
            effect |= access.effect
    return effect


def _initial(declaration: memref.Global) -> object:
    """The literal, the resource that it names, and the layout that orders its elements."""
    literal, file = declaration.attributes.get("initial_value"), declaration.outermost
    blob = literal and blob_of(literal, file.footer if isinstance(file, Module) else ())
    return literal and literal.value, blob, declaration.type.is_identity or declaration.type
