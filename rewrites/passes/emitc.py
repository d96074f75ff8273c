"""`check-emitc`: names each op and type that LLVM 22 cannot convert to EmitC. It edits nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ...ir import FloatType, IntegerType, MemRefType, Module, Operation, Type
from ...ir.dialects import affine, arith, cf, func, math, memref, scf, views
from ...ir.types import I1, INDEX, BufferType
from ..builder import PatternBuilder
from ..context import Context
from ..patterns import Answer, Refusal, pattern

_CONVERTED = (
    Module,
    func.Function,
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
    memref.Global,
    memref.GetGlobal,
    scf.Loop,
    scf.Branching,
    scf.IndexSwitch,
    scf.While,
    scf.ExecuteRegion,
    scf.Condition,
    scf.Yield,
    affine.Application,
)
# Ops that are converted, but not where an operand or the result has this type.
_NOT_ON = {
    INDEX: (arith.DivUI, arith.RemUI, arith.CeilDivUI, arith.AndI, arith.OrI, arith.XOrI),
    I1: (
        arith.AddI,
        arith.SubI,
        arith.MulI,
        arith.FloorDivSI,
        arith.CeilDivSI,
        arith.CeilDivUI,
        arith.Shift,
        arith.FPToSI,
        arith.FPToUI,
        arith.ExtSI,
        arith.IndexCast,
    ),
}
_C_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NO_C_FORM = (
    arith.RemF,
    arith.Bitcast,
    math.AbsI,
    math.CtLz,
    math.CtTz,
    math.CtPop,
    math.CopySign,
    math.FPowI,
)


def _type_problem(type_: Type) -> str | None:
    if isinstance(type_, MemRefType):
        if not type_.rank:
            return "it has rank 0"
        if not type_.has_static_shape or 0 in type_.shape:
            return "a C array needs a static size above zero"
        if not type_.is_identity or type_.space:
            return "a C array has no layout or memory space"
        if isinstance(type_.element, BufferType):
            return "a C array cannot hold memrefs"
        return _type_problem(type_.element)
    is_integer = isinstance(type_, IntegerType) and type_.width in (1, 8, 16, 32, 64)
    is_float = isinstance(type_, FloatType) and type_.name in ("f16", "bf16", "f32", "f64")
    return None if is_integer or is_float or type_ == INDEX else "C has no such type"


def _call_problem(call: func.Call, symbols: Mapping[str, Operation]) -> str | None:
    callee = symbols.get(call.symbol)
    if callee and (caller := call.ancestor_in(callee.block)) and callee.order > caller.order:
        return "C needs the callee ahead of its caller; move it up"
    makers = (value.op for value in call.operands)
    held = (symbols.get(maker.symbol) for maker in makers if isinstance(maker, memref.GetGlobal))
    if any(isinstance(op, memref.Global) and op.is_constant for op in held):
        return "C does not pass a constant array as a mutable one; inline the call"
    return None


def _op_problem(op: Operation, context: Context) -> str | None:
    if isinstance(op, views.View | views.DynamicReshape | memref.ByteView):
        return "a view has no form in C"
    if isinstance(op, cf.Assert):
        return "remove it, or lower it to a call"
    if not isinstance(op, _CONVERTED) or isinstance(op, _NO_C_FORM):
        return "it has no conversion; lower it first"
    for type_, classes in _NOT_ON.items():
        if isinstance(op, classes) and any(v.type == type_ for v in (*op.operands, *op.results)):
            return f"it is not converted on {type_}; compute in another integer type"
    if isinstance(op, scf.ExecuteRegion) and len(op.regions[0].blocks) > 1:
        return "its branches have no conversion"
    if isinstance(op, func.Function | memref.Global) and not _C_NAME.fullmatch(op.symbol):
        return "its name is not one that C allows"
    if isinstance(op, func.Call) and (
        problem := _call_problem(op, context.analyses.callers.symbols_at(op))
    ):
        return problem
    if isinstance(op, func.Function):
        returned = op.type.results
    else:
        returned = [target.type for _, target in op.flows()]
    if any(isinstance(type_, BufferType) for type_ in returned):
        return "C cannot return or reassign an array"
    if isinstance(op, func.Function) and len(returned) > 1:
        return "a C function has one result at most"
    if isinstance(op, memref.Global) and str(op.initial).startswith("dense_resource"):
        return "its dense_resource must be written out as dense"
    return None


def _types(op: Operation) -> Iterator[Type]:
    if isinstance(op, func.Function):
        yield from (*op.type.inputs, *op.type.results)
    elif isinstance(op, memref.Global):
        yield op.type
    elif not isinstance(op, memref.Access | memref.GetGlobal):  # a buffer is named where it is made
        yield from (result.type for result in op.results)


@pattern("emitc-blocker", Operation)
def emitc_blocker(op: Operation, builder: PatternBuilder) -> Answer:
    """Refuses, with the reason, each op that EmitC cannot convert."""
    if op.parent and not isinstance(op.parent, _CONVERTED):
        return None  # its parent is named
    if problem := _op_problem(op, builder.context):
        return Refusal("emitc-op", f"EmitC cannot convert this {op.name}: {problem}")
    for type_ in _types(op):
        if problem := _type_problem(type_):
            return Refusal(
                "emitc-type", f"EmitC cannot convert {type_} in this {op.name}: {problem}"
            )
    return None


PATTERNS = [emitc_blocker]
