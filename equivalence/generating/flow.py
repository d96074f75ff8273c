"""Loops, branches, calls and guards, each in every form that MLIR has for it.

Which way they go when they run is known here, and hidden from the passes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from ...ir import DYNAMIC
from ...ir.types import INDEX
from .writer import Handle, Stated, Writer, joined

_EXIT = "func.func private @exit(i32)"
_FAR_OUTSIDE = 1 << 16  # more elements than any generated buffer has


def is_unusual(writer: Writer, one_in: int) -> bool:
    """Whether to write something other than `scf.for` or `scf.if`."""
    return not writer.options.is_plain and writer.sketch.one_in(one_in)


# Blocks


def start_block(writer: Writer, label: str) -> None:
    """Starts a block. The one before it must have its terminator."""
    writer.lines.append("  " * (len(writer.levels) - 1) + f"{label}:")


def next_block(writer: Writer) -> None:
    """Goes on in a new block."""
    label = writer.sketch.fresh("^next")
    writer.emit(f"cf.br {label}")
    start_block(writer, label)


def at_times_next_block(writer: Writer, one_in: int) -> None:
    """May go on in a new block, where the region allows that."""
    if writer.levels[-1].takes_blocks and is_unusual(writer, one_in):
        next_block(writer)


@contextmanager
def room_for_blocks(writer: Writer) -> Iterator[None]:
    """Opens a region for further blocks if needed: `scf` and `affine` bodies have only one."""
    if writer.levels[-1].takes_blocks:
        yield
        return
    with writer.region("scf.execute_region", takes_blocks=True):
        yield
        writer.terminate("scf.yield")


@contextmanager
def arm(writer: Writer, label: str) -> Iterator[None]:
    """Blocks whose values do not dominate what follows them."""
    start_block(writer, label)
    with writer.level(takes_blocks=True):
        yield


# Branches


def branch(writer: Writer, holds: bool) -> AbstractContextManager[None]:
    """Ops that run only if `holds`."""
    return _under(writer, writer.condition(holds))


@contextmanager
def _under(writer: Writer, condition: str) -> Iterator[None]:
    if not is_unusual(writer, 4):
        with writer.region(f"scf.if {condition}"):
            yield
        return
    then, join = writer.sketch.fresh("^then"), writer.sketch.fresh("^join")
    with room_for_blocks(writer):
        writer.emit(f"cf.cond_br {condition}, {then}, {join}")
        with arm(writer, then):
            yield
            writer.terminate(f"cf.br {join}")
        start_block(writer, join)


def either(writer: Writer, taken: Handle, other: Handle) -> Handle:
    """A choice between two memrefs of one type, which comes out as the first."""
    sketch, type_, holds = writer.sketch, taken.type, writer.sketch.one_in(2)
    condition, name = writer.condition(holds), sketch.fresh("%either")
    first, second = (taken, other) if holds else (other, taken)
    if writer.levels[-1].takes_blocks and is_unusual(writer, 3):
        left, right, join = map(sketch.fresh, ("^left", "^right", "^join"))
        writer.emit(f"cf.cond_br {condition}, {left}, {right}")
        for label, handle in ((left, first), (right, second)):
            with arm(writer, label):
                writer.terminate(f"cf.br {join}({handle.name} : {type_})")
        start_block(writer, f"{join}({name}: {type_})")
    elif sketch.one_in(2):
        writer.emit(f"{name} = arith.select {condition}, {first.name}, {second.name} : {type_}")
    else:
        with writer.region(f"{name} = scf.if {condition} -> ({type_})", "} else {"):
            writer.terminate(f"scf.yield {first.name} : {type_}")
        with writer.region(None):
            writer.terminate(f"scf.yield {second.name} : {type_}")
    return taken.renamed(name)


@contextmanager
def sometimes(writer: Writer) -> Iterator[None]:
    """Ops that may run never, once, or several times."""
    sketch = writer.sketch
    if writer.options.runs_generic_ops and sketch.one_in(10):
        writer.emit('"memref.alloca_scope"() ({')
        with writer.region(None, "}) : () -> ()"):
            yield
            writer.terminate('"memref.alloca_scope.return"() : () -> ()')
    elif kind := sketch.below(3):
        with loop(writer, sketch.pick((2, 3, 1, 0)), is_affine=kind == 2):
            yield
    else:
        with branch(writer, holds=not sketch.one_in(2)):
            yield


# Loops


@contextmanager
def loop(writer: Writer, trips: int, is_affine: bool = False) -> Iterator[str]:
    """Ops that run `trips` times. Gives the counter."""
    counter = writer.sketch.fresh("%i")
    if is_affine:
        form = writer.region(f"affine.for {counter} = 0 to {trips}")
    elif is_unusual(writer, 10):
        form = writer.sketch.pick((_counting_while, _counting_blocks))(writer, counter, trips)
    else:
        form = writer.region(f"scf.for {counter} = {_bounds(writer, trips)}")
    with form:
        writer.levels[-1].counters.append((counter, trips, is_affine))
        yield counter


def carry(writer: Writer, initial: Handle, trips: int, step: Callable[[Handle], Handle]) -> Handle:
    """A loop in which `step` makes each trip's memref from the one before. Gives the last."""
    sketch, type_ = writer.sketch, initial.type
    counter, current, last = map(sketch.fresh, ("%i", "%state", "%last"))
    if not is_unusual(writer, 3):
        head = f"{last} = scf.for {counter} = {_bounds(writer, trips)}"
        with writer.region(f"{head} iter_args({current} = {initial.name}) -> ({type_})"):
            writer.terminate(f"scf.yield {step(initial.renamed(current)).name} : {type_}")
        return initial.renamed(last)
    is_in_blocks = writer.levels[-1].takes_blocks and sketch.one_in(2)
    state = _Carried(initial, current, last)
    form = _counting_blocks if is_in_blocks else _counting_while
    with form(writer, counter, trips, state):
        state.following = step(initial.renamed(current)).name
    return initial.renamed(last)


def _upper_bound(writer: Writer, trips: int) -> str:
    return index(writer, trips) if writer.sketch.one_in(4) else writer.constant(trips)


def _bounds(writer: Writer, trips: int) -> str:
    upper = _upper_bound(writer, trips)
    return f"{writer.constant(0)} to {upper} step {writer.constant(1)}"


def _next_trip(writer: Writer, counter: str, state: _Carried | None) -> str:
    following = writer.define("i", f"arith.addi {counter}, {writer.constant(1)} : index")
    if state:
        return f"{following}, {state.following} : index, {state.initial.type}"
    return f"{following} : index"


@contextmanager
def _counting_while(
    writer: Writer, counter: str, trips: int, state: _Carried | None = None
) -> Iterator[None]:
    upper = _upper_bound(writer, trips)
    tested, held = writer.sketch.fresh("%i"), writer.sketch.fresh("%state")
    results, starts = writer.sketch.fresh("%trips"), f"{tested} = {writer.constant(0)}"
    types, passed, arguments = "index", tested, f"{counter}: index"
    if state:
        results += f", {state.last}"
        starts += f", {held} = {state.initial.name}"
        types += f", {state.initial.type}"
        passed += f", {held}"
        arguments += f", {state.current}: {state.initial.type}"
    with writer.region(f"{results} = scf.while ({starts}) : ({types}) -> ({types})", "} do {"):
        goes_on = writer.define("more", f"arith.cmpi slt, {tested}, {upper} : index")
        writer.terminate(f"scf.condition({goes_on}) {passed} : {types}")
    start_block(writer, f"{writer.sketch.fresh('^body')}({arguments})")
    with writer.region(None):
        yield
        writer.terminate(f"scf.yield {_next_trip(writer, counter, state)}")


@contextmanager
def _counting_blocks(
    writer: Writer, counter: str, trips: int, state: _Carried | None = None
) -> Iterator[None]:
    head, body, end = map(writer.sketch.fresh, ("^head", "^body", "^end"))
    with room_for_blocks(writer):
        upper, zero = _upper_bound(writer, trips), writer.constant(0)
        starts, arguments, leaving, arriving = f"{zero} : index", f"{counter}: index", end, end
        if state:
            type_ = state.initial.type
            starts = f"{zero}, {state.initial.name} : index, {type_}"
            arguments += f", {state.current}: {type_}"
            leaving = f"{end}({state.current} : {type_})"
            arriving = f"{end}({state.last}: {type_})"
        writer.emit(f"cf.br {head}({starts})")
        start_block(writer, f"{head}({arguments})")
        goes_on = writer.define("more", f"arith.cmpi slt, {counter}, {upper} : index")
        writer.emit(f"cf.cond_br {goes_on}, {body}, {leaving}")
        with arm(writer, body):
            yield
            writer.terminate(f"cf.br {head}({_next_trip(writer, counter, state)})")
        start_block(writer, arriving)


# Calls


def invoke(writer: Writer, callee: Writer) -> str:
    """Finishes a private function with at most one result, and calls it by name or by value.

    Gives the result.
    """
    symbol = writer.sketch.fresh("@callee")
    writer.sketch.callees.append(callee.text(f"func.func private {symbol}"))
    operands = joined([operand for _, _, operand in callee.parameters])
    inputs = joined([type_ for _, type_, _ in callee.parameters])
    signature = f"({inputs}) -> ({joined([type_ for _, type_ in callee.results])})"
    call = f"func.call {symbol}({operands}) : {signature}"
    if writer.sketch.one_in(2):
        function = writer.define("function", f"func.constant {symbol} : {signature}")
        call = f"func.call_indirect {function}({operands}) : {signature}"
    if callee.results:
        return writer.define("result", call)
    writer.emit(call)
    return ""


# Guards


@contextmanager
def checking_indices(writer: Writer) -> Iterator[None]:
    """Meanwhile, each index that is not a literal passes a guard before it is used."""
    usual, writer.checks_indices = writer.checks_indices, True
    yield
    writer.checks_indices = usual


def entries(writer: Writer, stated: Sequence[Stated], numbers: Sequence[int]) -> str:
    """An op's list of numbers, with a value for each that is `?` in `stated`."""
    pairs = zip(stated, numbers)
    return joined([index(writer, n) if known is DYNAMIC else n for known, n in pairs])


def index(writer: Writer, number: int) -> str:
    """A value that holds the number wherever it is used."""
    # Ending the program while a region may be running would be a race.
    if writer.sketch.busy or not (writer.checks_indices or is_unusual(writer, 60)):
        return writer.hidden_index(number)
    # A program for a tool is long, and an early end would hide most of it.
    fires = writer.sketch.one_in(10 if writer.options.for_tools else 2)
    given = number + _FAR_OUTSIDE if fires else number
    name = writer.parameter("n", INDEX, writer.caller.unknown(given) if writer.caller else given)
    is_bad = writer.define("bad", f"arith.cmpi ne, {name}, {writer.constant(number)} : index")
    with _under(writer, is_bad):
        status = writer.define("status", "arith.constant 3 : i32")
        writer.emit(f"func.call @exit({status}) : (i32) -> ()")
    if _EXIT not in writer.sketch.declarations:
        writer.sketch.declarations.append(_EXIT)
    return name


@dataclass
class _Carried:
    """The names of a loop's memref: in a trip, after the loop, and as a trip hands it on."""

    initial: Handle
    current: str
    last: str
    following: str = ""
