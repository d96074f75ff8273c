"""Groups the rank-0 memrefs that must change type together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ....analysis.accesses.callers import symbols_named_by
from ....analysis.accesses.chains import holder_of
from ....analysis.outcomes import Obstacle, where
from ....ir import MemRefType, Operation, Strided, Type, Value
from ....ir.attributes import SymbolAttr
from ....ir.dialects import arith, func, gpu, memref, scf, views
from ....ir.dialects.builtin import SymbolUser
from ...context import Context


@dataclass(frozen=True)
class Slot:
    """A type in a symbol's signature: a global's, or one argument or result of a function."""

    symbol: func.Function | memref.Global
    position: int = 0
    is_result: bool = False


Member = Value | Slot


def is_rank0(type_: Type) -> bool:
    """Whether the type is a strided memref with no dimensions."""
    return isinstance(type_, MemRefType) and not type_.rank and type_.layout is not None


def promoted(type_: Type) -> MemRefType:
    """The `memref<1xT>` that has the element of this `memref<T>`."""
    assert isinstance(type_, MemRefType) and type_.layout
    return MemRefType(
        (1,), type_.element, type_.placement and Strided((1,), type_.layout.offset), type_.space
    )


def slots_of(symbol: func.Function | memref.Global) -> list[Slot]:
    """The rank-0 types in the signature of a function or a global."""
    if isinstance(symbol, memref.Global):
        return [Slot(symbol)] if is_rank0(symbol.type) else []
    sides = ((False, symbol.type.inputs), (True, symbol.type.results))
    return [
        Slot(symbol, k, is_result)
        for is_result, types in sides
        for k, type_ in enumerate(types)
        if is_rank0(type_)
    ]


class Rank0Groups:
    """The values and slots of a module, joined wherever one is handed on as another."""

    def __init__(self, context: Context) -> None:
        import networkx

        root, callers = context.module, context.analyses.callers
        self.targets: dict[Operation, Operation | None] = {}
        self._hidden: dict[str, Operation] = {}  # symbols that an op of unknown meaning mentions
        graph = networkx.Graph()
        for op in root.walk():
            if isinstance(op, SymbolUser):
                self.targets[op] = callers.target_of(op)
            if not (isinstance(op, func.Call | memref.GetGlobal) and self.targets[op]):
                self._hidden |= dict.fromkeys(symbols_named_by(op), op)
            graph.add_edges_from(pair for pair in self._links(op) if is_rank0(pair[0].type))
        order = {member: k for k, member in enumerate(graph)}
        components = (
            sorted(members, key=order.__getitem__)
            for members in networkx.connected_components(graph)
        )
        self._groups: dict[Member, list[Member]] = {
            member: members for members in components for member in members
        }

    def _links(self, op: Operation) -> Iterator[tuple[Value, Member]]:
        yield from op.flows()
        target = self.targets.get(op)
        if isinstance(op, func.Function) and not op.is_declaration:
            yield from ((value, Slot(op, k)) for k, value in enumerate(op.entry.arguments))
        elif isinstance(op, func.Return) and isinstance(function := op.parent, func.Function):
            yield from ((value, Slot(function, k, True)) for k, value in enumerate(op.operands))
        elif isinstance(target, func.Function) and isinstance(op, func.Call):
            yield from ((value, Slot(target, k)) for k, value in enumerate(op.operands))
            yield from ((value, Slot(target, k, True)) for k, value in enumerate(op.results))
        elif isinstance(target, memref.Global):
            yield op.results[0], Slot(target)

    def group(self, member: Member) -> list[Member]:
        """All that must change with `member`. Raises an Obstacle if some of it cannot."""
        members = self._groups.get(member, [member])
        for each in members:
            if isinstance(each, Slot):
                self._check_slot(each)
            else:
                self._check_value(each)
        return members

    def _check_slot(self, slot: Slot) -> None:
        name = str(SymbolAttr(slot.symbol.symbol))
        if isinstance(slot.symbol, func.Function) and slot.symbol.is_declaration:
            message = (
                f"{name} has no body here, so its signature is fixed by code that is elsewhere"
            )
            raise Obstacle("external-function", message, slot.symbol)
        if isinstance(slot.symbol, gpu.Function):
            message = f"{name} runs on a device, so its types are fixed by what launches it"
            raise Obstacle("external-function", message, slot.symbol)
        if user := self._hidden.get(slot.symbol.symbol):
            raise Obstacle(
                "rank0-use", f"{where(user)} refers to {name}, and may rely on its type", user
            )

    def _check_value(self, value: Value) -> None:
        maker = holder_of(value)
        exits = [
            block.last for region in (maker.regions if maker else ()) for block in region.blocks
        ]
        is_made_plainly = isinstance(
            maker, memref.Allocation | arith.Select | func.Function | scf.Structured
        )
        comes_from_a_symbol = maker and self.targets.get(maker)
        has_known_exits = all(op and op.is_known for op in exits)
        if not (is_made_plainly or comes_from_a_symbol) or not has_known_exits:
            origin = where(maker) if maker else "outside"
            raise Obstacle("rank0-use", f"{value} comes from {origin}, which fixes its type", maker)
        for user in value.users:
            passes_on = any(
                source is value for op in (user, user.parent) if op for source, _ in op.flows()
            )
            is_followed = (
                passes_on
                and (user.is_terminator or isinstance(user, scf.Structured | arith.Select))
                and user.is_known
            )
            is_access = isinstance(user, memref.Access) and not (
                user.is_store and user.operands[0] is value
            )
            is_return = isinstance(user, func.Return) and isinstance(user.parent, func.Function)
            if not (
                is_followed
                or is_access
                or is_return
                or isinstance(user, memref.Dealloc | views.View)
                or self.targets.get(user)
            ):
                raise Obstacle(
                    "rank0-use", f"{value} is taken by {where(user)}, which needs rank 0", user
                )


def demoted(type_: MemRefType) -> MemRefType:
    """The inverse of `promoted`."""
    assert type_.layout
    return MemRefType(
        (), type_.element, type_.placement and Strided((), type_.layout.offset), type_.space
    )
