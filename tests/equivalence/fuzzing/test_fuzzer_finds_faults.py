"""Each fault here once gave wrong output. With its fix undone, generated programs must show it."""

import functools

import pytest
from support import prover_off
from unview.analysis import base_of
from unview.analysis.accesses import callers, chains
from unview.analysis.outcomes import VIEW_WITHIN_BASE
from unview.analysis.planning import aliasing, effects
from unview.equivalence import programs
from unview.equivalence.fuzzing.campaign import BATCH_SIZE, generate
from unview.equivalence.fuzzing.shrinking import Shrinker
from unview.equivalence.fuzzing.subjects import OwnPasses, try_program
from unview.ir import parse
from unview.ir.dialects import arith, func, linalg, views
from unview.rewrites.passes import lower_linalg
from unview.rewrites.passes.forward_copies import guards as forwarding
from unview.rewrites.passes.shared import elements

LIMIT = 5000


def assume_any_base_holds_its_views(monkeypatch):
    def assume(scope, cast, base):
        scope.assumptions.add(VIEW_WITHIN_BASE)

    monkeypatch.setattr(elements, "assume_within_base", assume)
    prover_off(monkeypatch)  # the checker is a second line of defence


def see_only_direct_calls(monkeypatch):
    named_by = callers.symbols_named_by
    monkeypatch.setattr(
        callers, "symbols_named_by", lambda op: named_by(op) if isinstance(op, func.Call) else ()
    )


def see_late_regions_only_in_the_buffers_block(monkeypatch):
    deferred_by = chains.deferred_by

    def in_one_block(op, buffer):
        return deferred_by(op, buffer) if op.ancestor_in(buffer.block) else None

    monkeypatch.setattr(aliasing, "deferred_by", in_one_block)
    monkeypatch.setattr(forwarding, "deferred_by", in_one_block)
    prover_off(monkeypatch)


def miss_late_regions_in_callees(monkeypatch):
    monkeypatch.setattr(effects, "deferred_by", lambda op, argument: None)
    prover_off(monkeypatch)


def take_a_bitcast_of_a_memref_for_arithmetic(monkeypatch):
    # Only for the passes: the interpreter must go on running it as a view.
    rewrite = OwnPasses.rewrite

    def rewrite_as_arithmetic(self, text, before, trial):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(arith.Conversion, "is_modelled", True)
            patch.setattr(arith.Conversion, "accesses", lambda op: [], raising=False)
            rewrite(self, text, parse(text), trial)

    monkeypatch.setattr(OwnPasses, "rewrite", rewrite_as_arithmetic)


def trust_any_static_target_above_its_guard(monkeypatch):
    def is_static(case):
        return all(
            case.scope.layout(value).is_static
            for value in (case.home, base_of(case.home), case.anchor)
        )

    monkeypatch.setattr(forwarding, "_is_valid_without_the_copy", is_static)
    prover_off(monkeypatch)


def trust_subview_indices_that_are_off_by_one(monkeypatch):
    source_indices = views.Subview.source_indices

    def off_by_one(self, *arguments):
        indices = source_indices(self, *arguments)
        return [*indices[:-1], *(index + 1 for index in indices[-1:])]

    monkeypatch.setattr(views.Subview, "source_indices", off_by_one)
    monkeypatch.setattr(elements, "_is_same_address", lambda *_: True)
    prover_off(monkeypatch)


# Each fault, with a word that a program needs to show it. Programs without the word are skipped, to
# save time.
FAULTS = {
    assume_any_base_holds_its_views: "reinterpret_cast",
    see_only_direct_calls: "call_indirect",
    see_late_regions_only_in_the_buffers_block: "async.execute",
    miss_late_regions_in_callees: "async.execute",
    take_a_bitcast_of_a_memref_for_arithmetic: "arith.bitcast",
    trust_any_static_target_above_its_guard: "@exit",
    trust_subview_indices_that_are_off_by_one: "memref.subview",
}
SUBJECT = OwnPasses("default", assume_no_alias=True)


@functools.cache
def batch(seed, number):
    return generate(programs(assume_no_alias=True), seed, number)


def first_wrong_output(word, seed=0):
    """The number of the first program that gets wrong output, the program, and its trial."""
    for count in range(LIMIT):
        program = batch(seed, count // BATCH_SIZE)[count % BATCH_SIZE]
        if word in program.text:
            trial = try_program(program, SUBJECT)
            if trial.failure and trial.failure.kind == "wrong output":
                return count + 1, program, trial
    pytest.fail(f"nothing is found in {LIMIT} programs")


@pytest.mark.parametrize("undo", FAULTS, ids=lambda undo: undo.__name__)
@pytest.mark.slow
def test_the_fault_is_found_and_shrunk(undo):
    with pytest.MonkeyPatch.context() as monkeypatch:
        undo(monkeypatch)
        _, program, trial = first_wrong_output(FAULTS[undo])
        shrunk, _ = Shrinker(program, trial, SUBJECT, calls=100).shrink()
    assert len(shrunk.text) < len(program.text) and shrunk.text.count("\n") < 40
    assert not try_program(program, SUBJECT).failure


def test_a_fault_in_lowering_linalg_is_found_and_shrunk_to_one_op(monkeypatch):
    indices = lower_linalg._indices
    monkeypatch.setattr(lower_linalg, "_indices", lambda *given: indices(*given)[::-1])
    prover_off(monkeypatch)
    subject = OwnPasses("lower-linalg", assume_no_alias=True)
    generated = (each for number in range(LIMIT // BATCH_SIZE) for each in batch(0, number))
    trials = ((each, try_program(each, subject)) for each in generated if "^bb0(%in" in each.text)
    program, trial = next(pair for pair in trials if pair[1].failure)
    shrunk, _ = Shrinker(program, trial, subject, calls=100).shrink()
    assert len(shrunk.text) < len(program.text)
    assert len(parse(shrunk.text).walk(linalg.Structured)) == 1
