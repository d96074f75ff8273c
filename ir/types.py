"""Immutable types, and the contract that says which of them may sit in a memref or a vector."""

from __future__ import annotations

import math
from abc import abstractmethod, update_abstractmethods
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, SupportsIndex

from .affine import AffineMap, Number, slope
from .floats import FLOAT_FORMATS
from .layout import DYNAMIC, Layout
from .spelling import Spelt

if TYPE_CHECKING:
    from .semantics import RuntimeValue


@dataclass(frozen=True)
class DataLayout:
    """The byte order, and the widths in bits of types that have none.

    Pointers are keyed by their address space.
    """

    index_bits: int = 64
    pointer_bits: Mapping[str, int] = field(default_factory=dict)
    is_little_endian: bool = True

    @property
    def largest_index(self) -> int:
        """The greatest value of the type `index`, read as signed."""
        return (1 << (self.index_bits - 1)) - 1


@dataclass(frozen=True, eq=False)
class Type(Spelt):
    """Two types are equal if they mean the same, however they were spelt."""

    def __init_subclass__(cls) -> None:
        # An `ABC` would check for missing methods too, but its `isinstance` is slow.
        cls.__abstractmethods__ = frozenset[str]()
        update_abstractmethods(cls)

    @abstractmethod
    def canonical(self) -> str:
        """The type as MLIR text."""

    @property
    def why_not_storable(self) -> str | None:
        """The reason that a memref cannot hold this type, if there is one."""
        return None

    def size_in_bytes(self, data_layout: DataLayout) -> int | None:
        """The room that one value takes in memory; None if it is not known."""
        return None

    @cached_property
    def _key(self) -> str:
        return self.canonical()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Type) and self._key == other._key)

    def __hash__(self) -> int:
        return hash(self._key)

    def __str__(self) -> str:
        return self.spelling or self._key


Type.__abstractmethods__ = frozenset(["canonical"])


def _power_of_two(at_least: int) -> int:
    return 1 << max(at_least - 1, 0).bit_length()


class ScalarType(Type):
    """A single value with a width: what a vector may hold."""

    @property
    def inherent_bits(self) -> int | None:
        """The width that the type has under every data layout, if there is one."""
        return None

    @abstractmethod
    def bits(self, data_layout: DataLayout) -> int:
        """The width under `data_layout`."""

    def size_in_bytes(self, data_layout: DataLayout) -> int | None:
        size = (self.bits(data_layout) + 7) // 8
        return min(_power_of_two(size), -(-size // 16) * 16)  # LLVM gives an `i384` 48 bytes


@dataclass(frozen=True, eq=False)
class IntegerType(ScalarType):
    """`i32`, `si8` or `ui8`."""

    width: int
    signedness: str = ""  # "s", "u", or signless

    def canonical(self) -> str:
        return f"{self.signedness}i{self.width}"

    @property
    def inherent_bits(self) -> int:
        return self.width

    def bits(self, data_layout: DataLayout) -> int:
        return self.width


class IndexType(ScalarType):
    """`index`: an integer as wide as the data layout says."""

    def canonical(self) -> str:
        return "index"

    def bits(self, data_layout: DataLayout) -> int:
        return data_layout.index_bits


@dataclass(frozen=True, eq=False)
class FloatType(ScalarType):
    """`f32`, `bf16` or another float type, by its name in MLIR."""

    name: str

    def canonical(self) -> str:
        return self.name

    @property
    def inherent_bits(self) -> int:
        return FLOAT_FORMATS[self.name].bits

    def bits(self, data_layout: DataLayout) -> int:
        return self.inherent_bits


@dataclass(frozen=True, eq=False)
class PointerType(ScalarType):
    """`!llvm.ptr` or `!ptr.ptr`.

    A pointer is not an integer: it keeps its address space and its identity.
    """

    dialect: str = "llvm"
    space: str = ""

    def canonical(self) -> str:
        return f"!{self.dialect}.ptr<{self.space}>" if self.space else f"!{self.dialect}.ptr"

    def bits(self, data_layout: DataLayout) -> int:
        widths = data_layout.pointer_bits
        return widths.get(self._key, widths.get(f"!{self.dialect}.ptr", 64))


@dataclass(frozen=True, eq=False)
class ComplexType(Type):
    """`complex<f32>`."""

    element: Type

    def canonical(self) -> str:
        return f"complex<{self.element._key}>"

    def size_in_bytes(self, data_layout: DataLayout) -> int | None:
        part = self.element.size_in_bytes(data_layout)
        return part and 2 * part


def _shape(sizes: Iterable[object] | None) -> str:
    return "*x" if sizes is None else "".join(f"{size}x" for size in sizes)


@dataclass(frozen=True, eq=False)
class VectorType(Type):
    """`vector<4x[8]xf32>`. `scalable` holds the dimensions that are in brackets."""

    shape: tuple[int, ...]
    element: Type
    scalable: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.element, ScalarType | OpaqueType):
            raise ValueError(
                f"a vector holds scalars (integers, index, floats, pointers), not {self.element}"
            )
        if 0 in self.shape:
            raise ValueError("the sizes of a vector must be positive")

    def canonical(self) -> str:
        sizes = (f"[{size}]" if k in self.scalable else size for k, size in enumerate(self.shape))
        return f"vector<{_shape(sizes)}{self.element._key}>"

    def size_in_bytes(self, data_layout: DataLayout) -> int | None:
        if self.scalable or not isinstance(self.element, ScalarType):
            return None
        *rows, lanes = self.shape or (1,)
        return math.prod(rows) * _power_of_two((lanes * self.element.bits(data_layout) + 7) // 8)


@dataclass(frozen=True, eq=False)
class TensorType(Type):
    """`tensor<4x?xf32>`. The shape is None if the tensor is unranked."""

    shape: tuple[Number, ...] | None
    element: Type
    encoding: str = ""

    def canonical(self) -> str:
        encoding = f", {self.encoding}" if self.encoding else ""
        return f"tensor<{_shape(self.shape)}{self.element._key}{encoding}>"

    @property
    def why_not_storable(self) -> str:
        return "a tensor is a value with no layout in memory"


@dataclass(frozen=True)
class Strided:
    """`strided<[4, 1], offset: 2>`: the layout attribute of a memref."""

    strides: tuple[Number, ...]
    offset: Number = 0

    def __str__(self) -> str:
        offset = "" if self.offset == 0 else f", offset: {self.offset}"
        return f"strided<[{', '.join(map(str, self.strides))}]{offset}>"


class BufferType(Type):
    """What ranked and unranked memrefs share."""

    element: Type
    space: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if reason := self.element.why_not_storable:
            raise ValueError(f"a memref cannot hold {self.element}: {reason}")


@dataclass(frozen=True, eq=False)
class UnrankedMemRefType(BufferType):
    """`memref<*xf32>`."""

    element: Type
    space: str = ""

    def canonical(self) -> str:
        return f"memref<*x{self.element._key}{self.space and ', ' + self.space}>"


@dataclass(frozen=True, eq=False)
class MemRefType(BufferType):
    """A ranked memref.

    `placement` is its layout attribute: None for row-major, text for one that is not known.
    """

    shape: tuple[Number, ...]
    element: Type
    placement: Strided | AffineMap | str | None = None
    space: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        placement = self.placement
        if isinstance(placement, Strided | AffineMap):
            rank = len(placement.strides) if isinstance(placement, Strided) else placement.dims
            if rank != self.rank:
                raise ValueError(
                    f"the layout has {rank} dimensions, but the memref has {self.rank}"
                )
        if isinstance(placement, AffineMap) and placement.is_identity:
            vars(self)["placement"] = None

    def canonical(self) -> str:
        placement = self.placement
        if isinstance(placement, AffineMap):
            placement = f"affine_map<{placement}>"
        extras = "".join(f", {extra}" for extra in (placement, self.space) if extra)
        return f"memref<{_shape(self.shape)}{self.element._key}{extras}>"

    @property
    def rank(self) -> int:
        """The number of dimensions."""
        return len(self.shape)

    @property
    def is_identity(self) -> bool:
        """Whether the type has no layout attribute, and so is row-major."""
        return self.placement is None

    @property
    def acts_as_identity(self) -> bool:
        """What MLIR's verifiers mean by identity.

        It takes in other types, such as `memref<4xi8, strided<[1]>>`.
        """
        if isinstance(self.placement, AffineMap) and replace(self.placement, symbols=0).is_identity:
            return True
        return self.is_identity or self.layout == Layout(0, self.shape, (1,))

    @property
    def has_static_shape(self) -> bool:
        """Whether no size is `?`."""
        return DYNAMIC not in self.shape

    @cached_property
    def layout(self) -> Layout | None:
        """What the type says of the descriptor; None if the layout is not strided."""
        placement = self.placement
        if placement is None:
            return Layout.row_major(self.shape)
        if isinstance(placement, Strided):
            return Layout(placement.offset, self.shape, placement.strides)
        if isinstance(placement, str) or len(placement.results) != 1 or placement.divides:
            return None
        symbols = [DYNAMIC] * placement.symbols
        (offset,) = placement.apply([0] * self.rank + symbols, divmod)
        strides = (slope(placement.results[0], dim, self.rank, symbols) for dim in range(self.rank))
        return Layout(offset, self.shape, tuple(strides))

    def bytes_held(self, data_layout: DataLayout) -> int | None:
        """The size of all elements together, if the shape and the element's size are known."""
        size = self.element.size_in_bytes(data_layout)
        return math.prod(self.shape) * size if size is not None and self.has_static_shape else None


@dataclass(frozen=True, eq=False)
class FunctionType(Type):
    """`(i32, f32) -> i32`."""

    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def _written(self, show: Callable[[Type], str]) -> str:
        results = ", ".join(map(show, self.results))
        bare = len(self.results) == 1 and not isinstance(self.results[0], FunctionType)
        return f"({', '.join(map(show, self.inputs))}) -> {results if bare else f'({results})'}"

    def canonical(self) -> str:
        return self._written(lambda part: part._key)

    def __str__(self) -> str:
        return self.spelling or self._written(str)

    @property
    def why_not_storable(self) -> str:
        return "a function has no layout in memory"


@dataclass(frozen=True, eq=False)
class TupleType(Type):
    """`tuple<i32, f32>`."""

    members: tuple[Type, ...]

    def canonical(self) -> str:
        return f"tuple<{', '.join(member._key for member in self.members)}>"

    @property
    def why_not_storable(self) -> str:
        return "a tuple has no layout in memory"


class NoneType(Type):
    """`none`."""

    def canonical(self) -> str:
        return "none"

    @property
    def why_not_storable(self) -> str:
        return "it has no values, and so no layout in memory"


@dataclass(frozen=True, eq=False)
class OpaqueType(Type):
    """A type of a dialect that is not known. It passes through, with an unknown size."""

    text: str

    def canonical(self) -> str:
        return self.text

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[object, ...]:
        # UNSTATED is told by its identity, which a copy must keep.
        return "UNSTATED" if self is UNSTATED else super().__reduce_ex__(protocol)


class StoredType(Type):
    """A user-defined element type, held in memory as a value of another type.

    A subclass that sets `name` is what `!name<parameters>` parses to.
    """

    name: ClassVar[str]
    registry: ClassVar[dict[str, type[StoredType]]] = {}
    parameters: str

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            StoredType.registry[cls.name] = cls

    def __init__(self, parameters: str = "") -> None:
        """Raises ValueError for parameters that are not understood.

        The type then passes through as unknown.
        """
        vars(self).update(parameters=parameters, spelling="")

    @property
    @abstractmethod
    def storage(self) -> Type:
        """The type that holds a packed value."""

    @abstractmethod
    def pack(self, value: RuntimeValue) -> RuntimeValue:
        """Turns a value of this type into a value of the storage type."""

    @abstractmethod
    def unpack(self, stored: RuntimeValue) -> RuntimeValue:
        """The inverse of `pack`."""

    def canonical(self) -> str:
        return f"!{self.name}<{self.parameters}>" if self.parameters else f"!{self.name}"

    @property
    def why_not_storable(self) -> str | None:
        return self.storage.why_not_storable

    def size_in_bytes(self, data_layout: DataLayout) -> int | None:
        return self.storage.size_in_bytes(data_layout)


INDEX = IndexType()
I1 = IntegerType(1)
I32 = IntegerType(32)
I64 = IntegerType(64)
# The type of an opaque op's result, until a use states it.
UNSTATED = OpaqueType("!unview.unstated")


def agree(first: Type, second: Type) -> bool:
    """Whether two types may be equal.

    Dialect types and attributes may have several spellings, so they get the benefit of the doubt.
    """
    if first is second or first == second or UNSTATED in (first, second):
        return True
    are_of_dialects = all("!" in type_._key or "#" in type_._key for type_ in (first, second))
    have_one_shape = getattr(first, "shape", None) == getattr(second, "shape", None)
    return type(first) is type(second) and are_of_dialects and have_one_shape


_SHAPED = (BufferType, VectorType, TensorType)


def element_of(type_: Type) -> Type:
    """The element of a memref, a vector or a tensor; any other type is its own element."""
    return type_.element if isinstance(type_, _SHAPED) else type_
