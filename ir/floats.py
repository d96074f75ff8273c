"""Binary floating-point formats, as conversions between Python floats and bit patterns."""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass
from fractions import Fraction

_STRUCT_CODES = {(5, 10): "<e", (8, 23): "<f", (11, 52): "<d"}


class NaN(float):
    """A NaN with its bits. Where arithmetic made it, they are just one choice among many."""

    pattern: int
    has_free_sign = False
    has_free_payload = False


@dataclass(frozen=True)
class FloatFormat:
    """The widths of a float and of its fields."""

    bits: int
    exponent: int = 0  # 0 for a format whose values can be moved, but not computed with
    fraction: int = 0
    has_infinity: bool = True

    def decode(self, pattern: int) -> float:
        """The value of a pattern. Encoding it gives the pattern back, even for a NaN."""
        value = self._value(pattern)
        return self._nan(pattern) if math.isnan(value) else value

    def _nan(self, pattern: int) -> NaN:
        value = NaN(math.copysign(math.nan, -1 if pattern >> self.bits - 1 else 1))
        value.pattern = pattern
        return value

    def _value(self, pattern: int) -> float:
        if code := _STRUCT_CODES.get((self.exponent, self.fraction)):
            return struct.unpack(code, pattern.to_bytes(self.bits // 8, "little"))[0]
        top = (1 << self.exponent) - 1
        exponent, fraction = pattern >> self.fraction & top, pattern & (1 << self.fraction) - 1
        sign = -1.0 if pattern >> self.bits - 1 else 1.0
        if exponent == top and (self.has_infinity or fraction == (1 << self.fraction) - 1):
            return math.copysign(math.nan if fraction else math.inf, sign)
        significand = fraction + (1 << self.fraction if exponent else 0)
        return sign * math.ldexp(significand, max(exponent, 1) - (top >> 1) - self.fraction)

    def encode(self, value: float | Fraction) -> int:
        """The pattern of the nearest value, ties to even. An int or a fraction is rounded once."""
        if isinstance(value, NaN):
            return value.pattern
        is_negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
        sign = is_negative << self.bits - 1
        top = (1 << self.exponent) - 1
        beyond = top << self.fraction if self.has_infinity else (1 << self.bits - 1) - 1
        if isinstance(value, float) and not math.isfinite(value):
            return sign | beyond | (1 << self.fraction - 1 if math.isnan(value) else 0)
        exponent = max(_floor_log2(abs(value)) + (top >> 1), 1) if value else 1
        significand = round(_scaled(abs(value), self.fraction + (top >> 1) - exponent))
        return sign | min((exponent - 1 << self.fraction) + significand, beyond)

    def round(self, value: float | Fraction) -> float:
        """The result of arithmetic whose exact value is `value`. If it is a NaN, it is any NaN."""
        if isinstance(value, float) and math.isnan(value):
            return self._any_nan()
        if self.bits == 64 and isinstance(value, float):
            return value
        rounded = self._value(self.encode(value))
        return self._any_nan() if math.isnan(rounded) else rounded

    def _any_nan(self) -> NaN:
        value = self._nan(self.encode(math.nan))
        value.has_free_sign = value.has_free_payload = True
        return value

    def with_sign(self, value: float, sign: float) -> float:
        """`value` with the sign bit of `sign`, and no other bit changed."""
        if not isinstance(value, NaN):
            return math.copysign(value, sign)
        sign_bit = 1 << self.bits - 1
        result = self._nan(
            value.pattern & ~sign_bit | (sign_bit if math.copysign(1, sign) < 0 else 0)
        )
        result.has_free_payload = value.has_free_payload
        return result

    def negated(self, value: float) -> float:
        """`value` with its sign bit flipped."""
        result = self.with_sign(value, -math.copysign(1, value))
        if isinstance(value, NaN) and isinstance(result, NaN):
            result.has_free_sign = value.has_free_sign
        return result


def has_free_bits(value: object) -> bool:
    """Whether a value is, or has as a part, a NaN that arithmetic made."""
    if isinstance(value, tuple):
        return any(map(has_free_bits, value))
    return isinstance(value, NaN) and value.has_free_payload


def _floor_log2(value: float | Fraction) -> int:
    if isinstance(value, float):
        return math.frexp(value)[1] - 1
    estimate = value.numerator.bit_length() - value.denominator.bit_length()
    return estimate if _scaled(value, -estimate) >= 1 else estimate - 1


def _scaled(value: float | Fraction, power: int) -> float | Fraction:
    return math.ldexp(value, power) if isinstance(value, float) else value * Fraction(2) ** power


FLOAT_FORMATS = {
    "f16": FloatFormat(16, 5, 10),
    "bf16": FloatFormat(16, 8, 7),
    "f32": FloatFormat(32, 8, 23),
    "f64": FloatFormat(64, 11, 52),
    "f8E5M2": FloatFormat(8, 5, 2),
    "f8E4M3": FloatFormat(8, 4, 3),
    "f8E3M4": FloatFormat(8, 3, 4),
    "f8E4M3FN": FloatFormat(8, 4, 3, has_infinity=False),
    **dict.fromkeys(
        ["f8E5M2FNUZ", "f8E4M3FNUZ", "f8E4M3B11FNUZ", "f8E8M0FNU", "f8E5M3FNU"], FloatFormat(8)
    ),
    **dict.fromkeys(["f6E2M3FN", "f6E3M2FN"], FloatFormat(6)),
    "f4E2M1FN": FloatFormat(4),
    "tf32": FloatFormat(19),
    "f80": FloatFormat(80),
    "f128": FloatFormat(128),
}
