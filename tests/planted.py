"""Copy patterns with one bug each. With no bug, `copy_pattern` is right for a static copy within row-major bases."""

from contextlib import ExitStack

from unview.analysis.accesses.chains import base_of, view_chain
from unview.analysis.planning.scope import Scope
from unview.ir import MemRefType
from unview.ir.dialects import memref
from unview.ir.layout import Layout
from unview.rewrites import Replace, pattern

BUGS = [
    "offset-off-by-one",
    "source-offset-dropped",
    "swapped-indices",
    "short-loop",
    "long-loop",
    "late-start",
    "wrong-step",
    "stride-ignored",
    "stride-sign-dropped",
    "right-address-out-of-bounds",
    "backwards-copy",
    "missing-loop",
    "wrong-row-length",
]


def _indices(builder, view, shape, counters, bug, is_target):
    offset = view.offset + (bug == "offset-off-by-one" and is_target)
    address = builder.index(0 if bug == "source-offset-dropped" and not is_target else offset)
    strides = view.strides
    if is_target:
        dense = Layout.row_major(view.sizes).strides
        strides = {"stride-ignored": dense, "stride-sign-dropped": map(abs, strides)}.get(
            bug, strides
        )
    for counter, stride in zip(
        counters[::-1] if bug == "swapped-indices" and is_target else counters, strides
    ):
        address = builder.addi(address, builder.muli(counter, stride))
    if bug == "right-address-out-of-bounds" and shape:
        return [0] * (len(shape) - 1) + [address]
    indices = []
    for size in shape[:0:-1]:
        size += bug == "wrong-row-length"
        indices.insert(0, builder.remsi(address, size))
        address = builder.divsi(address, size)
    return [address, *indices][: len(shape)]


def copy_pattern(bug=None):
    @pattern(bug or "no-bug", memref.Copy)
    def rewrite(copy, builder):
        bases = [base_of(operand) for operand in copy.operands]
        is_plain = all(
            isinstance(b.type, MemRefType) and b.type.is_identity and b.type.has_static_shape
            for b in bases
        )
        if not is_plain or not any(map(view_chain, copy.operands)):
            return None
        views = [Scope(copy).layout(operand) for operand in copy.operands]
        if not all(view.is_static and 0 not in view.sizes for view in views):
            return None
        with ExitStack() as loops:
            counters = []
            for dim, size in enumerate(views[0].sizes):
                last = dim == len(views[0].sizes) - 1
                upper = size + last * {"short-loop": -1, "long-loop": 1}.get(bug, 0)
                bounds = (
                    int(last and bug == "late-start"),
                    upper,
                    1 + (last and bug == "wrong-step"),
                )
                counters.append(
                    0
                    if last and bug == "missing-loop"
                    else loops.enter_context(builder.loop(*bounds))
                )
            sides = [
                (base, _indices(builder, view, base.type.shape, counters, bug, is_target))
                for base, view, is_target in zip(bases, views, (False, True))
            ]
            source, target = sides[::-1] if bug == "backwards-copy" else sides
            builder.store(builder.load(*source), *target)
        return Replace()

    return rewrite


PLANTED = {bug: copy_pattern(bug) for bug in BUGS}
