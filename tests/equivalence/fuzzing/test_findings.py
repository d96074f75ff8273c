"""Findings are small, plain, told apart by their causes, and saved with what the tool said."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import SHARED, mlir_opt, needs_iree, needs_llvm, needs_shared, unview
from unview.equivalence import Program
from unview.equivalence.fuzzing.findings import Findings
from unview.equivalence.fuzzing.shrinking import Shrinker
from unview.equivalence.fuzzing.subjects import Failure, Tool, Trial, try_program
from unview.equivalence.fuzzing.symptoms import symptom_of
from unview.ir import parse

STORED = Path(__file__).parent / "stored" / "wrong-output-051d37a4.mlir"
NO_COPIES = "sed /memref.copy/d"


def shrunk(text, command):
    tool, program = Tool.from_command(command, 120), Program(text)
    program, trial = Shrinker(program, try_program(program, tool), tool, calls=100).shrink()
    return program.text, trial.output


def findings_of(texts, command, folder=None):
    tool = Tool.from_command(command, 120)
    findings = Findings(tool, 0, folder)
    for program in map(Program, texts):
        findings.add(program, try_program(program, tool))
    tasks = findings.shrinking_tasks()
    return findings.finish(task() for task in tasks), len(tasks)


def copy_of(type_, args=""):
    return f"""// args: {args}
func.func @f(%a: {type_}, %b: {type_}) {{
  memref.copy %a, %b : {type_} to {type_}
  return
}}
"""


@pytest.mark.parametrize(
    ("type_", "args"),
    [
        ("memref<2x3x1x2x2xcomplex<f32>>", ""),
        ("memref<?x3xindex, strided<[?, 2], offset: ?>>", "arg0:sizes=2,3:strides=9,2:offset=4"),
        ("memref<*xvector<4xf32>>", "arg0:sizes=2,3 arg1:sizes=2,3"),
        ("memref<3xi8>", "arg1:in=arg0:shift=3"),
    ],
)
def test_types_shrink_to_the_plainest(type_, args):
    args += " arg1:sizes=2,3" if "?" in type_ else ""
    text, _ = shrunk(copy_of(type_, args), NO_COPIES)
    assert text == (
        "// args:\n"
        "func.func @f(%arg0: memref<i32>, %arg1: memref<i32>) {\n"
        "  memref.copy %arg0, %arg1 : memref<i32> to memref<i32>\n"
        "  return\n}\n"
    )


def test_calls_loops_locations_and_a_returned_memref_go():
    text, _ = shrunk(
        """// args: 3
func.func @f(%a: memref<4xf32>, %n: index) -> memref<?xf32> {
  %t = "memref.alloc"(%n) {alignment = 64 : i64, operandSegmentSizes = array<i32: 1, 0>}
    : (index) -> memref<?xf32> loc("model.py":1:1)
  %v = memref.subview %a[1] [%n] [1] : memref<4xf32> to memref<?xf32, strided<[1], offset: 1>>
  affine.parallel (%i, %j) = (0, 1) to (1, 2) {
    func.call @g(%v, %t) : (memref<?xf32, strided<[1], offset: 1>>, memref<?xf32>) -> ()
  }
  return %t : memref<?xf32>
}
func.func private @g(%a: memref<?xf32, strided<[1], offset: 1>>, %b: memref<?xf32>) {
  memref.copy %a, %b : memref<?xf32, strided<[1], offset: 1>> to memref<?xf32>
  return
}
""",
        "awk '!/memref.copy/ || seen++'",  # drops the first copy
    )
    assert not re.search(r'\?| loc\(|"|call|parallel|strided|->', text), text


def test_many_instances_are_one_finding_and_hide_no_rarer_bug():
    fill = """// args: 5
func.func @f(%a: memref<9x9x9xi32>, %x: i32, %a_long_name_so_that_this_is_the_largest: index) {
  linalg.fill ins(%x : i32) outs(%a : memref<9x9x9xi32>)
  return
}
"""
    copies = [copy_of(f"memref<{size}xi32>") for size in range(1, 31)]
    found, shrinks = findings_of([*copies, fill], "sed -e /memref.copy/d -e /linalg.fill/d")
    assert {("linalg.fill ins" in each.program, each.count) for each in found} == {
        (False, 30),
        (True, 1),
    }
    assert shrinks == 3


def test_a_wrong_output_that_needs_an_overlap_is_its_own_finding():
    def stores(args, second):
        return f"""// args: 1 2 {args}
func.func @f(%a: memref<i32>, %b: memref<i32>, %x: i32, %y: i32) {{
  memref.store %x, %a[] : memref<i32>
  memref.store %y, {second}[] : memref<i32>
  return
}}
"""

    swap = "sed '/memref.store/{N;s/\\(.*\\)\\n\\(.*store.*\\)/\\2\\n\\1/}'"
    found, _ = findings_of([stores("arg1:in=arg0", "%b"), stores("", "%a")], swap)
    assert sorted(("overlap" in each.message, ":in=" in each.program) for each in found) == [
        (False, False),
        (True, True),
    ]


def test_errors_differ_by_their_words_and_not_by_names_or_numbers():
    def symptom(message):
        return symptom_of(Trial(Failure("error", message)))

    load = "failed to legalize operation 'memref.load': "
    assert symptom(load + '%3 = "memref.load"(%1) : (memref<f32>) -> f32') == symptom(
        load + '%9 = "memref.load"(%2, %4) <{nontemporal = true}> : (memref<2xi8>, index) -> i8'
    )
    assert symptom("%a has 3 uses of memref<2xi8>") == symptom("%b has 14 uses of memref<f32>")
    assert symptom(load) != symptom(load.replace("load", "copy"))


def test_crashes_differ_by_their_top_frames_or_their_assertion():
    def symptom(base, offset, said=""):
        errors = f"""{said}Stack dump:
 #0 0x0000{base}786 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)
 #1 0x0000{base}050 (/lib/x86_64-linux-gnu/libc.so.6+0x3c050)
 #2 0x0000{base}{offset} (libMLIR.so.22.1+0x6090{offset})
"""
        return symptom_of(Trial(Failure("crash", "signal 11"), errors=errors))

    assert symptom("7ff3f4cb8", "cd3") == symptom("7f2c82f74", "cd3") != symptom("7f2c82f74", "a03")
    first, second = (
        "a.cpp:1: Assertion `isa<T>(x)' failed.\n",
        "b.cpp:1: Assertion `ok' failed.\n",
    )
    assert symptom("7ff3f4cb8", "cd3", first) == symptom("7ff3f4cb8", "a03", first)
    assert symptom("7ff3f4cb8", "cd3", first) != symptom("7ff3f4cb8", "cd3", second)


def test_the_output_and_the_version_are_saved(tmp_path):
    (tool := tmp_path / "tool").write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && echo "tool 4.2" || exec {NO_COPIES}\n'
    )
    tool.chmod(0o755)
    (found,), _ = findings_of([copy_of("memref<2xi8>")], shlex.quote(str(tool)), tmp_path / "out")
    assert "// version: tool 4.2\n" in found.path.read_text()
    output = found.path.with_suffix(".out")
    assert sorted(found.path.parent.iterdir()) == [found.path, output]
    assert "memref.copy" not in str(parse(output.read_text()))
    assert unview("check", found.path, output).returncode == 1


def test_a_finding_of_format_1_still_opens(tmp_path):
    text = STORED.read_text()
    (tmp_path / "findings").mkdir()
    (tmp_path / "findings" / STORED.name).write_text(text)
    command = text.splitlines()[3].removeprefix("// reproduce: ")
    again = subprocess.run(command, shell=True, capture_output=True, text=True, cwd=tmp_path)
    assert (again.returncode, "refuted" in again.stderr) == (1, True)
    assert text.splitlines()[1].removeprefix("// wrong output: ") in again.stderr
    assert unview("run", STORED).returncode == 0


def llvm_sees_a_difference(before, after, folder):
    (folder / "before.mlir").write_text(before)
    (folder / "after.mlir").write_text(after)
    command = [sys.executable, SHARED / "tools" / "same_output.py", "before.mlir", "after.mlir"]
    return (
        "different output"
        in subprocess.run(command, capture_output=True, text=True, cwd=folder).stdout
    )


@needs_iree
@needs_llvm
@needs_shared
@pytest.mark.slow
def test_the_load_that_upstream_miscompiles_shrinks_to_a_low_rank(tmp_path):
    source, view = "memref<1x3x1x1x6xcomplex<f32>>", "memref<3x6xcomplex<f32>, strided<[1, 3]>>"
    text, output = shrunk(
        f"""// args: 2 4
func.func @f(%m: {source}, %i: index, %j: index) -> complex<f32> {{
  %v = memref.reinterpret_cast %m to offset: [0], sizes: [3, 6], strides: [1, 3]
    : {source} to {view}
  %x = memref.load %v[%i, %j] : {view}
  return %x : complex<f32>
}}
""",
        "iree-opt --memref-elide-reinterpret-cast",
    )
    assert re.search(r"@f\(%arg0: memref<(\dx){1,2}i32>\) -> i32", text), text
    assert llvm_sees_a_difference(text, output, tmp_path)


@needs_llvm
def test_an_error_is_not_shrunk_to_an_input_that_the_tool_rejects_by_itself():
    strided, dynamic = "strided<[3, 1], offset: 1>", "strided<[3, ?], offset: ?>"
    text = f"""// args:
func.func @f(%a: memref<7xi32>) -> i32 {{
  %c0 = arith.constant 0 : index
  %v = memref.reinterpret_cast %a to offset: [1], sizes: [1, 2], strides: [3, 1]
    : memref<7xi32> to memref<1x2xi32, {strided}>
  %w = memref.cast %v : memref<1x2xi32, {strided}> to memref<1x2xi32, {dynamic}>
  %x = memref.load %w[%c0, %c0] : memref<1x2xi32, {dynamic}>
  return %x : i32
}}
"""
    program, _ = shrunk(text, "mlir-opt-22 --normalize-memrefs")
    assert len(program) < len(text)
    assert "memref.cast" in mlir_opt(program)
