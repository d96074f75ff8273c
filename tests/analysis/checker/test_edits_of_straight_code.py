"""The checker against edits made at random, in static programs with overlapping windows."""

import random
from collections import Counter

import pytest
from unview.equivalence import UndefinedBehavior, run
from unview.ir import MemRefType, parse
from unview.ir.dialects import memref, views
from unview.ir.semantics import POISON
from unview.rewrites import Rewritten, module_pass, optimize

SMALL, LARGE = "memref<2x2xi32>", "memref<3x3xi32>"
WINDOWS = [(0, 3, 1), (1, 3, 1), (4, 3, 1), (0, 1, 3), (0, 2, 1), (5, 2, 1), (0, 1, 1), (7, 3, 1)]
INDICES = ["%i, %j"] * 6 + ["%j, %i", "%back, %j", "%i, %c0", "%c1, %j"]


def nest(body):
    head = "scf.for %i = %c0 to %c2 step %c1 { %back = arith.subi %c1, %i : index"
    return f"{head}\nscf.for %j = %c0 to %c2 step %c1 {{\n{body}\n}} }}"


def statement(rng, types, number):
    source, other, target = (rng.choice(list(types)) for _ in range(3))
    store = f"memref.store %y, {target}[{rng.choice(INDICES)}] : {types[target]}"
    load = f"%x = memref.load {source}[{rng.choice(INDICES)}] : {types[source]}"
    maps = ", ".join(["affine_map<(i, j) -> (i, j)>"] * 2)
    return rng.choice(
        [
            f"linalg.fill ins(%k{number % 3} : i32) outs({target} : {types[target]})",
            f"linalg.fill ins(%k{number % 3} : i32) outs(%large : {LARGE})",
            nest(store.replace("%y", f"%k{number % 3}")),
            *[f"memref.copy {source}, {target} : {types[source]} to {types[target]}"] * 3,
            f"memref.copy %in, {target} : {SMALL} to {types[target]}",
            nest(f"{load}\n{store.replace('%y', '%x')}"),
            nest(f"{load}\n%y = arith.muli %x, %k{number % 3} : i32\n{store}"),
            nest(
                f"{load}\n%z = memref.load {other}[%i, %j] : {types[other]}\n"
                f"%y = arith.addi %x, %z : i32\n{store}"
            ),
            f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}'
            f" ins({source} : {types[source]}) outs({target} : {types[target]}) {{"
            "^b(%x: i32, %z: i32):\n%y = arith.muli %x, %k0 : i32\nlinalg.yield %y : i32 }",
        ]
    )


def program(rng):
    lines = [f"func.func @f(%in: {SMALL}, %out: {SMALL}, %all: {LARGE}) {{"]
    lines += [f"%c{k} = arith.constant {k} : index" for k in range(3)]
    lines += [f"%k{k} = arith.constant {value} : i32" for k, value in enumerate((7, 11, 13))]
    types = dict.fromkeys(["%a", "%b"], SMALL)
    lines += [
        f"{name} = memref.alloc() : {type_}" for name, type_ in {**types, "%large": LARGE}.items()
    ]
    for k, (offset, *strides) in enumerate(rng.sample(WINDOWS, 2)):
        types[f"%w{k}"] = f"memref<2x2xi32, strided<{strides}, offset: {offset}>>"
        layout = f"offset: [{offset}], sizes: [2, 2], strides: {strides}"
        lines.append(
            f"%w{k} = memref.reinterpret_cast %large to {layout} : {LARGE} to {types[f'%w{k}']}"
        )
    lines.append(f"memref.copy %in, %a : {SMALL} to {SMALL}")
    if rng.random() < 0.7:
        lines.append(f"linalg.fill ins(%k1 : i32) outs(%large : {LARGE})")
    lines += [statement(rng, types, number) for number in range(rng.randint(2, 5))]
    if rng.random() < 0.3:
        freed = rng.choice(["%a", "%b"])
        lines.insert(-rng.randint(1, 2), f"memref.dealloc {freed} : {types.pop(freed)}")
    result = rng.choice(list(types))
    lines.append(f"memref.copy {result}, %out : {types[result]} to {SMALL}")
    if rng.random() < 0.5:
        lines.append(f"memref.copy %large, %all : {LARGE} to {LARGE}")
    return "\n".join([*lines, "return", "}"])


def edit_at_random(rng):
    @module_pass("at-random")
    def edit(module, builder):
        ops = list(module.body.first.entry)
        statements = [op for op in ops[:-1] if not op.results]
        buffers = [op.results[0] for op in ops if isinstance(op, memref.Alloc | views.View)]
        buffers = [value for value in buffers if value.type.shape == (2, 2)]
        gone, home = rng.sample(buffers, 2)
        copies = [op for op in statements if isinstance(op, memref.Copy)]
        copies = [op for op in copies if set(op.operands) <= set(buffers)]
        if copies and rng.random() < 0.7:
            statements.remove(copy := rng.choice(copies))
            gone, home = rng.sample(list(copy.operands), 2)
            builder.erase(copy)
        start = rng.choice([0, rng.randrange(len(statements))])
        for top in statements[start : start + rng.randint(0, 8)]:
            for op in top.walk():
                if gone in op.operands and not isinstance(op, memref.Dealloc):
                    position = rng.choice([None] * 4 + [0, 1])
                    pairs = enumerate(op.operands)
                    op.set_operands(home if v is gone and k != position else v for k, v in pairs)
        chosen, anchor = rng.choice(statements), rng.choice(statements)
        if rng.random() < 0.3:
            builder.move(chosen, anchor)
        elif rng.random() < 0.2:
            with builder.at(anchor.block, anchor):
                for op in builder.add(chosen.clone()).walk():
                    is_buffer = [isinstance(value.type, MemRefType) for value in op.operands]
                    if any(is_buffer) and gone in op.operands:
                        op.replace_operand(gone, home)
        return Rewritten()

    return edit


def results_of(module):
    try:
        return [x for each in run(module, args="seed=1").arguments for x in each]
    except UndefinedBehavior:
        return None


def try_edits(seeds):
    tally = Counter()
    for seed in seeds:
        rng = random.Random(seed)
        module = parse(text := program(rng))
        if (before := results_of(module)) is None:
            continue
        for _ in range(8):
            log = optimize(module, edit_at_random(rng), max_rewrites=1)
            tally["applied" if log.applied else "refused"] += 1
            if log.applied:
                after = results_of(module)
                assert after, f"{text}\n{module}"
                assert all(old in (POISON, new) for old, new in zip(before, after)), (
                    f"{text}\n{module}"
                )
                module = parse(text)
    return tally


@pytest.mark.parametrize("count", [60, pytest.param(800, marks=pytest.mark.slow)])
def test_no_wrong_edit_passes(count):
    tally = try_edits(range(count))
    assert tally["applied"] > count / 3 and tally["refused"] > count / 3
