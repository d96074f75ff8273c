"""A uniformly quantized type: the worked example of a user-defined element type."""

from __future__ import annotations

import re

from .affine import Number
from .types import IntegerType, StoredType, Type

_PARAMETERS = re.compile(r"([iu])(\d{1,2})\s*:\s*\w+\s*,\s*([-+.\deE]+)(?:\s*:\s*(-?\d{1,20}))?")


class QuantizedType(StoredType):
    """`!quant.uniform<i8:f32, 0.5:3>` holds the real number `0.5 * (stored - 3)` in an `i8`."""

    name = "quant.uniform"

    def __init__(self, parameters: str) -> None:
        super().__init__(parameters)
        parts = _PARAMETERS.fullmatch(parameters)
        if not parts or not int(parts[2]) or float(parts[3]) <= 0:
            raise ValueError(f"expected parameters such as 'i8:f32, 0.5:3', not '{parameters}'")
        self.width = int(parts[2])
        self.lowest = -(1 << self.width - 1) if parts[1] == "i" else 0
        self.scale = float(parts[3])
        self.zero_point = int(parts[4] or 0)

    @property
    def storage(self) -> Type:
        return IntegerType(self.width)

    def pack(self, value: Number) -> int:
        highest = self.lowest + (1 << self.width) - 1
        return min(max(round(value / self.scale) + self.zero_point, self.lowest), highest)

    def unpack(self, stored: Number) -> float:
        level = (stored - self.lowest) % (1 << self.width) + self.lowest
        return self.scale * (level - self.zero_point)
