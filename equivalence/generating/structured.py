"""Structured linalg ops, on views and on temporaries."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.layout import Layout
from . import accesses, bases
from .accesses import can_copy
from .writer import Handle, Sizes, Stated, Writer, joined

# The types on which sums and products are generated, and the letter that ends those ops' names.
_NUMBERS = {"i8": "i", "i32": "i", "i64": "i", "f32": "f", "f64": "f"}


def _group(keyword: str, handles: Sequence[Handle]) -> str:
    names, types = joined([h.name for h in handles]), joined([h.type for h in handles])
    return f"{keyword}({names} : {types})"


def _operands(sources: Sequence[Handle], target: Handle) -> str:
    return f"{_group('ins', sources)} {_group('outs', [target])}"


def _are_apart(first: Handle, second: Handle) -> bool:
    return first.storage is not second.storage or not set(first.cells()) & set(second.cells())


def has_linalg(writer: Writer) -> bool:
    """Whether the statement may use linalg ops that compute."""
    return not writer.options.is_plain and writer.sketch.element in _NUMBERS


def structured(writer: Writer) -> None:
    """A linalg op of any kind. Its output, at times, is a temporary that is then copied out."""
    if not has_linalg(writer):
        accesses.copy(writer)
        return
    sketch = writer.sketch
    write, sizes = sketch.pick(
        [
            (permuted, accesses.full_sizes),
            (broadcast, accesses.full_sizes),
            (reduced, accesses.inner_sizes),
            (gathered, accesses.full_sizes),
            (product, lambda _: _small(writer, min(2, writer.options.max_rank))),
            (windowed, lambda _: _small(writer, 3 if writer.options.max_rank >= 3 else 1)),
        ]
    )
    target = bases.shaped(writer, sizes(writer), writable=True)
    if not can_copy(target, target):
        target = bases.argument(writer, target.sizes)
    if sketch.one_in(2):
        write(writer, target)
        return
    buffer = bases.allocation(writer, target.sizes)
    if sketch.one_in(2):
        accesses.fill(writer, buffer)
    else:
        bases.move(
            writer,
            target if sketch.one_in(2) else shaped_apart(writer, target.sizes, buffer),
            buffer,
        )
    write(writer, buffer)
    bases.move(writer, buffer, target)


def _small(writer: Writer, rank: int) -> Sizes:
    return tuple(writer.sketch.pick((2, 3, 1)) for _ in range(rank))


def shaped_apart(writer: Writer, sizes: Sizes, target: Handle) -> Handle:
    """A memref of these sizes that shares no element with `target`."""
    source = bases.shaped(writer, sizes)
    return source if _are_apart(source, target) else bases.argument(writer, sizes)


def input_for(writer: Writer, sizes: Sizes, target: Handle) -> Handle:
    """An input that is apart from `target`. At times it is a copy of one that need not be."""
    if not writer.sketch.one_in(3):
        return shaped_apart(writer, sizes, target)
    source = (
        target if sizes == target.sizes and writer.sketch.one_in(2) else bases.shaped(writer, sizes)
    )
    bases.move(writer, source, buffer := bases.allocation(writer, sizes))
    return buffer


def restated(writer: Writer, handle: Handle, shape: Sequence[Stated]) -> Handle:
    """The memref, cast if need be: some ops do not take a `?` beside a static size."""
    if handle.type.shape == tuple(shape):
        return handle
    stated = Layout(handle.stated.offset, tuple(shape), handle.stated.strides)
    type_ = writer.memref_type(stated, handle.type.is_identity, handle.type.space)
    name = writer.define("v", f"memref.cast {handle.name} : {handle.type} to {type_}")
    return Handle(name, type_, handle.layout, handle.storage, handle.shift, handle.base)


def access(writer: Writer) -> None:
    """A load, a store, or a loop nest of both."""
    kind, sizes = writer.sketch.below(6), accesses.full_sizes(writer)
    if kind < 3:
        accesses.read_back(writer, bases.shaped(writer, sizes))
    elif kind < 5:
        accesses.write(writer, bases.shaped(writer, sizes, writable=True))
    else:
        elementwise(writer, bases.shaped(writer, sizes), bases.shaped(writer, sizes, writable=True))


def transfer(writer: Writer, source: Handle, target: Handle) -> None:
    """A copy where that is defined, and otherwise a loop nest."""
    (bases.move if can_copy(source, target) else elementwise)(writer, source, target)


def elementwise(writer: Writer, source: Handle, target: Handle, reverses: bool = False) -> None:
    """At times a linalg op takes the place of the loops, where that is defined."""
    is_possible = has_linalg(writer) and not reverses and source.sizes == target.sizes
    if not (is_possible and can_copy(source, target) and writer.sketch.one_in(3)):
        accesses.elementwise_loops(writer, source, target, reverses)
        return
    kind, element = writer.sketch.below(4), writer.sketch.element
    if kind == 0:
        at = [f"d{k}" for k in range(len(target.sizes))]
        generic(writer, [(source, at)], target)
    elif kind == 1:
        source = restated(writer, source, target.type.shape)
        new, old = writer.sketch.fresh("%in"), writer.sketch.fresh("%out")
        arguments = f"({new}: {element}, {old}: {element})"
        with writer.region(f"linalg.map {_operands([source], target)} {arguments}"):
            writer.terminate(f"linalg.yield {accesses.changed(writer, new)} : {element}")
    else:
        other = target if writer.sketch.one_in(4) else shaped_apart(writer, target.sizes, target)
        if kind == 2 and not writer.options.for_tools:  # MLIR head has dropped this op
            writer.emit(f"linalg.sub {_operands([source, other], target)}")
            return
        sources = [restated(writer, each, target.type.shape) for each in (source, other)]
        writer.emit(f"linalg.map {{ arith.add{_NUMBERS[element]} }} {_operands(sources, target)}")


def generic(writer: Writer, inputs: Sequence[tuple[Handle, Sequence[str]]], target: Handle) -> None:
    """A `linalg.generic` over the target's indices, with each input at the given ones.

    Its body may also use the output's old element, an index, and a load of its own.
    """
    sketch, element = writer.sketch, writer.sketch.element
    loops = [f"d{k}" for k in range(len(target.sizes))]
    table = input_for(writer, (3,), target) if sketch.one_in(4) else None
    maps = [f"affine_map<({joined(loops)}) -> ({joined(at)})>" for _, at in inputs]
    maps.append(f"affine_map<({joined(loops)}) -> ({joined(loops)})>")
    kinds = joined(['"parallel"' for _ in loops])
    traits = f"{{indexing_maps = [{joined(maps)}], iterator_types = [{kinds}]}}"
    sources = [source for source, _ in inputs]
    with writer.region(f"linalg.generic {traits} {_operands(sources, target)}"):
        *terms, old = arguments = [sketch.fresh("%in") for _ in maps]
        writer.emit(f"^bb0({joined([f'{name}: {element}' for name in arguments])}):")
        if sketch.one_in(4):
            terms.append(old)
        if table:
            terms.append(
                accesses.load(writer, table, accesses.any_position(writer, table.sizes, False))
            )
        if loops and sketch.one_in(4):
            terms.append(_index_as_element(writer, sketch.below(len(loops))))
        result = terms[0]
        for term in terms[1:]:
            result = writer.define(
                "x", f"arith.sub{_NUMBERS[element]} {result}, {term} : {element}"
            )
        result = result if sketch.one_in(3) else accesses.changed(writer, result)
        writer.terminate(f"linalg.yield {result} : {element}")


def _index_as_element(writer: Writer, loop: int) -> str:
    element = writer.sketch.element
    index = writer.define("i", f"linalg.index {loop} : index")
    if _NUMBERS[element] == "i":
        return writer.define("x", f"arith.index_cast {index} : index to {element}")
    integer = writer.define("x", f"arith.index_cast {index} : index to i32")
    return writer.define("x", f"arith.sitofp {integer} : i32 to {element}")


def gathered(writer: Writer, target: Handle) -> None:
    """A generic op whose inputs are transposed, repeated, strided or halved."""
    inputs = []
    for _ in range(1 + writer.sketch.below(2)):
        loops = writer.sketch.shuffled(range(len(target.sizes)))[writer.sketch.below(2) :]
        dimensions = [_dimension(writer, f"d{loop}", target.sizes[loop]) for loop in loops]
        source = input_for(writer, tuple(size for _, size in dimensions), target)
        inputs.append((source, [index for index, _ in dimensions]))
    generic(writer, inputs, target)


def _dimension(writer: Writer, loop: str, length: int) -> tuple[str, int]:
    """An index that depends on a loop, and the size that it needs."""
    if not writer.sketch.one_in(4):
        return loop, length
    return writer.sketch.pick(
        [
            (f"{loop} + 1", length + 1),
            (f"{length - 1} - {loop}", length),
            (f"{loop} floordiv 2", (length + 1) // 2),
        ]
    )


def _with_input(writer: Writer, target: Handle, dimensions: Sequence[int]) -> str:
    """The operands of an op whose one input has these dimensions of `target`."""
    source = input_for(writer, tuple(target.sizes[k] for k in dimensions), target)
    return _operands([restated(writer, source, [target.type.shape[k] for k in dimensions])], target)


def permuted(writer: Writer, target: Handle) -> None:
    """Writes `target` with a `linalg.transpose`."""
    if not target.sizes:  # MLIR 22 crashes on a transpose of rank 0
        broadcast(writer, target)
        return
    order = writer.sketch.shuffled(range(len(target.sizes)))
    operands = _with_input(writer, target, [order.index(k) for k in range(len(order))])
    writer.emit(f"linalg.transpose {operands} permutation = {order}")


def broadcast(writer: Writer, target: Handle) -> None:
    """Writes `target` with a `linalg.broadcast`."""
    added = [k for k in range(len(target.sizes)) if writer.sketch.one_in(2)]
    operands = _with_input(writer, target, [k for k in range(len(target.sizes)) if k not in added])
    writer.emit(f"linalg.broadcast {operands} dimensions = {added}")


def reduced(writer: Writer, target: Handle) -> None:
    """Accumulates into `target` with a `linalg.reduce`."""
    at = writer.sketch.below(len(target.sizes) + 1)
    source = input_for(writer, (*target.sizes[:at], *_small(writer, 1), *target.sizes[at:]), target)
    shape = (*target.type.shape[:at], source.type.shape[at], *target.type.shape[at:])
    operands = _operands([restated(writer, source, shape)], target)
    payload = f"arith.sub{_NUMBERS[writer.sketch.element]}"
    writer.emit(f"linalg.reduce {{ {payload} }} {operands} dimensions = [{at}]")


def product(writer: Writer, target: Handle) -> None:
    """Accumulates into a matrix with `linalg.matmul`, or into a vector with `linalg.matvec`."""
    rows, *columns = target.sizes
    (depth,) = _small(writer, 1)
    sources = [input_for(writer, sizes, target) for sizes in ((rows, depth), (depth, *columns))]
    writer.emit(f"linalg.{'matmul' if columns else 'matvec'} {_operands(sources, target)}")


def windowed(writer: Writer, target: Handle) -> None:
    """Accumulates into `target` with a convolution or a pooling along one dimension."""
    (window,) = _small(writer, 1)
    if len(target.sizes) == 1:
        op, shapes = "conv_1d", [(target.sizes[0] + window - 1,), (window,)]
    else:
        batch, width, channels = target.sizes
        stride, dilation = 1 + writer.sketch.below(2), 1 + writer.sketch.below(2)
        image = (batch, (width - 1) * stride + (window - 1) * dilation + 1, channels)
        op, kernel = writer.sketch.pick(
            [("depthwise_conv_1d_nwc_wc", (window, channels)), ("pooling_nwc_sum", (window,))]
        )
        steps = {"dilations": dilation, "strides": stride}
        entries = [f"{key} = dense<{step}> : tensor<1xi64>" for key, step in steps.items()]
        op, shapes = f"{op} {{{joined(entries)}}}", [image, kernel]
    sources = [input_for(writer, sizes, target) for sizes in shapes]
    writer.emit(f"linalg.{op} {_operands(sources, target)}")
