"""Names each op and type that has no form in C, and says what to do about it."""

from __future__ import annotations

from collections.abc import Iterator

from ...ir import (
    DYNAMIC,
    BufferType,
    InputError,
    MemRefType,
    Module,
    Operation,
    TensorType,
    Type,
    VectorType,
)
from ...ir.dialects import affine, arith, cf, func, memref, scf, ub, views
from ...ir.dialects.builtin import data_layout_of
from .c_types import has_c_form
from .prepare import fits_row_major
from .scalars import BF16

_IN_BODIES = (
    views.View,
    views.DynamicReshape,
    memref.ByteView,
    views.AssumeAlignment,
    views.MemorySpaceCast,
    func.Call,
    func.Return,
    arith.Constant,
    arith.Elementwise,
    arith.Select,
    memref.Allocation,
    memref.Dealloc,
    memref.Access,
    memref.Copy,
    memref.Dim,
    memref.Rank,
    memref.ExtractPointer,
    memref.GetGlobal,
    scf.Structured,
    scf.Condition,
    scf.Yield,
    scf.Reduce,
    scf.ReduceReturn,
    scf.InParallel,
    affine.Application,
    affine.Delinearize,
    affine.Linearize,
    cf.Jump,
    cf.Assert,
    ub.Poison,
)
_DIALECTS = ("affine", "arith", "cf", "func", "math", "memref", "scf", "ub")
_ADVICE = {
    **dict.fromkeys(("arith", "math"), "compute it with simpler ops, or call a function of yours"),
    "linalg": "write it as a linalg.generic, or as loops",
    "tensor": "bufferize it first, with mlir-opt --one-shot-bufferize",
    "vector": "convert the program from before it was vectorized",
    "builtin.module": "move its functions to the outermost module",
    "func.call_indirect": "call the function by its name",
    "func.constant": "call the function by its name",
    "memref.atomic_rmw": "use a load and a store, if no other thread shares the buffer",
}


def problems_in(module: Module) -> Iterator[InputError]:
    """An error for each op that cannot be converted. What is inside such an op is passed over."""
    layout = data_layout_of(module)
    if layout.index_bits not in (32, 64) or not layout.is_little_endian:
        yield module.error("to-c needs a little-endian data layout, with an index of 32 or 64 bits")
    symbols = module.symbols()
    waiting = list(module.body)
    for op in waiting:
        problem = _op_problem(op, module) or _use_problem(op, symbols)
        if problem := problem or next(filter(None, map(_type_problem, _types_made_by(op))), None):
            yield op.error(f"cannot convert this {op.name} to C: {problem}")
        else:
            waiting += (inner for r in op.regions for block in r.blocks for inner in block)


def _op_problem(op: Operation, module: Module) -> str | None:
    if op.parent is module:
        is_converted = isinstance(op, func.Function | memref.Global)
    else:
        is_converted = isinstance(op, _IN_BODIES) or (op.is_known and op.name == "memref.prefetch")
    dialect = op.name.partition(".")[0]
    is_users_op = not type(op).__module__.startswith("unview.")  # which libm need not have
    if not is_converted or dialect not in _DIALECTS or is_users_op:
        general = "rewrite it with arith, math, memref and scf ops, inside a func.func"
        return _ADVICE.get(op.name) or _ADVICE.get(dialect, general)
    if isinstance(op, arith.Conversion):
        if op.rounding not in (None, "to_nearest_even"):
            return "C rounds to the nearest; drop the rounding mode, or call a function of your own"
        is_exact_as_f32 = (getattr(op.source.type, "inherent_bits", None) or 64) <= 16
        if op.result.type == BF16 and not (is_exact_as_f32 or str(op.source.type) == "f32"):
            return "C would round twice; convert to f32 first, if that is good enough"
    elif getattr(op, "rounding", None) not in (None, "to_nearest_even"):
        return "C rounds to the nearest; drop the rounding mode"
    if isinstance(op, arith.Constant) and isinstance(op.result.type, BufferType):
        return "make it a memref.global with no layout"
    if isinstance(op, affine.Parallel) and (op.results or not op.has_single_bounds):
        return "lower it first, with mlir-opt --lower-affine"
    return None


def _use_problem(op: Operation, symbols: dict[str, Operation]) -> str | None:
    """What is wrong at the border between functions."""
    if isinstance(op, func.Call | memref.GetGlobal) and op.symbol not in symbols:
        return f"declare @{op.symbol} in this module"
    if isinstance(op, func.Call) and any(isinstance(v.type, BufferType) for v in op.results):
        return "an external or recursive function cannot return a memref; pass it the buffer"
    if isinstance(op, memref.Global) and not op.type.is_identity:
        return "give it no layout, and take a view of it"
    if isinstance(op, func.Function) and op.is_public and not op.is_declaration:
        for type_ in op.type.inputs:
            layout = type_.layout if isinstance(type_, MemRefType) else None
            if not (isinstance(type_, MemRefType) and layout and DYNAMIC in layout.strides):
                continue
            if not fits_row_major(type_):
                return f"{type_} cannot be row-major; make each of its strides static"
    return None


def _types_made_by(op: Operation) -> list[Type]:
    if isinstance(op, func.Function):
        signature = [*op.type.inputs, *op.type.results]
        return signature + [value.type for value in op.defined_values()]
    if isinstance(op, memref.Global):
        return [op.type]
    return [value.type for value in op.defined_values()]


def _type_problem(type_: Type) -> str | None:
    if isinstance(type_, MemRefType):
        if not type_.layout:
            return f"{type_} is not strided; run mlir-opt --normalize-memrefs first"
        if isinstance(type_.element, BufferType):
            return f"{type_} holds memrefs; pass them as values"
        return _type_problem(type_.element)
    if isinstance(type_, BufferType):
        return f"{type_} has no rank; give it one"
    if has_c_form(type_):
        return None
    if isinstance(type_, TensorType | VectorType):
        advice = _ADVICE["tensor" if isinstance(type_, TensorType) else "vector"]
        return f"C has no {type_}; {advice}"
    return f"C has no {type_}; use index, i1, i8, i16, i32, i64, f16, bf16, f32 or f64"
