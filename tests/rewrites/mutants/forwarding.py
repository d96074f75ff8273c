"""Faults in the passes that remove moves."""

from dataclasses import replace

from unview.analysis.planning import aliasing, in_place, lifetimes, references
from unview.analysis.planning.lifetimes import History
from unview.ir.layout import Layout
from unview.ir.literals import Elements
from unview.rewrites.passes.forward_copies import (
    constant_layouts,
    costs,
    dead_writes,
    forwarding,
    guards,
    moves_as_copies,
    new_views,
    repeat_fills,
)

from .planting import Patch, always, mutants_of, spoiled, wrapped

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
    "_kept_undisturbed": "arguments_may_alias",
    "_copy_is_reached": "target_is_checked_first",
}


def without(guard):
    return Patch(guards, "GUARDS", lambda guards: [g for g in guards if g is not guard])


def new_view_with(change):
    return spoiled(
        new_views, "_new_view_layout", lambda layout: layout and Layout(*change(*layout))
    )


add = mutants_of("forward-copies")
for guard in guards.GUARDS:
    add(f"no {guard.__name__}", HAZARDS[guard.__name__], without(guard))
add("all is disjoint", "part_of_the_target_is_read", always(guards, "_is_disjoint", True))
add(
    "any target is valid early",
    "target_is_checked_first",
    always(guards, "_is_valid_without_the_copy", True),
)
add(
    "target is not moved up",
    "target_is_made_late",
    always(forwarding, "_needed_earlier", []),
)
add(
    "stand-in off by one",
    "temporary_is_filled_by_halves",
    new_view_with(lambda offset, sizes, strides: (offset + 1, sizes, strides)),
)
add(
    "stand-in loses its strides",
    "temporary_is_filled_by_halves",
    new_view_with(lambda offset, sizes, strides: (offset, sizes, (1,) * len(sizes))),
)
add("every copy is dead", "rows_of_a_window", always(dead_writes, "is_unread", True))
add(
    "every write starts a value",
    "value_is_written_by_halves",
    always(lifetimes.History, "_covers", True),
)
add(
    "any update is in step",
    "producer_reads_the_target",
    always(guards, "_is_in_step", True),
)
add("any copy reads the fill", "half_is_filled", always(repeat_fills, "lies_within", True))
add(
    "_is_never_read_again is true",
    "copy_is_read",
    always(History, "is_read_again", False),
)
add("any write overwrites", "half_is_overwritten", always(lifetimes, "lies_within", True))
add(
    "no value leaves its trip",
    "sum_is_carried_in_a_hoisted_buffer",
    always(lifetimes.History, "is_live_after", False),
    Patch(lifetimes._Statement, "is_read", lambda _: False),
)
add(
    "a transpose is left out",
    "square_tile_is_transposed",
    wrapped(moves_as_copies, "_transposed", lambda _, buffer, order, builder: buffer),
)
add(
    "a splat is off by one",
    "splat_starts_an_accumulator",
    spoiled(Elements, "as_scalar", lambda one: replace(one, value=one.value + 1)),
)
add(
    "a constant is reordered backwards",
    "constant_is_transposed_for_a_hot_loop",
    Patch(costs, "_CACHE_BYTES", lambda _: 0),
    wrapped(
        constant_layouts,
        "add_constant",
        lambda add, builder, old, type_, elements, beside: add(
            builder, old, type_, replace(elements, data=elements.data[::-1]), beside
        ),
    ),
)

add = mutants_of("write-in-place")
add("any read is in step", "input_is_read_backwards", always(in_place, "is_part_of", True))
add(
    "the output is free early",
    "output_is_read_meanwhile",
    without(guards._kept_undisturbed),
)


# The analyses that guide these passes


def with_all_of_its_buffer(reference):
    return replace(reference, region=reference.domain.scope.layout(reference.access.buffer))


mutant = mutants_of("forward-copies")
mutant("no two buffers alias", "arguments_may_alias", always(aliasing, "may_be_one", False))
mutant(
    "a static loop reaches all of its buffer",
    "half_is_overwritten",
    spoiled(references, "reference_at", with_all_of_its_buffer),
)
