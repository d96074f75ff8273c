"""When two memref types in a signature stand for the same memory."""

from __future__ import annotations

import math

from ...ir.affine import AffineMap
from ...ir.layout import DYNAMIC
from ...ir.types import BufferType, MemRefType, Type
from .interpreter import describe
from .memory import MAX_MAPPED_ELEMENTS, addresses, span


def fixes_descriptor(type_: Type) -> bool:
    """Whether a type leaves no size, stride or offset to the caller."""
    if not isinstance(type_, MemRefType):
        return not isinstance(type_, BufferType)
    if type_.layout:
        return type_.layout.is_static
    placement = type_.placement
    return type_.has_static_shape and isinstance(placement, AffineMap) and not placement.symbols


def same_memory(before: Type, after: Type) -> bool:
    """Whether what a caller passes as `before` can be passed as `after`, at the same addresses."""
    if before == after:
        return True
    if not (isinstance(before, MemRefType) and isinstance(after, MemRefType)):
        return False
    if (before.element, before.space) != (after.element, after.space):
        return False
    if fixes_descriptor(before) and fixes_descriptor(after):
        return _covers(after, before)
    if not (before.layout and after.layout):
        return False
    if (before.shape, after.shape) == ((), (1,)):
        return before.layout.offset == after.layout.offset
    # A type without a layout also promises that its dynamic strides are row-major.
    same_promise = before.is_identity == after.is_identity or DYNAMIC not in before.layout.strides
    return before.layout == after.layout and same_promise


def _covers(outer: MemRefType, inner: MemRefType) -> bool:
    """Whether both end at one address, and each element of `inner` is one of `outer`."""
    if outer.layout and outer.layout == inner.layout:
        return True
    is_small = max(math.prod(outer.shape), math.prod(inner.shape)) <= MAX_MAPPED_ELEMENTS
    if not is_small and not (outer.is_identity and inner.layout):
        return False
    wide, narrow = (describe(type_, type_.shape, ()) for type_ in (outer, inner))
    if span(*wide) != span(*narrow):
        return False
    return outer.is_identity or set(addresses(*narrow)) <= set(addresses(*wide))
