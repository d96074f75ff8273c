"""The small C functions that stand for ops with no exact form in stock EmitC."""

from __future__ import annotations

from collections.abc import Collection

from .c_types import DOUBLE, FLOAT, CType, integer

_PLAIN = {
    "unview_floor_divide": """
static inline int64_t unview_floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }""",
    "unview_copy": """
static inline void unview_copy(void *target, const void *source, size_t bytes) {
  if (bytes && target != source) memmove(target, source, bytes);
}""",
    "unview_holds": """
static inline bool unview_holds(const void *slot, size_t bytes, const void *pointer) {
  return (uintptr_t)pointer - (uintptr_t)slot < bytes;
}""",
    "unview_ctpop": """
static inline int unview_ctpop(uint64_t x, int bits) {
  int count = 0;
  for (int k = 0; k < bits; k++) count += x >> k & 1;
  return count;
}""",
    "unview_ctlz": """
static inline int unview_ctlz(uint64_t x, int bits) {
  int count = 0;
  while (count < bits && !(x >> (bits - 1 - count) & 1)) count++;
  return count;
}""",
    "unview_cttz": """
static inline int unview_cttz(uint64_t x, int bits) {
  int count = 0;
  while (count < bits && !(x >> count & 1)) count++;
  return count;
}""",
    "unview_widen_bf16": """
static inline float unview_widen_bf16(uint16_t x) {
  union { uint32_t bits; float value; } both = {(uint32_t)x << 16};
  return both.value;
}""",
    "unview_round_bf16": """
static inline uint16_t unview_round_bf16(float x) {
  union { float value; uint32_t bits; } both = {x};
  return x != x ? both.bits >> 16 | 0x40 : (both.bits + 0x7FFF + (both.bits >> 16 & 1)) >> 16;
}""",
}
# Each is written for `double`, and its form for `float` has an f after its name, as in libm.
_OF_FLOATS = {
    "unview_multiply": """
/* Under -ffp-contract=fast, clang fuses a product with a sum in spite of the pragma. So it is given
   a sum that changes nothing: a minus zero, which it cannot see. */
static inline {T} {name}({T} a, {T} b) {{
#if defined(__clang__) && (defined(__FMA__) || defined(__FMA4__) || !defined(__SSE2__))
#pragma clang fp contract(on)
  union {{ uint32_t bits; float value; }} zero = {{0x80000000u}};
  __asm__("" : "+r"(zero.bits));
  return a * b + zero.value;
#else
  return a * b;
#endif
}}""",
    "unview_within": """
/* In C it is undefined to convert a float that the integer cannot hold, even if nothing uses it. */
static inline {T} {name}({T} x, {T} least, {T} limit) {{
  return x < least ? least : x < limit ? x : 0;
}}""",
    # The added zero settles signs and NaNs with no branch, so that compilers can use vectors.
    "unview_maximum": """
static inline {T} {name}({T} a, {T} b) {{
  return (a > b ? a : b) + copysign{f}(fabs{f}(a) > 0 ? 0 : a, a);
}}""",
    "unview_minimum": """
static inline {T} {name}({T} a, {T} b) {{
  return -((-a > -b ? -a : -b) + copysign{f}(fabs{f}(a) > 0 ? 0 : a, -a));
}}""",
    "unview_maxnum": """
static inline {T} {name}({T} a, {T} b) {{ return a > b || b != b ? a : b; }}""",
    "unview_minnum": """
static inline {T} {name}({T} a, {T} b) {{ return a < b || b != b ? a : b; }}""",
    "unview_powi": """
static inline {T} {name}({T} x, int64_t n) {{
  {T} product = 1;
  for (int64_t rest = n; rest; rest /= 2, x *= x)
    if (rest % 2) product *= x;
  return n < 0 ? 1 / product : product;
}}""",
}
_BITCAST = """
static inline {target} {name}({source} x) {{
  union {{ {source} source; {target} target; }} both = {{x}};
  return both.target;
}}"""


def bitcast_name(source: CType, target: CType) -> str:
    """The helper that reads a float's bits as an integer, or the reverse."""
    return f"unview_{source.mlir}_as_{target.mlir}"


def _all_helpers() -> dict[str, str]:
    helpers = dict(_PLAIN)
    for name, text in _OF_FLOATS.items():
        helpers[name] = text.format(name=name, T="double", f="")
        helpers[name + "f"] = text.format(name=name + "f", T="float", f="f")
    for bits, real in ((16, CType("f16", "_Float16")), (32, FLOAT), (64, DOUBLE)):
        for source, target in ((real, integer(bits)), (integer(bits), real)):
            name = bitcast_name(source, target)
            helpers[name] = _BITCAST.format(name=name, source=source.c, target=target.c)
    return helpers


def definitions(callees: Collection[str]) -> list[str]:
    """The text of each helper among the callees."""
    return [text.lstrip() for name, text in _all_helpers().items() if name in callees]
