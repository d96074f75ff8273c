"""The passes by name, and the manager that runs a list of them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from ..analysis.memory.callers import Callers
from ..ir import Module
from .context import Context
from .driver import Driver, Pass
from .passes import (
    carried_buffers,
    cleanup,
    elide_copies,
    emitc,
    fold_views,
    forward_copies,
    promote_rank0,
    scalarize,
)
from .patterns import Pattern
from .remarks import Census, Log

Passes = str | Pattern | Pass | Sequence[str | Pattern | Pass]

_ENTRY = re.compile(r"\s*([\w-]+)\s*(?:\{([^{}]*)\})?\s*(?:,(?!\s*$)|$)")


class PipelineError(ValueError):
    """A pass or an option that does not exist."""


@dataclass(frozen=True)
class Entry:
    summary: str
    patterns: Callable[..., Sequence[Pattern]]
    options: dict[str, str] = field(default_factory=dict)
    last_op_first: bool = False
    preparation: Sequence[Pattern] = ()
    only_saves: bool = False  # a pipeline reaches its goal whatever this pass misses


PASSES = {
    "forward-copies": Entry(
        "remove a copy and its temporary buffer",
        lambda: forward_copies.PATTERNS,
        last_op_first=True,  # so that each buffer of a chain moves once
        only_saves=True,
    ),
    "elide-copies": Entry(
        "turn a copy through views into loops over the base buffers",
        elide_copies.patterns,
        {"keep-contiguous": "leave each copy that LLVM lowers to memcpy"},
    ),
    "fold-views": Entry(
        "make loads, stores and dims use the base buffer", lambda: fold_views.PATTERNS
    ),
    "uncarry-buffers": Entry(
        "replace a memref that scf.for carries by one buffer", lambda: carried_buffers.PATTERNS
    ),
    "scalarize": Entry(
        "turn a small local buffer into SSA values", lambda: scalarize.PATTERNS, only_saves=True
    ),
    "promote-rank0": Entry(
        "turn memref<T> into memref<1xT>",
        lambda: promote_rank0.PATTERNS,
        preparation=promote_rank0.PREPARATION,
    ),
    "cleanup": Entry(
        "erase dead views and pure ops, and share constants", lambda: cleanup.PATTERNS
    ),
    "check-emitc": Entry("name each op that stock EmitC cannot convert", lambda: emitc.PATTERNS),
}
PIPELINES = {
    "default": "forward-copies,elide-copies,fold-views,cleanup",
    "emitc": "forward-copies,elide-copies,fold-views,uncarry-buffers,scalarize,promote-rank0,cleanup,check-emitc",
    "none": "",
}


def _named(text: str) -> Iterator[Pass]:
    position = 0
    while position < len(text):
        if not (found := _ENTRY.match(text, position)):
            raise PipelineError(
                f"cannot read the list of passes at {text[position:]!r}; write 'name{{option}},name'"
            )
        position, name = found.end(), found[1]
        if name not in PASSES and name not in PIPELINES:
            raise PipelineError(
                f"there is no pass {name!r}; {_suggestion(name, [*PASSES, *PIPELINES])}"
            )
        # An option of a pipeline goes to each of its passes that has it.
        members = [name] if name in PASSES else list(filter(None, PIPELINES[name].split(",")))
        options = _options(
            name, found[2] or "", [key for member in members for key in PASSES[member].options]
        )
        for member in members:
            entry = PASSES[member]
            own = {
                key.replace("-", "_"): value
                for key, value in options.items()
                if key in entry.options
            }
            is_optional = entry.only_saves and name in PIPELINES
            yield Pass(
                member, entry.patterns(**own), entry.last_op_first, is_optional, entry.preparation
            )


def _options(name: str, text: str, known: list[str]) -> dict[str, bool]:
    options = {}
    for word in text.replace(",", " ").split():
        key, _, value = word.partition("=")
        if key not in known:
            raise PipelineError(f"{name} has no option {key!r}; {_suggestion(key, known)}")
        if value.lower() not in ("", "true", "false", "1", "0"):
            raise PipelineError(f"the option {key} is true or false, not {value!r}")
        options[key] = value.lower() not in ("false", "0")
    return options


def _suggestion(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word, known, n=1)
    return (
        f"did you mean '{close[0]}'?" if close else f"the choices are: {', '.join(known) or 'none'}"
    )


def resolve(passes: Passes) -> list[Pass]:
    resolved: list[Pass] = []
    for item in [passes] if isinstance(passes, str | Pattern | Pass) else passes:
        if isinstance(item, str):
            resolved += _named(item)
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
) -> Log:
    """Runs passes on the module, in place, and returns what they did.

    `assume_no_alias` promises that memref arguments overlap neither one another nor a global. `no_assume`
    refuses each rewrite that needs an assumption. `max_rewrites` stops after that many rewrites, for bisecting.
    `after_pass` is called with each pass's name and the module.
    """
    return run_passes(
        resolve(passes), Context(module, assume_no_alias, max_rewrites, no_assume), after_pass
    )


def run_passes(
    resolved: Sequence[Pass], context: Context, after_pass: Callable[[str, Module], object] | None
) -> Log:
    module = context.module
    log = Log(before=Census.of(module))
    for pass_ in resolved:
        if pass_.preparation:
            log.remarks += Driver(Pass(pass_.name, pass_.preparation), context).run()
        log.remarks += Driver(pass_, context).run()
        if after_pass:
            after_pass(pass_.name, module)
    Callers.forget()
    log.after = Census.of(module)
    return log
