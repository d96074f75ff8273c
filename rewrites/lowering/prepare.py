"""Gives a module the interface that it will have in C, ahead of the passes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import networkx

from ...analysis.accesses.callers import symbols_named_by
from ...analysis.accesses.chains import function_of_argument
from ...analysis.planning.bounds import Bounds
from ...ir import (
    DYNAMIC,
    Block,
    BufferType,
    Builder,
    FunctionType,
    Layout,
    LiteralAttr,
    MemRefType,
    Module,
    Operation,
    StringAttr,
    SymbolAttr,
    TensorType,
    Type,
    Value,
)
from ...ir.dialects import arith, func, memref, scf, views
from ...ir.dialects.alloca_scope import AllocaScope
from .calls import call_graph, functions_of, recursive_in
from .deallocs import drop_deallocs


@dataclass
class EntryPoint:
    """A public function, with the signature that the user gave it."""

    function: func.Function
    stated: FunctionType
    # The argument that took the place of a result, by the result's position.
    outputs: dict[int, Value] = field(default_factory=dict)
    # The same for one that points to the room for a result which the function still returns.
    rooms: dict[int, Value] = field(default_factory=dict)


def prepare(module: Module) -> list[EntryPoint]:
    """Edits the module, and returns its public functions."""
    _name_constants(module)
    _inline_buffer_makers(module)
    _open_alloca_scopes(module)
    drop_deallocs(module)
    drop_unreachable(module)
    _call_private_clones(module)
    _unshare_callees(module)
    entries = []
    for function in functions_of(module).values():
        if function.is_public and not function.is_declaration:
            entries.append(EntryPoint(function, function.type))
            _tighten_arguments(function)
            _pass_results_in(entries[-1])
    return entries


def drop_unreachable(module: Module) -> None:
    """Erases the private functions and globals, and the empty modules, that nothing leads to."""
    symbols = module.symbols()
    private = set(filter(_is_hidden, module.body))
    reached = [op for op in module.body if op not in private]
    for holder in reached:
        for op in holder.walk():
            if op.is_known and not isinstance(op, func.Call | func.Constant | memref.GetGlobal):
                continue
            named = private.intersection(map(symbols.get, symbols_named_by(op)))
            private -= named
            reached += named
    for op in private:
        op.erase()


def _is_hidden(op: Operation) -> bool:
    if isinstance(op, Module):
        return op.body.first is None  # as the erasure of a transform schedule leaves one
    return isinstance(op, func.Function | memref.Global) and op.visibility not in (None, "public")


def _substitute(old: Operation, new: Operation) -> None:
    assert old.block
    new.origin = old.origin
    old.block.insert(new, old)
    for before, after in zip(old.results, new.results):
        after.name = before.name
        before.replace_uses(after)
    old.erase()


def _claim(symbol: str, taken: set[str]) -> str:
    """A symbol like this one that is not taken. It is from then on."""
    while symbol in taken:
        symbol += "_"
    taken.add(symbol)
    return symbol


def _call_private_clones(module: Module) -> None:
    """Makes each call of a public function call a private copy of it.

    The promises of the C interface then hold for every call of the public one, and the sizes in
    the copy follow from its callers.
    """
    functions, taken = functions_of(module), set(module.symbols())
    calls = call_graph(functions)
    clones: dict[str, str] = {}
    for name, function in functions.items():
        if function.is_public and not function.is_declaration and calls.in_degree(name):
            clone = function.clone()
            clones[name] = _claim(f"{name}_called", taken)
            clone.attributes["sym_name"] = StringAttr(clones[name])
            clone.attributes["sym_visibility"] = StringAttr("private")
            module.body.insert(clone, function)
    for function in functions_of(module).values():
        for call in function.walk(func.Call):
            if call.symbol in clones:
                call.attributes["callee"] = SymbolAttr(clones[call.symbol])


def _unshare_callees(module: Module) -> None:
    """Gives each public function that calls out its own copy of the callees that others have too.

    Any other may then be called back while it runs, and no buffer of the two is the same.
    """
    functions, taken = functions_of(module), set(module.symbols())
    calls = call_graph(functions)
    defined = {name for name, function in functions.items() if not function.is_declaration}
    public = [name for name in functions if name in defined and functions[name].is_public]
    reached = {name: networkx.descendants(calls, name) for name in public}
    callers = Counter(callee for callees in reached.values() for callee in callees)
    for name in (name for name in public if reached[name] - defined):
        shared = sorted(callee for callee in reached[name] & defined if callers[callee] > 1)
        copies = {callee: functions[callee].clone() for callee in shared}
        for callee, copy in copies.items():
            copy.attributes["sym_name"] = StringAttr(_claim(f"{callee}_for_{name}", taken))
            module.body.insert(copy, functions[callee])
        callers.subtract(shared)
        for caller in (name, *reached[name]):
            for call in copies.get(caller, functions[caller]).walk(func.Call):
                if call.symbol in copies:
                    call.attributes["callee"] = SymbolAttr(copies[call.symbol].symbol)


def _name_constants(module: Module) -> None:
    """Turns each `arith.constant` of memref type into a global."""
    taken = set(module.symbols())
    for function in functions_of(module).values():
        for op in function.walk(arith.Constant):
            type_, literal = op.result.type, op.attributes["value"]
            if not (isinstance(type_, MemRefType) and type_.is_identity):
                continue
            symbol = _claim(f"constant_{len(taken)}", taken)
            initial = LiteralAttr(literal.value, TensorType(type_.shape, type_.element))
            table = memref.Global.create(
                visibility="private", is_constant=True, symbol=symbol, type=type_, initial=initial
            )
            table.origin = op.origin
            module.body.insert(table, function)
            _substitute(op, memref.GetGlobal.create(symbol=symbol, result=type_))


def _open_alloca_scopes(module: Module) -> None:
    """The C has no stack of buffers, so the ops of a scope can stand in its place."""
    for scope in module.walk(AllocaScope):
        _splice(scope.body, scope)


def _inline_buffer_makers(module: Module) -> None:
    """Inlines each call that returns a memref, so that no buffer outlives its function."""
    functions = functions_of(module)
    calls = call_graph(functions)
    recursive = recursive_in(calls)
    for name in networkx.dfs_postorder_nodes(calls):
        for call in functions[name].walk(func.Call):
            callee = functions.get(call.symbol)
            gives_buffer = any(isinstance(result.type, BufferType) for result in call.results)
            if gives_buffer and callee and not (callee.is_declaration or call.symbol in recursive):
                _inline(call, callee.clone())


def _inline(call: func.Call, clone: func.Function) -> None:
    for argument, operand in zip(clone.entry.arguments, call.operands):
        argument.replace_uses(operand)
    clone.entry.arguments = []
    if len(clone.regions[0].blocks) > 1:
        for end in clone.returns():
            _substitute(end, scf.Yield.create(values=end.operands))
        _substitute(
            call, scf.ExecuteRegion.create(outputs=clone.type.results, regions=clone.regions)
        )
        return
    _splice(clone.entry, call)


def _splice(block: Block, replaced: Operation) -> None:
    """Puts the ops of a block in the place of an op, whose results are what the block hands on."""
    *body, end = block
    for op in body:
        op.move_before(replaced)
    for result, value in zip(replaced.results, end.operands):
        result.replace_uses(value)
    end.erase()
    replaced.erase()


def fits_row_major(type_: MemRefType) -> bool:
    """Whether row-major strides are among those that the type allows, whatever its sizes."""
    if not type_.layout:
        return False
    pairs = zip(type_.layout.strides, Layout.row_major(type_.shape).strides)
    return all(stated in (DYNAMIC, stride) for stated, stride in pairs)


def _tighten_arguments(function: func.Function) -> None:
    """Makes each argument with a loose layout row-major, so that the passes can see through it."""
    for argument in function.entry.arguments:
        loose = argument.type
        if not isinstance(loose, MemRefType) or loose.is_identity or not fits_row_major(loose):
            continue
        if loose.layout and loose.layout.offset in (0, DYNAMIC):
            users = argument.users
            argument.type = replace(loose, placement=None)
            cast = views.Cast.create(source=argument, result=loose)
            cast.origin = function.origin
            function.entry.insert(cast, function.entry.first)
            for user in users:
                user.replace_operand(argument, cast.result)
    _restate(function, function.type.results)


def _pass_results_in(entry: EntryPoint) -> None:
    """Turns each returned memref of a static shape into a further argument."""
    function, kept = entry.function, []
    for position, type_ in enumerate(entry.stated.results):
        if _returns_an_argument(function, position):
            kept.append(position)
        elif isinstance(type_, MemRefType) and type_.has_static_shape:
            plain = replace(type_, placement=None)
            entry.outputs[position] = function.entry.add_argument(plain, f"result{position}")
        else:
            kept.append(position)
    function.separate_arguments = tuple(entry.outputs.values())
    for end in function.returns():
        for position, output in entry.outputs.items():
            _deliver(end, end.operands[position], output, function)
        end.set_operands([end.operands[position] for position in kept])
        end.segments = (len(kept),)
    ends = (tuple(value.type for value in end.operands) for end in function.returns())
    _restate(function, next(ends, tuple(entry.stated.results[position] for position in kept)))


def _returns_an_argument(function: func.Function, position: int) -> bool:
    """Whether each return gives one row-major argument there. If so, they now give it uncast."""
    returned = {end.operands[position] for end in function.returns()}
    value = returned.pop() if len(returned) == 1 else None
    while value and isinstance(value.op, views.Cast):
        value = value.op.source
    if not (value and function_of_argument(value) and getattr(value.type, "is_identity", False)):
        return False
    for end in function.returns():
        if views.ranked(value).shape != getattr(end.operands[position].type, "shape", None):
            return False
        end.set_operands([value if k == position else old for k, old in enumerate(end.operands)])
    return True


def write_results_in_place(entry: EntryPoint, bounds: Bounds) -> Iterator[tuple[Operation, Value]]:
    """Adds an argument for the room of each result that is one whole allocation, after the passes.

    Only the function knows the sizes of such a result, so it cannot be passed in like a static one.
    """
    function, placed = entry.function, set[Operation]()
    kept = (k for k in range(len(entry.stated.results)) if k not in entry.outputs)
    for position, stated_position in enumerate(kept):
        makers = {_under_reshapes(end.operands[position]).op for end in function.returns()}
        maker = makers.pop() if len(makers) == 1 else None
        if not isinstance(maker, memref.Allocation) or maker in placed:
            continue
        # The room is for what is returned, which an assertion after the writes may bound further.
        most = bounds.elements(maker.result)
        rooms = (bounds.elements(end.operands[position]) for end in function.returns())
        fits = most is not None and all(room is not None and most <= room for room in rooms)
        if fits and maker.block is function.entry and maker.type.is_identity:
            room = function.entry.add_argument(MemRefType((1,), maker.type.element), "room")
            entry.rooms[stated_position] = room
            placed.add(maker)
            yield maker, room
    _restate(function, function.type.results)


def _under_reshapes(value: Value) -> Value:
    while isinstance(value.op, views.Cast | views.Reshape):
        value = value.op.source
    return value


def _deliver(end: func.Return, returned: Value, output: Value, function: func.Function) -> None:
    maker = returned.op
    is_made_once = maker and maker.block is function.entry and end.block is function.entry
    if isinstance(maker, memref.Alloc) and is_made_once and returned.type == output.type:
        returned.replace_uses(output)
        maker.erase()
    else:
        assert end.block
        copy = Builder(end.block, end).add(memref.Copy.create(source=returned, target=output))
        copy.origin = end.origin


def _restate(function: func.Function, results: tuple[Type, ...]) -> None:
    stated = FunctionType(tuple(argument.type for argument in function.entry.arguments), results)
    if stated != function.type:
        signature = function.attributes["function_type"]
        function.attributes["function_type"] = replace(signature, value=stated)
        function.attributes.pop("arg_attrs", None)
        function.attributes.pop("res_attrs", None)
