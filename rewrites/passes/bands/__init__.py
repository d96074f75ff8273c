"""`bands`: runs statements a band at a time, so that the temporaries between them shrink."""

from __future__ import annotations

from dataclasses import dataclass, field

from ....analysis.planning.bounds import Bounds
from ....analysis.planning.peaks import typical_bytes
from ....ir import DYNAMIC, Block, Layout, Operation, Value
from ....ir.dialects import func, memref, scf, views
from ...builder import PatternBuilder
from ...context import Context
from ...max_dims import read_max_dims
from ...patterns import Answer, Pattern, Refusal, Rewritten
from ...remarks import Footprint
from .choice import ChosenRun, choose
from .emitting import BandWriter
from .fusion import fuse_elementwise
from .runs import Run
from .statements import BlockSchedule

_MOST_PICTURES = 4


@dataclass
class _Plan:
    """The runs of a module, by their last statements, and why each peak is as high as it stays."""

    choices: dict[Operation, ChosenRun] = field(default_factory=dict)
    reasons: dict[Operation, Refusal] = field(default_factory=dict)


def patterns(max_dim: str, min_bytes: int) -> tuple[list[Pattern], list[Pattern]]:
    """The fusion of chains, and then the runs. A block whose peak is below `min_bytes` is left."""

    def plan(context: Context) -> _Plan:
        found, bounds = (
            _Plan(),
            Bounds(context.analyses.callers, read_max_dims(max_dim, context.module)),
        )
        for block in _blocks_to_plan(context, min_bytes):
            _plan_block(block, BlockSchedule.of(block, context.analyses, bounds), found, context)
        return found

    def large_blocks(context: Context) -> set[Block]:
        return set(_blocks_to_plan(context, min_bytes))

    def make_run(last: Operation, builder: PatternBuilder) -> Answer:
        return _write(builder.context.once_per_pass(plan).choices.pop(last), builder)

    def report_peak(buffer: Operation, builder: PatternBuilder) -> Answer:
        return builder.context.once_per_pass(plan).reasons.get(buffer)

    fusion = Pattern(
        "fuse-elementwise",
        scf.Loop,
        fuse_elementwise,
        lambda op, c: op.block in c.once_per_pass(large_blocks),
    )
    return [fusion], [
        Pattern("make-run", scf.Loop, make_run, lambda op, c: op in c.once_per_pass(plan).choices),
        Pattern("report-peak", memref.Allocation, report_peak),
    ]


def _blocks_to_plan(context: Context, min_bytes: int) -> list[Block]:
    totals: dict[Block, int] = {}
    for op in context.all_ops():
        if (
            isinstance(op, memref.Allocation)
            and op.block
            and isinstance(op.parent, func.Function | scf.Structured)
        ):
            totals[op.block] = totals.get(op.block, 0) + typical_bytes(op.result)
    return [block for block, total in totals.items() if total >= min_bytes]


def _plan_block(block: Block, schedule: BlockSchedule, plan: _Plan, context: Context) -> None:
    choices, loads = choose(schedule), list[float](schedule.loads)
    shrunk = {buffer for choice in choices for buffer in choice.run.shrunk}
    positions = {statement: k for k, statement in enumerate(schedule.statements)}
    spans = [(k, k) for k in range(len(loads))]
    for choice in choices:
        plan.choices[choice.run.members[0].statement.op] = choice
        start, end = positions[choice.run.members[-1].statement], choice.run.end
        loads[start : end + 1] = [choice.bytes] * (end + 1 - start)
        spans[start : end + 1] = [(start, end)] * (end + 1 - start)
    if not loads or not (peak := int(max(loads))):
        return
    context.banded_peaks[block] = max(schedule.loads), peak
    start, end = spans[loads.index(max(loads))]
    sizes = {
        buffer: each.bytes
        for buffer, each in schedule.temporaries.items()
        if each.first <= end and start <= each.last and buffer not in shrunk
    }
    if sizes and (largest := max(sizes, key=sizes.__getitem__)).op:
        reason, blame = _what_stops(largest, schedule)
        message = (
            f"{largest} holds {sizes[largest]:,} of the {peak:,} bytes at the peak, since {reason}"
        )
        plan.reasons[largest.op] = Refusal("peak-remains", message, blame)


def _what_stops(buffer: Value, schedule: BlockSchedule) -> tuple[str, Operation | None]:
    """Why no run holds all the statements that reach a buffer."""
    temporary = schedule.temporaries[buffer]
    blame = last = schedule.statements[temporary.last]
    for variable in last.ways:
        run = Run(schedule, temporary.last, variable)
        next((start for start, _ in run.grow() if start <= temporary.first), None)
        if buffer in run.shrunk:
            return "bands of it would need as much elsewhere, or be too thin to run fast", None
        blame = run.left.get(buffer, blame)
    if blame is last:
        return f"{_named(last.op)} needs all of it, along each of its loops", last.op
    return f"{_named(blame.op)} cannot go along the same dimension as {_named(last.op)}", blame.op


def _named(op: Operation) -> str:
    return f"the statement on line {op.location.line}"


def _write(choice: ChosenRun, builder: PatternBuilder) -> Answer:
    members, writer = choice.run.members[::-1], BandWriter(choice, builder)
    stored = [base for base in members[-1].statement.effects if members[-1].statement.writes(base)]
    windows = (
        (base, choice.run.windows[base]) for base in (*stored, *members[-1].statement.effects)
    )
    along = next(
        (f"dimension {window.axis} of {base}" for base, window in windows if window), "a loop"
    )
    lines = [member.statement.op.location.line for member in members]
    before = builder.context.quote([member.statement.op for member in members])
    writer.write()
    rings = {old: "a ring of " for old, window in choice.run.shrunk.items() if window.halo > 0}
    shrunk = [
        f"; {old} shrank from {old.type} to {rings.get(old, '')}{new.type}"
        for old, new in reversed(writer.small.items())
    ]
    message = (
        f"the {len(members)} statements on lines {min(lines)} to {max(lines)} are now one run, "
        f"in bands of {choice.band} along {along}"
    )
    saved = sum(
        typical_bytes(old) - typical_bytes(new)
        for old, new in writer.small.items()
        if views.ranked(old).has_static_shape
    )
    pictures = [
        Footprint(
            "band", str(old), shape, 0, views.ranked(new).shape, Layout.row_major(shape).strides
        )
        for old, new in reversed(writer.small.items())
        if DYNAMIC not in (shape := views.ranked(old).shape)
    ]
    return Rewritten(
        code="run-banded",
        message=message + "".join(shrunk),
        before=before,
        bytes_saved=saved,
        footprints=tuple(pictures[:_MOST_PICTURES]),
    )
