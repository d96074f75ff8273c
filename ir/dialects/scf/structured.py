"""What the ops of structured control flow share, those of the affine dialect too."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from ...affine import AffineMap
from ...core import Block, Effect, Operation, Region, Value
from ...fields import Operands, Results
from ...semantics import Machine, RuntimeValue, Undefined
from ...text.parser import Argument, Parser, Pending
from ...text.printer import Printer
from ...types import INDEX, BufferType


class Yield(Operation):
    """Ends a region of an scf op, and hands values back to it."""

    name = "scf.yield"
    syntax = "$attrs{? $values : type($values)?}"
    is_terminator = True
    parent_names = ("scf.for", "scf.if", "scf.while", "scf.execute_region", "scf.index_switch")
    values = Operands(effect=Effect.NONE)

    def effects(self) -> Iterator[tuple[Value, Effect]]:
        if isinstance(self.parent, Structured) and not isinstance(self.parent, ParallelLoop):
            return  # the parent's `flows` say where the values go
        for value in self.operands:
            if isinstance(value.type, BufferType):
                yield value, Effect.ALL


def yielded(region: Region) -> list[Sequence[Value]]:
    """The values that each exit of the region gives back."""
    return [block.last.operands for block in region.blocks if isinstance(block.last, Yield)]


class Structured(Operation):
    """An op whose regions run in place, and see the values around it."""

    region_count = 1
    has_single_blocks: ClassVar[bool] = True
    runs_in_place = True
    outputs: Results

    @property
    def body(self) -> Block:
        """The entry block of the first region."""
        return self.regions[0].blocks[0]

    def passes(self) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
        """Each list of values that control flow hands over, with the list that receives it."""
        return ((values, self.results) for region in self.regions for values in yielded(region))

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return (pair for sources, targets in self.passes() for pair in zip(sources, targets))

    def verify(self) -> Iterator[str]:
        if not self.regions[0].blocks:
            yield "needs a body"
        for region in self.regions if self.has_single_blocks else ():
            if len(region.blocks) > 1:
                yield "each region is one block"
            if region.blocks and not ((last := region.blocks[0].last) and last.is_terminator):
                yield "a block in it does not end with its terminator"
        for sources, targets in self.passes():
            if len(sources) != len(targets):
                yield f"{len(sources)} values are passed where {len(targets)} are expected"


# The greatest result of a lower bound's map counts, and the least of an upper one's.
Bound = int | Value | tuple[AffineMap, Sequence[Value]]


class Counter(NamedTuple):
    """One induction variable of an op, and the values that it takes."""

    variable: Value
    lower: Bound
    upper: Bound
    step: int | Value


class Counted(Structured):
    """An op that runs its body once for each value of its induction variables."""

    def counters(self) -> list[Counter]:
        """Each variable with its range, the outermost first."""
        raise NotImplementedError


class Loop(Counted):
    """A loop whose body takes the induction variable and then the carried values."""

    initial: Operands

    @property
    def variable(self) -> Value:
        """The induction variable."""
        return self.body.arguments[0]

    @property
    def carried(self) -> list[Value]:
        """The arguments of the body that pass from one iteration to the next."""
        return self.body.arguments[1:]

    def passes(self) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
        carried = self.carried
        for values in (self.initial, *yielded(self.regions[0])):
            yield values, carried
            yield values, self.results

    def verify(self) -> Iterator[str]:
        if len(self.regions[0].blocks) != 1 or not self.body.arguments:
            yield "needs one block, with an induction variable"
        yield from super().verify()

    def flows(self) -> Iterator[tuple[Value, Value]]:
        return super().flows() if self.results else iter(())

    def values_taken(self, machine: Machine) -> range:
        """The values of the induction variable, in a run."""
        raise NotImplementedError

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        carried = operands[len(operands) - len(self.results) :]
        for value in self.values_taken(machine):
            carried = machine.run(self.regions[0], (value, *carried))
        return carried

    @staticmethod
    def parse_carried(parser: Parser, pending: Pending) -> list[Argument]:
        """Reads `iter_args(...) -> (...)`, if it is there, and returns the arguments."""
        if not parser.accept("iter_args"):
            return []
        names, pending.operands["initial"] = parser.assignments()
        pending.types["initial"] = pending.types["outputs"] = parser.arrow_types()
        return parser.arguments(names, pending.types["outputs"])

    def print_carried(self, printer: Printer) -> str:
        """The `iter_args(...) -> (...)` clause, if the loop carries anything."""
        if not self.results:
            return ""
        assignments = printer.assignments(self.carried, self.initial)
        return f" iter_args{assignments}{printer.arrow_types(self.results)}"


class Branching(Structured):
    """`scf.if` and `affine.if`: a region for true, and one that may be empty for false."""

    region_count = 2

    @staticmethod
    def parse_regions(parser: Parser, pending: Pending, terminator: type[Operation]) -> None:
        """Reads the result types, both regions and the attributes."""
        pending.types["outputs"] = parser.arrow_types()
        pending.regions.append(parser.region((), terminator))
        pending.regions.append(parser.region((), terminator) if parser.accept("else") else Region())
        parser.optional_attributes(pending)

    def print_regions(self, printer: Printer) -> str:
        """The result types, both regions and the attributes."""
        regions = " else ".join(
            printer.region(region, implied=True) for region in self.regions if region.blocks
        )
        return f"{printer.arrow_types(self.results)} {regions}{printer.remaining(self)}"

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if self.results and not self.regions[1].blocks:
            yield "needs an else region, since it has results"
        if any(
            len(region.blocks) > 1 or block.arguments
            for region in self.regions
            for block in region.blocks
        ):
            yield "each region is one block without arguments"

    def take(self, machine: Machine, condition: bool) -> Sequence[RuntimeValue]:
        """Runs the region that `condition` chooses, and returns what it yields."""
        region = self.regions[0 if condition else 1]
        return machine.run(region) if region.blocks else ()


class ParallelLoop(Counted):
    """A nest whose iterations may run in any order.

    The interpreter takes them in row-major order. A race between two of them is undefined.
    """

    # Lists of literals or values, which a subclass gives as fields or as properties.
    lowers: Any
    uppers: Any
    steps: Any

    def counters(self) -> list[Counter]:
        return list(map(Counter, self.body.arguments, self.lowers, self.uppers, self.steps))

    def passes(self) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
        return iter(())

    def verify(self) -> Iterator[str]:
        yield from super().verify()
        if len(self.steps) != len(self.body.arguments) - len(self.shared):
            yield "needs one step for each induction variable"
        if any(variable.type != INDEX for variable in self.body.arguments[: len(self.steps)]):
            yield "its induction variables must be of type index"
        spare = [count - len(self.steps) for count in self.bound_counts()]
        # Only MLIR's parser of the custom form minds a bound too many.
        if any(n < 0 or (n > 0 and "generic" not in self.spelling) for n in spare):
            yield "needs a lower and an upper bound for each induction variable"

    def bound_counts(self) -> tuple[int, int]:
        """How many loops have a lower bound, and how many an upper one."""
        return len(self.lowers), len(self.uppers)

    @property
    def shared(self) -> Sequence[Value]:
        """The operands that the body takes after the induction variables."""
        return ()

    def bounds(self, machine: Machine) -> Iterable[Sequence[int]]:
        """The lower bound, the upper bound and the step of each loop."""
        return (
            [machine.index(entry) for entry in entries]
            for entries in zip(self.lowers, self.uppers, self.steps)
        )

    def initial_values(self, operands: Sequence[RuntimeValue]) -> Sequence[RuntimeValue]:
        """What each reduction starts from, given the op's operands."""
        return operands[len(operands) - len(self.results) :]

    def reduced(
        self, machine: Machine, position: int, initial: RuntimeValue, parts: Sequence[RuntimeValue]
    ) -> RuntimeValue:
        """One result, given what it starts from and what each trip yields for it."""
        raise NotImplementedError(f"{self.name} with results has no known meaning")

    def evaluate(self, machine: Machine, *operands: RuntimeValue) -> Sequence[RuntimeValue]:
        if self.shared:
            raise NotImplementedError(f"{self.name} with results has no known meaning")
        bounds = list(self.bounds(machine))
        if any(step <= 0 for _, _, step in bounds):
            raise Undefined("a step of the loop is not positive")
        if any((upper - lower) // step > 1 << 24 for lower, upper, step in bounds):
            raise NotImplementedError(f"{self.name} is too long to run")
        points = itertools.product(*(range(*entries) for entries in bounds))
        trips = machine.run_in_parallel(self.regions[0], points)
        results: list[RuntimeValue] = []
        for position, initial in enumerate(self.initial_values(operands)):
            parts = [trip[position] for trip in trips]
            results.append(self.reduced(machine, position, initial, parts))
            if results[-1] != self.reduced(machine, position, initial, parts[::-1]):
                machine.note_choice()
        return results
