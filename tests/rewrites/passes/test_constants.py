"""Constants that are reordered at compile time, and the literals that they are read from."""

import itertools

import pytest
from support import mlir_opt, needs_llvm
from unview.ir import parse
from unview.ir.dialects import memref
from unview.ir.layout import Layout
from unview.ir.literals import elements_in
from unview.rewrites import optimize

ROWS, COLUMNS = 160, 256
WEIGHTS = bytes((7 * k + k // 251) % 256 for k in range(ROWS * COLUMNS))


def product_with(literal, footer=""):
    w, t = f"memref<{ROWS}x{COLUMNS}xi8>", f"memref<{COLUMNS}x{ROWS}xi8>"
    b, c = f"memref<{ROWS}x4xi8>", f"memref<{COLUMNS}x4xi8>"
    return parse(f"""memref.global "private" constant @w : {w} = {literal}
    func.func @f(%b: {b}, %c: {c}) {{
      %w = memref.get_global @w : {w}
      %t = memref.alloc() : {t}
      linalg.transpose ins(%w : {w}) outs(%t : {t}) permutation = [1, 0]
      linalg.matmul ins(%t, %b : {t}, {b}) outs(%c : {c})
      return
    }}
    {footer}""")


@pytest.mark.parametrize("is_resource", [False, True])
def test_a_large_constant_is_transposed_at_compile_time(is_resource):
    resources = f'{{-# dialect_resources: {{ builtin: {{ w: "0x01000000{WEIGHTS.hex()}" }} }} #-}}'
    literal = "dense_resource<w>" if is_resource else f'dense<"0x{WEIGHTS.hex()}">'
    module = product_with(literal, resources if is_resource else "")
    assert "constant-laid-out" in [remark.code for remark in optimize(module).applied]
    (constant,) = module.walk(memref.Global)
    expected = [WEIGHTS[r * COLUMNS + c] for c in range(COLUMNS) for r in range(ROWS)]
    assert list(elements_in(constant.attributes["initial_value"]).data) == expected
    assert not module.walk(memref.Alloc)


def test_an_elided_constant_keeps_its_transpose():
    log = optimize(product_with("dense_resource<__elided__>"))
    assert [remark.code for remark in log.remarks] == ["strided-loop"]


def literal_of(text):
    (constant,) = parse(text).walk(memref.Global)
    return constant.attributes["initial_value"]


@needs_llvm
@pytest.mark.parametrize(
    ("element", "numbers"),
    [
        ("f32", "0.1, -0.0, 1.0e-45, 0x7FC00001"),
        ("f16", "0.1, 65504.0, 6.0e-08, 0xFC00"),
        ("bf16", "0.1, -3.0, 1.0e30, 1.00390625"),
        ("f64", "0.1, -2.5, 1.0e300, 4.9e-324"),
        ("i8", "-128, 255, 0x7F, 0"),
        ("i64", "-1, 9223372036854775807, 2, 3"),
        ("i1", "true, false, false, true"),
    ],
)
def test_mlir_reads_the_same_numbers(element, numbers):
    heading = f"memref.global constant @g : memref<4x{element}> = "
    elements = elements_in(literal_of(f"{heading}dense<[{numbers}]>"))
    rewritten = heading + elements.as_dense([4]).value
    assert mlir_opt(rewritten) == mlir_opt(f"{heading}dense<[{numbers}]>")
    for position in range(4):
        one = elements.at(Layout(position, (), ()))
        assert elements_in(one.as_scalar()) == one
        assert mlir_opt(f"%c = arith.constant {one.as_scalar()}")


def test_elements_are_taken_at_the_addresses_of_a_layout():
    elements = elements_in(literal_of(f"memref.global @g : memref<40xi8> = dense<{[*range(40)]}>"))
    for strides in itertools.product((-3, 0, 1, 5), repeat=2):
        layout = Layout(20, (3, 2), strides)
        assert list(elements.at(layout).data) == layout.addresses()
    assert elements.at(Layout(39, (2,), (1,))) is None


@pytest.mark.parametrize(
    "other",
    ['// w: "0x0100000002"\n } }', '} }, external_resources: { builtin: { w: "0x0100000002" } }'],
)
def test_only_the_builtin_resource_of_that_name_is_read(other):
    module = parse(f"""memref.global constant @g : memref<1xi8> = dense_resource<w>
    {{-# dialect_resources: {{ builtin: {{ w: "0x0100000001" {other} #-}}""")
    (constant,) = module.walk(memref.Global)
    assert elements_in(constant.attributes["initial_value"], module.footer).data == b"\x01"
