"""Loops, branches, calls and guards, each in every form that MLIR has for it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from ...ir.types import INDEX
from .writer import Handle, Writer, joined

_EXIT = "func.func private @exit(i32)"
_FAR_OUTSIDE = 1 << 16  # more elements than any generated buffer has


class FlowWriter(Writer):
    """Writes control flow.

    Which way it goes when it runs is known here, and hidden from the passes.
    """

    _checks_indices = False

    def is_unusual(self, one_in: int) -> bool:
        """Whether to write something other than `scf.for` or `scf.if`."""
        return not self.options.is_plain and self.sketch.one_in(one_in)

    # Blocks

    def start_block(self, label: str) -> None:
        """Starts a block. The one before it must have its terminator."""
        self.lines.append("  " * (len(self.levels) - 1) + f"{label}:")

    def next_block(self) -> None:
        """Goes on in a new block."""
        label = self.sketch.fresh("^next")
        self.emit(f"cf.br {label}")
        self.start_block(label)

    def at_times_next_block(self, one_in: int) -> None:
        """May go on in a new block, where the region allows that."""
        if self.levels[-1].takes_blocks and self.is_unusual(one_in):
            self.next_block()

    @contextmanager
    def room_for_blocks(self) -> Iterator[None]:
        """Opens a region for further blocks if needed: `scf` and `affine` bodies have only one."""
        if self.levels[-1].takes_blocks:
            yield
            return
        with self.region("scf.execute_region", takes_blocks=True):
            yield
            self.terminate("scf.yield")

    @contextmanager
    def arm(self, label: str) -> Iterator[None]:
        """Blocks whose values do not dominate what follows them."""
        self.start_block(label)
        with self.level(takes_blocks=True):
            yield

    # Branches

    def branch(self, holds: bool) -> AbstractContextManager[None]:
        """Ops that run only if `holds`."""
        return self._under(self.condition(holds))

    @contextmanager
    def _under(self, condition: str) -> Iterator[None]:
        if not self.is_unusual(4):
            with self.region(f"scf.if {condition}"):
                yield
            return
        then, join = self.sketch.fresh("^then"), self.sketch.fresh("^join")
        with self.room_for_blocks():
            self.emit(f"cf.cond_br {condition}, {then}, {join}")
            with self.arm(then):
                yield
                self.terminate(f"cf.br {join}")
            self.start_block(join)

    def either(self, taken: Handle, other: Handle) -> Handle:
        """A choice between two memrefs of one type, which comes out as the first."""
        sketch, type_, holds = self.sketch, taken.type, self.sketch.one_in(2)
        condition, name = self.condition(holds), sketch.fresh("%either")
        first, second = (taken, other) if holds else (other, taken)
        if self.levels[-1].takes_blocks and self.is_unusual(3):
            left, right, join = map(sketch.fresh, ("^left", "^right", "^join"))
            self.emit(f"cf.cond_br {condition}, {left}, {right}")
            for label, handle in ((left, first), (right, second)):
                with self.arm(label):
                    self.terminate(f"cf.br {join}({handle.name} : {type_})")
            self.start_block(f"{join}({name}: {type_})")
        elif sketch.one_in(2):
            self.emit(f"{name} = arith.select {condition}, {first.name}, {second.name} : {type_}")
        else:
            with self.region(f"{name} = scf.if {condition} -> ({type_})", "} else {"):
                self.terminate(f"scf.yield {first.name} : {type_}")
            with self.region(None):
                self.terminate(f"scf.yield {second.name} : {type_}")
        return taken.renamed(name)

    @contextmanager
    def sometimes(self) -> Iterator[None]:
        """Ops that may run never, once, or several times."""
        sketch = self.sketch
        if self.options.runs_generic_ops and sketch.one_in(10):
            self.emit('"memref.alloca_scope"() ({')
            with self.region(None, "}) : () -> ()"):
                yield
                self.terminate('"memref.alloca_scope.return"() : () -> ()')
        elif kind := sketch.below(3):
            with self.loop(sketch.pick((2, 3, 1, 0)), is_affine=kind == 2):
                yield
        else:
            with self.branch(holds=not sketch.one_in(2)):
                yield

    # Loops

    @contextmanager
    def loop(self, trips: int, is_affine: bool = False) -> Iterator[str]:
        """Ops that run `trips` times. Gives the counter."""
        counter = self.sketch.fresh("%i")
        if is_affine:
            form = self.region(f"affine.for {counter} = 0 to {trips}")
        elif self.is_unusual(10):
            form = self.sketch.pick((self._counting_while, self._counting_blocks))(counter, trips)
        else:
            form = self.region(f"scf.for {counter} = {self._bounds(trips)}")
        with form:
            self.levels[-1].counters.append((counter, trips, is_affine))
            yield counter

    def carry(self, initial: Handle, trips: int, step: Callable[[Handle], Handle]) -> Handle:
        """A loop in which `step` makes each trip's memref from the one before. Gives the last."""
        sketch, type_ = self.sketch, initial.type
        counter, current, last = map(sketch.fresh, ("%i", "%state", "%last"))
        if not self.is_unusual(3):
            head = f"{last} = scf.for {counter} = {self._bounds(trips)}"
            with self.region(f"{head} iter_args({current} = {initial.name}) -> ({type_})"):
                self.terminate(f"scf.yield {step(initial.renamed(current)).name} : {type_}")
            return initial.renamed(last)
        is_in_blocks = self.levels[-1].takes_blocks and sketch.one_in(2)
        state = _Carried(initial, current, last)
        form = self._counting_blocks if is_in_blocks else self._counting_while
        with form(counter, trips, state):
            state.following = step(initial.renamed(current)).name
        return initial.renamed(last)

    def _upper_bound(self, trips: int) -> str:
        return self.index(trips) if self.sketch.one_in(4) else self.constant(trips)

    def _bounds(self, trips: int) -> str:
        upper = self._upper_bound(trips)
        return f"{self.constant(0)} to {upper} step {self.constant(1)}"

    def _next_trip(self, counter: str, state: _Carried | None) -> str:
        following = self.define("i", f"arith.addi {counter}, {self.constant(1)} : index")
        if state:
            return f"{following}, {state.following} : index, {state.initial.type}"
        return f"{following} : index"

    @contextmanager
    def _counting_while(
        self, counter: str, trips: int, state: _Carried | None = None
    ) -> Iterator[None]:
        upper = self._upper_bound(trips)
        tested, held = self.sketch.fresh("%i"), self.sketch.fresh("%state")
        results, starts = self.sketch.fresh("%trips"), f"{tested} = {self.constant(0)}"
        types, passed, arguments = "index", tested, f"{counter}: index"
        if state:
            results += f", {state.last}"
            starts += f", {held} = {state.initial.name}"
            types += f", {state.initial.type}"
            passed += f", {held}"
            arguments += f", {state.current}: {state.initial.type}"
        with self.region(f"{results} = scf.while ({starts}) : ({types}) -> ({types})", "} do {"):
            goes_on = self.define("more", f"arith.cmpi slt, {tested}, {upper} : index")
            self.terminate(f"scf.condition({goes_on}) {passed} : {types}")
        self.start_block(f"{self.sketch.fresh('^body')}({arguments})")
        with self.region(None):
            yield
            self.terminate(f"scf.yield {self._next_trip(counter, state)}")

    @contextmanager
    def _counting_blocks(
        self, counter: str, trips: int, state: _Carried | None = None
    ) -> Iterator[None]:
        head, body, end = map(self.sketch.fresh, ("^head", "^body", "^end"))
        with self.room_for_blocks():
            upper, zero = self._upper_bound(trips), self.constant(0)
            starts, arguments, leaving, arriving = f"{zero} : index", f"{counter}: index", end, end
            if state:
                type_ = state.initial.type
                starts = f"{zero}, {state.initial.name} : index, {type_}"
                arguments += f", {state.current}: {type_}"
                leaving = f"{end}({state.current} : {type_})"
                arriving = f"{end}({state.last}: {type_})"
            self.emit(f"cf.br {head}({starts})")
            self.start_block(f"{head}({arguments})")
            goes_on = self.define("more", f"arith.cmpi slt, {counter}, {upper} : index")
            self.emit(f"cf.cond_br {goes_on}, {body}, {leaving}")
            with self.arm(body):
                yield
                self.terminate(f"cf.br {head}({self._next_trip(counter, state)})")
            self.start_block(arriving)

    # Calls

    def invoke(self, callee: Writer) -> str:
        """Finishes a private function with at most one result, and calls it by name or by value.

        Gives the result.
        """
        symbol = self.sketch.fresh("@callee")
        self.sketch.callees.append(callee.text(f"func.func private {symbol}"))
        operands = joined([operand for _, _, operand in callee.parameters])
        inputs = joined([type_ for _, type_, _ in callee.parameters])
        signature = f"({inputs}) -> ({joined([type_ for _, type_ in callee.results])})"
        call = f"func.call {symbol}({operands}) : {signature}"
        if self.sketch.one_in(2):
            function = self.define("function", f"func.constant {symbol} : {signature}")
            call = f"func.call_indirect {function}({operands}) : {signature}"
        if callee.results:
            return self.define("result", call)
        self.emit(call)
        return ""

    # Guards

    @contextmanager
    def checking_indices(self) -> Iterator[None]:
        """Meanwhile, each index that is not a literal passes a guard before it is used."""
        usual, self._checks_indices = self._checks_indices, True
        yield
        self._checks_indices = usual

    def index(self, number: int) -> str:
        """A value that holds the number wherever it is used."""
        # Ending the program while a region may be running would be a race.
        if self.sketch.busy or not (self._checks_indices or self.is_unusual(60)):
            return super().index(number)
        # A program for a tool is long, and an early end would hide most of it.
        fires = self.sketch.one_in(10 if self.options.for_tools else 2)
        given = number + _FAR_OUTSIDE if fires else number
        name = self.parameter("n", INDEX, self.caller.unknown(given) if self.caller else given)
        is_bad = self.define("bad", f"arith.cmpi ne, {name}, {self.constant(number)} : index")
        with self._under(is_bad):
            status = self.define("status", "arith.constant 3 : i32")
            self.emit(f"func.call @exit({status}) : (i32) -> ()")
        if _EXIT not in self.sketch.declarations:
            self.sketch.declarations.append(_EXIT)
        return name


@dataclass
class _Carried:
    """The names of a loop's memref: in a trip, after the loop, and as a trip hands it on."""

    initial: Handle
    current: str
    last: str
    following: str = ""
