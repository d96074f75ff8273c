"""The edits of a large module are proved together, with the same outcome as one by one."""

import pytest
from unview.ir import parse
from unview.rewrites import Rewritten, manager, module_pass, optimize
from unview.rewrites.passes.forward_copies import guards

V = "memref<4xf32>"
PART = "memref<4xf32, strided<[1], offset: 4>>"


def layers(count, head=""):
    """Each layer fills half of a buffer through a temporary. The last two need `no-alias`."""
    lines = [f"func.func @f(%x: {V}, %out: {V}, %s: f32) {{", f"%y0 = memref.alloc() : {V}"]
    lines += [f"linalg.fill ins(%s : f32) outs(%y0 : {V})", head]
    for k in range(count):
        lines.append(f"""%t{k} = memref.alloc() : {V}
linalg.mul ins(%y{k}, %y{k} : {V}, {V}) outs(%t{k} : {V})
%b{k} = memref.alloc() : memref<8xf32>
%v{k} = memref.subview %b{k}[4] [4] [1] : memref<8xf32> to {PART}
memref.copy %t{k}, %v{k} : {V} to {PART}
%y{k + 1} = memref.alloc() : {V}
linalg.add ins(%v{k}, %y{k} : {PART}, {V}) outs(%y{k + 1} : {V})""")
    lines.append(f"""%last = memref.alloc() : {V}
linalg.add ins(%x, %y{count} : {V}, {V}) outs(%last : {V})
memref.copy %last, %out : {V} to {V}
return
}}""")
    return "\n".join(lines)


def outcome(text, monkeypatch, few_ops, passes="default", **flags):
    monkeypatch.setattr(manager, "FEW_OPS", few_ops)
    module = parse(text)
    log = optimize(module, passes, **flags)
    return str(module), log


def summary(log):
    return [(r.outcome, r.code, r.location, r.assumptions) for r in log.remarks]


def is_together(remark):
    return remark.proof.obligations[0].startswith("proved together")


@pytest.mark.parametrize("passes", ["default", "emitc"])
@pytest.mark.parametrize("no_assume", [False, True])
def test_each_remark_lists_its_own_assumptions(monkeypatch, passes, no_assume):
    flags = {"passes": passes, "assume_no_alias": True, "no_assume": no_assume}
    text, log = outcome(layers(4), monkeypatch, 0, **flags)
    wanted_text, wanted = outcome(layers(4), monkeypatch, 10**6, **flags)
    assert (text, summary(log)) == (wanted_text, summary(wanted))
    assert sum(bool(remark.assumptions) for remark in log.applied) == (0 if no_assume else 2)
    assert no_assume or sum(map(is_together, log.applied)) >= 4


def test_a_share_of_a_proof_names_the_elements_of_its_own_ops(monkeypatch):
    _, log = outcome(layers(3), monkeypatch, 0, "forward-copies")
    lines = next(r for r in log.applied if "%b1" in r.message).proof.obligations
    assert "after: %v1[i] is at 4 + i in %b1" in lines
    assert not any("%b0" in line or "%b2" in line for line in lines)


def test_a_wrong_edit_among_many_is_refused_alone(monkeypatch):
    clobbered = f"""%c = memref.alloc() : {V}
memref.copy %x, %c : {V} to {V}
linalg.fill ins(%s : f32) outs(%x : {V})
linalg.add ins(%c, %y0 : {V}, {V}) outs(%y0 : {V})"""
    monkeypatch.setattr(guards, "GUARDS", [])
    text, log = outcome(layers(4, clobbered), monkeypatch, 0, "forward-copies")
    assert "memref.copy %x, %c" in text
    assert "proof-refuted" in [remark.code for remark in log.missed]
    assert len(log.applied) >= 4 and not any(map(is_together, log.applied))


def test_an_exception_leaves_no_unproved_edit(monkeypatch):
    def crash(case):
        if case.temporary.result.name == "t0":
            raise KeyboardInterrupt

    monkeypatch.setattr(manager, "FEW_OPS", 0)
    monkeypatch.setattr(guards, "GUARDS", [*guards.GUARDS, crash])
    module = parse(layers(3))
    with pytest.raises(KeyboardInterrupt):
        optimize(module)
    assert str(module) == str(parse(layers(3)))


def test_a_pass_of_the_user_runs_once_and_is_proved_alone(monkeypatch):
    calls = []

    @module_pass("drop-fill")
    def drop_fill(module, builder):
        calls.append(module)
        builder.erase(next(op for op in module.walk() if op.name == "linalg.fill"))
        return Rewritten()

    text, log = outcome(layers(2), monkeypatch, 0, ["cleanup", drop_fill, "default"])
    assert len(calls) == 1 and "linalg.fill" in text
    assert log.missed[0].pass_name == "drop-fill"
