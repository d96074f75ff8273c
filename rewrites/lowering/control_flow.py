"""Writes bodies: loops, branches and blocks, with each loop nest as a function of its own."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import networkx

from ...ir import I64, INDEX, Block, Layout, MemRefType, Operation, Region, Value
from ...ir.affine import Number
from ...ir.dialects import affine, arith, cf, func, memref, scf, views
from .arena import branch_graph
from .c_types import ADDRESS, BOOL, opaque
from .code import Code, CValue, names_of, types_of, with_types
from .descriptors import Descriptor, Lowered, part_types
from .plain_ops import OpWriter
from .program import CModule
from .restrict import Overlap

_LOOPS = (scf.Loop, scf.ParallelLoop)
_MOST_UNROLLED_TRIPS = 7
Arm = Callable[[], Sequence[CValue]]  # writes a region, and gives what leaves it


def write_body(program: CModule, function: func.Function) -> None:
    """Adds the static function that holds the body of one of the user's."""
    code, arguments = program.new_code(function), function.entry.arguments
    code.lock = program.arena.locks.get(function.symbol)
    body = BodyWriter(program, code, program.overlap(function))
    code.parameters += body.fresh_parts(arguments)
    body.bind(arguments, code.parameters)
    if program.options.has_workspace:
        body.workspace = code.parameter(ADDRESS)
    results = [t for type_ in function.type.results for t in part_types(type_, program.types)]
    code.finish(body.region(function.regions[0], [code.fresh(type_) for type_ in results]))
    name = program.body_name(function.symbol)
    program.prototypes.append(f"static {code.prototype(name)}")
    program.add(name, code, "UNVIEW_APART", "static")


def _outer_values(nest: Operation) -> list[Value]:
    """What a nest takes from around it. A global counts as such, and a constant does not."""
    ops = nest.walk()
    own = {v for op in ops if not isinstance(op, memref.GetGlobal) for v in op.defined_values()}
    used = dict.fromkeys(value for op in ops for value in op.operands)
    return [v for v in used if v not in own and not isinstance(v.op, arith.Constant)]


def _holds_nests(loop: Operation) -> bool:
    """Whether a loop makes views for several nests, which `restrict` can then tell apart."""
    ops = list(loop.regions[0].blocks[0])
    return any(isinstance(op, views.View) for op in ops) and sum(bool(op.regions) for op in ops) > 1


def _is_short(loop: Operation) -> bool:
    """Whether a loop and those in it have few trips. Unrolled, they let the next be vectorized."""
    trips = [
        arith.constant_of(op.upper)
        if isinstance(op, scf.For) and arith.constant_of(op.lower) == 0
        else None
        for op in loop.walk()
        if op.regions
    ]
    few = [count for count in trips if count is not None and count <= _MOST_UNROLLED_TRIPS]
    is_inside = isinstance(loop.parent, _LOOPS) and not loop.results
    return is_inside and few == trips and math.prod(few) <= _MOST_UNROLLED_TRIPS**2


class BodyWriter(OpWriter):
    """Writes ops into one function. Loop nests are taken out of it if it has an `overlap`."""

    def __init__(self, program: CModule, code: Code, overlap: Overlap | None) -> None:
        super().__init__(program, code)
        self.overlap = overlap

    def region(self, region: Region, results: Sequence[CValue] = ()) -> list[CValue]:
        """Writes a region whose arguments are bound. What leaves it has the types of `results`."""
        if len(region.blocks) > 1:
            return self._jumps(region, results)
        return self.parts(self._block(region.blocks[0]).operands) if region.blocks else []

    def _block(self, block: Block) -> Operation:
        """Writes all of the block but its terminator, which it returns."""
        *ops, end = block
        outer = self.code.origin
        for op in ops:
            self.code.origin = op if op.origin else outer
            if not op.regions:
                self.write(op)
            elif not (isinstance(op, _LOOPS) and self._call_nest(op)):
                self.bind(op.results, self._structured(op))
        self.code.origin = outer
        return end

    def _structured(self, op: Operation) -> Sequence[CValue]:
        match op:
            case scf.For():
                return self._counted_loop(op)
            case affine.For():
                lower = self.code.extreme("gt", self.applied(op.lower_map, op.lower_inputs))
                upper = self.code.extreme("lt", self.applied(op.upper_map, op.upper_inputs))
                return self._sequential(op, [lower, upper, op.step], lambda counter: counter)
            case scf.ParallelLoop():
                return self._parallel(op)
            case scf.While():
                return self._while(op)
            case scf.Branching():
                if_true, if_false = op.regions
                arms = (lambda: self.region(if_true), lambda: self.region(if_false))
                return self._branch(self._condition(op), op.results, *arms)
            case scf.IndexSwitch():
                return self._cases(op)
        return self.region(op.regions[0], self.fresh_parts(op.results))

    # Loop nests

    def _call_nest(self, nest: Operation) -> bool:
        """Writes the nest as a function whose pointers are `restrict` where that is certain.

        Returns False, having written nothing, if the loops inside it should be the functions.
        """
        if not self.overlap or nest.walk((func.Call, memref.Allocation)) or _holds_nests(nest):
            return False
        outer = _outer_values(nest)
        buffers = [value for value in outer if isinstance(value.type, MemRefType)]
        unaliased = self.overlap.unaliased(nest, buffers)
        loops = nest.walk(_LOOPS)
        is_one_chain = all(inner.parent is around for around, inner in pairwise(loops))
        gives_buffer = any(isinstance(result.type, MemRefType) for result in nest.results)
        if gives_buffer or (len(unaliased) < len(buffers) and not is_one_chain):
            return False
        callee = BodyWriter(self.program, self.program.new_code(self.code.origin or nest), None)
        callee.code.lock = self.code.lock
        arguments: list[CValue] = []
        for value in outer:
            callee.held[value] = self._pass(self.get(value), value in unaliased, callee, arguments)
        results = callee._structured(nest)
        callee.code.finish(results)
        name = self.program.add_nest(callee.code, len(loops))
        self.bind(nest.results, self.code.call(name, arguments, [term.type for term in results]))
        return True

    def _pass(
        self, held: Lowered, is_unaliased: bool, callee: BodyWriter, arguments: list[CValue]
    ) -> Lowered:
        """What stands for `held` in the callee. All that is not an int becomes an argument."""
        if isinstance(held, int):
            return held
        if isinstance(held, CValue):
            arguments.append(held)
            parameter = callee.code.parameter(held.type)
            callee.code.set_magnitude(parameter, self.code.magnitude(held))
            return parameter
        # With the offset in the pointer, nests that differ only in their offsets are equal.
        offset = held.layout.offset
        lead = offset if isinstance(offset, int) and 0 not in held.layout.sizes else 0
        arguments.append(held.pointer_at(lead, self.types))
        type_ = arguments[-1].type
        pointer = callee.code.parameter(
            opaque(type_.declare("restrict")) if is_unaliased else type_
        )
        numbers = [self._pass(number, False, callee, arguments) for number in held.layout.numbers]
        return Descriptor(pointer, held.element, Layout.of_numbers(numbers), lead)

    # Loops

    def _open(self, results: Sequence[CValue], text: str) -> None:
        self.code.line(f"{names_of(results)} = {text}" if results else text)

    def _arm(self, write: Arm, closer: str) -> None:
        with self.code.scope():
            self.code.line(f"scf.yield {with_types(write())} {closer}")

    def _for(
        self,
        bounds: Sequence[Number],
        initial: Sequence[CValue],
        trip: Callable[[CValue, Sequence[CValue]], Sequence[CValue]],
        *,
        is_unrolled: bool = False,
    ) -> list[CValue]:
        """A loop. `trip` writes its body, from the counter and the carried values."""
        code = self.code
        lower, upper, step = map(code.operand, bounds)
        counter = code.fresh(lower.type)
        code.set_magnitude(counter, max(map(code.magnitude, bounds[:2])))
        carried = [code.fresh(term.type) for term in initial]
        results = [code.fresh(term.type) for term in initial]
        head = f"scf.for {counter} = {lower} to {upper} step {step}"
        if initial:
            pairs = ", ".join(f"{inner} = {outer}" for inner, outer in zip(carried, initial))
            head += f" iter_args({pairs}) -> ({types_of(initial)})"
        if is_unrolled:  # not even the variable of a bound may come between this and the loop
            code.line(f'emitc.verbatim "#pragma GCC unroll {_MOST_UNROLLED_TRIPS}"')
        self._open(results, f"{head} : {counter.type.mlir} {{")
        self._arm(lambda: trip(counter, carried), "}")
        return results

    def _sequential(
        self,
        op: scf.Loop,
        bounds: Sequence[Number],
        variable_of: Callable[[CValue], CValue],
        *,
        is_unrolled: bool = False,
    ) -> list[CValue]:
        def trip(counter: CValue, carried: Sequence[CValue]) -> list[CValue]:
            self.bind(op.body.arguments, [variable_of(counter), *carried])
            return self.region(op.regions[0])

        return self._for(bounds, self.parts(op.initial), trip, is_unrolled=is_unrolled)

    def _counted_loop(self, op: scf.For) -> list[CValue]:
        type_, bounds = op.variable.type, (op.lower, op.upper, op.step)
        if type_ == INDEX and not op.is_unsigned:
            numbers = [self.number(n) for n in bounds]
            return self._sequential(op, numbers, lambda counter: counter, is_unrolled=_is_short(op))

        def flipped(term: CValue) -> CValue:
            """With its top bit flipped, an unsigned number sorts as a signed one."""
            if not op.is_unsigned:
                return term
            return self.scalars.stock("arith.xori", term, self.code.integer(-(1 << 63), term.type))

        convert = self.scalars.convert
        lower, upper, step = (convert(self.term(n), type_, I64, op.is_unsigned) for n in bounds)
        wide = [flipped(lower), flipped(upper), step]
        return self._sequential(op, wide, lambda counter: convert(flipped(counter), I64, type_))

    def _parallel(self, op: scf.ParallelLoop) -> Sequence[CValue]:
        if isinstance(op, affine.Parallel):
            lowers, uppers = (self.applied(*side) for side in op.sides())
        else:
            lowers, uppers = ([self.number(n) for n in side] for side in (op.lowers, op.uppers))
        loops = list(zip(lowers, uppers, map(self.number, op.steps)))

        def nest(point: Sequence[CValue], carried: Sequence[CValue]) -> Sequence[CValue]:
            if len(point) < len(loops):
                return self._for(
                    loops[len(point)], carried, lambda counter, now: nest([*point, counter], now)
                )
            self.bind(op.body.arguments, point)
            end = self._block(op.body)
            self.bind(op.results, carried)  # for now, they are the totals so far
            totals = []
            for total, value, combiner in zip(op.results, end.operands, end.regions):
                self.bind(combiner.blocks[0].arguments, self.parts([total, value]))
                totals += self.region(combiner)
            return totals

        return nest([], self.parts(op.initial) if isinstance(op, scf.Parallel) else [])

    def _while(self, op: scf.While) -> list[CValue]:
        code, initial = self.code, self.parts(op.initial)
        tested, passed = self.fresh_parts(op.initial), self.fresh_parts(op.results)
        results = self.fresh_parts(op.results)
        pairs = ", ".join(f"{inner} = {outer}" for inner, outer in zip(tested, initial))
        signature = f"({types_of(initial)}) -> ({types_of(results)})"
        self._open(results, f"scf.while ({pairs}) : {signature} {{")
        with code.scope():
            self.bind(op.body.arguments, tested)
            condition, *values = self.region(op.regions[0])
            code.line(f"scf.condition({condition}) {with_types(values)} }} do {{")
        code.line(f"^trip({', '.join(f'{term}: {term.type.mlir}' for term in passed)}):")
        self.bind(op.regions[1].blocks[0].arguments, passed)
        self._arm(lambda: self.region(op.regions[1]), "}")
        return results

    # Branches

    def _condition(self, op: scf.Branching) -> CValue:
        if not isinstance(op, affine.If):
            return self.term(op.operands[0])
        holds = self.code.integer(1, BOOL)
        results = self.applied(op.condition.constraints, op.inputs)
        for result, is_equality in zip(results, op.condition.equalities):
            holds = self.code.choose(
                holds, self.code.compare("eq" if is_equality else "ge", result, 0), holds
            )
        return holds

    def _branch(
        self, condition: CValue, values: Sequence[Value], if_true: Arm, if_false: Arm
    ) -> list[CValue]:
        results = self.fresh_parts(values)
        self._open(results, f"scf.if {condition} -> ({types_of(results)}) {{")
        self._arm(if_true, "} else {")
        self._arm(if_false, "}")
        return results

    def _cases(self, op: scf.IndexSwitch) -> list[CValue]:
        """One test after another, so that many cases do not nest deeply."""
        default, *regions = op.regions
        code, selector = self.code, self.number(op.selector)
        variables = [code.variable(term.type) for term in self.fresh_parts(op.results)]
        is_default = code.integer(1, BOOL)
        conditions = []
        for case in op.cases:
            conditions.append(code.compare("eq", selector, case))
            is_default = code.choose(conditions[-1], code.integer(0, BOOL), is_default)
        for condition, region in zip([*conditions, is_default], [*regions, default]):
            code.line(f"scf.if {condition} {{")
            with code.scope():
                self._assign(variables, self.region(region))
            code.line("}")
        return [code.read(variable) for variable in variables]

    def _assign(self, variables: Sequence[CValue], terms: Sequence[CValue]) -> None:
        for variable, term in zip(variables, terms):
            self.code.write(variable, term)

    def _jumps(self, region: Region, results: Sequence[CValue]) -> list[CValue]:
        """Writes blocks one after another, with `goto`. None stands for the end of the region."""
        code, entry = self.code, region.blocks[0]
        # In this order, each value is declared above its uses.
        blocks = list(networkx.dfs_postorder_nodes(branch_graph(entry), entry))[::-1]
        wanted = {block: self.fresh_parts(block.arguments) for block in blocks[1:]}
        variables = {
            target: [code.variable(term.type) for term in terms]
            for target, terms in (*wanted.items(), (None, results))
        }
        labels = {target: f"block_{code.fresh(BOOL).name[1:]}" for target in variables}
        for block in blocks:
            with code.scope():
                if block is not entry:
                    code.line(f'emitc.verbatim "{labels[block]}:;"')
                    self.bind(block.arguments, [code.read(v) for v in variables[block]])
                for condition, target, values in self._exits(self._block(block)):
                    code.line(f"scf.if {condition} {{" if condition else "")
                    with code.scope():
                        self._assign(variables[target], self.parts(values))
                    code.line(f'emitc.verbatim "goto {labels[target]};"')
                    code.line("}" if condition else "")
        code.line(f'emitc.verbatim "{labels[None]}:;"')
        return [code.read(variable) for variable in variables[None]]

    def _exits(self, end: Operation) -> list[tuple[CValue | None, Block | None, Sequence[Value]]]:
        """Each way out of a block, in the order of their tests. The last needs none."""
        if not isinstance(end, cf.Jump):
            return [(None, None, end.operands)]
        conditions: list[CValue | None] = [None]
        if isinstance(end, cf.ConditionalBranch):
            conditions = [self.term(end.condition), None]
        elif isinstance(end, cf.Switch):
            flag = self.term(end.flag)
            cases = (self.code.integer(case, flag.type) for case in end.cases)
            conditions += [self.code.compare("eq", flag, case) for case in cases]
        exits = zip(conditions, end.successors, end.passed())
        return sorted(exits, key=lambda way: way[0] is None)
