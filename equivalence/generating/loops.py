"""The loops and branches of a nest, in the `affine` or the `scf` dialect."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from .subscripts import Subscript, Variable
from .writer import Writer, joined


@dataclass(frozen=True)
class Range:
    """The values of a counter. A bound that follows an outer counter only leaves some out."""

    start: int
    stop: int
    step: int = 1
    is_symbolic: bool = False  # no pass can see `stop`
    starts_at: Variable | None = None
    stops_after: Variable | None = None


class Loops:
    """Adds control flow to the function of a writer."""

    def __init__(self, writer: Writer, is_affine: bool) -> None:
        self.writer = writer
        self.sketch = writer.sketch
        self.is_affine = is_affine
        self.dialect = "affine" if is_affine else "scf"

    def _counter(self, range_: Range) -> Variable:
        name = self.sketch.fresh("%i")
        if range_.starts_at:
            return Variable(name, 0, range_.stop - 1)
        values = range(range_.start, range_.stop, range_.step)
        return Variable(name, range_.start, max(values, default=range_.start))

    def _stop(self, range_: Range) -> str:
        writer = self.writer
        if range_.is_symbolic:
            return writer.unknown(range_.stop)
        return str(range_.stop) if self.is_affine else writer.constant(range_.stop)

    def _bounds(self, range_: Range) -> str:
        writer, first, last = self.writer, range_.starts_at, range_.stops_after
        if self.is_affine:
            start = f"affine_map<(d0) -> (d0)>({first.name})" if first else range_.start
            stop = self._stop(range_)
            if last:
                stop = f"min affine_map<(d0) -> (d0 + 1, {range_.stop})>({last.name})"
            return f"{start} to {stop}" + (f" step {range_.step}" if range_.step > 1 else "")
        start, stop = first.name if first else writer.constant(range_.start), self._stop(range_)
        if last:
            after = Subscript(((last, 1),), 1).computed(writer)
            stop = writer.define("stop", f"arith.minsi {after}, {stop} : index")
        return f"{start} to {stop} step {writer.constant(range_.step)}"

    @contextmanager
    def sequential(self, range_: Range) -> Iterator[Variable]:
        """A `for` loop. Gives its counter."""
        counter = self._counter(range_)
        with self.writer.region(f"{self.dialect}.for {counter.name} = {self._bounds(range_)}"):
            yield counter

    @contextmanager
    def computing(self, range_: Range, is_backwards: bool) -> Iterator[Variable]:
        """A loop that counts its trips from 0, and computes each value of the range from that."""
        writer, values = self.writer, range(range_.start, range_.stop, range_.step)
        values = values[::-1] if is_backwards else values
        spell = writer.unknown if range_.is_symbolic else writer.constant
        steps = [("muli", values.step)] if values.step != 1 else []
        steps += [("addi", values.start)] if values.start or not steps else []
        # Written above the loop, where a pass that folds them into its bounds needs them.
        operands = [] if self.is_affine else [(op, spell(number)) for op, number in steps]
        with self.sequential(Range(0, len(values))) as trip:
            name = trip.name
            if self.is_affine:
                map_ = f"affine_map<(d0) -> (d0 * {values.step} + {values.start})>"
                name = writer.define("at", f"affine.apply {map_}({name})")
            for op, operand in operands:
                name = writer.define("at", f"arith.{op} {name}, {operand} : index")
            yield replace(self._counter(Range(range_.start, range_.stop, range_.step)), name=name)

    def carrying(self, range_: Range, initial: str, step: Callable[[Variable, str], str]) -> str:
        """A `for` loop that hands an element from each trip to the next. Gives the last one."""
        counter, element = self._counter(range_), self.sketch.element
        result, carried = self.sketch.fresh("%total"), self.sketch.fresh("%partial")
        head = f"{result} = {self.dialect}.for {counter.name} = {self._bounds(range_)}"
        with self.writer.region(f"{head} iter_args({carried} = {initial}) -> ({element})"):
            self.writer.terminate(f"{self.dialect}.yield {step(counter, carried)} : {element}")
        return result

    def _parallel_head(
        self, ranges: Sequence[Range], is_forall: bool
    ) -> tuple[str, list[Variable]]:
        counters = [self._counter(range_) for range_ in ranges]
        spell = str if self.is_affine or is_forall else self.writer.constant
        starts = joined([spell(range_.start) for range_ in ranges])
        steps = joined([spell(range_.step) for range_ in ranges])
        symbol = "symbol({})" if self.is_affine else "{}"
        stops = joined(
            [
                symbol.format(self._stop(range_)) if range_.is_symbolic else spell(range_.stop)
                for range_ in ranges
            ]
        )
        op = "scf.forall" if is_forall else f"{self.dialect}.parallel"
        names = joined([counter.name for counter in counters])
        return f"{op} ({names}) = ({starts}) to ({stops}) step ({steps})", counters

    @contextmanager
    def parallel(self, ranges: Sequence[Range], is_forall: bool) -> Iterator[list[Variable]]:
        """One parallel loop over all the ranges, which follow no counter. Gives its counters."""
        head, counters = self._parallel_head(ranges, is_forall)
        with self.writer.region(head):
            yield counters

    def parallel_sum(self, ranges: Sequence[Range], term: Callable[[list[Variable]], str]) -> str:
        """A parallel loop that adds up an element from each trip. Gives the sum."""
        sketch, writer, element = self.sketch, self.writer, self.sketch.element
        head, counters = self._parallel_head(ranges, is_forall=False)
        result, add = sketch.fresh("%total"), f"add{element[0]}"
        if self.is_affine:
            with writer.region(f'{result} = {head} reduce ("{add}") -> ({element})'):
                writer.terminate(f"affine.yield {term(counters)} : {element}")
            return result
        initial = writer.number(sketch.below(3))
        with writer.region(f"{result} = {head} init ({initial}) -> {element}"):
            left, right = sketch.fresh("%left"), sketch.fresh("%right")
            with writer.region(f"scf.reduce({term(counters)} : {element})"):
                writer.block_arguments([f"{left}: {element}", f"{right}: {element}"])
                total = writer.define("x", f"arith.{add} {left}, {right} : {element}")
                writer.terminate(f"scf.reduce.return {total} : {element}")
        return result

    def branch(self, counters: Sequence[Variable], arms: Sequence[Callable[[], None]]) -> None:
        """An `if` on one or two of the counters, with one or two arms."""
        head = self._affine_if(counters) if self.is_affine else self._scf_if(counters)
        with self.writer.region(head, "} else {" if arms[1:] else "}"):
            arms[0]()
        for arm in arms[1:]:
            with self.writer.region(None):
                arm()

    def _affine_if(self, counters: Sequence[Variable]) -> str:
        first, second = self.sketch.pick(counters), self.sketch.pick(counters)
        middle = (first.lowest + first.highest + 1) // 2
        conditions = [f"d0 - {middle} >= 0", f"{middle} - d0 >= 0", f"d0 - {middle} == 0"]
        conditions += ["d0 mod 2 == 0"]
        if second is not first and self.sketch.one_in(2):
            condition = self.sketch.pick(["d0 - d1 >= 0", "d0 - d1 == 0", "d0 + d1 - 2 >= 0"])
            return f"affine.if affine_set<(d0, d1) : ({condition})>({first.name}, {second.name})"
        return f"affine.if affine_set<(d0) : ({self.sketch.pick(conditions)})>({first.name})"

    def _scf_if(self, counters: Sequence[Variable]) -> str:
        sketch, writer = self.sketch, self.writer
        if sketch.one_in(4):
            return f"scf.if {writer.condition(not sketch.one_in(3))}"
        counter = sketch.pick(counters)
        middle = writer.constant((counter.lowest + counter.highest + 1) // 2)
        others = [other.name for other in counters if other is not counter]
        predicate = sketch.pick(("slt", "sge", "eq", "ne", "ule"))
        comparison = f"arith.cmpi {predicate}, {counter.name}, {sketch.pick([middle, *others])}"
        return f"scf.if {writer.define('flag', f'{comparison} : index')}"
