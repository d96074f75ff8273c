"""Structured linalg ops, on views and on temporaries."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.layout import Layout
from .access_writer import AccessWriter, can_copy
from .writer import Handle, Sizes, Stated, joined

# The types on which sums and products are generated, and the letter that ends those ops' names.
_NUMBERS = {"i8": "i", "i32": "i", "i64": "i", "f32": "f", "f64": "f"}


def _group(keyword: str, handles: Sequence[Handle]) -> str:
    names, types = joined([h.name for h in handles]), joined([h.type for h in handles])
    return f"{keyword}({names} : {types})"


def _operands(sources: Sequence[Handle], target: Handle) -> str:
    return f"{_group('ins', sources)} {_group('outs', [target])}"


def _are_apart(first: Handle, second: Handle) -> bool:
    return first.storage is not second.storage or not set(first.cells()) & set(second.cells())


class LinalgWriter(AccessWriter):
    """Writes linalg ops that have no race: an input is apart from the output, or is the output."""

    @property
    def has_linalg(self) -> bool:
        """Whether the statement may use linalg ops that compute."""
        return not self.options.is_plain and self.sketch.element in _NUMBERS

    def structured(self) -> None:
        """A linalg op of any kind. Its output, at times, is a temporary that is then copied out."""
        if not self.has_linalg:
            self.copy()
            return
        sketch = self.sketch
        write, sizes = sketch.pick(
            [
                (self.permuted, self.full_sizes),
                (self.broadcast, self.full_sizes),
                (self.reduced, self.inner_sizes),
                (self.gathered, self.full_sizes),
                (self.product, lambda: self._small(min(2, self.options.max_rank))),
                (self.windowed, lambda: self._small(3 if self.options.max_rank >= 3 else 1)),
            ]
        )
        target = self.shaped(sizes(), writable=True)
        if not can_copy(target, target):
            target = self.argument(target.sizes)
        if sketch.one_in(2):
            write(target)
            return
        buffer = self.allocation(target.sizes)
        if sketch.one_in(2):
            self.fill(buffer)
        else:
            self.move(
                target if sketch.one_in(2) else self.shaped_apart(target.sizes, buffer), buffer
            )
        write(buffer)
        self.move(buffer, target)

    def _small(self, rank: int) -> Sizes:
        return tuple(self.sketch.pick((2, 3, 1)) for _ in range(rank))

    def shaped_apart(self, sizes: Sizes, target: Handle) -> Handle:
        """A memref of these sizes that shares no element with `target`."""
        source = self.shaped(sizes)
        return source if _are_apart(source, target) else self.argument(sizes)

    def input_for(self, sizes: Sizes, target: Handle) -> Handle:
        """An input that is apart from `target`. At times it is a copy of one that need not be."""
        if not self.sketch.one_in(3):
            return self.shaped_apart(sizes, target)
        source = target if sizes == target.sizes and self.sketch.one_in(2) else self.shaped(sizes)
        self.move(source, buffer := self.allocation(sizes))
        return buffer

    def restated(self, handle: Handle, shape: Sequence[Stated]) -> Handle:
        """The memref, cast if need be: some ops do not take a `?` beside a static size."""
        if handle.type.shape == tuple(shape):
            return handle
        stated = Layout(handle.stated.offset, tuple(shape), handle.stated.strides)
        type_ = self.memref_type(stated, handle.type.is_identity, handle.type.space)
        name = self.define("v", f"memref.cast {handle.name} : {handle.type} to {type_}")
        return Handle(name, type_, handle.layout, handle.storage, handle.shift, handle.base)

    def elementwise(self, source: Handle, target: Handle, reverses: bool = False) -> None:
        """At times a linalg op takes the place of the loops, where that is defined."""
        is_possible = self.has_linalg and not reverses and source.sizes == target.sizes
        if not (is_possible and can_copy(source, target) and self.sketch.one_in(3)):
            super().elementwise(source, target, reverses)
            return
        kind, element = self.sketch.below(4), self.sketch.element
        if kind == 0:
            at = [f"d{k}" for k in range(len(target.sizes))]
            self.generic([(source, at)], target)
        elif kind == 1:
            source = self.restated(source, target.type.shape)
            new, old = self.sketch.fresh("%in"), self.sketch.fresh("%out")
            arguments = f"({new}: {element}, {old}: {element})"
            with self.region(f"linalg.map {_operands([source], target)} {arguments}"):
                self.terminate(f"linalg.yield {self.changed(new)} : {element}")
        else:
            other = target if self.sketch.one_in(4) else self.shaped_apart(target.sizes, target)
            if kind == 2 and not self.options.for_tools:  # MLIR head has dropped this op
                self.emit(f"linalg.sub {_operands([source, other], target)}")
                return
            sources = [self.restated(each, target.type.shape) for each in (source, other)]
            self.emit(f"linalg.map {{ arith.add{_NUMBERS[element]} }} {_operands(sources, target)}")

    def generic(self, inputs: Sequence[tuple[Handle, Sequence[str]]], target: Handle) -> None:
        """A `linalg.generic` over the target's indices, with each input at the given ones.

        Its body may also use the output's old element, an index, and a load of its own.
        """
        sketch, element = self.sketch, self.sketch.element
        loops = [f"d{k}" for k in range(len(target.sizes))]
        table = self.input_for((3,), target) if sketch.one_in(4) else None
        maps = [f"affine_map<({joined(loops)}) -> ({joined(at)})>" for _, at in inputs]
        maps.append(f"affine_map<({joined(loops)}) -> ({joined(loops)})>")
        kinds = joined(['"parallel"' for _ in loops])
        traits = f"{{indexing_maps = [{joined(maps)}], iterator_types = [{kinds}]}}"
        sources = [source for source, _ in inputs]
        with self.region(f"linalg.generic {traits} {_operands(sources, target)}"):
            *terms, old = arguments = [sketch.fresh("%in") for _ in maps]
            self.emit(f"^bb0({joined([f'{name}: {element}' for name in arguments])}):")
            if sketch.one_in(4):
                terms.append(old)
            if table:
                terms.append(self.load(table, self.position(table.sizes, False)))
            if loops and sketch.one_in(4):
                terms.append(self._index_as_element(sketch.below(len(loops))))
            result = terms[0]
            for term in terms[1:]:
                result = self.define(
                    "x", f"arith.sub{_NUMBERS[element]} {result}, {term} : {element}"
                )
            result = result if sketch.one_in(3) else self.changed(result)
            self.terminate(f"linalg.yield {result} : {element}")

    def _index_as_element(self, loop: int) -> str:
        element = self.sketch.element
        index = self.define("i", f"linalg.index {loop} : index")
        if _NUMBERS[element] == "i":
            return self.define("x", f"arith.index_cast {index} : index to {element}")
        integer = self.define("x", f"arith.index_cast {index} : index to i32")
        return self.define("x", f"arith.sitofp {integer} : i32 to {element}")

    def gathered(self, target: Handle) -> None:
        """A generic op whose inputs are transposed, repeated, strided or halved."""
        inputs = []
        for _ in range(1 + self.sketch.below(2)):
            loops = self.sketch.shuffled(range(len(target.sizes)))[self.sketch.below(2) :]
            dimensions = [self._dimension(f"d{loop}", target.sizes[loop]) for loop in loops]
            source = self.input_for(tuple(size for _, size in dimensions), target)
            inputs.append((source, [index for index, _ in dimensions]))
        self.generic(inputs, target)

    def _dimension(self, loop: str, length: int) -> tuple[str, int]:
        """An index that depends on a loop, and the size that it needs."""
        if not self.sketch.one_in(4):
            return loop, length
        return self.sketch.pick(
            [
                (f"{loop} + 1", length + 1),
                (f"{length - 1} - {loop}", length),
                (f"{loop} floordiv 2", (length + 1) // 2),
            ]
        )

    def _with_input(self, target: Handle, dimensions: Sequence[int]) -> str:
        """The operands of an op whose one input has these dimensions of `target`."""
        source = self.input_for(tuple(target.sizes[k] for k in dimensions), target)
        return _operands(
            [self.restated(source, [target.type.shape[k] for k in dimensions])], target
        )

    def permuted(self, target: Handle) -> None:
        """Writes `target` with a `linalg.transpose`."""
        if not target.sizes:  # MLIR 22 crashes on a transpose of rank 0
            self.broadcast(target)
            return
        order = self.sketch.shuffled(range(len(target.sizes)))
        operands = self._with_input(target, [order.index(k) for k in range(len(order))])
        self.emit(f"linalg.transpose {operands} permutation = {order}")

    def broadcast(self, target: Handle) -> None:
        """Writes `target` with a `linalg.broadcast`."""
        added = [k for k in range(len(target.sizes)) if self.sketch.one_in(2)]
        operands = self._with_input(target, [k for k in range(len(target.sizes)) if k not in added])
        self.emit(f"linalg.broadcast {operands} dimensions = {added}")

    def reduced(self, target: Handle) -> None:
        """Accumulates into `target` with a `linalg.reduce`."""
        at = self.sketch.below(len(target.sizes) + 1)
        source = self.input_for((*target.sizes[:at], *self._small(1), *target.sizes[at:]), target)
        shape = (*target.type.shape[:at], source.type.shape[at], *target.type.shape[at:])
        operands = _operands([self.restated(source, shape)], target)
        payload = f"arith.sub{_NUMBERS[self.sketch.element]}"
        self.emit(f"linalg.reduce {{ {payload} }} {operands} dimensions = [{at}]")

    def product(self, target: Handle) -> None:
        """Accumulates into a matrix with `linalg.matmul`, or into a vector with `linalg.matvec`."""
        rows, *columns = target.sizes
        (depth,) = self._small(1)
        sources = [self.input_for(sizes, target) for sizes in ((rows, depth), (depth, *columns))]
        self.emit(f"linalg.{'matmul' if columns else 'matvec'} {_operands(sources, target)}")

    def windowed(self, target: Handle) -> None:
        """Accumulates into `target` with a convolution or a pooling along one dimension."""
        (window,) = self._small(1)
        if len(target.sizes) == 1:
            op, shapes = "conv_1d", [(target.sizes[0] + window - 1,), (window,)]
        else:
            batch, width, channels = target.sizes
            stride, dilation = 1 + self.sketch.below(2), 1 + self.sketch.below(2)
            image = (batch, (width - 1) * stride + (window - 1) * dilation + 1, channels)
            op, kernel = self.sketch.pick(
                [("depthwise_conv_1d_nwc_wc", (window, channels)), ("pooling_nwc_sum", (window,))]
            )
            steps = {"dilations": dilation, "strides": stride}
            entries = [f"{key} = dense<{step}> : tensor<1xi64>" for key, step in steps.items()]
            op, shapes = f"{op} {{{joined(entries)}}}", [image, kernel]
        sources = [self.input_for(sizes, target) for sizes in shapes]
        self.emit(f"linalg.{op} {_operands(sources, target)}")
