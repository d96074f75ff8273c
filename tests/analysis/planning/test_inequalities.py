"""The checker refuses wrong rewrites. It and the passes' arithmetic agree with enumeration."""

import itertools
import math
import random

import pytest
import z3
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from planted import BUGS, PLANTED, copy_pattern
from support import ROOT, prover_off
from unview.analysis.planning import inequalities as facts_module
from unview.analysis.planning import polynomials as poly
from unview.analysis.planning.inequalities import Inequalities
from unview.equivalence import check, programs
from unview.ir import parse
from unview.ir.dialects import arith, memref
from unview.rewrites import Replace, optimize, pattern
from unview.rewrites.builder import PatternBuilder
from unview.rewrites.passes import scalarize
from unview.rewrites.passes.shared.diophantine import is_solvable

WINDOWS = """
func.func @f(%a: memref<5x6xi32>, %b: memref<6x9xi32>) {
  %s = memref.reinterpret_cast %a to offset: [7], sizes: [3, 3], strides: [6, 1] : memref<5x6xi32> to memref<3x3xi32, strided<[6, 1], offset: 7>>
  %t = memref.reinterpret_cast %b to offset: [15], sizes: [3, 3], strides: [9, -2] : memref<6x9xi32> to memref<3x3xi32, strided<[9, -2], offset: 15>>
  memref.copy %s, %t : memref<3x3xi32, strided<[6, 1], offset: 7>> to memref<3x3xi32, strided<[9, -2], offset: 15>>
  return
}"""


def is_refuted(before, module):
    return check(parse(before), parse(str(module)))[0].status == "refuted"


def test_the_pattern_is_proved_when_it_has_no_bug():
    module = parse(WINDOWS)
    assert optimize(module, copy_pattern()).applied
    assert not is_refuted(WINDOWS, module)


@pytest.mark.parametrize("bug", BUGS)
def test_planted_bug_is_refused_and_is_a_real_bug(bug, monkeypatch):
    module = parse(WINDOWS)
    (remark,) = optimize(module, PLANTED[bug]).remarks
    assert remark.code in ("proof-refuted", "proof-unknown")
    assert str(module) == str(parse(WINDOWS))
    prover_off(monkeypatch)
    optimize(module, PLANTED[bug])
    assert is_refuted(WINDOWS, module)


BUILDER_BUGS = {
    "addi": lambda self, a, b: PatternBuilder.muli(self, a, b),
    "subi": lambda self, a, b: PatternBuilder.addi(self, a, b),
    "muli": lambda self, a, b: self.index(a),
    "index": lambda self, n, index=PatternBuilder.index: index(self, 5 if n == 6 else n),
    "store": lambda self, value, buffer, indices, store=PatternBuilder.store: store(
        self, value, buffer, indices[::-1]
    ),
}


@pytest.mark.parametrize("method", BUILDER_BUGS)
def test_bug_in_the_builder_is_refused(method, monkeypatch):
    monkeypatch.setattr(PatternBuilder, method, BUILDER_BUGS[method])
    log = optimize(parse(WINDOWS), "elide-copies")
    assert [remark.code[:6] for remark in log.remarks] == ["proof-"]


def test_refutation_gives_a_witness():
    (remark,) = optimize(parse(WINDOWS), PLANTED["right-address-out-of-bounds"]).remarks
    assert remark.code == "proof-refuted"
    assert remark.message.startswith("it is false that ")
    assert "in dimension 1 of %a (at i = " in remark.message


FILLED_THEN_COPIED = """
func.func @f(%x: f32, %n: index, %out: memref<1x?x1xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %t = memref.alloca() : memref<1x3x1xf32>
  %v = memref.subview %t[0, 0, 0] [1, 3, 1] [1, 1, 1] : memref<1x3x1xf32> to memref<3x1xf32, strided<[1, 1]>>
  %s = memref.alloca() : memref<3x1xf32>
  scf.for %i = %c0 to %c3 step %c1 {
    memref.store %x, %s[%i, %c0] : memref<3x1xf32>
  }
  memref.copy %s, %v : memref<3x1xf32> to memref<3x1xf32, strided<[1, 1]>>
  %flag = arith.cmpi ne, %n, %c0 : index
  scf.if %flag {
    memref.copy %t, %out : memref<1x3x1xf32> to memref<1x?x1xf32>
  }
  return
}"""


def test_a_fill_in_the_place_of_a_copy_of_one_value_is_never_called_wrong():
    remarks = optimize(parse(FILLED_THEN_COPIED)).remarks
    codes = {remark.code for remark in remarks if remark.pattern == "repeat-fill"}
    assert codes and "proof-refuted" not in codes


def test_bug_in_scalarize_is_refused(monkeypatch):
    text = (ROOT / "tests/rewrites/passes/to_scalars.mlir").read_text().split("// -----")[0]
    widen = scalarize._Threading._widen
    monkeypatch.setattr(
        scalarize._Threading, "_widen", lambda self, op, state: widen(self, op, state) and {}
    )
    module = parse(text)
    assert [remark.code for remark in optimize(module, "scalarize").remarks] == ["proof-unknown"]
    assert str(module) == str(parse(text))


@pytest.mark.parametrize(("factor", "code"), [(2, "double"), (3, "proof-refuted")])
def test_integer_rewrite_is_proved_modulo_the_width(factor, code):
    @pattern("double", arith.AddI)
    def double(op, builder):
        return Replace([builder.muli(op.lhs, factor)])

    module = parse(
        "func.func @f(%x: index) -> index {\n%y = arith.addi %x, %x : index\nreturn %y : index\n}"
    )
    assert [remark.code for remark in optimize(module, double).remarks] == [code]


def test_division_that_may_be_by_zero_is_refused():
    @pattern("hoist", memref.Load)
    def needless_division(op, builder):
        index = op.indices[0]
        nothing = builder.muli(builder.divsi(1, index), builder.subi(index, index))
        return Replace([builder.load(op.memref, [builder.addi(index, nothing)])])

    text = "func.func @f(%m: memref<4xi8>, %i: index) -> i8 {\n%x = memref.load %m[%i] : memref<4xi8>\nreturn %x : i8\n}"
    assert [remark.code for remark in optimize(parse(text), needless_division).remarks] == [
        "proof-refuted"
    ]


def test_spent_budget_is_a_refusal(monkeypatch):
    monkeypatch.setattr(facts_module, "PROOF_STEPS", 0)
    log = optimize(
        parse((ROOT / "tests/cases/dynamic_cast_offset.mlir").read_text()), "elide-copies"
    )
    assert [remark.code for remark in log.remarks] == ["proof-budget"]


small = st.integers(-3, 3)
polynomials = st.lists(
    st.tuples(small, st.lists(st.integers(0, 3), max_size=2)), min_size=1, max_size=4
)


@settings(max_examples=600)
@given(
    st.lists(st.tuples(small, st.integers(0, 4)), min_size=3, max_size=3),
    st.lists(polynomials, min_size=3, max_size=5),
)
def test_a_proved_inequality_holds_at_every_point(ranges, shapes):
    def build(shape, values):
        return sum(c * math.prod(values[k % len(values)] for k in factors) for c, factors in shape)

    facts = Inequalities()
    symbols = [facts.symbol(f"x{k}", low, low + width) for k, (low, width) in enumerate(ranges)]
    dividend, goal, *given_shapes = shapes
    shift = 1 - ranges[0][0]
    symbols.append(facts.quotient(build(dividend, symbols), symbols[0] + shift))
    for shape in given_shapes:
        facts.assume(build(shape, symbols))
    points = [
        (*p, build(dividend, p) // (p[0] + shift))
        for p in itertools.product(*(range(a, a + n + 1) for a, n in ranges))
    ]
    values = [build(goal, p) for p in points if all(build(shape, p) >= 0 for shape in given_shapes)]
    assume(values)
    # One less than the true minimum is the hardest false claim.
    assert not facts.holds(build(goal, symbols) - min(values) - 1)


@given(
    st.lists(st.tuples(st.integers(-9, 9), small, st.integers(0, 3)), max_size=4),
    st.integers(-20, 20),
)
def test_diophantine_search_matches_enumeration(unknowns, total):
    weights, ranges = [w for w, _, _ in unknowns], [(low, low + n) for _, low, n in unknowns]
    points = itertools.product(*(range(low, high + 1) for low, high in ranges))
    assert is_solvable(weights, ranges, total) == any(
        sum(w * x for w, x in zip(weights, p)) == total for p in points
    )


@pytest.mark.slow
def test_a_proved_copy_matches_enumeration():
    """Random loop nests near the right one, against the pairs of addresses that the copy moves."""
    outcomes = set()
    nudge = st.sampled_from([0] * 14 + [1, -1])

    @settings(max_examples=500)
    @given(
        st.integers(1, 3),
        st.integers(1, 3),
        st.integers(0, 2),
        st.integers(0, 2),
        st.lists(nudge, min_size=12, max_size=12),
        st.booleans(),
    )
    def compare(rows, columns, top, left, nudges, spills):
        view = f"memref<{rows}x{columns}xi8, strided<[5, 1], offset: {top * 5 + left}>>"
        module = parse(f"""func.func @f(%a: memref<{rows}x{columns}xi8>, %b: memref<5x5xi8>) {{
          %v = memref.subview %b[{top}, {left}] [{rows}, {columns}] [1, 1] : memref<5x5xi8> to {view}
          memref.copy %a, %v : memref<{rows}x{columns}xi8> to {view}
          return
        }}""")
        right = [0, rows, 0, columns, 0, 1, 0, 1, top - spills, 1, left + 5 * spills, 1]
        i0, i1, j0, j1, *forms = (a + b for a, b in zip(right, nudges))

        def indices(i, j, add, multiply):
            return [
                add(forms[2 * k], multiply(x, forms[2 * k + 1])) for k, x in enumerate((i, j, i, j))
            ]

        @pattern("guess", memref.Copy)
        def guess(copy, builder):
            with builder.loop(i0, i1) as i, builder.loop(j0, j1) as j:
                at = indices(i, j, builder.addi, builder.muli)
                builder.store(builder.load(copy.source, at[:2]), copy.target.op.source, at[2:])
            return Replace()

        moves = [
            indices(i, j, int.__add__, int.__mul__) for i in range(i0, i1) for j in range(j0, j1)
        ]
        is_right = sorted(moves) == [
            [i, j, top + i, left + j] for i in range(rows) for j in range(columns)
        ]
        is_proved = bool(optimize(module, guess).applied)
        assert is_right or not is_proved
        outcomes.add(is_proved)

    compare()
    assert outcomes == {True, False}


@pytest.mark.slow
def test_z3_confirms_a_sample_of_claims(monkeypatch):
    claims, holds = [], Inequalities.holds

    def recording(self, goal):
        if (proved := holds(self, goal)) and self.interval(goal)[
            0
        ] < 0:  # it took more than plain bounds
            claims.append((list(self.bounds), list(self.relations), dict(self.quotients), goal))
        return proved

    monkeypatch.setattr(Inequalities, "holds", recording)

    @settings(max_examples=400)
    @given(programs(views_only=True))
    def collect(program):
        optimize(parse(program.text))

    collect()
    answers = []
    for bounds, relations, quotients, goal in random.Random(0).sample(claims, 300):
        symbols = z3.IntVector("x", len(bounds))

        def term(polynomial, symbols=symbols):
            return z3.IntVal(0) + sum(
                c * math.prod(symbols[s] for s in m) for m, c in poly.terms_of(polynomial)
            )

        solver = z3.Solver()
        solver.set("rlimit", 300_000)
        solver.add(*(z3.And(low <= x, x <= high) for x, (low, high) in zip(symbols, bounds)))
        solver.add(*(term(relation) >= 0 for relation in relations), term(goal) < 0)
        for symbol, (dividend, divisor) in quotients.items():
            remainder = term(dividend) - symbols[symbol] * term(divisor)
            solver.add(remainder >= 0, remainder < term(divisor))
        answers.append(solver.check())
    assert z3.sat not in answers
    assert answers.count(z3.unsat) >= 280


def test_moving_an_effect_is_refused():
    @pattern("reorder", memref.Load)
    def reorder(load, builder):
        builder.move(load.next, load)
        return Replace([builder.load(load.memref, load.indices)])

    text = """func.func @f(%m: memref<i8>, %y: i8) -> i8 {
      %x = memref.load %m[] : memref<i8>
      memref.store %y, %m[] : memref<i8>
      return %x : i8
    }"""
    module = parse(text)
    assert [remark.code for remark in optimize(module, reorder).remarks] == ["proof-refuted"]
    assert str(module) == str(parse(text))
