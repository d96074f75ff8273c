"""Linalg ops as a model's layers have them, both named and generic, on buffers of their own.

Floats stay whole numbers that `f32` holds exactly, so a tool may reorder a sum: one factor of each
product is small.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...ir.dialects.linalg.table import POOLING, PRODUCTS, sliding_letters
from . import bases
from .writer import Handle, Sizes, Writer, joined

Index = tuple[tuple[str, int], ...]  # a sum of loops, each with its factor
Indices = Sequence[Index]

_MAX_POINTS = 48
_CONTRACTIONS = ("matmul", "batch_matmul", "matmul", "matvec", "vecmat", "dot", "matmul")
_WITHOUT_STEPS = ("conv_1d", "conv_2d", "conv_3d")  # they take no strides or dilations
_INTEGER_OPS = ("addi", "subi", "muli", "maxsi", "minui", "xori")
_FLOAT_OPS = ("addf", "subf", "mulf", "divf", "maximumf", "minimumf")
_POOLS = {
    "i": ("addi", "maxsi", "minsi", "maxui", "minui"),
    "f": ("addf", "maximumf", "minimumf"),
}


@dataclass
class Space:
    """The loops of an op with their trip counts, and the indices of each operand."""

    trips: dict[str, int]
    operands: list[Indices]  # the last is the output
    strides: Sequence[int] = ()
    dilations: Sequence[int] = ()

    def sizes(self, indices: Indices) -> Sizes:
        """The smallest sizes that hold these indices."""
        return tuple(
            1 + sum((self.trips[loop] - 1) * factor for loop, factor in index) for index in indices
        )

    def attributes(self, order: Sequence[str]) -> str:
        """The attributes of a generic whose loops are in this order."""
        dims = {loop: f"d{position}" for position, loop in enumerate(order)}

        def spelt(index: Index) -> str:
            terms = (dims[loop] + (f" * {factor}" if factor > 1 else "") for loop, factor in index)
            return " + ".join(terms) or "0"

        maps = [
            f"affine_map<({joined(list(dims.values()))}) -> ({joined(list(map(spelt, indices)))})>"
            for indices in self.operands
        ]
        written = {loop for index in self.operands[-1] for loop, _ in index}
        kinds = ['"parallel"' if loop in written else '"reduction"' for loop in order]
        return f"{{indexing_maps = [{joined(maps)}], iterator_types = [{joined(kinds)}]}}"


def _plain(loops: Sequence[str]) -> list[Index]:
    return [((loop, 1),) for loop in loops]


def _operands(keyword: str, operands: Sequence[tuple[str, object]]) -> str:
    names, types = joined([name for name, _ in operands]), joined([type_ for _, type_ in operands])
    return f"{keyword}({names} : {types})"


def _ins_and_outs(handles: Sequence[Handle]) -> str:
    *inputs, output = [(handle.name, handle.type) for handle in handles]
    return " ".join([*([_operands("ins", inputs)] if inputs else []), _operands("outs", [output])])


class LayerWriter:
    """Adds such ops to the function of another writer, whose element type is 32 bits or wider."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self.sketch = writer, writer.sketch
        self.element = writer.sketch.element
        self.is_float = self.element.startswith("f")

    def generic(self) -> None:
        """A `linalg.generic` that is a named op, or is a small step away from one."""
        sketch = self.sketch
        kind = sketch.below(8)
        if kind < 3:
            self._product(PRODUCTS[sketch.pick(_CONTRACTIONS)])
        elif kind == 3:
            self._product(sketch.pick(list(PRODUCTS.values())))
        elif kind == 4:
            self._pool()
        else:
            self._pointwise()

    def named(self) -> None:
        """A named product, convolution or pool, at times after a fill; or a pointwise op."""
        sketch = self.sketch
        kind = sketch.below(6)
        if kind > 3:
            self._named_pointwise()
            return
        if kind == 3:
            layout = sketch.pick(list(POOLING))
            row, ways = POOLING[layout]
            allowed = [way for way in ways.split() if not (self.is_float and "unsigned" in way)]
            name = f"pooling_{layout}_{sketch.pick(allowed)}"
        else:
            name = sketch.pick(_CONTRACTIONS if kind < 2 else list(PRODUCTS))
            row = PRODUCTS[name]
        space = self._space(row, has_steps=name not in _WITHOUT_STEPS)
        handles, attributes = self._factors(space), ""
        if space.strides and name not in _WITHOUT_STEPS:
            type_ = f"tensor<{len(space.strides)}xi64>"
            strides, dilations = (f"dense<{n}> : {type_}" for n in (space.strides, space.dilations))
            attributes = f" {{dilations = {dilations}, strides = {strides}}}"
        elif name in ("matmul", "batch_matmul") and sketch.one_in(3):
            attributes = " {cast = #linalg.type_fn<cast_unsigned>}"
        if sketch.one_in(3):
            zero, output = self.writer.number(0), handles[-1]
            outs = _operands("outs", [(output.name, output.type)])
            self.writer.emit(f"linalg.fill ins({zero} : {self.element}) {outs}")
        self.writer.emit(f"linalg.{name}{attributes} {_ins_and_outs(handles)}")

    # Spaces and buffers

    def _trips(self, loops: Sequence[str]) -> dict[str, int]:
        trips = dict.fromkeys(loops, 1)
        for loop in self.sketch.shuffled(loops):
            count = self.sketch.pick((2, 3, 2, 1, 4, 3))
            if math.prod(trips.values()) * count <= _MAX_POINTS:
                trips[loop] = count
        return trips

    def _space(self, row: str, has_steps: bool = True) -> Space:
        """The space of a row of the table of named ops."""
        loops, _, rest = row.partition(": ")
        image, *others = rest.split(", ")
        sliding, steps = sliding_letters(row), (1, 1, 2) if has_steps else (1,)
        strides, dilations = ([self.sketch.pick(steps) for _ in sliding] for _ in range(2))
        windows = {
            loop: ((loop, stride), (loop.upper(), dilation))
            for loop, stride, dilation in zip(sliding, strides, dilations)
        }
        first = [windows.get(loop, ((loop, 1),)) for loop in image]
        return Space(self._trips(loops), [first, *map(_plain, others)], strides, dilations)

    def _buffer(self, sizes: Sizes, element: str = "") -> Handle:
        with self.sketch.using(element or self.element):
            return bases.argument(self.writer, sizes)

    def _factors(self, space: Space) -> list[Handle]:
        """Two inputs, which may be narrower than the output that follows them."""
        first, second, output = map(space.sizes, space.operands)
        narrow = self.sketch.pick(("", "i8", "i8", "i16"))
        if self.is_float and not narrow:
            weights = bases.global_(self.writer, second, writable=False)  # of numbers up to 100
            return [self._buffer(first), weights, self._buffer(output)]
        narrow = "i8" if self.is_float else narrow
        return [self._buffer(first, narrow), self._buffer(second, narrow), self._buffer(output)]

    # Generics

    def _generic(
        self, space: Space, handles: Sequence[Handle], body: Callable[[list[str]], str]
    ) -> None:
        """`body` gets each operand's element in the output's type, and gives the new one."""
        sketch, writer, loops = self.sketch, self.writer, list(space.trips)
        attributes = space.attributes(sketch.shuffled(loops) if sketch.one_in(5) else loops)
        names = [sketch.fresh("%e") for _ in handles]
        with writer.region(f"linalg.generic {attributes} {_ins_and_outs(handles)}"):
            arguments = [f"{name}: {handle.element}" for name, handle in zip(names, handles)]
            writer.block_arguments(arguments)
            is_signed, values = sketch.one_in(2), []
            for name, handle in zip(names, handles):
                values.append(self._widened(name, handle.element, is_signed != sketch.one_in(8)))
            writer.terminate(f"linalg.yield {body(values)} : {self.element}")

    def _widened(self, value: str, element: str, is_signed: bool) -> str:
        if element == self.element:
            return value
        signed, unsigned = ("sitofp", "uitofp") if self.is_float else ("extsi", "extui")
        op = signed if is_signed else unsigned
        return self.writer.define("x", f"arith.{op} {value} : {element} to {self.element}")

    def _apply(self, op: str, left: str, right: str) -> str:
        """Adds the op, at times with its operands the other way round."""
        operands = (right, left) if self.sketch.one_in(4) else (left, right)
        return self.writer.define("x", f"arith.{op} {joined(operands)} : {self.element}")

    def _at_times_changed(self, value: str) -> str:
        if not self.sketch.one_in(10):
            return value
        return self._apply("addf" if self.is_float else "addi", value, self.writer.number(3))

    def _rearrange(self, space: Space) -> None:
        """At times permutes an operand's dimensions, or swaps the two inputs."""
        sketch = self.sketch
        space.operands = [sketch.shuffled(o) if sketch.one_in(6) else o for o in space.operands]
        if sketch.one_in(8):
            space.operands[:2] = space.operands[1::-1]

    def _product(self, row: str) -> None:
        space, suffix = self._space(row), self.element[0]
        self._rearrange(space)

        def body(values: list[str]) -> str:
            inner = self.sketch.pick(("mul",) * 9 + ("add",))
            term = self._at_times_changed(self._apply(inner + suffix, values[0], values[1]))
            outer = self.sketch.pick(("add",) * 9 + ("sub",))
            return self._apply(outer + suffix, values[2], term)

        self._generic(space, self._factors(space), body)

    def _pool(self) -> None:
        space = self._space(self.sketch.pick(list(POOLING.values()))[0])
        image, window, output = map(space.sizes, space.operands)
        narrow = self.sketch.pick(("", "", "i8"))
        handles = [self._buffer(image, narrow), self._buffer(window), self._buffer(output)]
        op = self.sketch.pick(_POOLS[self.element[0]])
        self._generic(space, handles, lambda e: self._apply(op, e[2], self._at_times_changed(e[0])))

    def _pointwise(self) -> None:
        """A fill, copy, transpose, broadcast, reduction, or arithmetic on each element."""
        sketch = self.sketch
        loops = "ijk"[: sketch.pick((2, 1, 2, 3))]
        inputs = [self._pointwise_indices(loops) for _ in range(sketch.pick((1, 2, 1, 2, 0)))]
        output = _plain(sketch.shuffled(loops) if sketch.one_in(6) else loops)
        is_reduction = len(inputs) == 1 and sketch.one_in(4)
        if is_reduction:
            inputs, output = [_plain(loops)], output[1:]
        space = Space(self._trips(loops), [*inputs, output])
        handles = [self._buffer(space.sizes(i), "i8" if sketch.one_in(8) else "") for i in inputs]
        handles.append(self._buffer(space.sizes(output)))

        def body(values: list[str]) -> str:
            if is_reduction:
                return self._apply(sketch.pick(_POOLS[self.element[0]]), values[1], values[0])
            if not inputs:
                return self._at_times_changed(
                    self.writer.number(7) if sketch.one_in(2) else self._index()
                )
            if len(inputs) == 1 and not sketch.one_in(3):
                return self._at_times_changed(values[0])
            left, right = (sketch.pick(values) if sketch.one_in(6) else e for e in values[:2])
            # A quotient is never of zero by zero, whose NaN has bits that no one promises.
            ops = _FLOAT_OPS if self.is_float else _INTEGER_OPS
            if any(handle.element != self.element for handle in handles):
                ops = ops[:3]
            return self._at_times_changed(self._apply(sketch.pick(ops), left, right))

        self._generic(space, handles, body)

    def _pointwise_indices(self, loops: str) -> list[Index]:
        sketch, indices = self.sketch, _plain(loops)
        if sketch.one_in(3):
            indices = sketch.shuffled(indices)
        if sketch.one_in(4):  # a broadcast, along a missing dimension or one of size 1
            position = sketch.below(len(indices))
            indices[position : position + 1] = [()] if sketch.one_in(3) else []
        return indices

    def _index(self) -> str:
        index = self.writer.define("at", "linalg.index 0 : index")
        number = self.writer.define("x", f"arith.index_cast {index} : index to i32")
        return self._widened(number, "i32", is_signed=True)

    def _named_pointwise(self) -> None:
        sketch = self.sketch
        sizes = tuple(self._trips("ijk"[: 1 + sketch.below(3)]).values())
        # LLVM head has no `linalg.add` or its like, so `map` stands for them.
        name = sketch.pick(("copy", "map", "map", "transpose", "broadcast"))
        inputs, suffix = [sizes], ""
        if name == "map":
            op = sketch.pick(("add", "sub", "mul")) + self.element[0]
            name, inputs = f"map {{ arith.{op} }}", [sizes, sizes]
        elif name == "transpose":
            order = sketch.shuffled(range(len(sizes)))
            suffix = f" permutation = {order}"
            sizes = tuple(sizes[dim] for dim in order)
        elif name == "broadcast":
            added = sketch.below(len(sizes))
            inputs, suffix = [sizes[:added] + sizes[added + 1 :]], f" dimensions = [{added}]"
        handles = [self._buffer(each) for each in (*inputs, sizes)]
        self.writer.emit(f"linalg.{name} {_ins_and_outs(handles)}{suffix}")
