"""Runs tests/rewrites/passes/*.mlir, in which each expectation stands beside its input.

Parts are separated by `// -----`. A part, or the head of the file, has `// passes: ...`. In a part:

    // has: TEXT        the output has TEXT, after that of the `has` before
    // lacks: TEXT      the output does not have it
    // assumes: NAME    the assumptions of all remarks together
    // unchecked: WHY   the interpreter cannot compare this part
    // applied: CODE    on an op's line: its remarks, as is `// missed: CODE`. Any other remark fails.
"""

import re
from dataclasses import dataclass

import pytest
from support import ROOT, mlir_opt, needs_llvm, prover_off
from unview.equivalence import check
from unview.ir import parse
from unview.rewrites import optimize
from unview.rewrites.passes.forward_copies import guards as forwarding


@dataclass
class Part:
    name: str
    text: str
    passes: str

    def lines(self, key):
        return re.findall(rf"^// {key}: (.*)", self.text, re.MULTILINE)

    def run(self):
        module = parse(self.text)
        log = optimize(module, self.passes)
        return str(module), log


def read_parts():
    for path in sorted((ROOT / "tests/rewrites/passes").glob("*.mlir")):
        whole = path.read_text()
        for text in whole.split("// -----\n"):
            passes = re.search(r"// passes: (.*)", text) or re.search(r"// passes: (.*)", whole)
            name = re.search(r"func\.func @(\w+)", text)[1]
            yield Part(f"{path.stem}:{name}", text, passes[1])


PARTS = list(read_parts())


def each(parts):
    return pytest.mark.parametrize("part", parts, ids=lambda part: part.name)


def statuses(before, after):
    return {verdict.status for verdict in check(parse(before), parse(after))}


@each(PARTS)
def test_output_and_remarks(part):
    output, log = part.run()
    expected = [
        (number, outcome, code)
        for number, line in enumerate(part.text.split("\n"), 1)
        for outcome, codes in re.findall(r"// (applied|missed): ([\w -]+)", line)
        for code in codes.split()
    ]
    assert sorted((r.location.line, r.outcome, r.code) for r in log.remarks) == sorted(expected)
    assert {name for remark in log.remarks for name in remark.assumptions} == set(
        part.lines("assumes")
    )
    assert re.search(".*".join(map(re.escape, part.lines("has"))), output, re.DOTALL), output
    assert not [text for text in part.lines("lacks") if text in output], output
    assert str(parse(output)) == output
    if not log.applied:
        assert output == str(parse(part.text))
    elif not part.lines("unchecked"):
        assert statuses(part.text, output) <= {"proved", "tested"}


@pytest.mark.slow
@needs_llvm
def test_mlir_accepts_every_input_and_output():
    mlir_opt(
        "\n// -----\n".join(text for part in PARTS for text in (part.text, part.run()[0])),
        "--split-input-file",
    )


@each([part for part in PARTS if part.lines("guard")])
def test_the_checker_stops_a_hazard_that_its_guard_does_not(part, monkeypatch):
    removed = part.lines("guard")[0].split()
    assert set(removed) <= {guard.__name__ for guard in forwarding.GUARDS}
    monkeypatch.setattr(
        forwarding,
        "GUARDS",
        [guard for guard in forwarding.GUARDS if guard.__name__ not in removed],
    )
    output, log = part.run()
    (remark,) = (each for each in log.remarks if each.code != "irregular-move")
    assert remark.code in ("proof-refuted", "proof-unknown", "memory-space")
    assert output == str(parse(part.text))
    prover_off(monkeypatch)
    output, log = part.run()
    assert log.applied
    if not part.lines("unchecked"):
        assert "refuted" in statuses(part.text, output)


def test_assume_no_alias_is_listed_where_it_decides():
    part = next(part for part in PARTS if part.name.endswith(":arguments_may_alias"))
    module = parse(part.text)
    (remark,) = optimize(module, "forward-copies", assume_no_alias=True).remarks
    assert (remark.code, remark.assumptions, remark.bytes_saved) == (
        "forwarded-into-target",
        ("no-alias",),
        8,
    )


def test_assume_no_alias_does_not_cover_calls_inside_the_module():
    part = next(part for part in PARTS if part.name.endswith(":arguments_may_alias"))
    caller = """func.func @caller(%m: memref<2xi32>, %x: i32) -> i32 {
      %y = call @arguments_may_alias(%m, %m, %x) : (memref<2xi32>, memref<2xi32>, i32) -> i32
      return %y : i32
    }"""
    assert not optimize(parse(part.text + caller), "forward-copies", assume_no_alias=True).applied


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/cases").glob("*.mlir")), ids=lambda path: path.stem
)
def test_case_loses_its_casts_and_keeps_its_meaning(path):
    module = parse(path.read_text())
    optimize(module)
    assert "reinterpret_cast" not in str(module)
    assert statuses(path.read_text(), str(module)) <= {"proved", "tested"}


def test_output_does_not_grow_with_the_number_of_elements():
    def lines(rows):
        base, view = f"memref<{rows}x10xi8>", f"memref<{rows * 10 - 9}xi8, strided<[1], offset: 3>>"
        module = parse(f"""func.func @f(%a: memref<{rows * 10 - 9}xi8>, %b: {base}) {{
          %v = memref.reinterpret_cast %b to offset: [3], sizes: [{rows * 10 - 9}], strides: [1] : {base} to {view}
          memref.copy %a, %v : memref<{rows * 10 - 9}xi8> to {view}
          return
        }}""")
        assert optimize(module).applied
        return str(module).count("\n")

    assert lines(100) == lines(10**15)
