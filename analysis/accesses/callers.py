"""Who can reach each function, and so what may be assumed of its arguments.

An assumption is a claim about callers that we cannot see. Where the module holds a caller, the
claim is proved from it or not made.
"""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence

from ...ir import MemRefType, Module, Operation, Value
from ...ir.attributes import IntegerAttr, IntegersAttr, LiteralAttr, unquote
from ...ir.core import OpaqueOp, UnknownOp
from ...ir.dialects import func, memref, views
from ...ir.dialects.builtin import SymbolUser, enclosing_module
from ...ir.text.scanner import STRING
from .chains import Flows, function_of_argument

_SYMBOL = re.compile(rf"@({STRING}|[\w$.]+)")


def symbols_in(text: str) -> Iterator[str]:
    """Each symbol that a piece of MLIR text names."""
    for name in _SYMBOL.findall(text):
        yield unquote(name) if name[0] == '"' else name


def symbols_named_by(op: Operation) -> Iterator[str]:
    """Every symbol that the op's attributes or its kept text may refer to."""
    if isinstance(op, OpaqueOp):
        yield from symbols_in(op.text)
    elif isinstance(op, UnknownOp):
        yield from symbols_in(op.properties)
    elif isinstance(op, Module):
        yield from symbols_in(" ".join([*op.header, *op.footer]))  # kept text may use an alias
    for attribute in op.attributes.values():
        if not isinstance(attribute, IntegerAttr | IntegersAttr | LiteralAttr):
            yield from symbols_in(attribute.canonical())


def has_one_element(value: Value) -> bool:
    """A memref of one element is how MLIR spells a bare pointer, so its shape bounds nothing."""
    type_ = value.type
    return isinstance(type_, MemRefType) and type_.has_static_shape and math.prod(type_.shape) == 1


class _Mentions:
    """The ops under `root` that may refer to each symbol."""

    def __init__(self, root: Operation) -> None:
        self.root = root
        self.stale = {root: None}
        self._ops: dict[str, dict[Operation, None]] = {}
        self._names: dict[Operation, set[str]] = {}

    def of(self, symbol: str) -> list[Operation]:
        stale, self.stale = self.stale, {}
        for op in filter(self._is_or_was_naming, (op for top in stale for op in top.walk())):
            for name in self._names.pop(op, ()):
                del self._ops[name][op]
            if (names := set(symbols_named_by(op))) and op.outermost is self.root:
                self._names[op] = names
                for name in names:
                    self._ops.setdefault(name, {})[op] = None
        return list(self._ops.get(symbol, ()))

    def _is_or_was_naming(self, op: Operation) -> bool:
        return op in self._names or _may_name(op)


class Callers:
    """The symbols of each file, and their mentions. Namesakes in nested modules count as one."""

    def __init__(self) -> None:
        self._mentions: dict[Operation, _Mentions] = {}
        self._symbols: dict[Module, dict[str, Operation]] = {}

    def forget(self, changed: Iterable[Operation]) -> None:
        """Drops what these ops, in their old or their new form, may have made untrue."""
        for op in changed:
            if "sym_name" in op.attributes:
                self._symbols.clear()

    def refile(self, changed: Sequence[Operation]) -> None:
        """Notes that these ops, and those inside them, may now name other symbols."""
        for mentions in self._mentions.values():
            mentions.stale |= dict.fromkeys(changed)

    def symbols_at(self, op: Operation) -> dict[str, Operation]:
        """The symbols that `op` can name; none under an unknown op, which may have its own."""
        module = enclosing_module(op)
        if module is None or not all(outer.is_known for outer in op.ancestors()):
            return {}
        if module not in self._symbols:
            self._symbols[module] = module.symbols()
        return self._symbols[module]

    def target_of(self, op: SymbolUser) -> Operation | None:
        """The function or the global that `op` names, if that is certain."""
        return self.symbols_at(op).get(op.symbol)

    def fresh_symbol(self, beside: Operation, stem: str) -> str:
        """A name for a new symbol beside another, which nothing has or refers to."""
        names, taken = (f"{stem}{n or ''}" for n in itertools.count()), self.symbols_at(beside)
        return next(name for name in names if name not in taken and not self.mentions(beside, name))

    def mentions(self, user: Operation, symbol: str) -> list[Operation]:
        """The ops that may refer to `symbol`, in the file that holds `user`."""
        root = user.outermost
        if root not in self._mentions:
            self._mentions[root] = _Mentions(root)
        return self._mentions[root].of(symbol)

    def is_given_from_outside(self, value: Value) -> bool:
        """Whether `value` is an argument that only callers outside the file pass."""
        function = function_of_argument(value)
        return function is not None and not self.mentions(function, function.symbol)

    def calls_of(self, function: func.Function) -> list[Operation] | None:
        """Its direct calls; None if the file may refer to it in any other way."""
        mentions = self.mentions(function, function.symbol)
        are_calls = (
            isinstance(op, func.Call) and self.target_of(op) is function for op in mentions
        )
        return mentions if all(are_calls) else None

    def all_calls_of(self, function: func.Function) -> list[Operation]:
        """Its calls; none if it can be reached in any other way, in the file or from outside."""
        is_hidden = function.visibility == "private" and not function.has_c_wrapper
        return (is_hidden and self.calls_of(function)) or []

    def passed_as(self, argument: Value, function: func.Function) -> list[Value] | None:
        """What each call passes; None if the function can be reached in any other way."""
        return [call.operands[argument.index] for call in self.all_calls_of(function)] or None

    def spans_its_allocation(self, base: Value, flows: Flows | None = None) -> bool:
        """Whether the elements of `base` are, on every path, all that its allocation holds."""
        return (flows or Flows()).always(base, self._with_the_same_elements)

    def _with_the_same_elements(self, value: Value, flows: Flows) -> list[Value] | None:
        if isinstance(value.op, memref.Allocation | memref.GetGlobal):
            if isinstance(value.op, memref.GetGlobal):
                target = self.target_of(value.op)
                if not (isinstance(target, memref.Global) and target.initial is not None):
                    return None  # its definition may be longer than this declaration
            return [] if views.ranked(value).is_identity else None
        if isinstance(value.op, views.Cast):
            return [value.op.source]
        function = function_of_argument(value)
        return self.passed_as(value, function) if function else flows.sources_of(value)


def _may_name(op: Operation) -> bool:
    return bool(op.attributes) or not op.is_known or isinstance(op, Module)
