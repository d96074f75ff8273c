"""The values that the code under proof takes from the code around it. Both programs share them."""

from __future__ import annotations

import math
from collections.abc import Callable

from ...ir import BufferType, Operation, Value
from ...ir.dialects import cf, memref, scf, views
from ..accesses.chains import function_of_argument
from ..index import terms
from ..index.terms import Term
from ..outcomes import MAX_DIM, spelt
from . import control, integers, loops, memrefs, statements
from .counterparts import Counterparts
from .model import Integer, View
from .program import Common, ProgramModel
from .reader import Held, Reader

_DEEPEST_DEFINITION = 12  # of an integer; what lies further back is an input
_DEEPEST_CALLS = 3
_MOST_CALLS = 4


class Outside:
    """Reads the pure ops behind a value when it is first asked for. Any other value is an input.

    These ops have run by the time that the code starts. So what an old one needs is a fact.
    """

    def __init__(self, program: ProgramModel, is_new: Callable[[Operation], bool]) -> None:
        self.reader = Reader(program, self.held)
        self.reader.is_outside = self.reader.is_old = True
        self.common, self.is_new = program.common, is_new
        self._depth = self._calls = 0

    def serve(self, program: ProgramModel) -> None:
        """From now on, what a new op needs is asked of this program."""
        self.reader.program = program

    def held(self, value: Value) -> Held:
        """What a value holds."""
        reader, op = self.reader, value.op
        if value not in reader.values:
            saved, self._depth = (reader.op, reader.is_old), self._depth + 1
            is_far = self._depth > _DEEPEST_DEFINITION and integers.is_integer(value.type)
            reader.is_old = not (op and self.is_new(op))
            if isinstance(op, views.AssumeAlignment):
                reader.values[value] = self.held(op.memref)
            elif op and _is_described(op) and (not is_far or not op.operands or not reader.is_old):
                statements.read_statement(reader, op)
            else:
                self._define_input(value)
            (reader.op, reader.is_old), self._depth = saved, self._depth - 1
        return reader.values[value]

    def _define_input(self, value: Value) -> None:
        reader, op = self.reader, value.op
        site, _ = reader.lanes(value.type)
        is_argument = function_of_argument(value) is not None
        if is_argument and isinstance(value.type, BufferType):
            root = memrefs.new_root(reader, value, "argument", value)
            root.is_whole = self.common.survey.spans_its_allocation(value)
            for dim, size in enumerate(root.layout.sizes if root.layout else ()):
                self._bound(value, size, dim)
            reader.define(value, memrefs.whole_view(root))
        elif isinstance(value.type, BufferType):
            reader.define(
                value, memrefs.unknown_view(reader, value, reader.apply(value, is_tied=True))
            )
        elif integers.is_integer(value.type):
            bits, holder = reader.bits_of(value.type), value.block and value.block.parent
            is_position = op is not None and op.loop_position is not None
            key = self.common.counterparts.key_outside(value)
            key = (op.parent, op.loop_position) if op and is_position else key
            unknown = self.common.input(key, spelt(value), site, bits)
            reader.define(value, Integer(site, 0, unknown, bits))
            if not op and isinstance(holder, scf.Counted) and self._bound_counter(holder, value):
                return
            if is_argument:
                self._bound(value, unknown, None)
            if self._may_be_passed_poison(value) if is_argument else not is_position:
                self.common.may_be_poison.add(unknown.parts[0])
        else:
            reader.define(value, reader.apply(value, site=site, is_tied=True))

    def _bound(self, argument: Value, number: Term, dim: int | None) -> None:
        """Bounds an integer argument, or a size of a memref: by `max-dim`, or by the callers."""
        common, callers = self.common, self.common.survey.callers
        function = function_of_argument(argument)
        if isinstance(number, int) or not function or terms.counters_in(number):
            return
        most = None if dim is None else common.setting.max_dims.of(argument, dim)
        if most is not None and callers.is_given_from_outside(argument):
            common.used.add(MAX_DIM)
            common.facts.add(most - number, self.reader.site.domain)
        passed = callers.passed_as(argument, function) if self._calls < _DEEPEST_CALLS else None
        if passed and len(passed) <= _MOST_CALLS:
            calls = callers.mentions(function, function.symbol)
            ranges = [self._range_at(call, value, dim) for call, value in zip(calls, passed)]
            least, greatest = min(low for low, _ in ranges), max(high for _, high in ranges)
            if isinstance(least, int) and isinstance(greatest, int):
                is_inside = terms.below(number - least, greatest - least + 1)
                common.facts.add(is_inside, self.reader.site.domain)

    def _may_be_passed_poison(self, argument: Value) -> bool:
        """Only callers outside the file are taken to pass none."""
        function = function_of_argument(argument)
        assert function
        calls = self.common.survey.callers.calls_of(function)
        if calls is None or (calls and self._calls == _DEEPEST_CALLS):
            return True
        for call in calls:
            caller = self._around(call)
            held = caller.held(call.operands[argument.index])
            if not isinstance(held, Integer) or caller.common.doubtful(held.term):
                return True
        return False

    def _around(self, call: Operation) -> Outside:
        """The code ahead of a call, in a proof of its own."""
        common = Common(
            self.common.survey, self.common.data_layout, self.common.setting, Counterparts({})
        )
        common.used = self.common.used
        caller = Outside(ProgramModel(common, None), lambda op: False)
        caller._calls = self._calls + 1
        return caller

    def _range_at(self, call: Operation, value: Value, dim: int | None) -> tuple[float, float]:
        """What one call passes."""
        caller = self._around(call)
        common = caller.common
        caller.learn_of(call, with_assertions=True)
        held = caller.held(value)
        if isinstance(held, Integer):
            number = integers.exact(held.term, held.bits)
        elif isinstance(held, View) and held.layout and dim is not None:
            number = held.layout.sizes[dim]
        else:
            return -math.inf, math.inf
        domain = caller.reader.site.domain
        return common.facts.extremes(common.facts.simplified(number, domain), domain)

    def _bound_counter(self, loop: scf.Counted, value: Value) -> bool:
        """Adds the range of a loop's variable. False for any other argument of its body."""
        ranges = loops.ranges_of(self.reader, loop)
        if value.index >= len(ranges) or getattr(loop, "is_unsigned", False):
            return value.index < len(ranges)
        for condition in loops.trip_conditions(self.reader.number(value), ranges[value.index]):
            self.common.facts.add(condition, self.reader.site.domain)
        return True

    def learn_of(self, op: Operation, *, with_assertions: bool = False) -> None:
        """Adds the conditions of the branches around an op, and maybe of the assertions ahead."""
        for inner in (op, *op.ancestors()):
            ahead = inner.block if with_assertions and inner.block else ()
            for each in (a for a in ahead if isinstance(a, cf.Assert) and a.order < inner.order):
                condition = integers.truth(self.reader.number(each.condition))
                self.common.facts.add(condition, self.reader.site.domain)
            outer = inner.parent
            if isinstance(outer, scf.Branching | scf.IndexSwitch) and inner.block:
                assert inner.block.region
                conditions = control.conditions_of(self.reader, outer)
                condition = conditions[outer.regions.index(inner.block.region)]
                self.common.facts.add(condition, self.reader.site.domain)


def _is_described(op: Operation) -> bool:
    is_inert = op.is_inert and op.loop_position is None
    return is_inert or isinstance(op, memref.Allocation)
