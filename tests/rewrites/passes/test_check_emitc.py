"""What `check-emitc` calls clean compiles by the stock route, and what it names does not."""

import random
import re
import shutil

import pytest
from emitc_cases import scalar_cases, scalar_op_names, structural_cases
from stock_c import LOWERING, stock_errors
from support import SHARED, needs_llvm, needs_shared
from unview.equivalence.generating.strategies import STOCK_ELEMENTS, write_program
from unview.equivalence.generating.writer import Options
from unview.ir import parse
from unview.ir.c_names import is_forbidden_in_c, is_taken_in_c
from unview.rewrites import optimize

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")


def blockers(text):
    return [remark.message for remark in optimize(parse(text), "check-emitc").missed]


def prepared(text):
    module = parse(text)
    optimize(module, "emitc")
    return str(module)


def generated(seeds):
    for seed in seeds:
        options = Options(STOCK_ELEMENTS, 3, seed % 3 > 0, False, 2, False, True)
        yield prepared(write_program(random.Random(seed).randrange, options).text)


def small_cases():
    scalars = (case for name in scalar_op_names() for case in scalar_cases(name))
    return [*scalars, *(str(parse(case)) for case in structural_cases())]


def is_known_to_be_named(text, named):
    """Some compilers have __bf16, and MLIR may turn the branches of a region into a select."""
    is_diamond = "scf.execute_region" in text and "cf.cond_br" in text
    return is_diamond or all("__bf16" in message for message in named)


def assert_exact(texts, folder):
    errors = stock_errors(texts, folder)
    assert any(errors) and not all(errors)
    for text, error in zip(texts, errors, strict=True):
        if named := blockers(text):
            assert error or is_known_to_be_named(text, named), (
                f"{named}, but this compiles:\n{text}"
            )
        else:
            assert not error, f"{error}, but this is called clean:\n{text}"


@needs_llvm
@needs_gcc
def test_a_sample_of_ops_and_programs(tmp_path):
    sample = random.Random(0).sample
    names, forms = sample(scalar_op_names(), 6), sample(list(structural_cases()), 60)
    scalars = [case for name in names for case in scalar_cases(name)]
    assert_exact([*scalars, *(str(parse(form)) for form in forms), *generated(range(20))], tmp_path)


@pytest.mark.slow
@needs_llvm
@needs_gcc
def test_every_op_and_type_and_many_programs(tmp_path):
    assert_exact([*small_cases(), *generated(range(20, 300))], tmp_path)


@pytest.mark.slow
@needs_llvm
@needs_gcc
@needs_shared
def test_the_tests_of_llvm(tmp_path):
    parts = re.split(r"(?m)^// -----.*\n", (SHARED / "llvm-tests/views.mlir").read_text())
    faults = [path.read_text() for path in sorted((SHARED / "faults/to-c").glob("*.mlir"))]
    assert_exact([prepared(text) for text in (*parts, *faults)], tmp_path)


@needs_shared
def test_the_route_is_that_of_the_script():
    script = (SHARED / "tools/to_c.sh").read_text().replace("'", "")
    assert re.findall(r"--[\w=-]+", script) == [*LOWERING, "--mlir-to-cpp"]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("func.func @f(%a: memref<?xf32>) { return }", "try unview to-c --max-dim N,"),
        ("func.func @f(%a: memref<2xf32, strided<[?]>>) { return }", "try unview to-c,"),
        ("func.func @double() { return }", "try unview to-c,"),
        ('func.func @f(%c: i1) { cf.assert %c, "checked"\nreturn }', "try unview to-c,"),
        ('memref.global "nested" @g : memref<2xf32>', "public or private"),
    ],
)
def test_a_remark_says_what_to_do(text, advice):
    (message,) = blockers(text)
    assert advice in message


def test_a_name_may_compile_and_still_not_be_portable():
    names = ("forward", "index", "main", "_f", "double", "expf", "uint8_t", "a.b")
    assert [name for name in names if not is_forbidden_in_c(name)] == ["forward"]
    assert [name for name in names if is_taken_in_c(name)] == ["double", "expf", "uint8_t", "a.b"]
