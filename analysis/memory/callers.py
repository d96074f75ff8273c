"""Who can reach each function, and so what may be assumed of its arguments.

An assumption is a claim about callers that we cannot see. Where the module holds a caller, the
claim is proved from it or not made.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from ...ir import MemRefType, Module, Operation, Value
from ...ir.attributes import IntegerAttr, IntegersAttr, LiteralAttr, unquote
from ...ir.core import OpaqueOp, UnknownOp
from ...ir.dialects import func, memref, views
from ...ir.dialects.builtin import enclosing_module
from ...ir.text.scanner import STRING

_SYMBOL = re.compile(rf"@({STRING}|[\w$.]+)")


def _symbols_in(text: str) -> Iterator[str]:
    for name in _SYMBOL.findall(text):
        yield unquote(name) if name[0] == '"' else name


def symbols_named_by(op: Operation) -> Iterator[str]:
    """Every symbol that the op's attributes or its kept text may refer to."""
    if isinstance(op, OpaqueOp):
        yield from _symbols_in(op.text)
    elif isinstance(op, UnknownOp):
        yield from _symbols_in(op.properties)
    elif isinstance(op, Module):
        yield from _symbols_in(" ".join([*op.header, *op.footer]))  # kept text may use an alias
    for attribute in op.attributes.values():
        if not isinstance(attribute, IntegerAttr | IntegersAttr | LiteralAttr):
            yield from _symbols_in(attribute.canonical())


class Callers:
    """The mentions of each symbol in one file. Namesakes in nested modules count as one symbol."""

    _cache: WeakKeyDictionary[Operation, Callers] = WeakKeyDictionary()

    def __init__(self, root: Operation) -> None:
        self._mentions: dict[str, list[Operation]] = {}
        for op in root.walk():
            if op.attributes or not op.is_known or op is root:
                for name in symbols_named_by(op):
                    self._mentions.setdefault(name, []).append(op)

    @classmethod
    def around(cls, op: Operation) -> Callers:
        """The callers in the file that holds `op`."""
        root = [op, *op.ancestors()][-1]
        if root not in cls._cache:
            cls._cache[root] = cls(root)
        return cls._cache[root]

    @classmethod
    def forget(cls) -> None:
        """Drops what is remembered, since the IR may have been edited."""
        cls._cache.clear()

    def is_named(self, function: func.Function) -> bool:
        """Whether anything in the file refers to the function."""
        return function.symbol in self._mentions

    def all_calls(self, function: func.Function) -> list[func.Call] | None:
        """Every call of the function; None if it can be reached in any other way."""
        mentions = self._mentions.get(function.symbol, [])
        module = enclosing_module(function)
        calls = [
            op
            for op in mentions
            if isinstance(op, func.Call)
            and op.symbol == function.symbol
            and enclosing_module(op) is module
            and all(outer.is_known for outer in op.ancestors())
        ]
        return calls if function.visibility == "private" and calls and calls == mentions else None


def function_of_argument(value: Value) -> func.Function | None:
    """The function that takes `value` as an argument, if it is one."""
    holder = value.block.parent if value.op is None and value.block else None
    return holder if isinstance(holder, func.Function) and value.block is holder.entry else None


def is_given_from_outside(value: Value) -> bool:
    """Whether `value` is an argument that only callers outside the file pass."""
    function = function_of_argument(value)
    return function is not None and not Callers.around(function).is_named(function)


def has_one_element(value: Value) -> bool:
    """A memref of one element is how MLIR spells a bare pointer, so its shape bounds nothing."""
    type_ = value.type
    return isinstance(type_, MemRefType) and type_.has_static_shape and math.prod(type_.shape) == 1


def sources_of(value: Value) -> list[Value] | None:
    """The values that control flow or a call may hand over as `value`; None if any is unknown."""
    if function := function_of_argument(value):
        calls = Callers.around(function).all_calls(function)
        return [call.operands[value.index] for call in calls] if calls else None
    holder = value.op or (value.block and value.block.parent)
    if holder is None:
        return None
    exits = [block.last for region in holder.regions for block in region.blocks if block.last]
    if not all(op.is_known for op in (holder, *exits)):
        return None
    flows = (pair for op in (holder, *exits) for pair in op.flows())
    return [source for source, target in flows if target is value] or None


def spans_its_allocation(base: Value) -> bool:
    """Whether the elements of `base` are, on every path, all that its allocation holds."""
    seen, waiting = {base}, [base]
    while waiting:
        value = waiting.pop()
        if isinstance(value.op, memref.Allocation | memref.GetGlobal):
            if not views.ranked(value).is_identity:
                return False
            continue
        sources = [value.op.source] if isinstance(value.op, views.Cast) else sources_of(value)
        if sources is None:
            return False
        waiting += set(sources) - seen
        seen.update(sources)
    return True
