"""Computes single values of a program on made-up inputs, by following its dataflow backwards."""

from __future__ import annotations

import random
from collections.abc import Hashable, Mapping, Sequence

from ...ir import FloatType, Module, Type
from ...ir.dialects import arith
from ...ir.floats import FLOAT_FORMATS
from ...ir.layout import Layout
from ...ir.literals import elements_in
from ...ir.semantics import POISON, RuntimeValue, wrap
from ...ir.types import IndexType, IntegerType, element_of
from ..index import terms
from ..index.relations import Relation
from ..index.terms import Atom, Term
from .dataflow import Dataflow, Peek, State
from .folding import calculated, decoded
from .model import Apply, Constant, Integer, Moved, Node, Read, Unwritten

Point = tuple[int, ...]
MOST_STEPS = 10_000


class CannotEvaluate(Exception):
    """A value depends on an op with no known meaning, or on too many others."""


class Valuation:
    """A value for each input of the terms, and seeded contents for all memory."""

    def __init__(self, numbers: Mapping[Atom, int], seed: int = 0) -> None:
        self.numbers, self.seed = numbers, seed
        self.asked: set[Atom] = set()  # those that have mattered so far

    def term(self, term: Term, point: Sequence[int] = ()) -> int:
        """The value of a term at one instance."""

        def known(atom: Atom) -> Term:
            self.asked.add(atom)
            is_given = atom.operator == "counter" and atom.parts[0] < len(point)
            return point[atom.parts[0]] if is_given else self.numbers.get(atom, atom)

        if not isinstance(found := terms.renamed(term, known), int):
            raise CannotEvaluate
        return found

    def within(self, term: Term) -> Term:
        """The term with numbers in place of the inputs."""
        return terms.renamed(term, lambda atom: self.numbers.get(atom, atom))

    def fixed(self, relation: Relation) -> Relation:
        """A relation for these inputs."""
        return relation.fixed(
            {m: self.term(terms.polynomial([(m, 1)])) for m in relation.parameters}
        )

    def made_up(self, key: Hashable, type_: Type | None) -> RuntimeValue:
        """The same value each time that it is asked for."""
        chance, type_ = random.Random(f"{self.seed} {key}"), type_ and element_of(type_)
        lowest = -20 if self.seed % 2 else 1
        if isinstance(type_, FloatType) and FLOAT_FORMATS[type_.name].exponent:
            return arith.float_format(type_).round(chance.randrange(lowest, 64) / 32)
        if not isinstance(type_, IntegerType | IndexType):
            raise CannotEvaluate
        return wrap(chance.randrange(lowest, 100), getattr(type_, "width", 32))


class Evaluator:
    """The values of one program. The IR must be that program's while it is asked."""

    def __init__(self, flow: Dataflow, inputs: Valuation) -> None:
        self.flow, self.inputs = flow, inputs
        self._values: dict[tuple[Node, Point], RuntimeValue] = {}
        self._origins: dict[Node, list[tuple[Node, Relation]]] = {}

    def origin(self, node: Node, point: Point) -> tuple[Node, Point]:
        """Where the value of one instance was computed."""
        if node not in self._origins:
            links = ((each, self.inputs.fixed(link)) for each, link in self.flow.origins(node))
            self._origins[node] = [link for link in links if link[1]]
        for origin, link in self._origins[node]:
            if (image := link.image(point)) is not None:
                return origin, image
        raise CannotEvaluate

    def value(self, node: Node, point: Point) -> RuntimeValue:
        """The value of one instance. Raises CannotEvaluate."""
        key = node, point[: node.site.depth]
        if key not in self._values:
            if len(self._values) > MOST_STEPS:
                raise CannotEvaluate
            self._values[key] = self._computed(*key)
        return self._values[key]

    def _computed(self, node: Node, point: Point) -> RuntimeValue:
        found = None
        if isinstance(node, Read | Moved):
            if not self.flow.is_exact:
                raise CannotEvaluate
            found = self.value(*self.origin(node, point))
        elif isinstance(node, Unwritten):
            found = POISON
        elif isinstance(node, Integer):
            found = wrap(self.inputs.term(node.term, point), node.bits)
        elif isinstance(node, Constant):
            found = decoded(node.elements)
        elif isinstance(node, Peek):
            found = self._initial(node, point)
        elif isinstance(node, Apply) and not node.position and node.is_tied and node.value:
            found = self.inputs.made_up((node.value.index, point), node.value.type)
        elif isinstance(node, Apply) and node.op and len(node.operands) == len(node.op.operands):
            if isinstance(node.op, arith.Select):
                flag = self.value(node.operands[0], point)
                found = (
                    flag if flag is POISON else self.value(node.operands[1 if flag else 2], point)
                )
            elif isinstance(node.op, arith.Elementwise):
                operands = [self.value(operand, point) for operand in node.operands]
                found = calculated(node.op, operands, self.flow.program.common.data_layout)
        if found is None:
            raise CannotEvaluate
        return found

    def _initial(self, peek: Peek, point: Point) -> RuntimeValue | None:
        access, root, (state, _) = peek.access, peek.access.root, peek.state
        is_plain = (access.view.shift, access.view.element) == (0, root.element)
        if not (isinstance(state, State) and not state.write and is_plain):
            return None
        address, lane = (
            self.inputs.term(access.address, point),
            [self.inputs.term(i, point) for i in access.lane],
        )
        if root.kind == "argument" and root.value:
            return self.inputs.made_up((root.value.index, address, lane), root.element)
        literal = root.declaration and root.declaration.attributes.get("initial_value")
        if not (root.declaration and literal):
            return None
        if "__elided__" in str(literal.value)[:40]:
            return self.inputs.made_up((root.key, address, lane), root.element)
        file = [root.declaration, *root.declaration.ancestors()][-1]
        elements = elements_in(literal, file.footer if isinstance(file, Module) else ())
        element = elements and (
            elements if elements.count == 1 else elements.at(Layout(address, (), ()))
        )
        return decoded(element) if element else None
