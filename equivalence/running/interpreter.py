"""Runs a function. Each op brings its own meaning; this is the machine under it."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TypeVar, cast

from ...ir.affine import AffineMap
from ...ir.attributes import UNIT, Attribute, IntegerAttr, LiteralAttr, SymbolAttr
from ...ir.core import Block, Operation, Region, Value
from ...ir.dialects import arith, cf, func, gpu, linalg, scf
from ...ir.dialects import memref as memref_ops
from ...ir.dialects.builtin import Module, data_layout_of
from ...ir.layout import DYNAMIC, Layout
from ...ir.semantics import POISON, MemRef, RuntimeValue, Undefined, wrap
from ...ir.types import I32, INDEX, FunctionType, MemRefType, TensorType, Type, VectorType
from .encoding import elements_of, from_word
from .external_calls import ExternalCall, call_external
from .memory import Allocation, IndexMap, Memory, addresses, span
from .races import ParallelNest
from .risks import risks_of_access
from .stops import OutOfSteps, Undecided, UndefinedBehavior
from .symbols import symbols_around
from .unknown_ops import YIELDS, complete, evaluate_unknown
from .values import (
    Fragment,
    NumericType,
    Symbolic,
    Task,
    Terms,
    Token,
    is_symbolic,
    parts_of,
)

T = TypeVar("T")

DEFAULT_STEPS = 1_000_000
_RETURNING = (
    func.Return,
    gpu.Terminator,
    scf.Yield,
    scf.Condition,
    scf.Reduce,
    scf.ReduceReturn,
    scf.InParallel,
    linalg.Yield,
)
_EXIT_TYPE = FunctionType((I32,), ())


class _Spent(Exception):
    pass


class _Exited(Exception):
    pass


def describe(
    type_: MemRefType, sizes: Sequence[int], symbols: Sequence[int]
) -> tuple[Layout, IndexMap | None]:
    """The descriptor of a new buffer, given its sizes and the symbols of its layout."""
    placement = type_.placement
    if isinstance(placement, str):
        raise NotImplementedError(f"the layout {placement} has no known meaning")
    if placement is None:
        return Layout.row_major(sizes), None
    if not type_.layout:
        assert isinstance(placement, AffineMap)
        return Layout.row_major(sizes), (placement, tuple(symbols))
    if isinstance(placement, AffineMap):
        points = [[int(k == dim) for k in range(type_.rank)] for dim in range(-1, type_.rank)]
        offset, *steps = (placement.apply([*point, *symbols], divmod)[0] for point in points)
        return Layout(offset, tuple(sizes), tuple(step - offset for step in steps)), None
    given = iter(symbols)
    offset, *strides = (
        next(given, 0) if n is DYNAMIC else n for n in (placement.offset, *placement.strides)
    )
    return Layout(offset, tuple(sizes), tuple(strides)), None


class Interpreter:
    """One run.

    With `terms`, values may be symbolic, as long as no address or branch depends on them.
    """

    def __init__(
        self, function: func.Function, steps: int = DEFAULT_STEPS, terms: Terms | None = None
    ) -> None:
        self.symbols = symbols_around(function).ops
        root = function.outermost
        self.footer = (*root.header, *root.footer) if isinstance(root, Module) else ()
        self.function = function
        self.data_layout = data_layout_of(function)
        self.memory = Memory(self.data_layout, terms)
        self.terms = terms
        self.budget = self.steps_left = steps
        # What the caller can see: arguments' buffers, and globals.
        self.shared: dict[str, Allocation] = {}
        # What is undefined for some of the inputs that the terms stand for.
        self.risks: set[Hashable] = set()
        self.op: Operation = function
        self.values: dict[Value, RuntimeValue] = {}
        self.tasks: list[Task] = []  # those that have not run yet
        self.exit_status: RuntimeValue | None = None  # what the program passed to `exit`
        self.heap: list[Allocation] = []  # all that the run allocated there
        self.externals: Collection[str] = ()  # the functions with no body that a test stands in for
        self.external_calls: list[ExternalCall] = []
        self.calls_of_before: Sequence[ExternalCall] = ()  # in the run that this is compared with
        self.entered: set[Block] = set()
        self.most_trips: Counter[Operation] = Counter()  # in one run of each op that has a region
        self._trips: dict[Operation, int] = {}
        self._chose = False
        self._stack: list[Allocation] = []
        self._pointers: dict[Allocation, int] = {}

    def start(self, arguments: Sequence[RuntimeValue]) -> Sequence[RuntimeValue]:
        """Calls the function. There are no results if the program calls `exit`."""

        def call() -> Sequence[RuntimeValue]:
            results = self._invoke(self.function, arguments)
            while self.tasks:
                complete(self, self.tasks[0])
            return results

        try:
            return self.located(call)
        except _Exited:
            return ()

    def located(self, action: Callable[[], T]) -> T:
        """Does something that may stop the run, and says at which op it did."""
        try:
            return action()
        except Undefined as error:
            raise UndefinedBehavior(f"{self.op.name}: {error}", self.op.location) from None
        except NotImplementedError as error:
            raise Undecided(str(error), self.op.location) from None
        except _Spent:
            message = f"the run needs more than {self.budget} steps"
            raise OutOfSteps(message, self.op.location) from None
        except RecursionError:
            raise OutOfSteps("the calls nest too deeply", self.op.location) from None

    def note_choice(self) -> None:
        """Records that the run took one of several results that an op may give."""
        self._chose = True

    @property
    def had_choice(self) -> bool:
        """Whether this is one of several right runs, as when a computed NaN's bits are read."""
        return self._chose or self.memory.fixed_a_nan

    def spend(self, steps: int) -> None:
        """Takes steps from the budget, and ends the run if it has too few."""
        if steps > self.steps_left:
            raise _Spent
        self.steps_left -= steps

    def _invoke(
        self, function: func.Function, arguments: Sequence[RuntimeValue]
    ) -> Sequence[RuntimeValue]:
        if function.is_declaration:
            if function.symbol == "exit" and function.type == _EXIT_TYPE:
                self.exit_status = arguments[0]
                raise _Exited
            if function.symbol in self.externals:
                return call_external(self, function, arguments)
            raise NotImplementedError(f"{SymbolAttr(function.symbol)} has no body")
        if isinstance(function, gpu.Function):
            raise NotImplementedError("a gpu.func has no known meaning without its launch")
        self.spend(1)  # a block is paid for at its end, which endless recursion never reaches
        return self.run_in_frame(function.regions[0], arguments, {})

    def run_in_frame(
        self, region: Region, arguments: Sequence[RuntimeValue], values: dict[Value, RuntimeValue]
    ) -> Sequence[RuntimeValue]:
        """Runs a region that sees `values`, and frees its stack buffers at the end."""
        caller = self.values, self._stack
        self.values, self._stack = values, []
        results = self.run(region, arguments)
        for allocation in self._stack:
            allocation.is_live = False
        self.values, self._stack = caller
        return results

    def run_in_scope(
        self, region: Region, arguments: Sequence[RuntimeValue] = (), *, is_concurrent: bool = False
    ) -> Sequence[RuntimeValue]:
        """As `run`, and frees the region's stack buffers. A concurrent run is one thread."""
        if is_concurrent and self.terms:
            raise NotImplementedError("one order of the threads proves nothing")
        return self.run_in_frame(region, arguments, self.values)

    def run(self, region: Region, arguments: Sequence[RuntimeValue] = ()) -> Sequence[RuntimeValue]:
        """Runs a region, and returns the operands of the terminator that leaves it."""
        values, block, outer = self.values, region.blocks[0], self.op
        trips = self._trips[outer] = self._trips.get(outer, 0) + 1
        if trips > self.most_trips[outer]:
            self.most_trips[outer] = trips
        while True:
            self.entered.add(block)
            values.update(zip(block.arguments, arguments))
            op, count = block.first, 1
            assert op
            while op.next:
                self.op = op
                if op.regions:
                    self._trips[op] = 0
                if op.is_known:
                    results = op.evaluate(self, *[values[operand] for operand in op.operands])
                else:
                    given = [values.get(operand) for operand in op.operands]
                    results = evaluate_unknown(self, op, given)
                if results:
                    values.update(zip(op.results, results))
                op, count = op.next, count + 1
            self.op = op
            self.spend(count)
            if isinstance(op, _RETURNING) or (op.name in YIELDS and not op.is_opaque):
                self.op = outer
                return [values[operand] for operand in op.operands]
            if not isinstance(op, cf.Jump):
                raise NotImplementedError(f"{op.name} has no known meaning")
            taken = op.choose(self)
            block, arguments = op.successors[taken], [values[value] for value in op.passed()[taken]]

    def run_nest(
        self,
        lengths: Sequence[int],
        parallel_loops: Sequence[int],
        run_at: Callable[[Sequence[int]], None],
    ) -> None:
        """Calls `run_at` for each point in order, at a step for each."""
        self.spend(math.prod(lengths))
        self.memory.nests.append(nest := ParallelNest(parallel_loops))
        for point in itertools.product(*map(range, lengths)) if all(lengths) else ():
            nest.move_to(point)
            run_at(point)
        self.memory.nests.pop()

    def loop_index(self, loop: int) -> int:
        """The present index of one loop of the innermost nest."""
        return next(nest for nest in reversed(self.memory.nests) if nest.is_linalg).point[loop]

    def run_in_parallel(
        self, region: Region, points: Iterable[tuple[int, ...]]
    ) -> list[Sequence[RuntimeValue]]:
        """Runs a region at each point in order, and gives what each run yields."""
        loops = range(len(region.blocks[0].arguments))
        self.memory.nests.append(nest := ParallelNest(loops, is_linalg=False))
        trips: list[Sequence[RuntimeValue]] = []
        for point in points:
            nest.move_to(point)
            trips.append(self.run(region, point))
        self.memory.nests.pop()
        return trips

    def synchronise(self, *, is_order_seen: bool) -> None:
        """Stops looking for races in the loops that are running."""
        for nest in self.memory.nests:
            nest.is_synchronised = True
            self._chose |= is_order_seen

    def call(
        self, op: Operation, symbol: str, arguments: Sequence[RuntimeValue]
    ) -> Sequence[RuntimeValue]:
        """Calls a function of the module by name, and returns its results."""
        if not isinstance(callee := self.symbols.get(symbol), func.Function):
            raise NotImplementedError(f"{SymbolAttr(symbol)} has no known meaning")
        return self._invoke(callee, arguments)

    def known(self, value: T | None) -> T:
        """A value that decides an address or a branch, and so cannot be poison or symbolic."""
        if type(value) is int or type(value) is MemRef:
            return value
        if value is POISON:
            raise Undefined("an address or a branch depends on poison")
        raise NotImplementedError(f"{self.op.name} depends on a value that is not known")

    def index(self, number: int | Value) -> int:
        """A literal, or the known value of an operand."""
        value = number if isinstance(number, int) else self.values[number]
        return value if type(value) is int else cast(int, self.known(value))

    def compute(
        self, op: Operation, function: Callable[..., RuntimeValue], operands: Sequence[RuntimeValue]
    ) -> Sequence[RuntimeValue]:
        """Applies an op's function of whole values, minding poison and symbolic operands."""
        if any(type(operand) is not int and type(operand) is not float for operand in operands):
            if self.terms and any(map(is_symbolic, operands)):
                return [self._term(op, operands, self.terms)]
            operands = [
                _spread(operand, value.type) for operand, value in zip(operands, op.operands)
            ]
            if any(operand is POISON for operand in operands):
                if isinstance(op, arith.Elementwise):
                    op.check_poison(*operands)
                return [POISON]
            if any(isinstance(operand, Token | Fragment) for operand in operands):
                raise NotImplementedError(
                    f"{op.name} has no known meaning on {op.operands[0].type}"
                )
        try:
            return [function(*operands)]
        except (TypeError, ArithmeticError, ValueError, AssertionError):
            raise NotImplementedError(f"{op.name} has no known meaning on these values") from None

    def _term(self, op: Operation, operands: Sequence[RuntimeValue], terms: Terms) -> Symbolic:
        attributes = frozenset(op.attributes.items())
        types = tuple(value.type for value in (*op.operands, *op.results))
        term = terms.make((op.name, attributes, types, self.data_layout.index_bits), *operands)
        divisor = operands[1] if isinstance(op, arith.Division) else None
        if op.can_fail and not (type(divisor) is int and divisor > 0):
            self.risks.add(term)
        return term

    def constant(self, literal: Attribute) -> RuntimeValue:
        """The value that the attribute of an `arith.constant` stands for."""
        type_ = getattr(literal, "type", None)
        if isinstance(literal, IntegerAttr) and isinstance(type_, NumericType):
            return wrap(literal.value, type_.bits(self.data_layout))
        parts = parts_of(type_) if isinstance(type_, VectorType) else None
        if parts and isinstance(literal, LiteralAttr):
            return tuple(map(elements_of(literal, self.footer, self.data_layout), range(parts[1])))
        try:
            return from_word(str(literal.value), type_ or INDEX, self.data_layout)
        except ValueError:
            message = f"this constant of type {type_} has no known meaning"
            raise NotImplementedError(message) from None

    def allocate(
        self, op: Operation, type_: MemRefType, sizes: Sequence[int], symbols: Sequence[int]
    ) -> MemRef:
        """A new buffer, which holds poison. One made by `memref.alloca` ends with its frame."""
        if any(size < 0 for size in sizes):
            raise Undefined(f"the sizes {list(sizes)} include a negative one")
        self.check_sizes(sizes)
        layout, index_map = describe(type_, sizes, symbols)
        self.spend(math.prod(sizes) if index_map else 0)
        length = span(layout, index_map)
        size_in_bytes = length * (type_.element.size_in_bytes(self.data_layout) or 1)
        if size_in_bytes >= 1 << (self.data_layout.index_bits - 1):
            raise Undefined(f"the sizes {list(sizes)} overflow an index")
        kind = "stack" if isinstance(op, memref_ops.Alloca) else "heap"
        allocation = Allocation(str(op.results[0]), kind, type_.element, length)
        allocation.alignment = memref_ops.stated_alignment(op)
        (self._stack if kind == "stack" else self.heap).append(allocation)
        return MemRef(allocation, type_.element, layout, index_map=index_map)

    def check_sizes(self, sizes: Sequence[int]) -> None:
        """Raises Undefined unless a descriptor can hold each size."""
        if any(wrap(size, self.data_layout.index_bits) != size for size in sizes):
            raise Undefined(f"the sizes {list(sizes)} overflow an index")

    def declared_global(self, declaration: memref_ops.Global) -> Allocation:
        """A global as the program starts with it."""
        type_, initial = declaration.type, declaration.attributes.get("initial_value")
        layout, index_map = describe(type_, type_.shape, ())
        kind = "constant" if declaration.is_constant else "global"
        allocation = Allocation(
            f"@{declaration.symbol}", kind, type_.element, span(layout, index_map)
        )
        allocation.alignment = memref_ops.stated_alignment(declaration)
        if isinstance(initial, LiteralAttr) and isinstance(initial.type, TensorType):
            allocation.initial = element = elements_of(initial, self.footer, self.data_layout)
            if not type_.is_identity:
                self.spend(math.prod(type_.shape))
                order = {address: k for k, address in enumerate(addresses(layout, index_map))}
                allocation.initial = lambda cell: element(order[cell]) if cell in order else POISON
        elif initial not in (None, UNIT):
            raise NotImplementedError(f"the initial value of {allocation.name} cannot be read")
        return allocation

    def global_memref(self, op: Operation, symbol: str) -> MemRef:
        """The memref of a global, which gets its memory when it is first named."""
        if not isinstance(declaration := self.symbols.get(symbol), memref_ops.Global):
            raise NotImplementedError(f"{SymbolAttr(symbol)} has no known meaning")
        if f"@{symbol}" not in self.shared:
            self.shared[f"@{symbol}"] = self.declared_global(declaration)
        type_ = declaration.type
        layout, index_map = describe(type_, type_.shape, ())
        return MemRef(self.shared[f"@{symbol}"], type_.element, layout, index_map=index_map)

    def free(self, memref: MemRef) -> None:
        """Frees the allocation under a memref."""
        self.memory.free(memref)

    def _cell(self, memref: MemRef, indices: Sequence[int]) -> tuple[int]:
        cell = self.memory.cell(memref, indices)
        if self.terms:
            self.risks.update(risks_of_access(self, memref, cell))
        return (cell,)

    def load(self, memref: MemRef, indices: Sequence[int]) -> RuntimeValue:
        """Reads one element."""
        return self.memory.read(memref, self._cell(memref, indices))[0]

    def store(self, memref: MemRef, indices: Sequence[int], value: RuntimeValue) -> None:
        """Writes one element."""
        self.memory.write(memref, self._cell(memref, indices), (value,))

    def copy(self, source: MemRef, target: MemRef) -> None:
        """Copies every element, at a step for each."""
        self.spend(max(math.prod(source.layout.sizes), math.prod(target.layout.sizes)))
        for operand, memref in zip(self.op.operands, (source, target)):
            if getattr(operand.type, "is_identity", False) and not _is_contiguous(memref.layout):
                strides = list(memref.layout.strides)
                raise Undefined(
                    f"{operand} has no layout in its type, but has the strides {strides}"
                )
        self.memory.copy(source, target)

    def fill(self, target: MemRef, value: RuntimeValue) -> None:
        """Writes one value to every element, at a step for each."""
        self.spend(math.prod(target.layout.sizes))
        cells = self.memory.cells(target)
        self.memory.write(target, cells, [value] * len(cells))

    def pointer(self, memref: MemRef) -> int:
        """The base pointer as a number. Different allocations lie far apart."""
        if self.terms:
            raise NotImplementedError("an address is taken as a number")
        if memref.allocation not in self._pointers:
            # The caller's buffers are in the same places in every run, whichever is asked for
            # first.
            self._pointers = self._pointers or {
                held: k for k, held in enumerate(self.shared.values())
            }
            self._pointers.setdefault(memref.allocation, len(self._pointers))
        bits = self.data_layout.index_bits
        start = (self._pointers[memref.allocation] + 1) << (bits * 2 // 3)
        return wrap(start + memref.byte_shift, bits)


def _is_contiguous(layout: Layout) -> bool:
    dense = Layout.row_major(layout.sizes).strides
    return 0 in layout.sizes or all(
        size == 1 or a == b for size, a, b in zip(layout.sizes, layout.strides, dense)
    )


def _spread(value: RuntimeValue, type_: Type) -> RuntimeValue:
    """Poison in a vector stays in its lanes."""
    parts = parts_of(type_) if value is POISON and isinstance(type_, VectorType) else None
    return (POISON,) * parts[1] if parts else value
