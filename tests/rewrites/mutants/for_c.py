"""Faults in the passes that prepare for C."""

from dataclasses import replace

from unview.ir.dialects import memref
from unview.rewrites import Replace
from unview.rewrites.passes import (
    expand_ops,
    lower_linalg,
    plan_memory,
    promote_rank0,
    scalarize,
    uncarry_buffers,
)
from unview.rewrites.passes.plan_memory import temporaries
from unview.rewrites.passes.promote_rank0.groups import Rank0Groups
from unview.rewrites.passes.scalarize import element_accesses
from unview.rewrites.passes.uncarry_buffers.guards import Carried

from .planting import Patch, always, mutants_of, spoiled, wrapped

# Carried buffers


def lose_copy(is_lost):
    """Erases the new copy for which `is_lost(copy, loop)` holds."""

    def wrapper(propose, carried, builder):
        answer = propose(carried, builder)
        copies = [op for op in builder.added if isinstance(op, memref.Copy)]
        builder.erase(*(copy for copy in copies if is_lost(copy, carried.loop)))
        return answer

    return wrapped(uncarry_buffers, "_propose", wrapper)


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


def first_cell(element):
    return element and (0,) * len(element)


threading = scalarize._Threading
add = mutants_of("scalarize")
add(
    "iter_arg clobbered",
    "cell_beside_an_iter_arg",
    wrapped(threading, "_append_operands", clobber_the_operands_that_were_there),
)
add("initial value lost", "cell_beside_an_iter_arg", wrapped(threading, "_widen", forget_the_state))
add("loop result ignored", "sum_of_positives", wrapped(threading, "_widen", keep_the_state))
add(
    "elements confused",
    "pair_is_swapped_in_a_loop",
    spoiled(element_accesses, "position_of", first_cell),
)
add(
    "accesses reversed",
    "cell_beside_an_iter_arg",
    spoiled(element_accesses.ElementAccesses, "ops_in", lambda ops: ops[::-1]),
)
add(
    "any region is looked through",
    "cell_in_a_region",
    wrapped(element_accesses.ElementAccesses, "_path", lambda _, accesses, user: [user]),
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


groups = Rank0Groups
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


# Linalg ops that become loops

add = mutants_of("lower-linalg")
add("indices are reversed", "square_product", spoiled(lower_linalg, "_indices", lambda i: i[::-1]))
add("loops are a trip short", "square_product", spoiled(lower_linalg, "size_of", lambda n: n - 1))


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
    spoiled(temporaries, "check_can_be_planned", lambda sizes: [1] * len(sizes)),
)
add(
    "parallel trips share",
    "each_trip_has_a_buffer",
    always(temporaries, "_around", ()),
)


# Composite ops


def swap_the_operands(expand, op, builder):
    op.set_operands(op.operands[::-1])
    return expand(op, builder)


add = mutants_of("expand-ops")
add("operands are swapped", "index_difference", wrapped(expand_ops, "expand", swap_the_operands))
