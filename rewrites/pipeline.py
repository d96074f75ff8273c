"""The built-in passes and pipelines, and the manager that runs a list of passes.

Each pass imports its code when it is first asked for, so a run loads only the passes that it has.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from ..ir import Module, Operation
from .context import Context
from .driver import Pass
from .manager import run_passes
from .max_dims import bounds_in
from .options import PipelineError
from .patterns import Pattern
from .registry import BUILT_IN, PASSES, PIPELINES, Pipeline, passes_named, register_pass
from .remarks import Log

Passes = str | Pattern | Pass | Sequence[str | Pattern | Pass]


@register_pass("resolve-views", "turn memref.reshape into a cast, and drop views that do nothing")
def _resolve_views() -> Sequence[Pattern]:
    from .passes import resolve_views

    return resolve_views.PATTERNS


@register_pass("expand-ops", "replace ops such as linalg.softmax or index.add by simpler ones")
def _expand_ops() -> Sequence[Pattern]:
    from .passes import expand_ops

    return expand_ops.PATTERNS


@register_pass("forward-copies", "remove a copy and its temporary buffer")
def _forward_copies() -> Pass:
    from .passes import forward_copies

    return forward_copies.PASS


@register_pass("write-in-place", "let an elementwise op overwrite an input that dies there")
def _write_in_place() -> Pass:
    from .passes import write_in_place

    return Pass("write-in-place", write_in_place.PATTERNS, last_op_first=True)


@register_pass("keep-transfers", "make the next pass leave each copy between two memory spaces")
def _keep_transfers() -> Pass:
    from .passes.keep_transfers import keep_transfer

    return Pass("keep-transfers", [keep_transfer], is_optional=True, shields=True)


@register_pass(
    "elide-copies",
    "turn a copy through views into loops over the base buffers",
    options={"keep-contiguous": "leave each copy that LLVM lowers to memcpy"},
)
def _elide_copies(keep_contiguous: bool = False) -> Sequence[Pattern]:
    from .passes import elide_copies

    return elide_copies.patterns(keep_contiguous=keep_contiguous)


@register_pass("speed-up-copies", "give each copy its fastest form under LLVM")
def _speed_up_copies() -> Sequence[Pattern]:
    from .passes import speed_up_copies

    return speed_up_copies.PATTERNS


@register_pass("lower-linalg", "turn a linalg op on memrefs into scf.for loops")
def _lower_linalg() -> Sequence[Pattern]:
    from .passes import lower_linalg

    return lower_linalg.PATTERNS


@register_pass("fold-views", "make loads, stores and dims use the base buffer")
def _fold_views() -> Sequence[Pattern]:
    from .passes import fold_views
    from .passes.shared import opaque_ops

    return [*fold_views.PATTERNS, opaque_ops.report_views]


@register_pass("merge-views", "turn a chain of views into one view")
def _merge_views() -> Pass:
    from .passes import merge_views

    # From the last op back, a chain is seen whole.
    return Pass(
        "merge-views", merge_views.PATTERNS, last_op_first=True, preparation=merge_views.PREPARATION
    )


@register_pass("uncarry-buffers", "replace a memref that scf.for carries by one buffer")
def _uncarry_buffers() -> Sequence[Pattern]:
    from .passes import uncarry_buffers

    return uncarry_buffers.PATTERNS


@register_pass("scalarize", "turn a small local buffer into SSA values")
def _scalarize() -> Sequence[Pattern]:
    from .passes import scalarize

    return scalarize.PATTERNS


@register_pass("promote-rank0", "turn memref<T> into memref<1xT>")
def _promote_rank0() -> Pass:
    from .passes import promote_rank0

    return Pass("promote-rank0", promote_rank0.PATTERNS, preparation=promote_rank0.PREPARATION)


@register_pass("split-values", "give each value that a temporary holds in turn a buffer of its own")
def _split_values() -> Sequence[Pattern]:
    from .passes import split_values

    return split_values.PATTERNS


def _to_plain_loops() -> list[Pattern]:
    """What brings linalg ops and views into the form that the passes on loops read."""
    from .passes import fold_views, lower_linalg, resolve_views

    return [*lower_linalg.PATTERNS, fold_views.fold_access, resolve_views.resolve_dim]


@register_pass(
    "bands",
    "run statements a band at a time, so that the temporaries between them shrink",
    options={
        "max-dim": "weigh the dynamic sizes of arguments by these bounds",
        "min-bytes": "leave a block whose temporaries are smaller than this in all",
    },
)
def _bands(max_dim: str = "", min_bytes: int = 16384) -> Pass:
    from .passes import bands

    bounds_in(max_dim)
    fusion, runs = bands.patterns(max_dim, min_bytes)
    return Pass("bands", runs, preparation=_to_plain_loops(), stages=[fusion])


@register_pass(
    "order-loops",
    "reorder and tile loop nests, so that compilers can turn them into vectors",
    options={"min-points": "leave a nest whose body runs fewer times than this"},
)
def _order_loops(min_points: int = 256) -> Pass:
    from .passes import order_loops

    return Pass("order-loops", order_loops.patterns(min_points), preparation=_to_plain_loops())


@register_pass(
    "plan-memory",
    "give the temporaries places in one arena for each element type",
    options={"max-dim": "promise bounds on the dynamic sizes of arguments, as in 'x:0=4,128'"},
)
def _plan_memory(max_dim: str = "") -> Pass:
    from .passes import plan_memory, resolve_views, split_values

    bounds_in(max_dim)
    preparation = [
        resolve_views.resolve_dim,
        split_values.split_values,
        plan_memory.sink_allocation,
    ]
    return Pass(
        "plan-memory", plan_memory.patterns(max_dim), preparation=preparation, max_dim=max_dim
    )


@register_pass("cleanup", "erase dead views and pure ops, and share constants")
def _cleanup() -> Sequence[Pattern]:
    from .passes import cleanup

    return cleanup.PATTERNS


@register_pass("check-emitc", "name each op that stock EmitC cannot convert")
def _check_emitc() -> Sequence[Pattern]:
    from .passes import check_emitc

    return check_emitc.PATTERNS


BUILT_IN.update(PASSES)
PIPELINES["default"] = Pipeline(
    [
        "resolve-views",
        "forward-copies",
        "write-in-place",
        "keep-transfers",
        "elide-copies",
        "fold-views",
        "merge-views",
        "cleanup",
    ],
    optional=["forward-copies", "write-in-place"],
)
PIPELINES["emitc"] = Pipeline(
    [
        "expand-ops",
        "resolve-views",
        "forward-copies",
        "write-in-place",
        "split-values",
        "lower-linalg",
        "elide-copies",
        "fold-views",
        "uncarry-buffers",
        "scalarize",
        "promote-rank0",
        "bands",
        "order-loops",
        "plan-memory",
        "elide-copies",
        "fold-views",
        "cleanup",
        "check-emitc",
    ],
    optional=[
        "forward-copies",
        "write-in-place",
        "scalarize",
        "bands",
        "order-loops",
        "plan-memory",
    ],
)
PIPELINES["llvm"] = Pipeline(
    [
        "resolve-views",
        "forward-copies",
        "write-in-place",
        # These come first here, since they would fold the views that the fast copies take.
        "fold-views",
        "merge-views",
        "keep-transfers",
        "speed-up-copies",
        "cleanup",
    ],
    optional=["forward-copies", "write-in-place"],
)
PIPELINES["none"] = Pipeline([])


def resolve(passes: Passes) -> list[Pass]:
    """The passes that names, patterns and passes stand for. Raises PipelineError for a bad name."""
    resolved: list[Pass] = []
    for item in [passes] if isinstance(passes, str) or not isinstance(passes, Iterable) else passes:
        if isinstance(item, str):
            resolved += passes_named(item)
        elif not isinstance(item, Pattern | Pass):
            raise PipelineError(
                f"{item!r} is not a pass; a function needs @pattern or @module_pass"
            )
        else:
            resolved.append(Pass(item.name, [item]) if isinstance(item, Pattern) else item)
    return resolved


def optimize(
    module: Module,
    passes: Passes = "default",
    *,
    assume_no_alias: bool = False,
    no_assume: bool = False,
    max_rewrites: int | None = None,
    after_pass: Callable[[str, Module], object] | None = None,
    verify_each: bool = False,
) -> Log:
    """Runs passes on the module, in place, and returns what they did.

    `assume_no_alias` promises that memref arguments overlap neither one another nor a global.
    `no_assume` refuses each rewrite that needs an assumption. `max_rewrites` stops after that many
    rewrites, for bisecting. `after_pass` is called with each pass's name and the module.
    `verify_each` raises an InputError that names the first pass to leave the module invalid.
    """
    if not isinstance(module, Operation):
        raise TypeError(f"optimize takes a Module, not a {type(module).__name__}; parse it first")
    context = Context(module, assume_no_alias, max_rewrites, no_assume)
    return run_passes(resolve(passes), context, after_pass, verify_each)
