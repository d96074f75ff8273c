"""Turns `cf` blocks back into the loops and branches that they spell, in a copy of the new code.

The result does the same wherever it is defined. An `scf.for` is undefined in more cases than its
blocks, as when its step is not positive, so the old code is never raised.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...ir import Block, Operation, Region, Value
from ...ir.dialects import arith, cf, memref, scf

Jumps = Mapping[Block, Sequence[Operation]]  # those that lead to each block


def raise_blocks(region: Region) -> None:
    """Edits the region until no pattern of blocks is left."""
    while len(region.blocks) > 1:
        jumps: dict[Block, list[Operation]] = defaultdict(list)
        for end in filter(None, (block.last for block in region.blocks)):
            for successor in end.successors:
                jumps[successor].append(end)
        steps = (_join, _raise_loop, _raise_branch)
        tries = (step(block, jumps) for block in region.blocks for step in steps)
        if not (gone := next(filter(None, tries), None)):
            return
        region.blocks = [block for block in region.blocks if block not in gone]


def _join(block: Block, jumps: Jumps) -> list[Block]:
    """Appends the one successor, if nothing else leads there. Gives the blocks that go."""
    jump = block.last
    if not isinstance(jump, cf.Branch) or len(jumps[following := jump.successors[0]]) > 1:
        return []
    if following is block:
        return []
    for argument, value in zip(following.arguments, jump.values):
        argument.replace_uses(value)
    for op in list(following):
        op.move_before(jump)
    jump.erase()
    return [following]


def _only_jump_from(arm: Block, jumps: Jumps) -> cf.Branch | None:
    """The end of a block that has one way in and one way out, and so can be a region."""
    has_stack = any(op.walk(memref.Alloca) for op in arm)
    is_plain = len(jumps[arm]) == 1 and not arm.arguments and not has_stack
    return arm.last if is_plain and isinstance(arm.last, cf.Branch) else None


def _region_of(ops: Sequence[Operation], yielded: Sequence[Value], body: Block) -> Region:
    body.insert(end := scf.Yield.create(values=yielded))
    for op in ops:
        op.move_before(end)
    return Region([body])


def _put_ahead_of_jump(
    new: Operation, old: Operation, target: Block, passed: Sequence[Value]
) -> None:
    assert old.block
    jump = cf.Branch.create(values=passed)
    jump.successors, jump.origin, new.origin = [target], old.origin, old.origin
    old.block.insert(new, old)
    old.block.insert(jump, old)
    old.erase()


def _raise_loop(header: Block, jumps: Jumps) -> list[Block]:
    """A header that only tests `i < upper`, and a body that ends with `i + step`."""
    test, fork = header.first, header.last
    if not (isinstance(test, arith.CmpI) and isinstance(fork, cf.ConditionalBranch)):
        return []
    body, exit_ = fork.successors
    back, entries = _only_jump_from(body, jumps), [j for j in jumps[header] if j.block is not body]
    if not (back and back.successors == [header] and back.values and len(entries) == 1):
        return []
    (entry,), (variable, *carried), increment = entries, header.arguments, back.values[0].op
    if not (isinstance(entry, cf.Branch) and isinstance(increment, arith.AddI)):
        return []
    is_counted = test.predicate == "slt" and test.lhs is variable is increment.lhs
    is_plain = test.next is fork and fork.operands == (test.result,) and len(test.result.users) == 1
    are_fixed = all(each.block not in (header, body) for each in (test.rhs, increment.rhs))
    is_local = all(user is test or user.ancestor_in(body) for user in variable.users)
    if not (is_counted and is_plain and are_fixed and is_local) or "nuw" in increment.overflow:
        return []
    inside = Block([argument.type for argument in header.arguments])
    loop = scf.For.create(
        lower=entry.values[0],
        upper=test.rhs,
        step=increment.rhs,
        initial=entry.values[1:],
        outputs=[value.type for value in carried],
        regions=[_region_of(list(body)[:-1], back.values[1:], inside)],
    )
    for op in (back, fork, test):
        op.erase()
    for old, within, after in zip(header.arguments, inside.arguments, (None, *loop.results)):
        within.name = old.name
        for user in old.users:
            user.replace_operand(old, after if after and not user.ancestor_in(inside) else within)
    _put_ahead_of_jump(loop, entry, exit_, ())
    return [header, body]


def _raise_branch(block: Block, jumps: Jumps) -> list[Block]:
    """Two arms that meet again. The second may be a jump straight to where they do."""
    fork = block.last
    if not isinstance(fork, cf.ConditionalBranch):
        return []
    first, second = (_only_jump_from(arm, jumps) for arm in fork.successors)
    if not first:
        return []
    (meeting,) = first.successors
    if fork.successors[1] is not meeting and not (second and second.successors == [meeting]):
        return []
    ends = [first] if fork.successors[1] is meeting or not second else [first, second]
    arms = [end.block for end in ends if end.block]
    regions = [_region_of(list(arm)[:-1], end.values, Block()) for arm, end in zip(arms, ends)]
    regions += [_region_of((), fork.if_false, Block())] if len(ends) == 1 else []
    types = [argument.type for argument in meeting.arguments]
    branch = scf.If.create(condition=fork.condition, outputs=types, regions=regions)
    for end in ends:
        end.erase()
    _put_ahead_of_jump(branch, fork, meeting, branch.results)
    return arms
