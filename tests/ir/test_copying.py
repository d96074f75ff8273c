"""Deep copies and pickles of the IR."""

import copy
import pickle

import pytest
from support import ROOT, SHARED, needs_shared
from unview.ir import INDEX, Operand, Operation, Result, parse, verify
from unview.ir.dialects import arith
from unview.ir.journal import Journal
from unview.ir.types import UNSTATED
from unview.rewrites import optimize


class Twice(Operation):
    name = "copying.twice"
    syntax = " $operand"
    operand = Operand(INDEX)
    result = Result(INDEX)


TEXT = """\
#map = affine_map<(d0) -> (d0 + 1)>
func.func @f(%a: memref<?xf32> loc(#here), %i: index) -> index {
  %next = affine.apply #map(%i) loc(#here)
  %double = copying.twice %next
  %unused = other.opaque %a with clauses
  "other.generic"(%a) <{kind = 1 : i64}> : (memref<?xf32>) -> ()
  cf.br ^exit(%double : index)
^exit(%r: index):
  return %r : index
}
#here = loc("model.py":3:4)
"""

each_way = pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda ir: pickle.loads(pickle.dumps(ir))], ids=["copy", "pickle"]
)


def parts(root):
    """Every object that can be reached from the ops in `root`."""
    found = set()
    for op in root.walk():
        found |= {op, *op.operands, *op.defined_values(), *op.successors, *op.regions}
        found |= {block for region in op.regions for block in region.blocks}
        found |= {user for value in op.defined_values() for user in value.users}
    return found


@each_way
def test_a_copy_keeps_everything_and_shares_nothing(duplicate):
    module = parse(TEXT, "model.mlir")
    twin = duplicate(module)
    verify(twin)
    assert str(twin) == str(module)
    assert twin.header and twin.footer
    described = [(type(op), op.location) for op in module.walk()]
    assert [(type(op), op.location) for op in twin.walk()] == described
    assert len(parts(twin)) == len(parts(module))
    assert not parts(twin) & parts(module)
    assert twin.walk(Twice)[0].next.results[0].type is UNSTATED


@each_way
def test_a_copy_of_an_op_stands_in_a_copy_of_its_module(duplicate):
    module = parse(TEXT)
    for op in module.walk()[1:]:
        twin = duplicate(op)
        *_, outermost = twin.ancestors()
        assert str(outermost) == str(module)
        assert twin in parts(outermost) - parts(module)


@each_way
def test_parts_that_are_copied_together_stay_together(duplicate):
    module = parse(TEXT)
    (op,) = module.walk(Twice)
    value, twin, detached = duplicate((op.operand, module, op.clone()))
    assert twin.walk(Twice)[0].operand is value is detached.operand
    assert detached.block is None


@each_way
def test_edits_to_a_copy_are_journaled(duplicate):
    twin = duplicate(parse(TEXT))
    with Journal() as journal:
        twin.walk(Twice)[0].previous.attributes.clear()
    journal.undo()
    assert str(twin) == str(parse(TEXT))


@each_way
def test_a_copy_optimizes_as_the_original_does(duplicate):
    module = parse((ROOT / "examples/policy.mlir").read_text())
    before, twin = str(module), duplicate(module)
    optimize(twin)
    assert str(module) == before != str(twin)
    optimize(module)
    assert str(module) == str(twin)


@each_way
def test_a_long_chain_needs_no_recursion(duplicate):
    sums = "".join(f"%v{k + 1} = arith.addi %v{k}, %v{k} : index\n" for k in range(1000))
    module = parse(f"func.func @f(%v0: index) {{\n{sums}return\n}}")
    assert len(duplicate(module).walk(arith.AddI)) == 1000


@needs_shared
@each_way
def test_densenet(duplicate):
    module = parse((SHARED / "models/net_densenet121.linalg.mlir").read_text())
    assert str(duplicate(module)) == str(module)
