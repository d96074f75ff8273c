"""`check-emitc`: names each op and type that LLVM 22 cannot convert to EmitC. It edits nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import prod

from ....analysis.accesses.chains import base_of
from ....analysis.planning.analyses import Analyses
from ....ir import FloatType, IntegerType, MemRefType, Module, Operation, Type
from ....ir.c_names import is_taken_in_c, math_arity
from ....ir.dialects import affine, arith, cf, func, math, memref, scf, views
from ....ir.layout import Layout
from ....ir.types import I1, INDEX, BufferType, TensorType
from ...builder import PatternBuilder
from ...context import Context
from ...patterns import Answer, Refusal, pattern
from .survivors import Survivors

_CONVERTED = (
    Module,
    func.Function,
    func.Call,
    func.Return,
    arith.Constant,
    arith.Elementwise,
    arith.Select,
    memref.Allocation,
    memref.Access,
    memref.Copy,
    memref.Global,
    memref.GetGlobal,
    scf.Loop,
    scf.Branching,
    scf.IndexSwitch,
    scf.While,
    scf.Condition,
    scf.Yield,
    affine.Application,
    affine.Delinearize,
    affine.Linearize,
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
    ),
}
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
_LARGEST_ON_STACK = 500_000_000  # bytes; the route leaves a larger buffer on the heap
_LOCAL_NAME = re.compile(r"v[1-9]\d*")  # as mlir-translate names arguments and variables
_FLOAT_BYTES = {"f16": 2, "f32": 4, "f64": 8}


@dataclass(frozen=True)
class _Problem:
    """Why the stock route fails, with the command that gets past it, if there is one."""

    why: str
    cure: str = ""

    def __str__(self) -> str:
        return (
            f"{self.why}; try {self.cure}, which converts most such code" if self.cure else self.why
        )


_TO_C = "unview to-c"


def _array_problem(type_: MemRefType) -> _Problem | None:
    if not type_.rank:
        return _Problem("it has rank 0", _TO_C)
    if not type_.has_static_shape:
        return _Problem("a C array needs a static size", f"{_TO_C} --max-dim N")
    if 0 in type_.shape:
        return _Problem("a C array needs a size above zero")
    # MLIR asks for the identity map, which strides can only spell at rank 1.
    if not type_.is_identity and type_.layout != Layout(0, type_.shape, (1,)):
        return _Problem("a C array has no layout", _TO_C)
    if isinstance(type_.element, BufferType):
        return _Problem("a C array cannot hold memrefs")
    return _type_problem(type_.element)


def _type_problem(type_: Type) -> _Problem | None:
    if isinstance(type_, MemRefType):
        return _array_problem(type_)
    if isinstance(type_, FloatType) and type_.name == "bf16":
        return _Problem("not every C compiler has __bf16; compute in f32")
    is_integer = isinstance(type_, IntegerType) and type_.width in (1, 8, 16, 32, 64)
    is_float = isinstance(type_, FloatType) and type_.name in _FLOAT_BYTES
    return None if is_integer or is_float or type_ == INDEX else _Problem("C has no such type")


def _bytes_of(scalar: Type) -> int:
    if isinstance(scalar, IntegerType):
        return -(-scalar.width // 8)
    return _FLOAT_BYTES.get(str(scalar), 8)


def _comes_later(symbol: Operation | None, user: Operation) -> bool:
    top = user.ancestor_in(symbol.block) if symbol else None
    return bool(symbol and top and symbol.order > top.order)


def _may_be_implicit(callee: func.Function) -> bool:
    """Whether gcc lets a function be declared after a call has made it `extern int f()`."""
    if _is_static(callee):
        return False
    if not callee.type.results:
        return True
    scalars = (type_ for type_ in callee.type.inputs if not isinstance(type_, BufferType))
    is_promoted = any(str(type_) == "f32" or _bytes_of(type_) < 4 for type_ in scalars)
    return str(callee.type.results[0]) in ("i32", "si32") and not is_promoted


def _is_static(function: func.Function) -> bool:
    return not function.is_declaration and _visibility(function) == "private"


def _visibility(symbol: Operation) -> str:
    attribute = symbol.attributes.get("sym_visibility")
    return str(attribute.value) if attribute else "public"


def _use_problem(op: Operation, symbols: Mapping[str, Operation]) -> _Problem | None:
    """What is wrong with the way in which `op` uses a function or a global."""
    if isinstance(op, func.Call):
        callee = symbols.get(op.symbol)
        if any(result.type == INDEX for result in op.results):
            return _Problem("a call cannot give an index", _TO_C)
        is_later = _comes_later(callee, op)
        if is_later and isinstance(callee, func.Function) and not _may_be_implicit(callee):
            return _Problem("C needs the callee ahead of its caller", _TO_C)
    elif isinstance(op, memref.GetGlobal):
        if _comes_later(symbols.get(op.symbol), op):
            return _Problem("C needs the global ahead of its user; move it up")
        if _LOCAL_NAME.fullmatch(op.symbol):
            return _Problem("a local variable would hide the global; rename it")
        if not views.ranked(op.result).rank:
            return _Problem("it has rank 0", _TO_C)
    elif isinstance(op, memref.Access) and op.is_store:
        maker = base_of(op.memref).op
        target = symbols.get(maker.symbol) if isinstance(maker, memref.GetGlobal) else None
        if isinstance(target, memref.Global) and target.is_constant:
            return _Problem("it writes a constant")
    return None


def _symbol_problem(op: func.Function | memref.Global) -> _Problem | None:
    if is_taken_in_c(op.symbol) and not _is_libm_function(op):
        return _Problem("C or its library has taken the name, or does not allow it", _TO_C)
    if isinstance(op, func.Function):
        if any(isinstance(type_, BufferType) for type_ in op.type.results):
            return _Problem("C cannot return an array", _TO_C)
        return _Problem("a C function has one result at most") if op.type.results[1:] else None
    if _visibility(op) == "nested":
        return _Problem("a global must be public or private", _TO_C)
    if str(op.initial).startswith("dense_resource"):
        return _Problem("its dense_resource must be written out as dense", _TO_C)
    if op.type.element == INDEX and str(op.initial).startswith("dense"):
        return _Problem("a global of index cannot have a value; use i64")
    return None


def _is_libm_function(op: Operation) -> bool:
    """Whether `op` has both the name and the signature of a function of math.h."""
    if not isinstance(op, func.Function) or _is_static(op):
        return False
    types = {str(type_) for type_ in (*op.type.inputs, *op.type.results)}
    suffix = "f" if types == {"f32"} else "" if types == {"f64"} else None
    if suffix is None or len(op.type.results) != 1 or not op.symbol.endswith(suffix):
        return False
    return math_arity(op.symbol.removesuffix(suffix)) == len(op.type.inputs)


def _allocation_problem(op: memref.Allocation) -> _Problem | None:
    if "alignment" in op.attributes and len(op.attributes) > 1:
        return _Problem("its alignment is dropped only if it has no other attribute")
    if isinstance(op, memref.Alloca):
        return None
    loops = (outer for outer in op.ancestors() if isinstance(outer, scf.Loop | scf.While))
    if isinstance(next(loops, None), scf.While):
        return _Problem("a buffer in an scf.while stays on the heap; allocate it ahead of the loop")
    count = prod(op.type.shape) if op.type.has_static_shape else 0
    if count * _bytes_of(op.type.element) > _LARGEST_ON_STACK:
        return _Problem("it is too large for the stack")
    return None


def _arithmetic_problem(op: Operation) -> _Problem | None:
    for type_, classes in _NOT_ON.items():
        if isinstance(op, classes) and any(v.type == type_ for v in (*op.operands, *op.results)):
            return _Problem(f"it is not converted on {type_}; compute in another integer type")
    if isinstance(op, arith.IndexCast) and op.source.type == I1:
        return _Problem("it is not converted on i1; compute in another integer type")
    if isinstance(op, arith.TruncF) and op.rounding:
        return _Problem("C has no cast with a rounding mode; remove the mode")
    if isinstance(op, arith.Constant) and isinstance(op.result.type, BufferType):
        return _Problem("a constant array must be a memref.global", _TO_C)
    return None


def _flow_problem(op: Operation, survivors: Survivors) -> _Problem | None:
    kept = [target.type for _, target in op.flows() if survivors.is_needed(target)]
    if any(isinstance(type_, BufferType) for type_ in kept):
        return _Problem("C cannot reassign an array", _TO_C)
    if isinstance(op, scf.While) and any(target.type == INDEX for _, target in op.flows()):
        return _Problem("it cannot carry an index; carry an i64")
    if isinstance(op, scf.For) and op.is_unsigned:
        return _Problem("an unsigned loop has no conversion")
    return None


def _conversion_problem(op: Operation) -> _Problem | None:
    """Why no op of this kind is converted."""
    if isinstance(op, views.View | views.DynamicReshape):
        return _Problem("a view has no form in C", _TO_C)
    if isinstance(op, memref.ByteView):
        return _Problem("a view of bytes has no form in C", _TO_C)
    if isinstance(op, cf.Assert | math.FPowI | scf.ParallelLoop):
        return _Problem("it has no conversion", _TO_C)
    if isinstance(op, memref.Dim):
        return _Problem("the size is not a constant", f"{_TO_C} --max-dim N")
    if isinstance(op, scf.ExecuteRegion):
        return _Problem("it is converted only by inlining; remove no_inline")
    if not isinstance(op, _CONVERTED) or isinstance(op, _NO_C_FORM):
        return _Problem("it has no conversion; lower it first")
    return None


def _op_problem(op: Operation, survivors: Survivors, analyses: Analyses) -> _Problem | None:
    if isinstance(op, func.Function | memref.Global):
        return _conversion_problem(op) or _symbol_problem(op)
    if isinstance(op, memref.Allocation):
        return _allocation_problem(op)
    return (
        _conversion_problem(op)
        or _arithmetic_problem(op)
        or _flow_problem(op, survivors)
        or _use_problem(op, analyses.callers.symbols_at(op))
    )


def _types(op: Operation, survivors: Survivors) -> Iterator[Type]:
    """The types that `op` brings into the C code. A value is named where it is made."""
    if isinstance(op, func.Function):
        # An argument of a declaration is named where a caller makes it.
        yield from (t for t in op.type.inputs if not op.is_declaration or _spoils_declaration(t))
        yield from op.type.results
    elif isinstance(op, memref.Global):
        yield op.type if op.type.rank else op.type.element
    elif isinstance(op, memref.Allocation):
        sizes = tuple(map(survivors.folds.integer, op.shape))
        yield op.type if None in sizes or not op.operands else replace(op.type, shape=sizes)
    elif not isinstance(op, memref.Access | memref.GetGlobal):
        yield from (result.type for result in op.results if survivors.is_needed(result))


def _spoils_declaration(type_: Type) -> bool:
    if isinstance(type_, MemRefType):
        return str(type_.element) == "bf16" or isinstance(type_.element, BufferType)
    return isinstance(type_, TensorType) or str(type_).startswith("tuple")


def _left_by_a_fold(op: Operation, survivors: Survivors) -> Iterator[Type]:
    """The types of the constants that take the place of `op`."""
    return (result.type for result in op.results if survivors.is_needed(result))


def _survivors(context: Context) -> Survivors:
    return Survivors(context.module)


@pattern("emitc-blocker", Operation)
def emitc_blocker(op: Operation, builder: PatternBuilder) -> Answer:
    """Refuses, with the reason, each op that the stock route cannot bring to C."""
    analyses = builder.context.analyses
    survivors = builder.context.once_per_pass(_survivors)
    if op.parent in survivors.ops and not isinstance(op.parent, _CONVERTED):
        return None  # its parent is named
    is_left = op in survivors.ops
    if is_left and (problem := _op_problem(op, survivors, analyses)):
        return Refusal("emitc-op", f"EmitC cannot convert this {op.name}: {problem}")
    for type_ in _types(op, survivors) if is_left else _left_by_a_fold(op, survivors):
        if problem := _type_problem(type_):
            return Refusal(
                "emitc-type", f"EmitC cannot convert {type_} in this {op.name}: {problem}"
            )
    return None


PATTERNS = [emitc_blocker]
