"""`unview to-c` as a user meets it: its files, its header and its messages."""

import json
import re
import struct
import subprocess

import pytest
from c_driver import SANITIZED, STRICT, converted, write
from support import ROOT, SHARED, needs_clang, needs_llvm, needs_shared, tool, unview
from unview.rewrites.lowering.options import NotConvertible

pytestmark = needs_llvm
PAGE = (ROOT / "docs/to-c.md").read_text()
REVERSED = re.search(r"```mlir\n(.*?)```", PAGE, re.DOTALL)[1]


def run_with(main, folder, *flags, compiler="gcc"):
    (folder / "main.c").write_text(f'#include <stdio.h>\n#include "model.h"\n{main}')
    tool("env", "-C", folder, compiler, *STRICT, *flags, "model.c", "main.c", "-lm", "-o", "main")
    return subprocess.run([folder / "main"], capture_output=True, text=True)


def test_the_files_the_log_and_the_check_of_max_dim(tmp_path):
    flags = ("-o", "model.c", "--max-dim", 128, "--log", "log.json")
    done = unview("to-c", "-", *flags, stdin=REVERSED, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "") and "\x1b" not in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.json", "model.c", "model.h"]
    assert "summary" in json.loads((tmp_path / "log.json").read_text())
    assert re.search(r"```c\n(.*?)```", PAGE, re.DOTALL)[1] in (tmp_path / "model.h").read_text()
    main = """int main(void) {
      static float x[129] = {1, 2, 3}, y[128]; size_t n;
      reversed(x, 3, y, &n);
      fprintf(stderr, "%g %zu", y[0], n);
      reversed(x, 129, y, &n);
    }"""
    ran = run_with(main, tmp_path, "-DNDEBUG")
    assert (ran.returncode, ran.stderr) == (-6, "3 3")


def test_a_refusal_names_each_cause_and_touches_no_file(tmp_path):
    (tmp_path / "model.c").write_text("mine")
    text = """func.func @f(%a: f64, %z: f32) -> f32 {
      %r = arith.truncf %a downward : f64 to f32
      "my.op"(%r) : (f32) -> ()
      return %r : f32 }"""
    done = unview("to-c", "-", "-o", "model.c", stdin=text, cwd=tmp_path)
    assert done.returncode == 1
    assert re.findall(r"^<stdin>:(\d+):\d+: error: ", done.stderr, re.MULTILINE) == ["2", "3"]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (("-o", "m.cpp"), 2, "must end in .c"),
        (("-o", "m.c", "--mlir-opt", "./absent"), 2, "mlir-22-tools"),
        (("-o", "m.c", "--max-dim", 4, "--mlir-opt", "../fails"), 1, "error: cannot convert this"),
        (("-o", "m.c", "--max-dim", 4, "--mlir-opt", "../silent"), 1, "The tool said: nothing"),
        (("-o", "m.c"), 1, "<stdin>:4:8: error: cannot place this memref.alloc"),
    ],
)
def test_other_failures(flags, status, words, tmp_path):
    for name, ending in (("fails", 1), ("silent", 0)):
        version = '[ "$1" = --version ] && echo LLVM version 22 && exit'
        (tmp_path / name).write_text(f"#!/bin/sh\n{version}\nexit {ending}\n")
        (tmp_path / name).chmod(0o755)
    (folder := tmp_path / "work").mkdir()
    done = unview("to-c", "-", *flags, stdin=REVERSED, cwd=folder)
    assert done.returncode == status and words in done.stderr
    assert not list(folder.iterdir())


def test_an_allocation_in_a_recursive_function_is_named():
    text = """func.func @f(%m: memref<4xf32>) {
      %t = memref.alloc() : memref<4xf32>
      call @f(%t) : (memref<4xf32>) -> ()
      return }"""
    with pytest.raises(NotConvertible, match=r":2:\d+: error: .* recursive"):
        converted(text)


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang-22", marks=needs_clang)])
def test_weights_reach_the_compiler_as_bytes(compiler, tmp_path):
    digits = struct.pack("<2000f", *range(2000)).hex()
    text = f"""memref.global "private" constant @w : memref<2000xf32> = dense_resource<w>
    memref.global @state : memref<3000xi16> = dense<7>
    memref.global "private" constant @gone : memref<2xf32> = dense_resource<__elided__>
    func.func @f(%i: index) -> f32 {{
      %w = memref.get_global @w : memref<2000xf32>
      %state = memref.get_global @state : memref<3000xi16>
      %gone = memref.get_global @gone : memref<2xf32>
      %x = memref.load %w[%i] : memref<2000xf32>
      %y = affine.load %gone[1] : memref<2xf32>
      %n = arith.fptosi %x : f32 to i16
      memref.store %n, %state[%i] : memref<3000xi16>
      %sum = arith.addf %x, %y : f32
      return %sum : f32 }}
    {{-# dialect_resources: {{ builtin: {{ w: "0x04000000{digits}" }} }} #-}}"""
    done = unview("to-c", "-", "-o", "model.c", stdin=text, cwd=tmp_path)
    assert "<stdin>:3:5: warning: the contents of @gone" in done.stderr
    assert (tmp_path / "model.c").stat().st_size < 4000
    main = """const float gone[2] = {0, 0.5};
    int main(void) { float r = f(1999); printf("%g %d %d", r, state[1999], state[2999]); }"""
    ran = run_with(main, tmp_path, "-O2", *SANITIZED, compiler=compiler)
    assert ran.stdout == "1999.5 1999 7"


def test_names_and_messages_stay_text(tmp_path):
    text = r"""memref.global @v1 : memref<i32> = dense<4>
    func.func private @abs(i32) -> i32
    func.func @"a */ b /* ??/\0A"() { return }
    func.func @class_() { return }
    func.func @class() { return }
    func.func @double(%int: i32, %new: i1) -> i32 {
      cf.assert %new, "say \"%s\" \\ ??/ {} */\0A"
      %g = memref.get_global @v1 : memref<i32>
      %x = memref.load %g[] : memref<i32>
      %y = call @abs(%int) : (i32) -> i32
      %r = arith.addi %x, %y : i32
      return %r : i32 }"""
    write(converted(text), tmp_path)
    main = (
        """int main(void) { class_(); class__(); printf("%d ", double_(-3, 1)); double_(0, 0); }"""
    )
    handler = ("-include", "stdio.h", "-DUNVIEW_FAIL(text)=fputs(text, stdout), exit(5)")
    ran = run_with(main, tmp_path, *handler)
    assert (ran.returncode, ran.stdout) == (5, '7 say "%s" \\ ??/ {} */\n')
    tool("g++", "-Wall", "-Werror", "-fsyntax-only", "-x", "c++", tmp_path / "model.h")


@needs_shared
def test_the_inputs_that_stock_emitc_rejects(tmp_path):
    paths = [*SHARED.glob("faults/to-c/*.mlir"), *SHARED.glob("faults/missed/sliding_cache*")]
    assert len(paths) >= 16
    for path in (path for path in paths if path.stem != "truncf_rounding"):
        write(converted(path.read_text()), tmp_path)
        tool("env", "-C", tmp_path, "gcc", *STRICT, "-fsyntax-only", "model.c")


@needs_shared
def test_ownership_flags_and_their_helper_cost_no_memory():
    plain, freeing = (
        converted((SHARED / f"models/{name}.views.mlir").read_text(), assume_no_alias=True)
        for name in ("mlgo_stateful", "mlgo_stateful_dealloc")
    )
    assert "dealloc_helper" not in freeing.source and "intptr_t)" not in freeing.source
    sizes = [re.search(r"ARENA_BYTES (\d+)", each.header)[1] for each in (plain, freeing)]
    assert int(sizes[1]) <= int(sizes[0])


def test_reductions_and_unsigned_loops(tmp_path):
    text = """func.func @reductions(%x: memref<3x4xi32>, %n: index) -> (i32, i32) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %one = arith.constant 1 : i32
      %sum = scf.parallel (%i, %j) = (%c0, %c1) to (%n, %n) step (%c2, %c1) init (%one) -> i32 {
        %a = memref.load %x[%i, %j] : memref<3x4xi32>
        scf.reduce(%a : i32) {
        ^pair(%l: i32, %r: i32):
          %s = arith.addi %l, %r : i32
          scf.reduce.return %s : i32
        }
      }
      %nine = arith.constant 9 : i32
      %product = scf.for unsigned %k = %one to %nine step %one iter_args(%p = %one) -> i32 : i32 {
        %q = arith.muli %p, %k : i32
        scf.yield %q : i32
      }
      return %sum, %product : i32, i32
    }"""
    write(converted(text), tmp_path)
    main = """int main(void) {
      int32_t x[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, sum, product;
      reductions(x, 3, &sum, &product);
      printf("%d %d", sum, product);
    }"""
    assert run_with(main, tmp_path).stdout == "23 40320"


def table_lookup(name, type_, contents):
    return f"""memref.global "private" constant @w : memref<{type_}> = dense<{contents}>
    func.func @{name}(%i: index) -> {type_.partition("x")[2]} {{
      %w = memref.get_global @w : memref<{type_}>
      %x = memref.load %w[%i] : memref<{type_}>
      return %x : {type_.partition("x")[2]} }}"""


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang-22", marks=needs_clang)])
def test_each_model_gets_the_weights_that_lie_beside_it(compiler, tmp_path):
    other = tmp_path / "2 é"
    other.mkdir()
    write(converted(table_lookup("one", "600xi64", [*range(600)])), tmp_path)
    write(converted(table_lookup("two", "600xi64", [*range(1000, 1600)])), other)
    main = 'int64_t two(int64_t); int main(void) { printf("%d", (int)(two(7) - one(5))); }'
    assert run_with(main, tmp_path, "2 é/model.c", compiler=compiler).stdout == "1002"


@pytest.mark.parametrize(
    ("digits", "bits"),
    [("CD02", "1011001101"), ("01000101000001010001", "1011001101"), ("FF", "1111111111")],
)
def test_a_mask_that_mlir_prints_in_hex(digits, bits):
    source = converted(table_lookup("f", "10xi1", f'"0x{digits}"')).source
    assert re.sub(r"\D", "", re.search(r"w\[10\] = \{([^}]*)", source)[1]) == bits


def test_a_public_function_may_be_called_with_more_than_max_dim(tmp_path):
    text = """func.func @flip(%x: memref<?xi32>) {
      %c0 = arith.constant 0 : index
      %n = memref.dim %x, %c0 : memref<?xi32>
      %t = memref.alloc(%n) : memref<?xi32>
      affine.for %i = 0 to %n {
        %a = affine.load %x[symbol(%n) - 1 - %i] : memref<?xi32>
        affine.store %a, %t[%i] : memref<?xi32>
      }
      memref.copy %t, %x : memref<?xi32> to memref<?xi32>
      return }
    func.func @flip_many(%x: memref<40xi32>) {
      %any = memref.cast %x : memref<40xi32> to memref<?xi32>
      call @flip(%any) : (memref<?xi32>) -> ()
      return }"""
    write(converted(text, max_dim=2), tmp_path)
    main = """int main(void) {
      int32_t x[40] = {1, 2};
      flip(x, 2);
      flip_many(x);
      printf("%d %d", x[38], x[39]);
    }"""
    assert run_with(main, tmp_path, *SANITIZED).stdout == "1 2"


def test_names_that_only_the_default_mode_of_gcc_takes(tmp_path):
    text = """func.func @initstate(%M_SQRT2: i32, %workspace: i32) { return }
    func.func @key_t() { return }
    func.func @exp10f() { return }"""
    result = converted(text, has_workspace=True)
    write(result, tmp_path)
    tool("gcc", "-Wall", "-Werror", "-fsyntax-only", tmp_path / "model.c")
    assert "void *workspace)" in result.header


def test_elided_weights_get_one_warning_for_all():
    line = "memref.global constant @w{} : memref<2xf32> = dense_resource<__elided__>\n"
    result = converted("".join(map(line.format, range(3))))
    (warning,) = result.warnings
    assert "@w0 and 2 more" in warning and result.header.count("You supply") == 3


def test_a_header_that_would_hide_one_of_libc_is_warned_of(tmp_path):
    done = unview("to-c", "-", "-o", "features.c", stdin="func.func @f() { return }", cwd=tmp_path)
    assert done.returncode == 0 and "features.h: warning: " in done.stderr
