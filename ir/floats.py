"""Binary floating-point formats, as conversions between Python floats and bit patterns."""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass

_STRUCT_CODES = {(5, 10): "<e", (8, 23): "<f", (11, 52): "<d"}


@dataclass(frozen=True)
class FloatFormat:
    bits: int
    exponent: int = 0  # 0 for a format whose values can be moved, but not computed with
    fraction: int = 0
    has_infinity: bool = True

    def decode(self, pattern: int) -> float:
        if code := _STRUCT_CODES.get((self.exponent, self.fraction)):
            return struct.unpack(code, pattern.to_bytes(self.bits // 8, "little"))[0]
        top = (1 << self.exponent) - 1
        exponent, fraction = pattern >> self.fraction & top, pattern & (1 << self.fraction) - 1
        sign = -1.0 if pattern >> self.bits - 1 else 1.0
        if exponent == top and (self.has_infinity or fraction == (1 << self.fraction) - 1):
            return math.copysign(math.nan if fraction else math.inf, sign)
        significand = fraction + (1 << self.fraction if exponent else 0)
        return sign * math.ldexp(significand, max(exponent, 1) - (top >> 1) - self.fraction)

    def encode(self, value: float) -> int:
        """The pattern of the nearest value, ties to even."""
        sign = (math.copysign(1, value) < 0) << self.bits - 1
        top = (1 << self.exponent) - 1
        beyond = top << self.fraction if self.has_infinity else (1 << self.bits - 1) - 1
        if math.isnan(value):
            return sign | beyond | 1 << self.fraction - 1
        if math.isinf(value):
            return sign | beyond
        exponent = max(math.frexp(value)[1] - 1 + (top >> 1), 1) if value else 1
        significand = round(math.ldexp(abs(value), self.fraction + (top >> 1) - exponent))
        return sign | min((exponent - 1 << self.fraction) + significand, beyond)

    def round(self, value: float) -> float:
        return value if self.bits == 64 else self.decode(self.encode(value))


FLOAT_FORMATS = {
    "f16": FloatFormat(16, 5, 10),
    "bf16": FloatFormat(16, 8, 7),
    "f32": FloatFormat(32, 8, 23),
    "f64": FloatFormat(64, 11, 52),
    "f8E5M2": FloatFormat(8, 5, 2),
    "f8E4M3": FloatFormat(8, 4, 3),
    "f8E3M4": FloatFormat(8, 3, 4),
    "f8E4M3FN": FloatFormat(8, 4, 3, has_infinity=False),
    **dict.fromkeys(["f8E5M2FNUZ", "f8E4M3FNUZ", "f8E4M3B11FNUZ", "f8E8M0FNU", "f8E5M3FNU"], FloatFormat(8)),
    **dict.fromkeys(["f6E2M3FN", "f6E3M2FN"], FloatFormat(6)),
    "f4E2M1FN": FloatFormat(4),
    "tf32": FloatFormat(19),
    "f80": FloatFormat(80),
    "f128": FloatFormat(128),
}
