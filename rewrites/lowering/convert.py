"""The steps from a module to the files of a C library."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ...analysis.accesses.callers import Callers
from ...analysis.planning.bounds import Bounds
from ...ir import InputError, Module, Operation, Value
from ...ir.dialects import memref, views
from ..context import Context
from ..manager import run_passes
from ..max_dims import read_max_dims
from ..pipeline import resolve
from ..remarks import Log
from . import files
from .control_flow import write_body
from .globals import Globals
from .interface import PublicFunction, declare_external
from .llvm_tools import StockTools
from .options import COptions, NotConvertible
from .prepare import drop_unreachable, prepare
from .program import CModule
from .unsupported import problems_in

_PLANNER = "plan-memory"
_LOWERING = ("expand-ops", "lower-linalg")
# Only C arrays need these, and pointers do not.
_SKIPPED = ("promote-rank0", "check-emitc")


@dataclass(frozen=True)
class Conversion:
    """The contents of the `.c`, `.h` and `.bin` files, and what there is to say about them."""

    source: str
    header: str
    binary: bytearray  # empty if no such file is needed
    log: Log
    warnings: list[str]


def convert(
    context: Context, options: COptions, tools: StockTools, progress: Callable[[str], object]
) -> Conversion:
    """Takes the context's module to C, and edits it on the way. Raises NotConvertible.

    `progress` is called with the name of each step as it starts.
    """
    module = context.module
    entries = prepare(module)
    log, planned = _optimize(context, options, progress)
    progress("lowering")
    drop_unreachable(module)
    if problems := list(problems_in(module)):
        raise NotConvertible([_with_reason(problem, log) for problem in problems])
    program = CModule(module, entries, planned, options)
    data, external = Globals(program), {}
    for symbol, function in program.functions.items():
        if function.is_declaration:
            external[symbol] = declare_external(program, function)
        else:
            write_body(program, function)
    public = [
        PublicFunction(program, entry, has_binary=bool(data.binary)).write() for entry in entries
    ]
    progress("mlir-opt and mlir-translate")
    source = files.source(program, data, tools.to_c(program.lines, module))
    header = files.header(program, public, external, data)
    return Conversion(source, header, data.binary, log, data.warnings)


def _with_reason(problem: InputError, log: Log) -> InputError:
    """The error about an op, with the reason of the last pass that could not lower it."""
    misses = (r for r in log.missed if r.location == problem.location and r.pass_name in _LOWERING)
    reasons = [f"; {miss.pass_name} left it, since {miss.message} [{miss.code}]" for miss in misses]
    return InputError(problem.message + "".join(reasons[-1:]), problem.location, problem.excerpt)


def _optimize(
    context: Context, options: COptions, progress: Callable[[str], object]
) -> tuple[Log, dict[Value, int]]:
    """Runs `emitc` up to its planner. Also gives the most elements of each planned temporary."""
    passes = resolve(f"emitc{{max-dim='{options.max_dim}'}}")
    passes = [pass_ for pass_ in passes if pass_.name not in _SKIPPED]
    names = [pass_.name for pass_ in passes]
    passes = passes[: names.index(_PLANNER) + 1]
    uses: list[tuple[Operation, int, int]] = []

    def at_start(step: str) -> None:
        if step == _PLANNER:
            uses[:] = _uses_of_dynamic_temporaries(context.module, options)
        progress(step)

    log = run_passes(passes, context, progress=at_start)
    # The view that a use has now is the one that took the temporary's place.
    now = ((user.operands[position], most) for user, position, most in uses if user.block)
    return log, {view: most for view, most in now if isinstance(view.op, views.ReinterpretCast)}


def _uses_of_dynamic_temporaries(
    module: Module, options: COptions
) -> list[tuple[Operation, int, int]]:
    """Each access of one: the op, the position of the operand, and the most elements."""
    bounds, uses = Bounds(Callers(), read_max_dims(options.max_dim, module)), []
    for op in module.walk(memref.Allocation):
        if op.sizes and op.type.is_identity and (most := bounds.elements(op.result)) is not None:
            accesses = (user for user in op.result.users if isinstance(user, memref.Access))
            uses += [(user, user.operands.index(op.result), most) for user in accesses]
    return uses
