"""`forward-copies`: removes a copy, and the temporary buffer on one side of it."""

from ...driver import Pass
from . import (
    constant_layouts,
    costs,
    dead_writes,
    forwarding,
    joins,
    reasons,
    repeat_fills,
    restatements,
)

# From the last op back, each buffer of a chain moves once.
PASS = Pass(
    "forward-copies",
    [
        dead_writes.dead_copy,
        dead_writes.dead_write,
        restatements.rejoin_parts,
        restatements.narrow_writer,
        restatements.forward_result,
        forwarding.forward_copy,
        restatements.forward_other_copy,
        forwarding.forward_move,
        restatements.forward_scratch,
        repeat_fills.fill_for_copy,
        constant_layouts.lay_out_constant,
        reasons.report_move,
    ],
    last_op_first=True,
    preparation=[
        joins.join_buffers,
        costs.note_peaks,
        repeat_fills.repeat_fill,
        forwarding.forward_broadcast,
    ],
)
