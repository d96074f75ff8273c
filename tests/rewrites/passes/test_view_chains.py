"""Random chains of views that a function returns, so that they must stay."""

import random
import re
from contextlib import suppress

from support import mlir_opt, needs_llvm
from unview.equivalence import check
from unview.ir import DYNAMIC, InputError, parse
from unview.ir.dialects import views
from unview.ir.layout import Layout
from unview.rewrites import optimize


def type_of(layout):
    shape = "".join(f"{size}x" for size in layout.sizes)
    if layout == Layout.row_major(layout.sizes) and DYNAMIC not in layout.strides:
        return f"memref<{shape}i32>"
    return f"memref<{shape}i32, strided<{list(layout.strides)}, offset: {layout.offset}>>"


def entries(numbers, stated):
    written = (f"%c{n}" if shown is DYNAMIC else str(n) for n, shown in zip(numbers, stated))
    return f"[{', '.join(written)}]"


class Chain:
    """Writes views of each relative kind, many with dimensions of size one."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.sizes = [self.random.choice((1, 3, 6, 6)) for _ in range(self.random.randint(1, 4))]
        self.stated = Layout.row_major(self.sizes)
        self.lines = []
        self.count = 0
        first = type_of(self.stated)
        for _ in range(self.random.randint(2, 4)):
            others = [self.transpose, self.cast, self.expand, self.collapse]
            self.random.choice([self.subview] * 3 + others)()
        last = type_of(self.stated)
        numbers = sorted(set(re.findall(r"%c(\d+)", " ".join(self.lines))))
        constants = [f"%c{n} = arith.constant {n} : index" for n in numbers]
        body = "\n".join([*constants, *self.lines, f"return %v{self.count} : {last}"])
        self.text = f"func.func @f(%v0: {first}) -> {last} {{\n{body}\n}}\n"

    def add(self, name, arguments, stated, link="to"):
        types = f"{type_of(self.stated)} {link} {type_of(stated)}"
        self.lines.append(f"%v{self.count + 1} = memref.{name} %v{self.count}{arguments} : {types}")
        self.count, self.stated = self.count + 1, stated

    def veiled(self, numbers):
        return [DYNAMIC if self.random.random() < 0.15 else number for number in numbers]

    def subview(self):
        choose = self.random
        steps = [choose.choice((1, 1, 2)) for _ in self.sizes]
        firsts = [choose.randrange(size) // 2 for size in self.sizes]
        rooms = [len(range(*each)) for each in zip(firsts, self.sizes, steps)]
        sizes = [choose.choice((1, room, room)) for room in rooms]
        stated = [self.veiled(numbers) for numbers in (firsts, sizes, steps)]
        kept = [dim for dim, size in enumerate(stated[1]) if size != 1 or choose.random() < 0.6]
        lists = "".join(map(entries, (firsts, sizes, steps), stated))
        layout = Layout(
            self.stated.address(stated[0]),
            tuple(stated[1][dim] for dim in kept),
            tuple(self.stated.strides[dim] * stated[2][dim] for dim in kept),
        )
        self.sizes = [sizes[dim] for dim in kept]
        self.add("subview", lists, layout)

    def transpose(self):
        order = self.random.sample(range(len(self.sizes)), len(self.sizes))
        names = [", ".join(f"d{dim}" for dim in dims) for dims in (sorted(order), order)]
        self.sizes, sizes, strides = (
            tuple(numbers[dim] for dim in order) for numbers in (self.sizes, *self.stated[1:])
        )
        self.add(
            "transpose", " ({}) -> ({})".format(*names), Layout(self.stated.offset, sizes, strides)
        )

    def expand(self):
        offset, sizes, strides = self.stated
        if not sizes:
            return self.cast()
        inner = self.random.choice([n for n in (1, 2, 3) if self.sizes[0] % n == 0])
        self.sizes = [self.sizes[0] // inner, inner, *self.sizes[1:]]
        sizes = (DYNAMIC if sizes[0] is DYNAMIC else self.sizes[0], inner, *sizes[1:])
        groups = [[0, 1], *([dim] for dim in range(2, len(sizes)))]
        layout = Layout(offset, sizes, (strides[0] * inner, *strides))
        shape = entries(self.sizes, sizes)
        self.add("expand_shape", f" {groups} output_shape {shape}", layout, "into")

    def collapse(self):
        offset, sizes, strides = self.stated
        if len(sizes) < 2 or DYNAMIC in (sizes[1], strides[1]) or sizes[1] == 1:
            return self.cast()
        if strides[0] != strides[1] * sizes[1]:
            return self.cast()
        self.sizes = [self.sizes[0] * self.sizes[1], *self.sizes[2:]]
        groups = [[0, 1], *([dim] for dim in range(2, len(sizes)))]
        layout = Layout(offset, (sizes[0] * sizes[1], *sizes[2:]), strides[1:])
        self.add("collapse_shape", f" {groups}", layout, "into")

    def cast(self):
        sizes, strides = (tuple(self.veiled(numbers)) for numbers in self.stated[1:])
        self.add("cast", "", Layout(*self.veiled([self.stated.offset]), sizes, strides))


def chains(count):
    """Leaves out those with a type that MLIR would spell in another way, or cannot read."""
    found = []
    for text in (Chain(seed).text for seed in range(count)):
        with suppress(InputError):
            if not any(op.confuses_mlir for op in parse(text).walk(views.Subview)):
                found.append(text)
    assert len(found) > count / 2
    return found


def merged(text):
    module = parse(text)
    assert not optimize(module, "merge-views").missed, text
    return module


def test_one_view_is_left_and_it_is_the_same():
    for text in chains(60):
        module = merged(text)
        assert len(module.walk(views.View)) <= 1, text
        assert {verdict.status for verdict in check(parse(text), module)} <= {"proved", "tested"}


@needs_llvm
def test_mlir_accepts_and_expands_the_view():
    outputs = (str(merged(text)) for text in chains(150))
    mlir_opt("// -----\n".join(outputs), "--split-input-file", "--expand-strided-metadata")


def test_a_long_chain_becomes_one_view():
    type_ = "memref<?xi32, strided<[1], offset: ?>>"
    lines = (
        f"%v{k + 1} = memref.subview %v{k}[1] [%n] [1] : {type_} to {type_}" for k in range(60)
    )
    body = "\n".join([*lines, f"return %v60 : {type_}"])
    module = merged(f"func.func @f(%v0: {type_}, %n: index) -> {type_} {{\n{body}\n}}")
    assert [view.offsets for view in module.walk(views.View)] == [(60,)]
