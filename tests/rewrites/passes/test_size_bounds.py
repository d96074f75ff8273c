"""The bound of a dynamic size holds for every value that it can take."""

from hypothesis import given, settings
from hypothesis import strategies as st
from unview.analysis.accesses.callers import Callers
from unview.analysis.accesses.max_dims import MaxDims
from unview.analysis.planning.bounds import Bounds
from unview.ir import parse
from unview.ir.dialects import memref

WIDTH = 8
LARGEST = 9


def signed(number):
    return (number + 128) % 256 - 128


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


MEANINGS = {
    "addi": lambda a, b: a + b,
    "subi": lambda a, b: a - b,
    "muli": lambda a, b: a * b,
    "minsi": min,
    "maxsi": max,
    "minui": lambda a, b: min(a % 256, b % 256),
    "maxui": lambda a, b: max(a % 256, b % 256),
    "andi": lambda a, b: a & b,
    "divsi": toward_zero,
    "remsi": lambda a, b: a - b * toward_zero(a, b),
    "remui": lambda a, b: (a % 256) % (b % 256),
    "divui": lambda a, b: (a % 256) // (b % 256),
    "floordivsi": lambda a, b: a // b,
    "ceildivsi": lambda a, b: -(-a // b),
    "shli": lambda a, b: a << b if 0 <= b < WIDTH else 1 // 0,
    "shrsi": lambda a, b: a >> b if 0 <= b < WIDTH else 1 // 0,
}
RELATIONS = {
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a != b,
    "slt": lambda a, b: a < b,
    "sge": lambda a, b: a >= b,
    "ule": lambda a, b: a % 256 <= b % 256,
    "ugt": lambda a, b: a % 256 > b % 256,
}
STEPS = st.tuples(
    st.sampled_from([*MEANINGS, "select", "assert"]),
    st.sampled_from(list(RELATIONS)),
    st.integers(0, 99),
    st.integers(0, 99),
)


def program(constant, steps):
    lines = [
        "func.func @f(%m: memref<?xi8>, %v1: i8) {",
        "%c0 = arith.constant 0 : index",
        "%n = memref.dim %m, %c0 : memref<?xi8>",
        "%v0 = arith.index_cast %n : index to i8",
        f"%v2 = arith.constant {constant} : i8",
    ]
    for k, (kind, relation, first, second) in enumerate(steps, 3):
        a, b = f"%v{first % k}", f"%v{second % k}"
        lines.append(f"%c{k} = arith.cmpi {relation}, {a}, {b} : i8")
        if kind == "assert":
            lines += [f'cf.assert %c{k}, ""', f"%v{k} = arith.maxsi {a}, {a} : i8"]
        elif kind == "select":
            lines.append(f"%v{k} = arith.select %c{k}, %v{k - 1}, {b} : i8")
        else:
            lines.append(f"%v{k} = arith.{kind} {a}, {b} : i8")
        lines.append(f"%s{k} = arith.index_cast %v{k} : i8 to index")
        lines.append(f"%t{k} = memref.alloc(%s{k}) : memref<?xi8>")
    return "\n".join([*lines, "return", "}"])


def sizes(values, steps):
    """Each size, up to the first step that is undefined or that fails."""
    for k, (kind, relation, first, second) in enumerate(steps, 3):
        a, b = values[first % k], values[second % k]
        holds = RELATIONS[relation](a, b)
        if kind == "assert" and not holds:
            return
        try:
            value = {"assert": a, "select": values[-1] if holds else b}.get(kind)
            values.append(signed(MEANINGS[kind](a, b) if value is None else value))
        except ZeroDivisionError:
            return
        yield values[-1]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(-5, 40), st.lists(STEPS, min_size=1, max_size=6))
def test_no_size_is_above_its_bound(constant, steps):
    bounds = Bounds(Callers(), MaxDims(others=LARGEST))
    allocations = parse(program(constant, steps)).walk(memref.Alloc)
    limits = [bounds.elements(op.result) for op in allocations]
    for dim in range(LARGEST + 1):
        for other in (-128, -3, -1, 0, 1, 2, 7, constant, 127):
            found = sizes([dim, other, constant], steps)
            assert all(size <= limit for size, limit in zip(found, limits))


def test_the_bound_of_a_product_is_tight():
    (square,) = parse(program(0, [("muli", "eq", 0, 0)])).walk(memref.Alloc)
    assert Bounds(Callers(), MaxDims(others=LARGEST)).elements(square.result) == LARGEST**2
