"""The edits with which the shrinker takes control flow out of a program.

Their results may be invalid, and an edit raises StillUsed if it would leave a use with no value.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ...ir.core import Block, Operation, Region, Value, erase_together
from ...ir.dialects import affine, arith, cf, func, scf
from ...ir.dialects.builtin import enclosing_module
from ...ir.types import INDEX


def flow_edits(op: Operation) -> Iterator[Callable[[], None]]:
    """The ways to make this op's control flow simpler."""
    if isinstance(op, cf.ConditionalBranch):
        for target, values in zip(op.successors, op.passed()):
            yield partial(_jump, op, target, values)
    elif isinstance(op, cf.Branch):
        if _is_only_way_in(op):
            yield partial(_join, op)
        elif isinstance(test := op.successors[0].last, cf.ConditionalBranch) and not test.if_false:
            yield partial(_jump, op, test.successors[1], ())  # leaves a loop after one trip
    elif isinstance(op, func.CallIndirect) and isinstance(callee := op.callee.op, func.Constant):
        yield partial(_call_by_name, op, callee)
    elif isinstance(op, func.Call):
        yield partial(_inline_call, op)
    elif isinstance(op, scf.Branching):
        yield from (partial(_inline, op, region) for region in op.regions if region.blocks)
    elif op.is_opaque and not op.results:
        yield op.erase
    elif op.regions and not op.name.startswith("linalg.") and len(op.regions[0].blocks) == 1:
        yield partial(_inline, op, op.regions[0])
        if isinstance(op, scf.Loop) and op.results:
            yield partial(_replace, op.results, op.initial)


def _replace(old: Sequence[Value], new: Sequence[Value]) -> None:
    for value, replacement in zip(old, new):
        value.replace_uses(replacement)


def _splice(block: Block, arguments: Sequence[Value], before: Operation) -> Sequence[Value]:
    """Moves all but the terminator of a block ahead of an op. Gives the terminator's operands."""
    assert block.last
    _replace(block.arguments, arguments)
    for inner in list(block)[:-1]:
        inner.move_before(before)
    return block.last.operands


def _inline_call(call: func.Call) -> None:
    module = enclosing_module(call)
    callee = module and module.symbols().get(call.symbol)
    if isinstance(callee, func.Function) and len(callee.regions[0].blocks) == 1:
        duplicate = callee.clone()
        _replace(call.results, _splice(duplicate.entry, call.operands, call))
        erase_together([call, duplicate])


def _first_trip(loop: scf.Loop | scf.ParallelLoop) -> list[Value]:
    """The arguments of the body on its first trip. A start that is computed counts as 0."""
    if isinstance(loop, scf.For):
        return [loop.lower, *loop.initial]
    carried = loop.initial if isinstance(loop, scf.Loop) else ()
    count = len(loop.body.arguments) - len(carried)
    starts: Sequence[object] = [0] * count
    if isinstance(loop, affine.For | affine.Parallel):
        starts = loop.lower_map.results[:count]
    elif isinstance(loop, scf.ParallelLoop):
        starts = loop.lowers

    def value_of(start: object) -> Value:
        if isinstance(start, Value):
            return start
        assert loop.block
        constant = arith.Constant.integer(start if isinstance(start, int) else 0, INDEX)
        loop.block.insert(constant, loop)
        return constant.result

    return [*map(value_of, starts), *carried]


def _inline(op: Operation, region: Region) -> None:
    """Runs a region of the op once, in its place."""
    body, arguments = region.blocks[0], []
    if isinstance(op, scf.Loop | scf.ParallelLoop):
        arguments = _first_trip(op)
    elif isinstance(op, scf.While):
        _, *arguments = _splice(body, op.operands, op)
        body = op.regions[1].blocks[0]
    elif op.name == "async.execute":
        for user in op.results[0].users:
            if user.name == "async.await":
                user.erase()
    _replace(op.results, _splice(body, arguments, op))
    op.erase()


def _call_by_name(op: func.CallIndirect, callee: func.Constant) -> None:
    assert op.block
    types = [result.type for result in op.results]
    call = func.Call(
        op.arguments, types, {"callee": callee.attributes["value"]}, segments=[len(op.arguments)]
    )
    op.block.insert(call, op)
    _replace(op.results, call.results)
    op.erase()


def _jump(op: Operation, target: Block, values: Sequence[Value]) -> None:
    assert op.block
    op.block.insert(cf.Branch(values, successors=[target], segments=[len(values)]), op)
    op.erase()


def _is_only_way_in(jump: cf.Branch) -> bool:
    target = jump.successors[0]
    assert target.region
    return [block for block in target.region.blocks if target in _targets(block)] == [jump.block]


def _join(jump: cf.Branch) -> None:
    """Puts the ops of a jump's target in its place."""
    target = jump.successors[0]
    _replace(target.arguments, jump.operands)
    for op in target:
        op.move_before(jump)
    jump.erase()


def drop_unreachable_blocks(region: Region) -> None:
    """Erases the blocks that no path from the entry reaches."""
    reached = region.blocks[:1]
    for block in reached:
        reached += [target for target in dict.fromkeys(_targets(block)) if target not in reached]
    erase_together(op for block in region.blocks if block not in reached for op in block)
    region.blocks = [block for block in region.blocks if block in reached]


def _targets(block: Block) -> list[Block]:
    return block.last.successors if block.last else []
