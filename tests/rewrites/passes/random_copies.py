"""Writes copies that are large enough for vectors, tiles and memcpy, unlike the fuzzer's."""

import math
import random

from unview.ir.layout import Layout

ELEMENTS = ["i8", "i16", "f32", "i32", "i64", "index", "f16", "bf16", "f64", "i1", "i24"]
SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 33, 40, 70, 131, 300]
MOST_ELEMENTS = 1500


def _side(rng, name, sizes, element, is_dynamic):
    """A buffer's type, the ops that view it as `%{name}v`, and the view's type."""
    order = list(range(len(sizes)))
    if rng.random() < 0.4:
        rng.shuffle(order)
    steps = [rng.choice([1] * 20 + [2, 3, -1]) for _ in sizes]
    shape = [sizes[dim] * abs(steps[dim]) + rng.choice([0, 0, 1, 3]) for dim in order]
    dense = dict(zip(order, Layout.row_major(shape).strides))
    strides = [dense[dim] * step for dim, step in enumerate(steps)]
    offset = sum((1 - size) * stride for size, stride in zip(sizes, strides) if stride < 0)
    ops = []

    def entry(number, may_vary):
        if not may_vary:
            return str(number)
        ops.append(f"%{name}{len(ops)}c = arith.constant {number} : index")
        ops.append(f"%{name}{len(ops)} = arith.addi %zero, %{name}{len(ops) - 1}c : index")
        return f"%{name}{len(ops) - 1}"

    def stated(entries):
        return ["?" if text.startswith("%") else text for text in entries]

    lengths = [f"%n{dim}" if is_dynamic[dim] else str(size) for dim, size in enumerate(sizes)]
    gaps = [entry(stride, rng.random() < 0.1) for stride in strides]
    start = entry(offset, rng.random() < 0.2)
    base = f"memref<{math.prod(shape)}x{element}>"
    layout = f"strided<[{', '.join(stated(gaps))}], offset: {stated([start])[0]}>"
    type_ = f"memref<{'x'.join([*stated(lengths), element])}, {layout}>"
    place = f"offset: [{start}], sizes: [{', '.join(lengths)}], strides: [{', '.join(gaps)}]"
    ops.append(f"%{name}v = memref.reinterpret_cast %{name} to {place} : {base} to {type_}")
    return base, ops, type_


def random_copy(seed):
    """A function with one copy between two arguments, and a line that gives its numbers."""
    rng = random.Random(seed)
    sizes = [MOST_ELEMENTS, 2]
    while math.prod(sizes) > MOST_ELEMENTS:
        sizes = [rng.choice(SIZES) for _ in range(rng.choice([0, 1, 2, 2, 2, 2, 3, 3, 4]))]
    element, is_dynamic = rng.choice(ELEMENTS), [rng.random() < 0.25 for _ in sizes]
    a, a_ops, source = _side(rng, "a", sizes, element, is_dynamic)
    b, b_ops, target = _side(rng, "b", sizes, element, is_dynamic)
    given = [0 if rng.random() < 0.05 else size for size in sizes]
    parameters = "".join(f", %n{dim}: index" for dim in range(len(sizes)))
    body = "\n  ".join([*a_ops, *b_ops, f"memref.copy %av, %bv : {source} to {target}"])
    return (
        f"// args: {' '.join(map(str, [0, *given]))}\n"
        f"func.func @copy{seed}(%a: {a}, %b: {b}, %zero: index{parameters}) {{\n"
        f"  {body}\n  return\n}}\n"
    )
