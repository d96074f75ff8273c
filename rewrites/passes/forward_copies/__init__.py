"""`forward-copies`: removes a copy, and the temporary buffer on one side of it."""

from ...driver import Pass
from . import constant_layouts, costs, dead_writes, forwarding, repeat_fills

# From the last op back, each buffer of a chain moves once.
PASS = Pass(
    "forward-copies",
    [
        dead_writes.dead_copy,
        dead_writes.dead_write,
        forwarding.forward_copy,
        forwarding.forward_move,
        repeat_fills.fill_for_copy,
        constant_layouts.lay_out_constant,
    ],
    last_op_first=True,
    preparation=[costs.note_peaks, repeat_fills.repeat_fill, forwarding.forward_broadcast],
)
