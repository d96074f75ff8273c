"""The passes with one guard, plan or builder broken at a time, and the inputs that show each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from unview.analysis.arithmetic.polynomials import constant_part
from unview.analysis.memory import aliasing, elements, live_ranges
from unview.ir.dialects import arith, memref, vector, views
from unview.ir.layout import Layout
from unview.ir.literals import Elements
from unview.rewrites import PatternBuilder, Refusal, Replace, Rewritten
from unview.rewrites.passes import (
    block_plans,
    blocks,
    buffer_cells,
    carried_buffers,
    cleanup,
    constant_copies,
    dead_writes,
    elide_copies,
    emitc,
    fast_copies,
    fold_lanes,
    fold_views,
    forward_copies,
    forward_costs,
    forward_guards,
    in_place,
    lower_linalg,
    merge_views,
    move_views,
    nests,
    plan_memory,
    promote_rank0,
    rank0_groups,
    repeat_fills,
    resolve_views,
    scalarize,
    split_loops,
    stand_ins,
    temporaries,
)
from unview.rewrites.passes.carried_guards import Carried
from unview.rewrites.passes.indices import IndexBuilder


@dataclass(frozen=True)
class Patch:
    """Puts `change(original)` in the place of an attribute."""

    owner: object
    name: str
    change: Callable

    def apply(self, monkeypatch):
        monkeypatch.setattr(self.owner, self.name, self.change(getattr(self.owner, self.name)))


@dataclass(frozen=True)
class Mutant:
    """A fault in `passes`. With the proofs off, it miscompiles the input named `shown_by`."""

    name: str
    passes: str
    shown_by: str
    patches: tuple[Patch, ...]

    def plant(self, monkeypatch):
        for patch in self.patches:
            patch.apply(monkeypatch)


MUTANTS = []


def mutants_of(passes):
    """A function that adds a mutant of these passes to MUTANTS."""
    return lambda name, shown_by, *patches: MUTANTS.append(Mutant(name, passes, shown_by, patches))


def always(owner, name, result):
    """The function returns `result` and does nothing else."""
    return Patch(owner, name, lambda _: lambda *arguments, **keywords: result)


def wrapped(owner, name, wrapper):
    """Calls go to `wrapper(original, *arguments)`."""

    def wrap(original):
        return lambda *arguments, **keywords: wrapper(original, *arguments, **keywords)

    return Patch(owner, name, wrap)


def spoiled(owner, name, spoil):
    """The function's result goes through `spoil`."""

    def wrapper(original, *arguments, **keywords):
        return spoil(original(*arguments, **keywords))

    return wrapped(owner, name, wrapper)


def wrapped_pattern(module, name, wrapper):
    """As `wrapped`, for one of the module's PATTERNS."""

    def wrap(pattern):
        def function(op, builder):
            is_offered = not pattern.when or pattern.when(op, builder.context)
            return wrapper(pattern.function if is_offered else lambda *_: None, op, builder)

        return replace(pattern, function=function, when=None)

    return Patch(
        module, "PATTERNS", lambda patterns: [wrap(p) if p.name == name else p for p in patterns]
    )


def last_plus_one(numbers):
    return [*numbers[:-1], numbers[-1] + 1]


# Copies that become loops


def inner_loops_with(change):
    def spoil(nest):
        return replace(nest, loops=(*nest.loops[:-1], *map(change, nest.loops[-1:])))

    return spoiled(elide_copies, "plan", lambda planned: list(map(spoil, planned)))


def move_backwards(build, scope, builder, indices, operands, bases):
    build(scope, builder, indices, operands[::-1], bases[::-1])


def swap_sides(build, builder, nest, target, source):
    build(builder, nest, source, target)


def one_further(shifts):
    """Moves a window by one column. A whole buffer stays, so that it is still in bounds."""
    *others, (dim, start) = shifts
    return [*others, (dim, start + 1)] if start else shifts


# `_is_same_address` is the passes' own check of the indices, which would hide the fault.
INDICES_OFF_BY_ONE = (
    spoiled(views.Subview, "source_indices", last_plus_one),
    always(elements, "_is_same_address", True),
)

add = mutants_of("elide-copies")
add("views taken for the same", "halves_of_one_buffer", always(elide_copies, "is_same_view", True))
add("source_indices off by one", "rows_of_a_moving_window", *INDICES_OFF_BY_ONE)
add("shifts off by one", "rows_of_a_window", spoiled(elide_copies, "shifts_of", one_further))
add("last box lost", "run_over_many_rows", spoiled(elide_copies, "plan", lambda boxes: boxes[:-1]))
add("short loop", "rows_of_a_window", inner_loops_with(lambda n: replace(n, trips=n.trips - 1)))
add("long loop", "rows_of_a_window", inner_loops_with(lambda n: replace(n, trips=n.trips + 1)))
add("loop stands still", "rows_of_a_window", inner_loops_with(lambda n: replace(n, step=0)))
add(
    "a cut loses its head",
    "run_over_many_rows",
    spoiled(nests.Nest, "cut", lambda parts: parts[1:]),
)
add(
    "tiles overlap",
    "large_transpose_is_tiled",
    spoiled(nests.Loop, "factored", lambda pair: (replace(pair[0], step=1), pair[1])),
)
add(
    "moves backwards",
    "rows_of_a_moving_window",
    wrapped(elide_copies, "_build_move", move_backwards),
)
add(
    "a static box moves backwards",
    "rows_of_a_window",
    wrapped(elide_copies, "_build_shifted_nest", swap_sides),
)
add("store is lost", "rows_of_a_window", always(PatternBuilder, "store", None))


# Copies that become vectors, tiles and calls of memcpy


def pieces_with(change):
    """Each (start, width, count) of a cut into vectors goes through `change`, with the widest."""

    def wrapper(pieces, scope, length, widths):
        found = list(pieces(scope, length, widths))
        return found if widths == (1,) else change(found, found[0][1])

    return wrapped(blocks, "pieces", wrapper)


def with_last_stride_one(cast, accessor, scope, layout):
    return cast(accessor, scope, layout._replace(strides=(*layout.strides[:-1], 1)))


def shifted_run(run, accessor, part, dim):
    return run(accessor, part.narrowed(dim, 1, part.lengths[dim]), dim)


def tail_moves_one_more(found, _):
    *body, (start, width, count) = found
    return [*body, (start, width, count + 1)]


add = mutants_of("speed-up-copies")
add("tail is lost", "runs_with_a_tail", pieces_with(lambda found, _: found[:-1]))
add("dynamic tail is lost", "runs_of_any_length", pieces_with(lambda found, _: found[:-1]))
add("dynamic tail overruns", "runs_of_any_length", pieces_with(tail_moves_one_more))
add(
    "tail is a whole vector",
    "runs_with_a_tail",
    pieces_with(lambda found, widest: [(start, widest, count) for start, _, count in found]),
)
add(
    "tail starts early",
    "runs_with_a_tail",
    pieces_with(lambda found, _: [(max(start - 1, 0), *rest) for start, *rest in found]),
)
add(
    "vectors are too narrow",
    "runs_with_a_tail",
    pieces_with(lambda found, _: [(start, width - 1, count) for start, width, count in found]),
)
add("columns swapped", "transpose_in_tiles", spoiled(blocks, "transposed", lambda c: c[::-1]))
add(
    "tile is not transposed", "transpose_in_tiles", wrapped(blocks, "transposed", lambda _, b, r: r)
)
add(
    "lanes interleaved backwards",
    "transpose_in_tiles",
    wrapped(blocks, "_shuffle", lambda make, builder, a, b, picks: make(builder, b, a, picks)),
)
add(
    "strided lanes taken as adjacent",
    "every_second_element",
    wrapped(block_plans, "_contiguous_dimension", lambda _, strides: len(strides) - 1),
    wrapped(blocks._Accessor, "_cast", with_last_stride_one),
)
add("memcpy is off by one", "long_runs", wrapped(blocks._Accessor, "run", shifted_run))
add(
    "overlap of a linalg op ignored",
    "transpose_onto_itself",
    always(fast_copies, "sharing_by", lambda first, second: (False, False)),
)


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

    def wrapper(split, builder, loop, rows, columns):
        ops, answer = pick(list(loop.body)[:-1]), split(builder, loop, rows, columns)
        for op in reversed(ops):
            op.move_before(op.block.last)
        return answer

    return wrapped(split_loops, "_split", wrapper)


def split_with(change):
    def wrapper(split, builder, loop, rows, columns):
        return split(builder, loop, *change(rows, columns))

    return wrapped(split_loops, "_split", wrapper)


add = mutants_of("fold-views")
add(
    "shifts off by one",
    "load_from_a_window",
    spoiled(
        fold_views, "shifts_of", lambda shifts: [s._replace(start=s.start - 1) for s in shifts]
    ),
)
add("shifts swapped", "load_from_a_window", spoiled(fold_views, "shifts_of", lambda s: s[::-1]))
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
add("any loop is split", "flat_loop_from_two", always(split_loops, "_is_plain", True))
add("split loses a row", "loop_is_split", split_with(lambda rows, columns: (rows - 1, columns)))
add("split adds a row", "loop_is_split", split_with(lambda rows, columns: (rows + 1, columns)))
add("loop body reversed", "flat_loop_with_two_stores", split_and_reverse(lambda body: body))
add("two stores reversed", "flat_loop_with_two_stores", split_and_reverse(lambda body: body[-2:]))


# Forwarded and dead copies

HAZARDS = {
    "_copy_is_defined": "target_belies_its_type",
    "_same_memory_space": "temporary_in_another_space",
    "_only_element_accesses": "pointer_is_taken",
    "_copied_once_for_each_fill": "copy_in_a_loop",
    "_holds_only_the_copy": "copy_is_then_changed",
    "_used_on_one_side": "written_afterwards",
    "_not_deferred": "snapshot_is_read_later",
    "_no_address_promises": "aligned_store",
    "_home_undisturbed": "arguments_may_alias",
    "_copy_is_reached": "target_is_checked_first",
}


def without(guard):
    return Patch(forward_guards, "GUARDS", lambda guards: [g for g in guards if g is not guard])


def stand_in_with(change):
    return spoiled(
        stand_ins, "_stand_in_layout", lambda layout: layout and Layout(*change(*layout))
    )


add = mutants_of("forward-copies")
for guard in forward_guards.GUARDS:
    add(f"no {guard.__name__}", HAZARDS[guard.__name__], without(guard))
add("all is disjoint", "part_of_the_target_is_read", always(forward_guards, "_is_disjoint", True))
add(
    "any target is valid early",
    "target_is_checked_first",
    always(forward_guards, "_is_valid_without_the_copy", True),
)
add(
    "target is not moved up",
    "target_is_made_late",
    always(forward_copies, "_needed_earlier", []),
)
add(
    "stand-in off by one",
    "temporary_is_filled_by_halves",
    stand_in_with(lambda offset, sizes, strides: (offset + 1, sizes, strides)),
)
add(
    "stand-in loses its strides",
    "temporary_is_filled_by_halves",
    stand_in_with(lambda offset, sizes, strides: (offset, sizes, (1,) * len(sizes))),
)
add("every copy is dead", "rows_of_a_window", always(dead_writes, "is_unread", True))
add(
    "every write starts a value",
    "value_is_written_by_halves",
    always(live_ranges.History, "_covers", True),
)
add(
    "any update is in step",
    "producer_reads_the_target",
    always(forward_guards, "_is_in_step", True),
)
add("any copy reads the fill", "half_is_filled", always(repeat_fills, "_reads", True))
add(
    "_is_never_read_again is true",
    "copy_is_read",
    always(dead_writes, "_is_never_read_again", True),
)
add("any write overwrites", "half_is_overwritten", always(dead_writes, "_overwrites", True))
add(
    "no value leaves its trip",
    "sum_is_carried_in_a_hoisted_buffer",
    always(live_ranges.History, "is_live_after", False),
)
add(
    "a transpose is left out",
    "square_tile_is_transposed",
    wrapped(move_views, "_transposed", lambda _, buffer, order, builder: buffer),
)
add(
    "a splat is off by one",
    "splat_starts_an_accumulator",
    spoiled(Elements, "as_scalar", lambda one: replace(one, value=one.value + 1)),
)
add(
    "a constant is reordered backwards",
    "constant_is_transposed_for_a_hot_loop",
    Patch(forward_costs, "_CACHE_BYTES", lambda _: 0),
    wrapped(
        constant_copies,
        "_add_constant",
        lambda add, *start: add(*start[:-1], replace(start[-1], data=start[-1].data[::-1])),
    ),
)

add = mutants_of("write-in-place")
add("any read is in step", "input_is_read_backwards", always(in_place, "_is_read_for", True))
add(
    "the output is free early",
    "output_is_read_meanwhile",
    without(forward_guards._home_undisturbed),
)


# Carried buffers


def lose_copy(is_lost):
    """Erases the new copy for which `is_lost(copy, loop)` holds."""

    def wrapper(propose, carried, builder):
        answer = propose(carried, builder)
        copies = [op for op in builder.added if isinstance(op, memref.Copy)]
        builder.erase(*(copy for copy in copies if is_lost(copy, carried.loop)))
        return answer

    return wrapped(carried_buffers, "_propose", wrapper)


add = mutants_of("uncarry-buffers")
add("check_trips passes", "swapped_buffers", always(Carried, "check_trips", None))
add("check_reuse passes", "initial_state_is_read_afterwards", always(Carried, "check_reuse", None))
add("check_read_only passes", "state_is_written", always(Carried, "check_read_only", None))
add(
    "state never changes",
    "starts_from_an_argument",
    Patch(Carried, "is_unchanged", lambda _: True),
)
add("refill is lost", "recurrent_state", lose_copy(lambda copy, loop: copy.parent is loop))
add(
    "initial copy is lost",
    "starts_from_an_argument",
    lose_copy(lambda copy, loop: copy.parent is not loop),
)


# Buffers that become scalars


def clobber_the_operands_that_were_there(append, threading, op, values):
    append(threading, op, values)
    field = op.operand_fields[-1]
    field.assign(op, [values[0]] * len(field.values(op)))


def forget_the_state(widen, threading, op, state):
    return widen(threading, op, {})


def keep_the_state(widen, threading, op, state):
    widen(threading, op, state)
    return state


def skip_the_last_row(unroll, copy, builder, shape):
    return unroll(copy, builder, (shape[0] - 1, *shape[1:]))


def first_cell(cell):
    return cell and (0,) * len(cell)


threading = scalarize._Threading
add = mutants_of("scalarize")
add(
    "iter_arg clobbered",
    "cell_beside_an_iter_arg",
    wrapped(threading, "_append_operands", clobber_the_operands_that_were_there),
)
add("initial value lost", "cell_beside_an_iter_arg", wrapped(threading, "_widen", forget_the_state))
add("loop result ignored", "sum_of_positives", wrapped(threading, "_widen", keep_the_state))
add("cells confused", "pair_is_swapped_in_a_loop", spoiled(buffer_cells, "cell_of", first_cell))
add(
    "accesses reversed",
    "cell_beside_an_iter_arg",
    spoiled(buffer_cells.Cells, "ops_in", lambda ops: ops[::-1]),
)
add(
    "any region is looked through",
    "cell_in_a_region",
    wrapped(buffer_cells.Cells, "_path", lambda _, cells, user: [user]),
)
add("short unrolling", "pair_is_swapped_in_a_loop", wrapped(scalarize, "unroll", skip_the_last_row))


# Rank 0


def lose_the_initialiser(promote, slot):
    promote(slot)
    attributes = slot.symbol.attributes
    attributes["initial_value"] = replace(attributes["initial_value"], value="dense<0>")


def index_by_one(promote, value, builder):
    promote(value, builder)
    for user in value.users:
        with builder.at(user.block, user):
            user.operand_fields[-1].assign(user, [builder.index(1)])


def swap_stored_values(promote, value, builder):
    promote(value, builder)
    for store in (user for user in value.users if isinstance(user, memref.Store)):
        store.replace_operand(store.operands[0], store.block.arguments[-1])


def unroll_backwards(unroll, copy, builder, shape):
    builder.store(builder.load(copy.target, ()), copy.source, ())
    return Replace()


groups = rank0_groups.Rank0Groups
add = mutants_of("promote-rank0")
add("any user will do", "rank0_is_copied_to_a_view", always(groups, "_check_value", None))
add("group is cut short", "rank0_global", spoiled(groups, "group", lambda members: members[-1:]))
add(
    "initialiser lost",
    "rank0_global",
    wrapped(promote_rank0, "_promote_slot", lose_the_initialiser),
)
add("index is one", "rank0_pair", wrapped(promote_rank0, "_promote_value", index_by_one))
add("wrong value", "rank0_pair", wrapped(promote_rank0, "_promote_value", swap_stored_values))
add("copy goes backwards", "rank0_pair", wrapped(promote_rank0, "unroll", unroll_backwards))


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


def without_constant(entry, merger, term, is_dynamic):
    return entry(merger, term if isinstance(term, int) else term - constant_part(term), is_dynamic)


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
        wrapped(merge_views._Merger, "_entry", without_constant),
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


# Linalg ops that become loops

add = mutants_of("lower-linalg")
add("indices are reversed", "square_product", spoiled(lower_linalg, "_indices", lambda i: i[::-1]))
add("loops are a trip short", "square_product", spoiled(lower_linalg, "_length", lambda n: n - 1))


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


Fold = fold_lanes.LaneFold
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
    wrapped_pattern(emitc, "emitc-blocker", erase_the_blocker),
)
add = mutants_of("keep-transfers")
add(
    "transfer is erased",
    "temporary_in_another_space",
    Patch(elide_copies, "keep_transfer", lambda kept: replace(kept, function=lambda *_: Replace())),
)


# Arenas

add = mutants_of("plan-memory")
AT_THE_START = spoiled(plan_memory, "pack", lambda offsets: [0] * len(offsets))
add("all start at 0", "three_buffers_in_a_chain", AT_THE_START)
add("all start at 0, in a loop", "buffers_in_a_loop_and_its_branches", AT_THE_START)
add("all start at 0, with dynamic sizes", "size_is_asserted", AT_THE_START)
add(
    "a buffer dies one step early",
    "reads_the_buffer_that_it_would_overwrite",
    spoiled(plan_memory, "_lifetime", lambda life: life._replace(last=life.first)),
)
add(
    "a dynamic buffer gets too little room",
    "size_is_asserted",
    spoiled(temporaries, "check_can_be_planned", lambda elements: 1),
)
add(
    "any write starts a value",
    "second_value_keeps_half_of_the_first",
    always(live_ranges.History, "_covers", True),
)
add(
    "parallel trips share",
    "each_trip_has_a_buffer",
    always(temporaries, "_around", ()),
)
