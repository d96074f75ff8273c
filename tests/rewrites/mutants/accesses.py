"""Faults in the passes that fold, merge and clean up views."""

from dataclasses import replace

from unview.analysis.planning import aliasing
from unview.analysis.planning.polynomials import constant_part
from unview.ir.dialects import arith, memref, vector, views
from unview.rewrites import PatternBuilder, Refusal, Replace, Rewritten
from unview.rewrites.passes import (
    check_emitc,
    cleanup,
    fold_views,
    keep_transfers,
    merge_views,
    resolve_views,
)
from unview.rewrites.passes.fold_views import lanes, split_loops
from unview.rewrites.passes.shared.elements import Element
from unview.rewrites.passes.shared.indices import IndexBuilder

from .copies import INDICES_OFF_BY_ONE
from .planting import Patch, always, last_plus_one, mutants_of, spoiled, wrapped, wrapped_pattern

# Accesses that go to the base, and the loops that are split for them


def swap_results(mapped):
    return mapped and (replace(mapped[0], results=mapped[0].results[::-1]), mapped[1])


def size_plus_one(fold, op, builder):
    answer = fold(op, builder)
    if isinstance(answer, Replace):
        answer.values = [builder.addi(value, 1) for value in answer.values]
    return answer


def split_and_reverse(pick):
    """Splits the loop, and then reverses the ops that `pick` takes from its body."""

    def wrapper(split, loop, sizes, builder):
        ops, digits = pick(list(loop.body)[:-1]), split(loop, sizes, builder)
        for op in reversed(ops):
            op.move_before(op.block.last)
        return digits

    return wrapped(split_loops, "split_for", wrapper)


def split_with(change):
    def wrapper(split, loop, sizes, builder):
        return split(loop, change(*sizes), builder)

    return wrapped(split_loops, "split_for", wrapper)


add = mutants_of("fold-views")
add("a static box is off by one", "load_from_a_window", *INDICES_OFF_BY_ONE)
add(
    "the base's indices swapped",
    "load_from_a_window",
    spoiled(Element, "located", lambda indices: indices[::-1]),
)
add("source_indices off by one", "load_from_a_moving_window", *INDICES_OFF_BY_ONE)
add(
    "indices swapped",
    "load_from_a_moving_window",
    spoiled(fold_views, "access_indices", lambda indices: indices[::-1]),
)
add(
    "quotient for remainder",
    "load_from_a_flattening",
    Patch(PatternBuilder, "remsi", lambda _: PatternBuilder.divsi),
)
add("map reversed", "affine_load_from_a_window", spoiled(IndexBuilder, "affine_map", swap_results))
add(
    "op hoisted above its operands",
    "loop_is_split",
    always(PatternBuilder, "_is_in_reach", True),
)
add("wrong size", "size_of_a_view", wrapped_pattern(fold_views, "fold-descriptor", size_plus_one))
add(
    "any loop is split",
    "flat_loop_from_two",
    Patch(split_loops, "plain_loop_of", lambda _: lambda variable: variable.block.parent),
)
add("split loses a row", "loop_is_split", split_with(lambda rows, columns: (rows - 1, columns)))
add("split adds a row", "loop_is_split", split_with(lambda rows, columns: (rows + 1, columns)))
add("loop body reversed", "flat_loop_with_two_stores", split_and_reverse(lambda body: body))
add("two stores reversed", "flat_loop_with_two_stores", split_and_reverse(lambda body: body[-2:]))


# Vector ops, atomics and prefetches


def start_one_later(axes, fold):
    found = axes(fold)
    fold.indices = last_plus_one(fold.indices)
    return found


def exchange_dimensions(axes):
    return [axes[-1], *axes[1:-1], axes[0]]


def store_the_vector_as_it_was(op):
    if isinstance(op, vector.CompressStore):
        op.replace_operand(op.data, op.data.op.data)
    return op


Fold = lanes.LaneFold
add = mutants_of("fold-views")
add("lanes start one later", "vectors_in_a_tile", wrapped(Fold, "axes", start_one_later))
add("atomic is one later", "atomic_and_prefetch", wrapped(Fold, "axes", start_one_later))
add(
    "axes change places", "transfer_through_a_transpose", spoiled(Fold, "axes", exchange_dimensions)
)
add("mask is not transposed", "mask_through_a_transpose", always(Fold, "check_mask", None))
add(
    "axes with a gap change places",
    "masked_axes_with_a_gap",
    spoiled(Fold, "axes", exchange_dimensions),
)
add("padding becomes elements", "padding_ahead_of_the_end", always(Fold, "check_ends", None))
add("lanes lose their step", "lanes_at_a_step", always(Fold, "runs_along", True))
add("transfer leaves its row", "transfer_across_rows", always(Fold, "runs_along", True))
add("rows lose their step", "rows_at_a_step", always(Fold, "check_addresses", None))
add(
    "empty rows divide the index",
    "masked_in_rows_that_may_be_empty",
    always(Fold, "check_divisions", None),
)
add(
    "another vector is stored",
    "masked_across_rows",
    spoiled(vector.CompressStore, "on", store_the_vector_as_it_was),
)


# These two passes edit nothing, so their one way to miscompile is to start.


def erase_the_blocker(name_blocker, op, builder):
    return Replace() if isinstance(name_blocker(op, builder), Refusal) else None


add = mutants_of("check-emitc")
add(
    "blocker is erased",
    "copy_that_emitc_rejects",
    wrapped_pattern(check_emitc, "emitc-blocker", erase_the_blocker),
)
add = mutants_of("keep-transfers")
add(
    "transfer is erased",
    "temporary_in_another_space",
    Patch(
        keep_transfers, "keep_transfer", lambda kept: replace(kept, function=lambda *_: Replace())
    ),
)


# Views that go, or become one


def take_another_argument(_, op, builder):
    op.results[0].replace_uses(op.block.arguments[1])
    return Rewritten()


def first_size(load, op, dim, builder):
    return load(op, 0, builder)


add = mutants_of("resolve-views")
add(
    "equal types are enough", "same_type_other_view", always(resolve_views, "same_descriptor", True)
)
add("any shift is zero", "bytes_further_on", always(arith, "constant_of", 0))
add(
    "another buffer is aligned",
    "aligned",
    wrapped_pattern(resolve_views, "bypass-alignment", take_another_argument),
)
add(
    "every size is the first",
    "shape_from_stores",
    wrapped(resolve_views, "_loaded_size", first_size),
)


def another_pointer(_, op, chain, builder):
    other, numbers = op.block.arguments[1], [number.type for number in op.numbers]
    metadata = views.ExtractMetadata.create(source=other, result=op.result.type, numbers=numbers)
    return Replace(builder.add(metadata).results)


def without_constant(value, builder, term):
    return value(builder, term if isinstance(term, int) else term - constant_part(term))


def subview_by_address(_, merger, source, run):
    """Has the right descriptor, but runs off the end of a row."""
    offset = merger.indices.value(merger.wanted.offset)
    yield views.Subview.create(
        source=source, offsets=[0, offset], sizes=[1, 2], steps=[1, 1], result=merger.result.type
    )


add = mutants_of("merge-views")
for shown_by in ("subview_of_subview", "tile_of_a_pointer"):
    add(
        f"the outer offset is lost in {shown_by}",
        shown_by,
        wrapped(IndexBuilder, "value", without_constant),
        always(merge_views._Merger, "fits", True),
    )
add(
    "the address is taken for an index",
    "subview_of_subview",
    wrapped(merge_views._Merger, "_subview", subview_by_address),
)
add("any view is its source", "not_all_of_it", always(merge_views, "same_descriptor", True))
add(
    "the pointer is another buffer's",
    "pointer_of_a_view",
    wrapped(merge_views, "_pointer_of_base", another_pointer),
)

add = mutants_of("forward-copies")
for shown_by in ("slices_that_overlap", "cast_leaves_its_slice", "callee_leaves_its_slice"):
    add(f"slices are apart in {shown_by}", shown_by, always(aliasing, "are_separate_slices", True))


# Cleaning up


def erase_stores(erase_dead, op, builder):
    return Replace() if isinstance(op, memref.Store) else erase_dead(op, builder)


def share_the_first_constant(share, op, builder):
    first = next(each for each in op.block if isinstance(each, arith.Constant))
    return None if first is op else Replace([first.result])


def last_inserted(extract):
    return extract.vector.op.operands[0]


add = mutants_of("cleanup")
add("a store is dead", "constants_and_lanes", wrapped_pattern(cleanup, "erase-dead", erase_stores))
add(
    "all constants are equal",
    "constants_and_lanes",
    wrapped_pattern(cleanup, "share-constant", share_the_first_constant),
)
add(
    "constant stays out of reach",
    "dead_and_repeated",
    always(PatternBuilder, "bring_in_reach", None),
)
add(
    "any lane will do",
    "constants_and_lanes",
    wrapped_pattern(cleanup, "fold-extract", lambda _, op, __: Replace([last_inserted(op)])),
)
add(
    "inserted_value ignores the lane",
    "constants_and_lanes",
    Patch(vector.Extract, "inserted_value", lambda _: property(last_inserted)),
)
