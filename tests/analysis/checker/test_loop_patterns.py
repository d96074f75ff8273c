"""Loop rewrites as a user writes them. Each is proved, and its twin with a slip is refuted."""

import pytest
from unview.equivalence import run
from unview.ir import RANKED, Effect, MemRefType, Operand, Operation, Value, parse
from unview.ir.accesses import moving
from unview.ir.dialects import linalg, memref, scf
from unview.rewrites import Replace, Rewritten, optimize, pattern

MATMUL = """
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      scf.for %k = %c0 to %n step %c1 {
        %x = memref.load %a[%i, %k] : SQUARE
        %y = memref.load %b[%k, %j] : SQUARE
        %z = memref.load %out[%i, %j] : SQUARE
        %p = arith.mulf %x, %y : f32
        %s = arith.addf %z, %p : f32
        memref.store %s, %out[%i, %j] : SQUARE
      }
    }
  }"""
TWO_LOOPS = """
  %t = memref.alloc() : ROW
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%c0, %i] : SQUARE
    %y = arith.mulf %x, %x : f32
    memref.store %y, %t[%i] : ROW
  }
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %t[%i] : ROW
    %y = arith.addf %x, %x : f32
    memref.store %y, %out[%c0, %i] : SQUARE
  }
  memref.dealloc %t : ROW"""
STENCIL = """
  %t = memref.alloc() : ROW
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%c0, %i] : SQUARE
    %y = arith.mulf %x, %x : f32
    memref.store %y, %t[%i] : ROW
    %has_window = arith.cmpi sge, %i, %c2 : index
    scf.if %has_window {
      %first = arith.subi %i, %c2 : index
      %u = memref.load %t[%first] : ROW
      %v = memref.load %t[%i] : ROW
      %s = arith.subf %u, %v : f32
      memref.store %s, %out[%c0, %first] : SQUARE
    }
  }
  memref.dealloc %t : ROW"""
STAGED = """
  %t = memref.alloc() : ROW
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %x = memref.load %a[%i, %j] : SQUARE
      memref.store %x, %t[%j] : ROW
    }
    scf.for %j = %c0 to %n step %c1 {
      %x = memref.load %t[%j] : ROW
      %y = arith.mulf %x, %x : f32
      memref.store %y, %out[%i, %j] : SQUARE
    }
  }
  memref.dealloc %t : ROW"""
GENERIC = """
  linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}} ins({} : SQUARE) outs({} : SQUARE) {{
  ^bb0(%x: f32, %unused: f32):
    %y = {} %x, %x : f32
    linalg.yield %y : f32
  }}"""
TWO_GENERICS = f"""
  %t = memref.alloc() : SQUARE
  {GENERIC.format("%a", "%t", "arith.mulf")}
  {GENERIC.format("%t", "%out", "arith.addf")}
  memref.dealloc %t : SQUARE"""
COPY = "memref.copy %a, %out : SQUARE to SQUARE"


def program(body, size):
    constants = "".join(f"  %c{k} = arith.constant {k} : index\n" for k in range(3))
    head = f"func.func @f(%a: SQUARE, %b: SQUARE, %out: SQUARE) {{\n{constants}"
    text = f"{head}  %n = arith.constant {size} : index\n{body}\n  return\n}}"
    text = text.replace("SQUARE", f"memref<{size}x{size}xf32>")
    return parse(text.replace("ROW", f"memref<{size}xf32>"))


def repeat(builder, block, arguments):
    """Adds copies of a block's ops, and gives what each of its values has become."""
    values = dict(zip(block.arguments, arguments))
    for op in list(block)[:-1]:
        twin = builder.add(op.clone())
        for inner in twin.walk():
            inner.set_operands([values.get(value, value) for value in inner.operands])
        values.update(zip(op.results, twin.results))
    return values


def length_of(loop):
    return loop.operands[1].op.attributes["value"].value


def interchange(outer, builder, slip):
    inner, size = outer.body.first, length_of(outer)
    with builder.loop(0, size) as j, builder.loop(0, size - slip) as i:
        first = builder.add(inner.body.first.clone())
        for op in first.walk():
            swapped = {outer.variable: i, inner.variable: j}
            op.set_operands([swapped.get(value, value) for value in op.operands])
    return Replace()


def tile(loop, builder, slip):
    with builder.loop(0, length_of(loop) // 4) as block, builder.loop(0, 4 - slip) as offset:
        repeat(builder, loop.body, [builder.addi(builder.muli(block, 4), offset)])
    return Replace()


def unroll(loop, builder, slip):
    loop = loop.walk(scf.For)[-1]
    with builder.at(loop.block, loop), builder.loop(0, length_of(loop) // 2) as pair:
        for offset in (0, 1 - slip):
            repeat(builder, loop.body, [builder.addi(builder.muli(pair, 2), offset)])
    builder.erase(loop)
    return Rewritten()


def fuse_loops(first, builder, slip):
    second, size = first.next, length_of(first)
    with builder.loop(0, size) as i:
        repeat(builder, first.body, [i])
        repeat(builder, second.body, [builder.subi(size - 1, i) if slip else i])
    builder.erase(second, first)
    return Rewritten()


def fuse_generics(producer, builder, slip):
    consumer, body = producer.next, producer.regions[0].blocks[0]
    temporary, end = producer.operands[1], body.last
    second = consumer.regions[0].blocks[0]
    with builder.at(body, end):
        values = repeat(builder, second, [body.arguments[0] if slip else end.operands[0]])
    end.set_operands([values[second.last.operands[0]]])
    producer.replace_operand(temporary, consumer.operands[1])
    builder.erase(*temporary.users, temporary.op)
    return Rewritten()


def resized(builder, temporary, shape):
    with builder.at(temporary.block, temporary.op):
        type_ = MemRefType(shape, temporary.type.element)
        return builder.add(memref.Alloca.create(result=type_)).result


def reindex(builder, accesses, buffer, indices_of):
    for op in accesses:
        with builder.at(op.block, op):
            if isinstance(op, memref.Store):
                builder.store(op.element, buffer, indices_of(*op.indices))
                builder.erase(op)
            else:
                builder.replace(op, [builder.load(buffer, indices_of(*op.indices))])


def accesses_in(op, buffer):
    return [each for each in op.walk(memref.Access) if each.memref is buffer]


def ring_buffer(loop, builder, slip):
    temporary, rows = loop.previous.result, 3 - slip
    ring = resized(builder, temporary, (rows,))
    reindex(builder, accesses_in(loop, temporary), ring, lambda i: [builder.remsi(i, rows)])
    builder.erase(*temporary.users, temporary.op)
    return Rewritten()


def double_buffer(loop, builder, slip):
    """The next row is fetched before this one is used."""
    temporary, size = loop.previous.result, length_of(loop)
    fetch, use = list(loop.body)[:2]
    both = resized(builder, temporary, (2, size))

    def stage(op, row, half):
        twin = builder.add(op.clone())
        for inner in twin.walk():
            inner.set_operands([row if v is loop.variable else v for v in inner.operands])
        reindex(builder, accesses_in(twin, temporary), both, lambda j: [half, j])

    stage(fetch, builder.index(0), 0)
    with builder.loop(0, size - 1) as i:
        following = builder.addi(i, 1)
        stage(fetch, following, builder.remsi(following, 2))
        stage(use, i, builder.remsi(following if slip else i, 2))
    stage(use, builder.index(size - 1), (size - 1) % 2)
    builder.erase(loop)
    builder.erase(*temporary.users, temporary.op)
    return Rewritten()


class Dma(Operation):
    name = "loop_patterns.dma"
    syntax = " $source, $target$attrs : type($source), type($target)"
    is_transparent = True
    source = Operand(RANKED, Effect.READ)
    target = Operand(RANKED, Effect.WRITE)

    def accesses(self):
        return moving(Value(self.source.type.element, None), self.source, self.target)


def use_dma(copy, builder, slip):
    source = copy.block.arguments[1] if slip else copy.source
    builder.add(Dma.create(source=source, target=copy.target))
    return Replace()


CASES = {
    interchange: (MATMUL, scf.For),
    tile: (MATMUL, scf.For),
    unroll: (MATMUL, scf.For),
    fuse_loops: (TWO_LOOPS, scf.For),
    fuse_generics: (TWO_GENERICS, linalg.Generic),
    ring_buffer: (STENCIL, scf.For),
    double_buffer: (STAGED, scf.For),
    use_dma: (COPY, memref.Copy),
}


def rewritten(rewrite, size, slip):
    body, root = CASES[rewrite]
    module = program(body, size)
    waiting = [module.walk(root)[0]]

    @pattern("users", root)
    def once(op, builder):
        return rewrite(waiting.pop(), builder, slip) if op in waiting else None

    (remark,) = optimize(module, once, assume_no_alias=True).remarks
    return module, remark


@pytest.mark.parametrize("rewrite", CASES)
def test_it_is_proved(rewrite):
    _, remark = rewritten(rewrite, 256, slip=0)
    assert remark.outcome == "applied", remark.message


@pytest.mark.parametrize("rewrite", CASES)
def test_its_wrong_twin_is_refuted(rewrite):
    module, remark = rewritten(rewrite, 256, slip=1)
    assert remark.code == "proof-refuted", remark.message
    assert "%out[" in remark.message and "; after, from " in remark.message
    assert str(module) == str(program(CASES[rewrite][0], 256))


@pytest.mark.parametrize("rewrite", [each for each in CASES if each is not use_dma])
def test_what_was_proved_runs_as_before(rewrite):
    module, remark = rewritten(rewrite, 8, slip=0)
    before = run(program(CASES[rewrite][0], 8), args="seed=1")
    assert remark.outcome == "applied"
    assert run(module, args="seed=1").arguments == before.arguments
