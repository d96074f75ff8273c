"""Loops that carry buffers, with and without ownership flags, and the wrong twins of each."""

from itertools import product

import pytest
from unview.equivalence import check
from unview.ir import parse
from unview.ir.dialects import memref, scf
from unview.rewrites import optimize
from unview.rewrites.passes import uncarry_buffers
from unview.rewrites.passes.uncarry_buffers.guards import Carried

T = "memref<4xi32>"
COPY_OUT = f"memref.copy %r#0, %out : {T} to {T}"
WRITE_OUT = f"affine.store %seven, %out[0] : {T}"
WRITE_RESULT = f"affine.store %seven, %r#0[0] : {T}"


def shifted(source, target):
    return f"""affine.for %i = 0 to 4 {{
      %x = affine.load {source}[3 - %i] : {T}
      %y = arith.addi %x, %seven : i32
      affine.store %y, {target}[%i] : {T}
    }}"""


def release(buffer, flag):
    return f"""%base:4 = memref.extract_strided_metadata {buffer}
      : {T} -> memref<i32>, index, index, index
    scf.if {flag} {{ memref.dealloc %base#0 : memref<i32> }}"""


def program(
    trips="%c3", after=COPY_OUT, *, first="", last="", owned=None, start="%a", affine=False
):
    """`owned` is the first value of the ownership flag; with None, nothing is freed."""
    heading = f"affine.for %t = 0 to {trips}" if affine else f"scf.for %t = %c0 to {trips} step %c1"
    return f"""func.func @f(%a: {T}, %out: {T}, %n: index, %seven: i32) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %true = arith.constant true
      %false = arith.constant false
      {f"%own = memref.alloc() : {T} {shifted('%a', '%own')}" if start == "%own" else ""}
      %r:2 = {heading} iter_args(%state = {start}, %flag = {owned or "%false"}) -> ({T}, i1) {{
        {first}
        %next = memref.alloc() : {T}
        {shifted("%state", "%next")}
        {last}
        {release("%state", "%flag") if owned else ""}
        {"affine" if affine else "scf"}.yield %next, %true : {T}, i1
      }}
      {after}
      {release("%r#0", "%r#1") if owned else ""}
      return
    }}"""


def uncarried(text, passes="uncarry-buffers"):
    module = parse(text)
    return module, [remark.code for remark in optimize(module, passes).remarks]


def assert_one_buffer(text):
    module, codes = uncarried(text)
    assert set(codes) == {"buffer-uncarried"}
    assert not module.walk(scf.If)
    for alloc in module.walk(memref.Alloc):
        (free,) = (user for user in alloc.result.users if isinstance(user, memref.Dealloc))
        assert free.block is alloc.block
    assert all(isinstance(free.memref.op, memref.Alloc) for free in module.walk(memref.Dealloc))
    assert {verdict.status for verdict in check(parse(text), module)} <= {"proved", "tested"}


@pytest.mark.parametrize(
    ("trips", "owned", "affine"), list(product(("%c3", "%n"), (None, "%false"), (False, True)))
)
@pytest.mark.slow
def test_a_state_that_starts_as_an_argument(trips, owned, affine):
    assert_one_buffer(program(trips, owned=owned, affine=affine))


@pytest.mark.parametrize("owned", ["%false", "%true"])
@pytest.mark.slow
def test_a_state_that_starts_as_an_allocation(owned):
    assert_one_buffer(program("%n", owned=owned, start="%own"))


def test_the_result_of_a_loop_that_certainly_runs_is_its_own():
    assert_one_buffer(program(after=f"{WRITE_OUT}\n{WRITE_RESULT}\n{shifted('%r#0', '%out')}"))


def test_a_trip_may_write_its_output_once_it_has_read_the_state():
    assert_one_buffer(program("%n", last=WRITE_OUT, owned="%false"))


@pytest.mark.parametrize("owned", [None, "%false"])
def test_no_blocker_is_left(owned):
    _, codes = uncarried(program(owned=owned), "emitc")
    assert "buffer-uncarried" in codes
    assert not [code for code in codes if code.startswith("emitc-")]


WRONG_TWINS = {
    "the result may be the argument, and is written": program("%n", WRITE_RESULT + "\n" + COPY_OUT),
    "the result is the argument, and is written": program("%c0", WRITE_RESULT + "\n" + COPY_OUT),
    "the result may overlap the output": program("%n", shifted("%r#0", "%out")),
    "the argument may change before the result is read": program("%n", f"{WRITE_OUT}\n{COPY_OUT}"),
    "the argument may change before the state is read": program(first=WRITE_OUT),
    "the first trip writes the argument": program(last=f"affine.store %seven, %state[0] : {T}"),
    "the first trip frees the argument": program(owned="%true"),
}


@pytest.mark.parametrize("name", WRONG_TWINS)
def test_the_guards_and_the_checker_each_stop_a_wrong_twin(name, monkeypatch):
    assert uncarried(WRONG_TWINS[name])[1] == ["carried-buffer"]
    monkeypatch.setattr(Carried, "check_read_only", lambda *_: None)
    is_affine = name == "the result is the argument, and is written"  # its loop has no trips
    assert uncarried(WRONG_TWINS[name])[1] == ["proof-refuted" if is_affine else "proof-unknown"]


def test_a_result_that_another_result_shares_is_not_its_own(monkeypatch):
    text = f"""func.func @f(%a: {T}, %out: {T}, %seven: i32) {{
      %r:2 = affine.for %t = 0 to 3 iter_args(%state = %a, %other = %a) -> ({T}, {T}) {{
        %next = memref.alloc() : {T}
        {shifted("%state", "%next")}
        affine.yield %next, %next : {T}, {T}
      }}
      affine.store %seven, %r#1[0] : {T}
      {COPY_OUT}
      return
    }}"""
    monkeypatch.setattr(Carried, "check_trips", lambda _: None)
    monkeypatch.setattr(Carried, "check_read_only", lambda *_: None)
    assert "buffer-uncarried" not in uncarried(text)[1]


@pytest.mark.parametrize("is_in_loop", [False, True])
def test_the_checker_sees_a_leak(is_in_loop, monkeypatch):
    propose = uncarry_buffers._propose

    def leaky(carried, builder):
        answer = propose(carried, builder)
        frees = [op for op in builder.added if isinstance(op, memref.Dealloc)]
        builder.erase(*(op for op in frees if (op.parent is carried.loop) == is_in_loop))
        return answer

    monkeypatch.setattr(uncarry_buffers, "_propose", leaky)
    (remark,) = optimize(parse(program(owned="%false")), "uncarry-buffers").remarks
    assert "be freed" in remark.message


def test_a_proof_ends_on_a_loop_that_hands_its_buffer_on_unchanged():
    module = parse("""
    func.func @f(%in: memref<3xf32>, %out: memref<3xf32>, %n: index, %pick: i1) -> f32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %a = memref.alloc() : memref<3xf32>
      %unread = memref.alloc() : memref<3xf32>
      memref.copy %in, %unread : memref<3xf32> to memref<3xf32>
      %either = scf.if %pick -> memref<3xf32> {
        scf.yield %a : memref<3xf32>
      } else {
        scf.yield %unread : memref<3xf32>
      }
      %x = memref.load %a[%c1] : memref<3xf32>
      %first = memref.alloc() : memref<3xf32>
      %last = scf.for %i = %c0 to %n step %c1 iter_args(%state = %first) -> memref<3xf32> {
        %y = memref.load %first[%c0] : memref<3xf32>
        memref.store %y, %in[%c0] : memref<3xf32>
        scf.yield %state : memref<3xf32>
      }
      memref.copy %last, %out : memref<3xf32> to memref<3xf32>
      return %x : f32
    }""")
    assert "forward-copy" in [remark.pattern for remark in optimize(module).applied]
