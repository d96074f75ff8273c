"""What may sit in a memref or a vector, and how large it is."""

import pytest
from unview.equivalence import check, run
from unview.ir import DataLayout, InputError, IntegerType, ScalarType, StoredType, VectorType, parse
from unview.ir.dialects.builtin import data_layout_of
from unview.rewrites import optimize


def type_of(text):
    return parse(f"func.func private @f({text})").body.first.type.inputs[0]


def window_copy(element):
    view = f"memref<2x{element}, strided<[2], offset: 1>>"
    return f"""func.func @f(%a: memref<2x{element}>, %b: memref<4x{element}>) {{
      %t = memref.alloc() : memref<3x{element}>
      %v = memref.subview %b[1] [2] [2] : memref<4x{element}> to {view}
      memref.copy %a, %v : memref<2x{element}> to {view}
      return
    }}"""


class Celsius(StoredType):
    """Tenths of a degree, in a pair of bytes."""

    name = "weather.celsius"
    storage = VectorType((2,), IntegerType(8))

    def pack(self, value):
        return divmod(round(value * 10) % 10_000, 100)

    def unpack(self, stored):
        return (stored[0] % 100 * 100 + stored[1] % 100) / 10


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("i1", 1), ("i3", 1), ("i24", 4), ("index", 8), ("bf16", 2), ("f8E4M3FN", 1), ("complex<f64>", 16),
        ("vector<2x3xf32>", 32), ("vector<4x!llvm.ptr>", 32), ("!ptr.ptr<#ptr.generic_space>", 8),
        ("!quant.uniform<i8:f32, 0.5:3>", 1), ("!weather.celsius", 2), ("!other.type", None),
    ],
)  # fmt: skip
def test_size_feeds_the_log_and_the_copy_is_elided(text, size):
    assert type_of(text).size_in_bytes(DataLayout()) == size
    module = parse(window_copy(text))
    log = optimize(module)
    assert log.before.bytes_allocated == 3 * (size or 0)
    assert (log.after.views, log.after.copies) == (0, 0)
    assert check(parse(window_copy(text)), module)[0].status == "proved"


def test_widths_come_from_the_data_layout():
    spec = "#dlti.dl_spec<#dlti.dl_entry<index, 32>, !llvm.ptr = dense<[16, 16, 16, 16]> : vector<4xi64>, !llvm.ptr<1> = dense<32> : vector<4xi64>>"
    layout = data_layout_of(parse(f"module attributes {{dlti.dl_spec = {spec}}} {{}}"))
    scalars = [type_of(text) for text in ("index", "!llvm.ptr", "!llvm.ptr<1>", "i7")]
    assert [(scalar.inherent_bits, scalar.bits(layout)) for scalar in scalars] == [
        (None, 32),
        (None, 16),
        (None, 32),
        (7, 7),
    ]
    assert not isinstance(type_of("vector<4xi8>"), ScalarType)


@pytest.mark.parametrize(
    "text",
    [
        "memref<4xnone>",
        "memref<4x() -> ()>",
        "memref<4xtensor<f32>>",
        "vector<2xvector<2xf32>>",
        "vector<2xcomplex<f32>>",
    ],
)
def test_types_without_a_place_there_are_refused(text):
    with pytest.raises(InputError, match=r"no layout|holds scalars"):
        type_of(text)


def test_quantized_values_pack_and_unpack():
    quantized = type_of("!quant.uniform<i8:f32, 0.5:3>")
    assert (quantized.pack(2.0), quantized.pack(1e9), quantized.unpack(7)) == (7, 127, 2.0)


def test_user_defined_type_is_read_through_its_storage():
    module = parse("""func.func @f() -> !weather.celsius {
      %c0 = arith.constant 0 : index
      %two = arith.constant 2 : i8
      %bytes = memref.alloc() : memref<8xi8>
      linalg.fill ins(%two : i8) outs(%bytes : memref<8xi8>)
      %all = memref.view %bytes[%c0][] : memref<8xi8> to memref<4x!weather.celsius>
      %odd = memref.subview %all[1] [2] [2] : memref<4x!weather.celsius> to memref<2x!weather.celsius, strided<[2], offset: 1>>
      %t = memref.alloc() : memref<2x!weather.celsius>
      memref.copy %odd, %t : memref<2x!weather.celsius, strided<[2], offset: 1>> to memref<2x!weather.celsius>
      %x = memref.load %t[%c0] : memref<2x!weather.celsius>
      return %x : !weather.celsius
    }""")
    assert optimize(module, "elide-copies").applied
    assert list(run(module).results) == [20.2]
