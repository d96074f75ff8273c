"""Small networks as bufferization leaves them: each layer makes an image from the one before.

The layers compute, or hand their image on through the ops that hide a copy.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...ir.layout import Layout
from ...ir.types import OpaqueType
from . import bases, flow
from .writer import Sizes, Writer, joined

_IMAGE = "c, y, x"


class Image(NamedTuple):
    """A memref value. It has three dimensions, unless it holds weights."""

    name: str
    sizes: Sizes
    type: str


class NetworkWriter:
    """Adds a network to the function of another writer, whose element type is `i32` or `f32`."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self.sketch, self.element = writer, writer.sketch, writer.sketch.element
        self.earlier: list[Image] = []

    def network(self) -> None:
        """A few layers, from one argument to another."""
        sketch = self.sketch
        layers: list[Callable[[Image], Image]] = [self._biased, self._convolved, self._product] * 3
        layers += [self._centred, self._residual, self._shuffled, self._joined, self._rejoined]
        layers += [self._in_branches, self._in_a_loop, self._in_tiles, self._masked]
        layers += [self._cloned, self._grown, self._by_lanes]
        layers += [] if self.writer.caller else [self._in_callee] * 2
        image = self._given((1 + sketch.below(2), sketch.pick((4, 6, 5, 7)), 2 + sketch.below(2)))
        for _ in range(2 + sketch.below(3)):
            self.earlier.append(image)
            image = sketch.pick(layers)(image)
        self._copy(image, self._given(image.sizes))

    # Buffers

    def _type(self, sizes: Sequence[object], layout: str = "") -> str:
        return f"memref<{''.join(f'{size}x' for size in sizes)}{self.element}{layout}>"

    def _given(self, sizes: Sizes) -> Image:
        return Image(bases.argument(self.writer, sizes).name, sizes, self._type(sizes))

    def _made(self, op: str, sizes: Sizes) -> Image:
        """The result of an op whose text ends just ahead of its row-major type."""
        return Image(self.writer.define("t", f"{op} {self._type(sizes)}"), sizes, self._type(sizes))

    def _new(self, sizes: Sizes) -> Image:
        return self._made("memref.alloc() :", sizes)

    def _filled(self, sizes: Sizes) -> Image:
        image, value = self._new(sizes), self.writer.number(self.sketch.below(2))
        outs = f"outs({image.name} : {image.type})"
        self.writer.emit(f"linalg.fill ins({value} : {self.element}) {outs}")
        return image

    def _window(
        self, image: Image, starts: Sequence[int | str], sizes: Sequence[int | str]
    ) -> Image:
        """A subview. A start or a size may be the name of an index."""
        whole, numbers = Layout.row_major(image.sizes), [n for n in starts if isinstance(n, int)]
        offset = whole.address(numbers) if len(numbers) == len(starts) else "?"
        shape = [size if isinstance(size, int) else "?" for size in sizes]
        type_ = self._type(shape, f", strided<{list(whole.strides)}, offset: {offset}>")
        lists = f"[{joined(starts)}] [{joined(sizes)}] {[1] * len(sizes)}"
        op = f"memref.subview {image.name}{lists} : {image.type} to {type_}"
        return Image(self.writer.define("part", op), image.sizes, type_)

    def _copy(self, source: Image, target: Image) -> Image:
        self.writer.emit(
            f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}"
        )
        return target

    def _generic(self, loops: str, operands: Sequence[tuple[Image, str]], *steps: str) -> Image:
        """Each operand comes with its indices. A step is an op, and where its operands are."""
        writer, (*inputs, (output, written)) = self.writer, operands
        maps = joined([f"affine_map<({loops}) -> ({indices})>" for _, indices in operands])
        kinds = [f'"{"parallel" if k in written else "reduction"}"' for k in loops.split(", ")]
        ins = f"{joined([x.name for x, _ in inputs])} : {joined([x.type for x, _ in inputs])}"
        head = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{joined(kinds)}]}}"
        values = [self.sketch.fresh("%e") for _ in operands]
        with writer.region(f"{head} ins({ins}) outs({output.name} : {output.type})"):
            writer.block_arguments([f"{value}: {self.element}" for value in values])
            for op, *positions in map(str.split, steps):
                taken = joined([values[int(position)] for position in positions])
                values.append(
                    writer.define("x", f"arith.{op}{self.element[0]} {taken} : {self.element}")
                )
            writer.terminate(f"linalg.yield {values[-1]} : {self.element}")
        return output

    def _doubled(self, source: Image, target: Image) -> Image:
        return self._generic(_IMAGE, [(source, _IMAGE), (target, _IMAGE)], "add 0 0")

    # Layers that compute

    def _biased(self, image: Image) -> Image:
        dim, is_in_place = self.sketch.below(3), self.sketch.one_in(3)
        bias = self._given(image.sizes[dim : dim + 1]), "cyx"[dim]
        result = image if is_in_place else self._new(image.sizes)
        return self._generic(_IMAGE, [(image, _IMAGE), bias, (result, _IMAGE)], "add 0 1")

    def _convolved(self, image: Image) -> Image:
        sketch, (channels, rows, columns) = self.sketch, image.sizes
        window, stride, filters = (
            sketch.pick((3, 2, 1)),
            sketch.pick((1, 1, 2)),
            1 + sketch.below(2),
        )
        padded = self._filled((channels, rows + window - 1, columns))
        self._copy(image, self._window(padded, (0, sketch.below(window), 0), image.sizes))
        operands = [
            (padded, f"k, y * {stride} + j, x"),
            (self._given((filters, channels, window)), "c, k, j"),
            (self._filled((filters, (rows - 1) // stride + 1, columns)), _IMAGE),
        ]
        return self._generic(f"{_IMAGE}, k, j", operands, "mul 0 1", "add 2 3")

    def _product(self, image: Image) -> Image:
        columns, is_transposed = 2 + self.sketch.below(4), self.sketch.one_in(2)
        sizes = (columns, image.sizes[2]) if is_transposed else (image.sizes[2], columns)
        operands = [
            (image, "c, y, k"),
            (self._given(sizes), "x, k" if is_transposed else "k, x"),
            (self._filled((*image.sizes[:2], columns)), _IMAGE),
        ]
        return self._generic(f"{_IMAGE}, k", operands, "mul 0 1", "add 2 3")

    def _centred(self, image: Image) -> Image:
        dim = self.sketch.below(3)
        others = joined([loop for loop in "cyx" if loop != "cyx"[dim]])
        sums = self._filled(image.sizes[:dim] + image.sizes[dim + 1 :]), others
        self._generic(_IMAGE, [(image, _IMAGE), sums], "add 0 1")
        return self._generic(
            _IMAGE, [(image, _IMAGE), sums, (self._new(image.sizes), _IMAGE)], "sub 0 1"
        )

    def _residual(self, image: Image) -> Image:
        other = self.sketch.pick([each for each in self.earlier if each.sizes == image.sizes])
        result = other if self.sketch.one_in(2) else self._new(image.sizes)
        return self._generic(_IMAGE, [(each, _IMAGE) for each in (image, other, result)], "add 0 1")

    # Layers that move

    def _shuffled(self, image: Image) -> Image:
        channels, rows, columns = image.sizes
        groups, dims = 2 - rows % 2, "[[0], [1, 2], [3]]"
        split = (channels, groups, rows // groups, columns)
        op = f"memref.expand_shape {image.name} {dims} output_shape {list(split)}"
        source = self._made(f"{op} : {image.type} into", split)
        target = self._new((channels, rows // groups, groups, columns))
        operands = f"ins({source.name} : {source.type}) outs({target.name} : {target.type})"
        self.writer.emit(f"linalg.transpose {operands} permutation = [0, 2, 1, 3]")
        return self._made(
            f"memref.collapse_shape {target.name} {dims} : {target.type} into", image.sizes
        )

    def _joined(self, image: Image) -> Image:
        parts, dim = [image, self._doubled(image, self._new(image.sizes))], self.sketch.below(3)
        result = self._new(tuple(size * (1 + (k == dim)) for k, size in enumerate(image.sizes)))
        for number, part in enumerate(self.sketch.shuffled(parts)):
            starts = [number * size * (k == dim) for k, size in enumerate(image.sizes)]
            self._copy(part, self._window(result, starts, image.sizes))
        return result

    def _rejoined(self, image: Image) -> Image:
        (channels, rows, columns), result = image.sizes, self._new(image.sizes)
        cut, is_swapped = self.sketch.below(rows), self.sketch.one_in(3)
        for start, count in ((0, cut), (cut, rows - cut)):
            sizes, to = (channels, count, columns), rows - start - count if is_swapped else start
            if count:
                self._copy(
                    self._window(image, (0, start, 0), sizes),
                    self._window(result, (0, to, 0), sizes),
                )
        return result

    def _in_branches(self, image: Image) -> Image:
        writer, name = self.writer, self.sketch.fresh("%t")
        head = f"{name} = scf.if {writer.condition(self.sketch.one_in(2))} -> ({image.type})"
        with writer.region(head, "} else {"):
            writer.terminate(
                f"scf.yield {self._doubled(image, self._new(image.sizes)).name} : {image.type}"
            )
        with writer.region(None):
            other = image if self.sketch.one_in(4) else self._filled(image.sizes)
            writer.terminate(f"scf.yield {other.name} : {image.type}")
        return image._replace(name=name)

    def _in_a_loop(self, image: Image) -> Image:
        writer, (name, state) = self.writer, map(self.sketch.fresh, ("%t", "%state"))
        bounds = f"{writer.constant(0)} to {writer.hidden_index(self.sketch.below(3))}"
        head = f"{name} = scf.for {self.sketch.fresh('%i')} = {bounds} step {writer.constant(1)}"
        with writer.region(f"{head} iter_args({state} = {image.name}) -> ({image.type})"):
            layer = self.sketch.pick((self._biased, self._centred, self._shuffled))
            writer.terminate(f"scf.yield {layer(image._replace(name=state)).name} : {image.type}")
        return image._replace(name=name)

    def _in_tiles(self, image: Image) -> Image:
        writer, (channels, rows, columns), row = self.writer, image.sizes, self.sketch.fresh("%i")
        result, step = self._new(image.sizes), 2 + self.sketch.below(2)
        if self.sketch.one_in(2):
            self._copy(image, result)
        with writer.region(f"scf.forall ({row}) = (0) to ({rows}) step ({step})"):
            count = writer.define("n", f"affine.min affine_map<(i) -> ({rows} - i, {step})>({row})")
            type_ = self._type((channels, "?", columns))
            tile = Image(writer.define("t", f"memref.alloc({count}) : {type_}"), (), type_)
            source, target = (
                self._window(x, (0, row, 0), (channels, count, columns)) for x in (image, result)
            )
            self._copy(self._doubled(source, tile), target)
        return result

    def _masked(self, image: Image) -> Image:
        sizes = (
            image.sizes[0],
            flow.index(self.writer, self.sketch.below(image.sizes[1] + 1)),
            image.sizes[2],
        )
        block, result = self._filled(image.sizes), self._filled(image.sizes)
        self._copy(*(self._window(each, (0, 0, 0), sizes) for each in (image, block)))
        block = self._doubled(block, self._new(image.sizes))
        self._copy(*(self._window(each, (0, 0, 0), sizes) for each in (block, result)))
        return result

    def _cloned(self, image: Image) -> Image:
        return self._made(f"bufferization.clone {image.name} : {image.type} to", image.sizes)

    def _flat(self, image: Image) -> Image:
        op = f"memref.collapse_shape {image.name} [[0, 1, 2]] : {image.type} into"
        return self._made(op, (math.prod(image.sizes),))

    def _grown(self, image: Image) -> Image:
        source, result = self._flat(image), self._new(image.sizes)
        old = self._copy(source, self._new(source.sizes))
        grown = self._made(f"memref.realloc {old.name} : {old.type} to", (source.sizes[0] + 2,))
        self._copy(self._window(grown, (0,), source.sizes), self._flat(result))
        return result

    def _by_lanes(self, image: Image) -> Image:
        result = self._new(image.sizes)
        source, target, zero = self._flat(image), self._flat(result), self.writer.constant(0)
        types = f"{source.type}, vector<{source.sizes[0]}x{self.element}>"
        lanes = self.writer.define("lanes", f"vector.load {source.name}[{zero}] : {types}")
        self.writer.emit(f"vector.store {lanes}, {target.name}[{zero}] : {types}")
        return result

    def _in_callee(self, image: Image) -> Image:
        """A private function writes a buffer that it is given, or one that it returns."""
        callee = Writer(self.sketch, self.writer)
        inner, result = (
            NetworkWriter(callee),
            None if self.sketch.one_in(2) else self._new(image.sizes),
        )

        def passed(given: Image) -> Image:
            return given._replace(name=callee.parameter("m", OpaqueType(given.type), given.name))

        written = inner._doubled(
            passed(image), passed(result) if result else inner._new(image.sizes)
        )
        callee.results += [] if result else [(written.name, written.type)]
        returned = flow.invoke(self.writer, callee)
        return result or image._replace(name=returned)


def network(writer: Writer) -> None:
    """A network, on the statement's element type if that is `f32`, and else on `i32`."""
    with writer.sketch.using("f32" if writer.sketch.element == "f32" else "i32"):
        NetworkWriter(writer).network()
