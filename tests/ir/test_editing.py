"""Finding, erasing and editing ops, and undoing the edits."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unview.ir import (
    I32,
    INDEX,
    Block,
    IntegerAttr,
    MemRefType,
    Operation,
    Region,
    StillUsed,
    Value,
    parse,
)
from unview.ir.core import erase_together
from unview.ir.dialects import arith, memref, scf, views
from unview.ir.journal import Journal

TEXT = """\
func.func @f(%a: memref<4xindex>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0) -> (index) {
    %x = memref.load %a[%i] : memref<4xindex>
    %y = arith.addi %sum, %x : index
    memref.store %y, %a[%i] : memref<4xindex>
    scf.yield %y : index
  }
  cf.br ^exit(%total : index)
^exit(%r: index):
  return %r : index
}
"""


def test_walk_finds_the_ops_of_a_class_in_order():
    module = parse(TEXT)
    assert [op.value for op in module.walk(arith.Constant)] == [0, 1]
    assert [op.name for op in module.walk(memref.Access)] == ["memref.load", "memref.store"]
    assert [op.name for op in module.walk((scf.For, arith.AddI))] == ["scf.for", "arith.addi"]
    assert module.walk(type(module)) == [module]
    assert module.walk(memref.Copy) == []


def test_an_op_name_is_declared_once():
    with pytest.raises(ValueError, match=r"arith\.addi is declared already, by AddI"):

        class Again(Operation):
            name = "arith.addi"

    assert Operation.registry["arith.addi"] is arith.AddI


def test_an_op_that_is_still_used_is_not_erased():
    module = parse(TEXT)
    (load,) = module.walk(memref.Load)
    with pytest.raises(StillUsed, match=r"%x is erased while arith\.addi still uses it"):
        load.erase()
    assert str(module) == TEXT


def test_ops_that_only_use_one_another_are_erased_together():
    module = parse(TEXT)
    (loop,) = module.walk(scf.For)
    bound = loop.upper
    erase_together([loop, loop.next])
    assert not module.walk(memref.Load) and not bound.is_used


def test_an_op_forgets_what_it_worked_out_from_a_type_that_changes():
    module = parse("""func.func @f(%a: memref<1x4xi32>) {
      %v = memref.subview %a[0, 0] [1, 4] [1, 1] : memref<1x4xi32> to memref<1x4xi32, strided<[4, 1]>>
      return
    }""")
    (view,) = module.walk(views.Subview)
    assert view.kept == [0, 1]
    with Journal() as journal:
        view.result.type = MemRefType((4,), I32)
        assert view.kept == [1]
    journal.undo()
    assert view.kept == [0, 1]


def erase_if_unused(op, value, block):
    if not any(result.is_used for result in op.results) and not op.regions:
        op.erase()


def move_to_end(op, value, block):
    if block.parent is not op and op not in block.parent.ancestors():
        op.detach()
        block.insert(op)


def move_up(op, value, block):
    if op.previous:
        op.move_before(op.previous)


def add_region(op, value, block):
    op.regions.append(Region([Block([INDEX])]))
    op.regions[-1].parent = op


EDITS = [
    erase_if_unused,
    move_to_end,
    move_up,
    add_region,
    lambda op, value, block: op.attributes.update(tag=IntegerAttr(1)),
    lambda op, value, block: op.attributes.pop("value", None),
    lambda op, value, block: setattr(op, "attributes", {}),
    lambda op, value, block: setattr(op, "operands", [value, *op.operands[1:]]),
    lambda op, value, block: setattr(op, "loc", "loc(unknown)"),
    lambda op, value, block: setattr(value, "type", I32),
    lambda op, value, block: setattr(value, "name", "renamed"),
    lambda op, value, block: value.replace_uses(block.add_argument(value.type)),
    lambda op, value, block: block.arguments.clear(),
    lambda op, value, block: block.locations.setdefault(0, "loc(unknown)"),
    lambda op, value, block: block.region.append(Block()),
    lambda op, value, block: block.region.blocks.reverse(),
    lambda op, value, block: block.insert(op.clone()),
    lambda op, value, block: block.insert(arith.AddI.create(lhs=value, rhs=value, result=INDEX)),
    lambda op, value, block: op.results.append(Value(INDEX, op, len(op.results))),
    lambda op, value, block: op.results.clear(),
    lambda op, value, block: op.regions.clear(),
    lambda op, value, block: op.successors.append(block),
    lambda op, value, block: op.detach(),
]


def state_of(part):
    fields = dict(vars(part))
    for name in part.containers:
        fields[name] = fields[name].copy()
    if isinstance(part, Value):
        fields["_users"] = Counter(part._users)
    return fields


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.data())
def test_any_edits_are_undone(data):
    module = parse(TEXT)
    ops = module.walk()
    regions = [region for op in ops for region in op.regions]
    blocks = [block for region in regions for block in region.blocks]
    values = [value for op in ops for value in op.defined_values()]
    parts = [*ops, *regions, *blocks, *values]
    before = list(map(state_of, parts))
    steps = st.tuples(*map(st.sampled_from, (EDITS, ops[1:], values, blocks)))
    with Journal() as journal:
        for edit, *arguments in data.draw(st.lists(steps, min_size=1, max_size=12)):
            edit(*arguments)
    journal.undo()
    assert list(map(state_of, parts)) == before
    assert str(module) == TEXT
