"""Faults in the passes that give a copy another form."""

from dataclasses import replace

from unview.analysis.planning.aliasing import Aliasing
from unview.ir.dialects import views
from unview.rewrites import PatternBuilder
from unview.rewrites.passes import elide_copies
from unview.rewrites.passes.elide_copies import loop_plans
from unview.rewrites.passes.shared import copies, elements
from unview.rewrites.passes.speed_up_copies import emitting, tiling

from .planting import always, last_plus_one, mutants_of, spoiled, wrapped

# Copies that become loops


def inner_loops_with(change):
    def spoil(nest):
        return replace(nest, loops=(*nest.loops[:-1], *map(change, nest.loops[-1:])))

    return spoiled(elide_copies, "plan", lambda planned: list(map(spoil, planned)))


def move_backwards(build, scope, builder, indices, operands, bases):
    build(scope, builder, indices, operands[::-1], bases[::-1])


# `_is_same_address` is the passes' own check of the indices, which would hide the fault.
INDICES_OFF_BY_ONE = (
    spoiled(views.Subview, "source_indices", last_plus_one),
    always(elements, "_is_same_address", True),
)

add = mutants_of("elide-copies")
add("views taken for the same", "halves_of_one_buffer", always(copies, "is_same_view", True))
add("source_indices off by one", "rows_of_a_moving_window", *INDICES_OFF_BY_ONE)
add("a static box is off by one", "rows_of_a_window", *INDICES_OFF_BY_ONE)
add("last box lost", "run_over_many_rows", spoiled(elide_copies, "plan", lambda boxes: boxes[:-1]))
add("short loop", "rows_of_a_window", inner_loops_with(lambda n: replace(n, trips=n.trips - 1)))
add("long loop", "rows_of_a_window", inner_loops_with(lambda n: replace(n, trips=n.trips + 1)))
add("loop stands still", "rows_of_a_window", inner_loops_with(lambda n: replace(n, step=0)))
add(
    "a cut loses its head",
    "run_over_many_rows",
    spoiled(loop_plans.LoopNest, "cut", lambda parts: parts[1:]),
)
add(
    "tiles overlap",
    "large_transpose_is_tiled",
    spoiled(loop_plans.CopyLoop, "factored", lambda pair: (replace(pair[0], step=1), pair[1])),
)
add(
    "moves backwards",
    "rows_of_a_moving_window",
    wrapped(elide_copies, "_build_move", move_backwards),
)
add(
    "a static box moves backwards",
    "rows_of_a_window",
    wrapped(elide_copies, "_build_move", move_backwards),
)
add("store is lost", "rows_of_a_window", always(PatternBuilder, "store", None))


# Copies that become vectors, tiles and calls of memcpy


def pieces_with(change):
    """Each (start, width, count) of a cut into vectors goes through `change`, with the widest."""

    def wrapper(pieces, scope, length, widths):
        found = list(pieces(scope, length, widths))
        return found if widths == (1,) else change(found, found[0][1])

    return wrapped(emitting, "pieces", wrapper)


def with_last_stride_one(cast, accessor, scope, layout):
    return cast(accessor, scope, layout._replace(strides=(*layout.strides[:-1], 1)))


def shifted_run(run, accessor, part, dim):
    return run(accessor, part.narrowed(dim, 1, part.lengths[dim]), dim)


def tail_moves_one_more(found, _):
    *body, (start, width, count) = found
    return [*body, (start, width, count + 1)]


add = mutants_of("speed-up-copies")
add("tail is lost", "runs_with_a_tail", pieces_with(lambda found, _: found[:-1] or found))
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
    pieces_with(lambda found, _: [(start, max(width - 1, 1), n) for start, width, n in found]),
)
add("columns swapped", "transpose_in_tiles", spoiled(emitting, "transposed", lambda c: c[::-1]))
add(
    "tile is not transposed",
    "transpose_in_tiles",
    wrapped(emitting, "transposed", lambda _, b, r: r),
)
add(
    "lanes interleaved backwards",
    "transpose_in_tiles",
    wrapped(emitting, "_shuffle", lambda make, builder, a, b, picks: make(builder, b, a, picks)),
)
add(
    "strided lanes taken as adjacent",
    "every_second_element",
    wrapped(tiling, "_contiguous_dimension", lambda _, strides: len(strides) - 1),
    wrapped(emitting._Accessor, "_cast", with_last_stride_one),
)
add("memcpy is off by one", "long_runs", wrapped(emitting._Accessor, "run", shifted_run))
add(
    "overlap of a linalg op ignored",
    "transpose_onto_itself",
    always(Aliasing, "may_conflict", False),
)
