"""The C gives the right numbers however it is called and compiled."""

import platform
import signal
import subprocess

import pytest
from c_driver import converted, write
from support import ROOT, needs_clang, needs_iree, needs_llvm, tool
from unview.rewrites.lowering.options import NotConvertible

pytestmark = needs_llvm
FOLDER = ROOT / "tests/faults/defaults"
COMPILERS = ["gcc", pytest.param("clang-22", marks=needs_clang)]


def read(name):
    return (FOLDER / name).read_text()


def run(text, main, folder, *flags, compiler="gcc"):
    write(converted(text), folder)
    (folder / "main.c").write_text(main)
    build = ("env", "-C", folder, compiler, "-O2")
    tool(*build, *flags, "-c", "model.c")
    sanitizers = [flag for flag in flags if "sanitize" in flag]
    tool(*build, *sanitizers, "-ffp-contract=off", "model.o", "main.c", "-lpthread", "-o", "main")
    return subprocess.run([folder / "main"], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "printed"), [("callback", "a[0] = 31\n"), ("other_column", "m[2][3] = 19\n")]
)
def test_the_caller_gets_the_right_value(name, printed, tmp_path):
    assert run(read(f"{name}.mlir"), read(f"{name}.c"), tmp_path).stdout == printed


def test_two_threads_never_get_wrong_numbers(tmp_path):
    done = run(read("two_threads.mlir"), read("two_threads.c"), tmp_path)
    assert done.returncode == -signal.SIGABRT or done.stdout == "wrong calls: 0 of 200000\n"


def test_a_callback_into_the_running_function_stops(tmp_path):
    main = """#include "model.h"
      void hook(void) { static int depth; int32_t other[32] = {0}; if (!depth++) outer(other); }
      int main(void) { int32_t a[32] = {0}; outer(a); }"""
    assert run(read("callback.mlir"), main, tmp_path).returncode == -signal.SIGABRT


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flag", ["-O3", "-ffp-contract=fast", "-ffast-math"])
def test_a_product_is_not_fused_with_a_sum(compiler, flag, tmp_path):
    native = ["-march=native"] if platform.machine() == "x86_64" else []
    sources = read("fused_multiply.mlir"), read("fused_multiply.c")
    assert run(*sources, tmp_path, *native, flag, compiler=compiler).stdout == "0\n"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_arguments_of_two_types_may_overlap(compiler, tmp_path):
    text = """func.func @f(%n: memref<i32>, %x: memref<f32>) -> i32 {
      %one = arith.constant 1 : i32
      %zero = arith.constant 0.0 : f32
      memref.store %one, %n[] : memref<i32>
      memref.store %zero, %x[] : memref<f32>
      %r = memref.load %n[] : memref<i32>
      return %r : i32 }"""
    main = (
        '#include "model.h"\nint main(void) { void *p = __builtin_malloc(4); return 7 + f(p, p); }'
    )
    assert run(text, main, tmp_path, compiler=compiler).returncode == 7


def test_a_conversion_that_is_not_selected_is_defined(tmp_path):
    main = """#include "model.h"
      int main(void) { float a[32] = {1e9f, -5, __builtin_nanf("")}; int8_t o[32];
        t_fptosi(a, o); return o[0] != 0 || o[1] != -5 || o[2] != 0; }"""
    flags = "-fsanitize=float-cast-overflow", "-fno-sanitize-recover=all"
    done = run(read("unselected_fptosi.mlir"), main, tmp_path, *flags)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_name_of_c23_is_avoided(tmp_path):
    write(converted(read("c23_name.mlir")), tmp_path)
    tool("env", "-C", tmp_path, "gcc", "-std=gnu2x", "-include", "math.h", "-c", "model.c")
    assert "fmul_(" in (tmp_path / "model.h").read_text()


def test_a_small_nan_needs_no_binary_file(tmp_path):
    assert not converted(read("small_nan_global.mlir")).binary
    main = '#include "model.h"\nint main(void) { return pick(0) != 1 || pick(1) == pick(1); }'
    assert run(read("small_nan_global.mlir"), main, tmp_path).returncode == 0


@pytest.mark.parametrize("name", ["huge_alignment", "huge_splat"])
def test_a_limit_is_named(name):
    with pytest.raises(NotConvertible, match="above the limit of"):
        converted(read(f"{name}.mlir"))


def with_weights(value):
    return f"""memref.global "private" constant @w : memref<2000xi32> = dense<{value}>
    func.func @at(%i: index) -> i32 {{
      %w = memref.get_global @w : memref<2000xi32>
      %x = memref.load %w[%i] : memref<2000xi32>
      return %x : i32 }}"""


def test_the_source_is_tied_to_its_weights(tmp_path):
    ours, other = converted(with_weights(1)), converted(with_weights(2))
    assert ours.source != other.source
    assert (
        run(
            with_weights(1), '#include "model.h"\nint main(void) { return at(9); }', tmp_path
        ).returncode
        == 1
    )
    (tmp_path / "model.c.bin").write_bytes(other.binary)
    tool("env", "-C", tmp_path, "gcc", "model.c", "main.c", "-o", "main")
    assert subprocess.run([tmp_path / "main"]).returncode == -signal.SIGABRT


@needs_iree
def test_head_has_every_emitc_op_that_is_written():
    class Listener:
        def to_c(self, lines, module):
            self.text = "\n".join(line for line, _ in lines)
            return ""

    listener = Listener()
    converted((ROOT / "tests/rewrites/lowering/forms.mlir").read_text(), listener, max_dim=64)
    assert "address_of" in tool("iree-opt", text=listener.text)
