"""Loops that work on a buffer a vector at a time, as a vectorizer leaves them."""

from __future__ import annotations

from contextlib import nullcontext

from . import bases, flow
from .loops import Loops, Range
from .writer import Handle, Sizes, Writer, joined


class StripWriter:
    """Adds such a loop to the function of another writer, whose element type is a number."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self.sketch = writer, writer.sketch
        self.element = writer.sketch.element
        self.is_float = self.element.startswith("f")
        self.shape: Sizes = self.sketch.pick([(4,), (2,), (3,), (2, 2), (2, 4), (1, 4), (4,)])
        self.vector = self._type(self.element)
        rows = (3,) if len(self.shape) == 2 or self.sketch.one_in(3) else ()
        self.sizes = (*rows, self.sketch.pick((8, 7, 10, 5)))
        self.padding = writer.number(9)
        self.is_whole = self.sketch.one_in(2)  # no vector reaches past the end of a row

    def _type(self, element: str) -> str:
        return f"vector<{'x'.join(map(str, self.shape))}x{element}>"

    def strips(self) -> None:
        """Reads, changes and writes vectors once or twice, mostly in a loop along the rows."""
        sketch, writer, lanes = self.sketch, self.writer, self.shape[-1]
        buffers = [bases.argument(writer, self.sizes) for _ in range(2)]
        stop = self.sizes[-1] - (lanes - 1 if self.is_whole else 0)
        range_ = Range(sketch.below(2), stop, sketch.pick((lanes, lanes, 1)))
        loop = nullcontext() if sketch.one_in(3) else Loops(writer, False).sequential(range_)
        with loop as counter:

            def position() -> list[str]:
                rows = [writer.constant(sketch.below(2)) for _ in self.sizes[1:]]
                if counter and not sketch.one_in(4):
                    return [*rows, counter.name]
                return [*rows, writer.constant(sketch.below(stop))]

            at = position()
            for _ in range(1 + sketch.below(2)):
                vector = self._read(sketch.pick(buffers), position() if sketch.one_in(3) else at)
                vector = self._changed(vector)
                self._write(vector, sketch.pick(buffers), position() if sketch.one_in(3) else at)

    def _mask(self) -> str:
        sketch, writer = self.sketch, self.writer
        counts = [size - sketch.below(size) for size in self.shape]
        if sketch.one_in(2):
            return writer.define("mask", f"vector.constant_mask {counts} : {self._type('i1')}")
        operands = joined([flow.index(writer, count) for count in counts])
        return writer.define("mask", f"vector.create_mask {operands} : {self._type('i1')}")

    def _transfer_tail(self) -> str:
        """The mask and the attributes of a transfer."""
        mask = f", {self._mask()}" if self.sketch.one_in(4) else ""
        promises = joined(["true"] * len(self.shape))
        is_promised = self.is_whole and not self.sketch.one_in(3)
        return mask + (f" {{in_bounds = [{promises}]}}" if is_promised else "")

    def _way(self) -> str:
        if not self.is_whole or len(self.shape) > 1:
            return "transfer"
        return self.sketch.pick(("transfer", "plain", "masked"))

    def _read(self, buffer: Handle, at: list[str]) -> str:
        place, types = f"{buffer.name}[{joined(at)}]", f"{buffer.type}, {self.vector}"
        way = self._way()
        if way == "transfer":
            op = f"transfer_read {place}, {self.padding}{self._transfer_tail()} : {types}"
        elif way == "plain":
            op = f"load {place} : {types}"
        else:
            types = f"{buffer.type}, {self._type('i1')}, {self.vector} into {self.vector}"
            op = f"maskedload {place}, {self._mask()}, {self._splat(self.padding)} : {types}"
        return self.writer.define("lanes", f"vector.{op}")

    def _write(self, vector: str, buffer: Handle, at: list[str]) -> None:
        place, way = f"{buffer.name}[{joined(at)}]", self._way()
        if way == "transfer":
            types = f"{self.vector}, {buffer.type}"
            op = f"transfer_write {vector}, {place}{self._transfer_tail()} : {types}"
        elif way == "plain":
            op = f"store {vector}, {place} : {buffer.type}, {self.vector}"
        else:
            types = f"{buffer.type}, {self._type('i1')}, {self.vector}"
            op = f"maskedstore {place}, {self._mask()}, {vector} : {types}"
        self.writer.emit(f"vector.{op}")

    def _splat(self, value: str) -> str:
        op = f"vector.broadcast {value} : {self.element} to {self.vector}"
        return self.writer.define("lanes", op)

    def _lane(self) -> list[int]:
        return [self.sketch.below(size) for size in self.shape]

    def _changed(self, vector: str) -> str:
        """Floats only move, or grow by a constant, so that they stay exact."""
        sketch, define, kind = self.sketch, self.writer.define, self.sketch.below(5)
        if kind == 0:
            return vector
        if kind == 1:
            op = "addf" if self.is_float else sketch.pick(("addi", "muli", "subi"))
            other = self._splat(self.padding)
            return define("lanes", f"arith.{op} {vector}, {other} : {self.vector}")
        if kind == 2:
            other, types = self._splat(self.padding), f"{self._type('i1')}, {self.vector}"
            return define("lanes", f"arith.select {self._mask()}, {vector}, {other} : {types}")
        if kind == 3 and len(self.shape) == 1:
            way = "maximumf" if self.is_float else sketch.pick(("add", "minsi", "maxui", "xor"))
            op = f"vector.reduction <{way}>, {vector} : {self.vector} into {self.element}"
        else:
            op = f"vector.extract {vector}{self._lane()} : {self.element} from {self.vector}"
        value, types = define("x", op), f"{self.element} into {self.vector}"
        if sketch.one_in(3):
            return self._splat(value)
        return define("lanes", f"vector.insert {value}, {vector} {self._lane()} : {types}")
