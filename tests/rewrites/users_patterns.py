"""Everyday rewrites as a user would first write them: with no guard against the cases where they
are wrong. Telling those apart is left to the checker."""

from contextlib import ExitStack

from unview.ir import DYNAMIC
from unview.ir.dialects import arith, linalg, memref, scf, views
from unview.rewrites import Replace, Rewritten, module_pass, pattern


def earlier(op):
    while op := op.previous:
        yield op


def later(op):
    while op := op.next:
        yield op


def same_place(first, second):
    return first.memref is second.memref and first.indices == second.indices


@pattern("store-to-load", memref.Load)
def store_to_load(load, builder):
    for op in earlier(load):
        if isinstance(op, memref.Store) and same_place(op, load):
            return Replace([op.value])
    return None


@pattern("load-to-load", memref.Load)
def load_to_load(load, builder):
    for op in earlier(load):
        if isinstance(op, memref.Load) and same_place(op, load):
            return Replace([op.result])
    return None


@pattern("dead-store", memref.Store)
def dead_store(store, builder):
    if any(isinstance(op, memref.Store) and same_place(op, store) for op in later(store)):
        return Replace()
    return None


def enter_loops(stack, builder, buffer):
    sizes = [
        builder.add(memref.Dim.create(source=buffer, dimension=builder.index(dim))).result
        if size is DYNAMIC
        else size
        for dim, size in enumerate(buffer.type.shape)
    ]
    return [stack.enter_context(builder.loop(0, size)) for size in sizes]


@pattern("fill-to-loops", linalg.Fill)
def fill_to_loops(fill, builder):
    """Takes the shape from the buffer under any cast."""
    target = fill.outputs[0]
    is_cast = isinstance(target.op, views.ReinterpretCast)
    with ExitStack() as stack:
        indices = enter_loops(stack, builder, target.op.source if is_cast else target)
        builder.store(fill.inputs[0], target, indices)
    return Replace()


@pattern("copy-to-loops", linalg.Copy)
def copy_to_loops(copy, builder):
    """Looks through any transpose of the source."""
    source = copy.inputs[0]
    source = source.op.source if isinstance(source.op, views.Transpose) else source
    with ExitStack() as stack:
        indices = enter_loops(stack, builder, copy.outputs[0])
        builder.store(builder.load(source, indices), copy.outputs[0], indices)
    return Replace()


@pattern("alloc-to-alloca", memref.Alloc)
def alloc_to_alloca(alloc, builder):
    builder.erase(*(op for op in alloc.result.users if isinstance(op, memref.Dealloc)))
    alloca = memref.Alloca.create(sizes=alloc.sizes, symbols=[], result=alloc.result.type)
    return Replace([builder.add(alloca).result])


@pattern("subview-of-subview", views.Subview)
def subview_of_subview(outer, builder):
    """Forgets the steps of the first subview."""
    inner = outer.source.op
    if not isinstance(inner, views.Subview):
        return None
    offsets = [
        a + b if isinstance(a, int) and isinstance(b, int) else builder.addi(a, b)
        for a, b in zip(inner.offsets, outer.offsets)
    ]
    merged = views.Subview.create(
        source=inner.source,
        offsets=offsets,
        sizes=outer.sizes,
        steps=[a * b for a, b in zip(inner.steps, outer.steps)],
        result=outer.result.type,
    )
    return Replace([builder.add(merged).result])


@pattern("copy-of-cast", memref.Copy)
def copy_of_cast(copy, builder):
    """Takes a `reinterpret_cast` for a `cast`."""
    if not isinstance(copy.source.op, views.Cast | views.ReinterpretCast):
        return None
    builder.add(memref.Copy.create(source=copy.source.op.source, target=copy.target))
    return Replace()


@pattern("select-of-equals", arith.Select)
def select_of_equals(select, builder):
    return Replace([select.if_true])


@pattern("empty-loop", scf.For)
def empty_loop(loop, builder):
    return Replace(loop.initial) if len(list(loop.body)) == 1 else None


@pattern("hoist-loads", scf.For)
def hoist_loads(loop, builder):
    """Moves several ops at once."""
    loads = [op for op in loop.body if isinstance(op, memref.Load)]
    loads = [op for op in loads if loop.variable not in op.indices]
    for load in loads:
        builder.move(load, before=loop)
    return Rewritten() if loads else None


@pattern("two-copies-to-one", memref.Copy)
def two_copies_to_one(second, builder):
    """Replaces several ops at once."""
    temporary = second.source
    first = next((op for op in earlier(second) if isinstance(op, memref.Copy)), None)
    if not first or first.target is not temporary:
        return None
    builder.add(memref.Copy.create(source=first.source, target=second.target))
    builder.erase(*temporary.users, temporary.op)
    return Rewritten()


@module_pass("every-store-to-load")
def every_store_to_load(module, builder):
    for load in module.walk(memref.Load):
        stores = (op for op in earlier(load) if isinstance(op, memref.Store))
        if store := next((op for op in stores if same_place(op, load)), None):
            builder.replace(load, [store.value])
    return Rewritten()
