"""The fuzzer finds the bugs of a user's pattern, though the checker undoes each wrong edit."""

import pytest
from unview.equivalence import Program, assert_refines, fuzz
from unview.equivalence.fuzzing.crashes import headline_of_crash
from unview.ir.dialects import memref, views
from unview.rewrites import Replace, pattern


def load_from_the_source(bug):
    """Folds a load through a static subview that keeps its rank."""

    @pattern("fold-subview-load", root=memref.Load)
    def fold(load, builder):
        view = load.memref.op
        if not isinstance(view, views.Subview) or len(view.operands) > 1:
            return None
        if view.source.type.rank != len(load.indices):
            return None
        offsets = [0 if bug == "offset" else offset for offset in view.offsets]
        steps = [1 if bug == "step" else step for step in view.steps]
        indices = load.indices[::-1] if bug == "order" else load.indices
        scaled = map(builder.muli, indices, steps)
        return Replace([builder.load(view.source, list(map(builder.addi, scaled, offsets)))])

    return fold


STEPPED = Program("""// args: 1
func.func @f(%m: memref<8xi32>, %i: index) -> i32 {
  %v = memref.subview %m[1] [3] [2] : memref<8xi32> to memref<3xi32, strided<[2], offset: 1>>
  %x = memref.load %v[%i] : memref<3xi32, strided<[2], offset: 1>>
  return %x : i32
}
""")


def test_a_refuted_edit_fails_the_assertion_unless_that_is_turned_off():
    assert_refines(STEPPED, load_from_the_source(None))
    assert_refines(STEPPED, load_from_the_source("step"), report_refuted=False)
    with pytest.raises(AssertionError, match="wrong edit: fold-subview-load on line 4"):
        assert_refines(STEPPED, load_from_the_source("step"))


@pytest.mark.slow
@pytest.mark.parametrize("bug", ["offset", "step", "order"])
def test_a_planted_bug_is_found_and_shrunk(bug):
    findings = fuzz(load_from_the_source(bug), examples=500).findings
    assert {finding.kind for finding in findings} == {"wrong edit"}
    assert min(finding.program.count("\n") for finding in findings) < 20


@pytest.mark.parametrize(
    ("errors", "headline"),
    [
        ("error: x\nopt: a.cpp:3: Assertion `i < n' failed.\n", "Assertion `i < n' failed"),
        (
            "PLEASE submit a bug report\n#0 0x00007f0000001234 (/lib/libc.so.6+0x3c050)\n"
            "#1 0x00007f0000005678 mlir::Value::getType() const (/lib/libMLIR.so+0x5678)\n",
            "in mlir::Value::getType",
        ),
        ('Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 3\n', "KeyError: 3"),
    ],
)
def test_the_headline_of_a_crash_is_its_assertion_or_its_top_frame(errors, headline):
    assert headline_of_crash(errors) == headline
