"""The way into the checker for a function in two files, whoever rewrote it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import cache

from ...ir import Module, Operation, Value
from ...ir.c_names import is_library_name
from ...ir.dialects import func, gpu, memref
from ...ir.dialects.builtin import SymbolUser, data_layout_of, enclosing_module
from ...ir.literals import elements_in
from ..accesses.callers import symbols_in, symbols_named_by
from ..accesses.survey import Survey, has_plain_body
from ..outcomes import Obstacle, Proof, unknown, where
from .calls import DEEPEST_CALLS
from .comparison import Comparison, prove_whole
from .counterparts import Counterparts
from .functions import read_before
from .program import Common, Setting
from .raising import raise_blocks
from .sameness import CALL_ATTRIBUTES, PLAIN_ATTRIBUTES, Definitions, kept_text


class FunctionProver:
    """Proves functions of one file against their namesakes in another.

    `progress` is told of each new function that is taken up.
    """

    def __init__(
        self, assume_no_alias: bool, progress: Callable[[Operation], None] = lambda op: None
    ) -> None:
        self.assume_no_alias = assume_no_alias
        self.progress = progress
        self._surveys: dict[Operation, Survey] = {}
        self._symbols: dict[Operation, bool] = {}
        self._definitions: dict[Operation, Definitions] = {}
        self._twins: dict[func.Function, func.Function] = {}
        self._names: dict[Operation, set[str]] = {}
        self._library_functions = cache(_library_functions)

    def prove(self, before: func.Function, after: func.Function) -> Proof:
        """Shows that `after` refines `before`. Raises an Obstacle."""
        if (root := before.outermost) not in self._surveys:
            takes_addresses = bool(root.walk(memref.ExtractPointer))
            self._surveys[root] = Survey(ignores_addresses=not takes_addresses)
        self.survey = self._surveys[root]
        if names := self._library_functions(root) ^ self._library_functions(after.outermost):
            raise unknown(f"one file defines @{min(names)}, which lowered ops may call")
        self._check_headings(before, after)
        if len(after.regions[0].blocks) == 1 or len(before.regions[0].blocks) > 1:
            return self._prove_through_calls(before, after)
        try:
            return self._prove_through_calls(before, self._raised(after))
        except Obstacle as obstacle:
            raise _as_doubt(obstacle) from None  # the blocks may be defined where the loop is not

    def _prove_through_calls(self, before: func.Function, after: func.Function) -> Proof:
        """First with each call left whole, and then with each callee read in its place."""
        try:
            self._check_what_is_named([before], [after])
            return self._compare_bodies(before, after, self.assume_no_alias)
        except Obstacle as obstacle:
            old, new = self._with_callees(before), self._with_callees(after)
            if old == [before] and new == [after]:
                raise
            if not (old and new):
                raise _as_doubt(obstacle) from None  # a callee may hide the difference
        self._check_what_is_named(old, new)
        for callee in old[1:]:
            self._check_texts(callee, after)
        return self._compare_bodies(before, after, self.assume_no_alias, reads_callees=True)

    def _raised(self, function: func.Function) -> func.Function:
        """Its twin in a copy of the module, with loops and branches in place of blocks."""
        root = function.outermost
        if function not in self._twins:
            self._twins |= zip(root.walk(func.Function), root.clone().walk(func.Function))
        raise_blocks(self._twins[function].regions[0])
        self.survey.forget([self._twins[function]])
        return self._twins[function]

    def _with_callees(self, function: func.Function, depth: int = 0) -> list[func.Function]:
        """It and each function with a body that it calls; empty unless all can be read in place."""
        found, calls = [function], function.walk(func.Call)
        if any(call.attributes.keys() - CALL_ATTRIBUTES for call in calls):
            return []
        for callee in dict.fromkeys(map(self.survey.callers.target_of, calls)):
            if isinstance(callee, func.Function) and not callee.is_declaration:
                is_plain = has_plain_body(callee) and callee.attributes.keys() <= PLAIN_ATTRIBUTES
                if not is_plain or depth == DEEPEST_CALLS or _library_calls(callee):
                    return []
                if not (inner := self._with_callees(callee, depth + 1)):
                    return []
                found += inner
        return list(dict.fromkeys(found))

    def _compare_bodies(
        self,
        before: func.Function,
        after: func.Function,
        no_alias: bool,
        reads_callees: bool = False,
    ) -> Proof:
        self.progress(after)
        self._check_texts(before, after)
        counterparts = Counterparts(_guess_allocations(before, after), reads_callees=reads_callees)

        def compare(setting: Setting) -> Comparison:
            common = Common(self.survey, data_layout_of(before), setting, counterparts)
            return read_before(common, before)(after)

        try:
            return prove_whole(compare, Setting(no_alias))
        except Obstacle as obstacle:
            if not obstacle.blame:  # it was found at the end
                ends = (side.regions[0].blocks[-1].last for side in (after, before))
                obstacle.blame, obstacle.counterpart = ends
            raise

    def _definitions_at(self, op: Operation) -> Definitions:
        root = op.outermost
        if root not in self._definitions:
            self._definitions[root] = Definitions(root)
        return self._definitions[root]

    def _check_headings(self, before: func.Function, after: func.Function) -> None:
        if before.is_declaration or after.is_declaration or before.type != after.type:
            raise unknown("the signatures differ")
        is_kernel = isinstance(before, gpu.Function) or isinstance(after, gpu.Function)
        if is_kernel and before.attributes != after.attributes:
            raise unknown("the kernels differ in their attributions or their attributes")
        gained = (
            key for key, each in after.attributes.items() if before.attributes.get(key) != each
        )
        if promises := set(gained) - PLAIN_ATTRIBUTES:
            raise unknown(f"the function has another '{min(promises)}', which may be a promise")
        if "arg_attrs" not in after.attributes and "byval" in str(
            before.attributes.get("arg_attrs")
        ):
            raise unknown("an argument is no longer passed by value")
        if _library_calls(after) - _library_calls(before):
            raise unknown("an op has gained a library call, which may do anything")
        if data_layout_of(before) != data_layout_of(after):
            raise unknown("the data layouts differ")

    def _check_texts(self, before: func.Function, after: func.Function) -> None:
        """Aliases and resources are compared by name, so each must mean the same."""
        old, new = self._definitions_at(before), self._definitions_at(after)
        for op in before.walk():
            texts = [kept_text(op), *(str(value.value)[:20] for value in op.attributes.values())]
            if old.expanded(texts[0]) != new.expanded(texts[0]):
                raise unknown(f"an alias in {where(op)} differs in the two files")
            is_resource = "dense_resource" in old.expanded("".join(texts)) or not op.is_known
            if is_resource and old.resources != new.resources:
                raise unknown("the resources differ")

    def _check_what_is_named(
        self, before: Sequence[func.Function], after: Sequence[func.Function]
    ) -> None:
        """So are symbols. A call is the same in both files if its callee is, and so on down.

        Each side is a function, and then any callees that are read in place of their calls.
        """
        pairs, seen = [(before, after)], set[Operation]()
        for sides in pairs:
            for symbol in sorted(self._left_whole(sides[0]) & self._left_whole(sides[1])):
                old, new = (self._find(side[0], symbol) for side in sides)
                if not self._is_same(old, new):
                    raise unknown(f"@{symbol} differs in the two files")
                if (
                    isinstance(old, func.Function)
                    and isinstance(new, func.Function)
                    and old not in seen
                ):
                    seen.add(old)
                    pairs.append(([old], [new]))

    def _left_whole(self, functions: Sequence[func.Function]) -> set[str]:
        names, callers = set[str]().union(*map(self._named_in, functions)), self.survey.callers
        for callee in functions[1:]:
            if callers.calls_of(callee) is not None:
                names.discard(callee.symbol)
        return names

    def _named_in(self, outer: Operation) -> set[str]:
        if outer not in self._names:
            names, expanded = set[str](), self._definitions_at(outer).expanded
            for op in outer.walk():
                names.update([op.symbol] if isinstance(op, SymbolUser) else symbols_named_by(op))
                names.update(() if op.is_known else symbols_in(expanded(kept_text(op))))
            self._names[outer] = names
        return self._names[outer]

    def _find(self, function: func.Function, symbol: str) -> Operation | None:
        """Raises an Obstacle if an op that is not understood may hold the symbol."""
        module = enclosing_module(function)
        found = self.survey.callers.symbols_at(function).get(symbol)
        if found is None and (
            module is None
            or module.parent
            or any(not op.is_known for op in (*function.ancestors(), *module.body))
        ):
            raise unknown(f"could not find @{symbol}")
        return found

    def _is_same(self, old: Operation | None, new: Operation | None) -> bool:
        if old is None or new is None:
            return old is new
        if old not in self._symbols:
            self._symbols[old] = self._compare(old, new)
        return self._symbols[old]

    def _compare(self, old: Operation, new: Operation) -> bool:
        if isinstance(old, func.Function) and isinstance(new, func.Function):
            try:
                if not old.is_declaration:
                    self._check_headings(old, new)
                    return not self._compare_bodies(old, new, no_alias=False).assumptions
            except Obstacle:
                return False
        prints = [self._definitions_at(op).fingerprint(op) for op in (old, new)]
        if prints[0] != prints[1]:
            return _hold_the_same(old, new)
        inner = self._named_in(old) - {_name_of(op) for op in old.walk()}
        return not inner  # what these name is not followed


def _as_doubt(obstacle: Obstacle) -> Obstacle:
    if obstacle.code == "proof-refuted":
        obstacle.code = "proof-unknown"
    return obstacle


def _library_functions(file: Operation) -> set[str]:
    """Those that it defines in place of the C library's."""
    defined = (op.symbol for op in file.walk(func.Function) if not op.is_declaration)
    return set(filter(is_library_name, defined))


def _library_calls(function: Operation) -> Counter[object]:
    calls = ((op.name, op.attributes.get("library_call")) for op in function.walk())
    return Counter(call for call in calls if call[1])


def _name_of(op: Operation) -> str | None:
    name = op.attributes.get("sym_name")
    return name and name.value


def _hold_the_same(old: Operation, new: Operation) -> bool:
    """Whether two globals differ only in their shapes, or in how their elements are spelt."""
    if not (isinstance(old, memref.Global) and isinstance(new, memref.Global)):
        return False

    def heading(op: memref.Global) -> object:
        kept = {k: v for k, v in op.attributes.items() if k not in ("initial_value", "type")}
        return kept, op.type.element, op.type.space, math.prod(op.type.shape)

    def contents(op: memref.Global) -> object:
        root, literal = op.outermost, op.attributes.get("initial_value")
        footer = root.footer if isinstance(root, Module) else ()
        elements = elements_in(literal, footer) if literal else None
        if not elements and literal and "dense_resource" in str(literal.value):
            return literal.value, Definitions(op).resources
        return (elements.splat() or elements) if elements else literal and literal.value

    is_dense = old.type.is_identity and new.type.is_identity
    return is_dense and heading(old) == heading(new) and contents(old) == contents(new)


def _guess_allocations(before: func.Function, after: func.Function) -> dict[Value, Value]:
    """Pairs allocations of one type: by name where names were kept, else in order."""
    old, new = ([op.result for op in each.walk(memref.Allocation)] for each in (before, after))
    keeps_names = {(v.name, v.type) for v in new} <= {(v.name, v.type) for v in old}

    def keys(values: Sequence[Value]) -> list[object]:
        return [(v.type, v.name if keeps_names else "") for v in values]

    counterparts: dict[Value, Value] = {}
    matcher = SequenceMatcher(None, keys(old), keys(new), autojunk=False)
    for start, new_start, size in matcher.get_matching_blocks():
        counterparts |= zip(new[new_start : new_start + size], old[start : start + size])
    # Hoisting changes the order, so the rest are paired by type alone.
    taken = set(counterparts.values())
    spare = [value for value in old if value not in taken]
    for value in (value for value in new if value not in counterparts and not keeps_names):
        if found := next((other for other in spare if other.type == value.type), None):
            counterparts[value] = found
            spare.remove(found)
    return counterparts
