"""Compares ops of two files by what they say. In printed text, an alias may hide a change."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Hashable, Mapping

from ...ir import Module, Operation
from ...ir.attributes import Attribute, SymbolAttr
from ...ir.core import OpaqueOp, UnknownOp
from ...ir.dialects import linalg
from ...ir.text.opaque import VALUE_OR_STRING
from ...ir.text.scanner import STRING, SUFFIX_NAME
from ..accesses.callers import symbols_in

_ALIAS_OR_STRING = re.compile(rf"{STRING}|[#!]{SUFFIX_NAME}")
_LONGEST_EXPANSION = 1000
# Any other attribute of a function may be a promise.
PLAIN_ATTRIBUTES = {"sym_name", "sym_visibility", "function_type", "llvm.emit_c_interface"}
CALL_ATTRIBUTES = {"callee", "no_inline"}  # and so may any other of a call
_DEFAULTS = {
    "fastmath": "#arith.fastmath<none>",
    "overflowFlags": "#arith.overflow<none>",
    "nontemporal": "false",
}


class Definitions:
    """The aliases and the resources of the file that holds an op."""

    def __init__(self, op: Operation) -> None:
        root = op.outermost
        entries = [*root.header, *root.footer] if isinstance(root, Module) else []
        self.resources = tuple(tuple(each.split()) for each in entries if each.startswith("{-#"))
        self._aliases: dict[str, str] = {}
        for entry in entries:
            if not entry.startswith("{-#"):
                name, _, text = entry.partition(" = ")
                self._aliases[name] = _shortened(self.expanded(text))

    def expanded(self, text: str) -> str:
        """The text with what each alias stands for."""
        return _ALIAS_OR_STRING.sub(lambda use: self._aliases.get(use[0], use[0]), text)

    def fingerprint(self, root: Operation) -> Hashable:
        """Equal for ops that differ only in names of values, aliases and locations.

        The symbols that an op names are not followed.
        """
        ops = root.walk()
        blocks = [block for op in ops for region in op.regions for block in region.blocks]
        values = [value for op in ops for value in op.defined_values()]
        numbers = {part: number for number, part in enumerate([*blocks, *values])}
        return tuple(
            (
                self._contents(op),
                tuple(numbers.get(part, part) for part in (*op.operands, *op.successors)),
                op.block and numbers.get(op.block),
            )
            for op in ops
        )

    def _contents(self, op: Operation) -> Hashable:
        text = self.expanded(kept_text(op))
        attributes = frozenset(op.attributes.items())
        texts = [text, *(attribute.canonical() for _, attribute in attributes)]
        resources = self.resources if any("dense_resource" in each for each in texts) else ()
        types = tuple(self.expanded(value.type.canonical()) for value in op.defined_values())
        shape = tuple(tuple(len(b.arguments) for b in region.blocks) for region in op.regions)
        return op.name, text, attributes, resources, types, op.segments, shape


def stated_attributes(op: Operation) -> Mapping[str, Attribute]:
    """The attributes, without those that only spell out a default, as the generic form does."""
    if not op.attributes or not op.is_known or op.attributes.keys().isdisjoint(_DEFAULTS):
        return op.attributes
    return {key: each for key, each in op.attributes.items() if _DEFAULTS.get(key) != str(each)}


def kept_text(op: Operation) -> str:
    """What is not understood of an op, with each value named by its place among the operands."""
    if isinstance(op, linalg.Other):
        return op.heading + op.ending
    if not isinstance(op, OpaqueOp):
        return op.properties if isinstance(op, UnknownOp) else ""
    stems: dict[str, int] = {}

    def numbered(found: re.Match[str]) -> str:
        if not (name := found[1]):
            return found[0]
        stem, mark, result = name.partition("#")
        # A name of its own may also be an operand's, which it then shadows.
        is_own = name not in op.mentioned or stem in op.private_names
        own = f"own{stems.setdefault(stem, len(stems))}{mark}{result}" if is_own else ""
        return f"%{op.mentioned.index(name) if name in op.mentioned else ''}{own}"

    return VALUE_OR_STRING.sub(numbered, op.text) + op.properties


def _shortened(text: str) -> str:
    """Aliases of aliases can grow exponentially, so a long one is replaced by its digest."""
    if len(text) <= _LONGEST_EXPANSION:
        return text
    marker = "dense_resource" if "dense_resource" in text else ""
    marker += "".join(f"{SymbolAttr(name)} " for name in dict.fromkeys(symbols_in(text)))
    return marker + hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
