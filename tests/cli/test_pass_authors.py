"""`check`, `reduce` and `fuzz` on what a pass author has: lit files, dumps and large inputs."""

import json
import math
import re

import pytest
from native import disagreements_with_llvm
from support import SHARED, mlir_opt, needs_llvm, needs_shared, tool, unview
from unview.equivalence import fuzz
from unview.ir import parse

pytestmark = needs_llvm

LIT = """// RUN: mlir-opt %s --split-input-file --canonicalize | FileCheck %s
func.func @f(%a: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %b = arith.addi %a, %zero : i32
  return %b : i32
}

// -----

func.func @f(%a: i32) -> i64 {
  // expected-error @+1 {{doesn't match}}
  return %a : i32
}

// -----

func.func @f(%a: i32) -> i32 {
  %b = arith.muli %a, %a : i32
  return %b : i32
}
"""
# Vectorized by 8, the inner loop of @f runs past its tenth trip.
TWO_FUNCTIONS = """memref.global "private" constant @scale : memref<f32> = dense<2.0>
func.func private @log(f32)
func.func @first(%x: memref<f32>) {
  %g = memref.get_global @scale : memref<f32>
  memref.copy %g, %x : memref<f32> to memref<f32>
  return
}
func.func @f(%a: memref<4x16xf32>, %b: memref<4x16xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 10 {
      %x = affine.load %a[%i, %j] : memref<4x16xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %b[%i, %j] : memref<4x16xf32>
    }
  }
  return
}
"""
VECTORIZE = "--affine-super-vectorize=virtual-vector-size=8"
CARRIED_BY_THE_OUTER_LOOP = """func.func @f(%a: memref<512xf32>, %b: memref<256x256xf32>) {
  affine.for %i = 0 to 256 {
    affine.for %j = 0 to 256 {
      %x = affine.load %a[%i + 2] : memref<512xf32>
      %y = affine.load %b[%i, %j] : memref<256x256xf32>
      %z = arith.addf %x, %y : f32
      affine.store %z, %a[%i + 1] : memref<512xf32>
    }
  }
  return
}
"""


def checked(folder, before, after, *flags):
    (folder / "before.mlir").write_text(before)
    return unview("check", *flags, "before.mlir", "-", stdin=after, cwd=folder)


@pytest.mark.parametrize("flags", [(), ("--split-input-file",)])
def test_each_part_of_a_lit_file_gets_a_verdict(flags, tmp_path):
    after = mlir_opt(LIT, "--split-input-file", "--verify-diagnostics", "--canonicalize")
    done = checked(tmp_path, LIT, after, *flags)
    assert (done.returncode, done.stderr.count("@f: proved")) == (0, 2)
    done = checked(tmp_path, LIT, after.replace("muli", "addi"), *flags)
    assert done.returncode == 1 and re.findall("@f: (\\w+)", done.stderr) == ["proved", "refuted"]


def test_an_output_that_was_not_split_is_an_error(tmp_path):
    done = checked(tmp_path, LIT, "func.func private @f()", "--split-input-file")
    assert done.returncode == 2 and "3 parts and AFTER has 1" in done.stderr


@pytest.mark.parametrize("scope", ["", "--mlir-print-ir-module-scope"])
def test_a_dump_names_the_guilty_pass(scope, tmp_path):
    passes = f"--affine-scalrep --cse {VECTORIZE} --canonicalize --mlir-disable-threading {scope}"
    command = f"mlir-opt-22 {passes} --mlir-print-ir-after-all -o /dev/null 2>&1"
    dump = tool("sh", "-c", command, text=TWO_FUNCTIONS)
    done = checked(tmp_path, TWO_FUNCTIONS, dump.replace("\n", "\r\n"), "--json")
    *fine, last = json.loads(done.stdout)["functions"]
    assert {(each["pass"], each["verdict"]) for each in fine} >= {("cse", "proved")}
    assert {each["verdict"] for each in fine} == {"proved"}
    assert (last["pass"], last["function"], last["verdict"]) == (
        "affine-super-vectorize",
        "f",
        "refuted",
    )
    assert done.returncode == 1


def test_a_step_that_does_not_verify_is_guilty(tmp_path):
    dump = "// -----// IR Dump After Mine (mine) //----- //\nfunc.func @first() -> i32 {\n  return\n}\n"
    done = checked(tmp_path, TWO_FUNCTIONS, dump)
    assert done.returncode == 1 and "mine: refuted: it gave no valid IR" in done.stderr


@pytest.mark.slow
def test_a_large_input_is_reduced_to_a_few_elements(tmp_path):
    tile = "--affine-loop-tile=tile-size=32"
    flags = "--against", f"mlir-opt-22 {tile}", "--assume-no-alias", "-o", "small.mlir"
    done = unview("reduce", "-", *flags, stdin=CARRIED_BY_THE_OUTER_LOOP, cwd=tmp_path)
    small = (tmp_path / "small.mlir").read_text()
    assert done.returncode == 0 and "// wrong output: " in small
    shapes = [
        type_.shape for type_ in parse(small).symbols()["f"].type.inputs if hasattr(type_, "shape")
    ]
    assert sum(map(math.prod, shapes)) <= 80
    # LLVM agrees with the interpreter on both sides, and the interpreter tells them apart.
    tiled = small.partition("\n")[0] + "\n" + mlir_opt(small, tile, "--mlir-print-local-scope")
    tiled = re.sub(r"^module \{\n|^\}\n", "", tiled, flags=re.MULTILINE)
    assert not disagreements_with_llvm([small, tiled], tmp_path)
    assert checked(tmp_path, small, tiled, "--assume-no-alias").returncode == 1


@pytest.mark.slow
def test_reduce_finds_the_function_and_keeps_the_input(tmp_path):
    (tmp_path / "in.mlir").write_text(TWO_FUNCTIONS)

    def reduce(flag, output):
        command = f"mlir-opt-22 {flag}"
        return unview("reduce", "in.mlir", "--against", command, "-o", output, cwd=tmp_path)

    assert reduce("--cse", "out.mlir").returncode == 3 and not (tmp_path / "out.mlir").exists()
    assert reduce(VECTORIZE, "in.mlir").returncode == 2
    assert reduce(VECTORIZE, "out.mlir").returncode == 0
    assert list(parse((tmp_path / "out.mlir").read_text()).symbols()) == ["f"]


def test_a_corpus_may_be_a_lit_file(tmp_path):
    (tmp_path / "lit.mlir").write_text(f"{LIT}\n// -----\n{TWO_FUNCTIONS}")
    campaign = fuzz("default", corpus=[tmp_path], examples=20)
    assert campaign.programs == 20 and not campaign.findings
    (tmp_path / "empty").mkdir()
    assert unview("fuzz", "--corpus", tmp_path / "empty").returncode == 2


@needs_shared
@pytest.mark.slow
@pytest.mark.parametrize("name", ["tile{tile-size=8}", "unroll{unroll-factor=2}"])
def test_polybench_shows_the_faults_of_tiling_and_unrolling(name):
    command = f"mlir-opt-22 '--pass-pipeline=builtin.module(func.func(affine-loop-{name}))'"
    corpus = [SHARED / "polybench"]
    campaign = fuzz(against=command, corpus=corpus, examples=100, assume_no_alias=True)
    assert "wrong output" in [finding.kind for finding in campaign.findings]


def test_reduce_takes_a_mistyped_flag_for_no_finding(tmp_path):
    (tmp_path / "in.mlir").write_text("func.func @f() {\n  return\n}\n")
    command, small = "mlir-opt-22 --canonicalise", tmp_path / "small.mlir"
    done = unview("reduce", tmp_path / "in.mlir", "--against", command, "-o", small)
    assert done.returncode == 2 and "rejects even an empty function" in done.stderr
    assert not small.exists()
