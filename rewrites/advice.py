"""What to do about each kind of miss. docs/refusals.md has an example of each.

The advice holds for every remark with its code. Advice that holds only for some of them, such as
to pass `--assume-no-alias`, belongs in their messages.
"""

from __future__ import annotations

# It ends the message of each miss that the flag would mend.
NO_ALIAS_HINT = "; --assume-no-alias promises that arguments do not overlap"

_ADVICE = {
    # Views and copies
    "view-escapes": "Give the op in the way a whole allocation or argument, or lower it first.",
    "unranked-base": "Give the base a ranked type, or cast it to one ahead of the view.",
    "outside-base": "Pass the whole buffer, not a small memref that stands for a pointer.",
    "may-leave-base": "Cast the whole buffer, or use memref.subview.",
    "single-block-region": "Lower the op around the copy first.",
    "not-indexable": "Pass the dense buffer that the base is cut from, or use memref.subview.",
    "lanes-differ": "Use vectors that lie along the base's dimensions, or lower the op first.",
    "bounds-differ": "Mark the op in_bounds, or give its indices ranges that can be seen.",
    "nonlinear-layout": "Give it a strided layout, or reach it only with loads and stores.",
    "layout-conflict": "Give the result of the cast a strided layout.",
    "overlap": "This is probably a bug. Correct the offsets, or copy through a temporary.",
    "may-overlap": "If the two sides never overlap, say so with constant offsets or two buffers.",
    "negative-stride": "Nothing to do: LLVM 22 lowers this form rightly, and the other wrongly.",
    "unaligned-view": "Allocate the bytes with an alignment, and shift the view by a multiple.",
    "packed-bits": "Keep packed bits in a memref of i8.",
    "alloca-in-loop": "Put the alloca ahead of the loop, or in a memref.alloca_scope.",
    "narrow-switch": "Compare the index with arith.cmpi, and branch with scf.if.",
    "shape-mismatch": "This is probably a bug. Correct the sizes.",
    "index-overflow": "Use a wider index type or a smaller buffer.",
    "dynamic-dimension": "Ask for a constant dimension of a ranked view.",
    "opaque-use": "Print the input with --mlir-print-op-generic.",
    "opaque-op": "Print the input with --mlir-print-op-generic.",
    "kept-transfer": "Nothing to do. For loops in place of a transfer, name elide-copies in -p.",
    "kept-contiguous": "Nothing to do: LLVM lowers such a copy to memcpy.",
    # Forwarding copies
    "source-clobbered": "Change the source only after the last read of its copy, if you can.",
    "target-touched": "Finish with the target before the temporary is first written, if you can.",
    "temporary-written": "If the source is not needed again, write to it directly.",
    "used-after-copy": "Make the later op use the target, or move the copy after it.",
    "used-outside-copy": "Put the copy and the reads in one block, with the copy first.",
    "conditional-copy": "Allocate and fill the temporary in the block of the copy.",
    "other-use": "Lower or inline the op in the way. A buffer that is returned needs its copy.",
    "access-hint": "Add alignment and invariant attributes after unview has run.",
    "memory-space": "If no transfer is meant, allocate both buffers in one memory space.",
    "target-not-ready": "Compute the target before the temporary is first written.",
    "copy-not-reached": "Move the check ahead of the first write to the temporary.",
    "unwritten-source": "This is probably a bug. Write the buffer before it is copied.",
    "raises-peak": "Nothing to do: the copy is the price of a lower peak.",
    "strided-loop": "Nothing to do: the copy costs less than the strided loop would.",
    "needs-division": "Give the temporary the shape of the other buffer, if you want it gone.",
    "temporary-viewed": "Fold the views first, with -p fold-views,default.",
    "no-temporary": "Nothing to do, unless the caller can pass one buffer for both.",
    "same-buffer": "Nothing to do, unless the readers can index the elements where they are.",
    "partial-copy": "Give the part that is copied a buffer of its own.",
    "handed-on": "Put the copy where the buffer is made: in each branch, or in the callee.",
    "callee-layout": "Give the callee's parameter a strided layout with a dynamic offset.",
    "irregular-move": "Nothing to do: no view has these elements, so they must be moved.",
    # Preparing for EmitC, and planning memory
    "carried-buffer": "Make each trip allocate the buffer that it yields, with a static shape.",
    "buffer-escapes": "Keep it a plain, local buffer that is only loaded, stored and copied.",
    "variable-index": "This is probably a bug. Correct the index.",
    "unstructured-control": "Run unview before lowering to cf, or use mlir-opt --mem2reg.",
    "no-initial-value": "Store a value straight after the allocation.",
    "external-function": "Include the body, or declare the function with one element for rank 0.",
    "rank0-use": "Lower the op in the way to loads and stores first.",
    "emitc-op": "Mend the op ahead of EmitC, as its remark says. unview to-c mends most ops.",
    "emitc-type": "Use a type that C has. unview to-c mends rank 0, layouts and bounded sizes.",
    "peak-remains": "Nothing to do, unless the model can be given less at a time.",
    "parallel-buffer": "Make the loop sequential, or allocate a row for each trip outside it.",
    "unbounded-size": "Give max-dim if the size is an argument's, or else bound it with cf.assert.",
    # Proofs
    "new-leak": "Free the new buffer on every path.",
    "proof-refuted": "The pattern is wrong. If it is one of unview's, report the input as a bug.",
    "proof-unknown": "Static sizes and strides, or simpler ops, may let the proof through.",
    "proof-budget": "Run mlir-opt --canonicalize first, to merge views and fold indices.",
    "invalid-rewrite": "The pattern is wrong. If it is one of unview's, report the input as a bug.",
    "needs-assumption": "Drop --no-assume if the callers keep to the assumption.",
    # An applied rewrite that needs action
    "signature-changed": "Change the code outside this module that uses the symbol.",
}


def advice_for(code: str) -> str:
    """What to do about a remark with this code; "" for a code that is not unview's own."""
    return _ADVICE.get(code, "")
