"""Faults in the passes that change the order in which loops compute."""

from unview.analysis.planning import lifetimes
from unview.rewrites.passes import order_loops
from unview.rewrites.passes.bands import emitting as band_emitting
from unview.rewrites.passes.bands import fusion, runs
from unview.rewrites.passes.order_loops import emitting as plan_emitting
from unview.rewrites.passes.shared.nests import Nest

from .planting import Patch, always, mutants_of, spoiled, wrapped

add = mutants_of("split-values")
add(
    "any write starts a value",
    "a_store_keeps_the_rest_of_the_value",
    always(lifetimes.History, "_covers", True),
)

add = mutants_of("bands{min-bytes=0}")
writer = band_emitting.BandWriter
add(
    "any chain is in step",
    "a_chain_that_reverses_in_place",
    always(fusion._Chain, "_is_in_step", True),
)
add("the last band is lost", "row_sums", spoiled(writer, "_trips", lambda trips: trips - 1))
add("the ring is a row short", "a_stencil", spoiled(writer, "rows_of", lambda rows: rows - 1))
add(
    "the writer does not lead",
    "a_stencil",
    spoiled(runs.Run, "_member", lambda member: member and member._replace(lead=0)),
)
add(
    "arguments are taken to be apart",
    "a_stencil_between_arguments",
    always(runs.Run, "_is_held_back", False),
)


def without_the_rest(groups, writer, loop, size):
    whole = loop and loop._replace(upper=loop.upper - loop.most % size)
    return groups(writer, whole, size)


def backwards(reductions):
    return property(lambda nest: (found := reductions.func(nest)) and found[::-1])


add = mutants_of("order-loops")
add("the rest is lost", "a_product", wrapped(plan_emitting.PlanWriter, "_groups", without_the_rest))
add(
    "arguments are taken to be apart",
    "a_product_of_arguments",
    always(order_loops, "has_own_buffers", True),
)
add("all loops are parallel", "a_recurrence", Patch(Nest, "reductions", lambda _: []))
add("a sum is reordered", "a_window_sum", Patch(Nest, "reductions", backwards))
add(
    "a constant keeps its indices",
    "weights_in_the_other_order",
    spoiled(plan_emitting, "relay", lambda relaid: (relaid[0], relaid[1][::-1])),
)
