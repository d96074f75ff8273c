"""The linalg ops on memrefs that are no single nest of loops over their operands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from ...accesses import Effect, MemoryAccess
from ...attributes import IntegerAttr, IntegersAttr
from ...composite import Composite
from ...core import Value
from ...fields import Operand, Operands, Property
from ...text.parser import Parser, Pending, Unsupported
from ...text.printer import Printer
from ...types import INDEX, FloatType, MemRefType
from ..other_copies import size_text
from ..views import ranked

_STEPS = "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n"
_INTO = " into $target$attrs : type($source) -> type($target)"


def _sizes(prefix: str, name: str, buffer: Value) -> str:
    type_ = ranked(buffer)
    return "".join(size_text(f"%{prefix}{dim}", name, type_, dim) for dim in range(type_.rank))


def _nest(dims: Sequence[int], body: str) -> str:
    """Loops in which `%iK` goes up to `%nK`."""
    heads = "".join(f"scf.for %i{dim} = %zero to %n{dim} step %one {{\n" for dim in dims)
    return heads + body + "\n}" * len(dims)


def _at(name: str, prefix: str, buffer: Value) -> str:
    indices = ", ".join(f"%{prefix}{dim}" for dim in range(ranked(buffer).rank))
    return f"{name}[{indices}] : {buffer.type.canonical()}"


class _FromOneToAnother(Composite):
    source = Operand(effect=Effect.READ)
    target = Operand(effect=Effect.READ | Effect.WRITE)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if pending.result_count:
            raise Unsupported  # it is on tensors
        super().parse(parser, pending)

    @property
    def is_modelled(self) -> bool:
        """False unless both are memrefs of the same elements."""
        source, target = self.source.type, self.target.type
        are_memrefs = isinstance(source, MemRefType) and isinstance(target, MemRefType)
        return are_memrefs and ranked(self.source).element == ranked(self.target).element

    def accesses(self) -> Sequence[MemoryAccess]:
        sides = (self.source, Effect.READ), (self.target, Effect.WRITE)
        return [MemoryAccess.of_each_element(*side) for side in sides]


class Softmax(_FromOneToAnother):
    """Along one dimension: the exponentials of the distances to the maximum, over their sum."""

    name = "linalg.softmax"
    syntax = ") ins($source : type($source)) outs($target : type($target))"
    dimension = Property(IntegerAttr)

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        parser.expect("dimension", "(")
        pending.attributes["dimension"] = IntegerAttr(parser.integer())
        super().parse(parser, pending)

    def print(self, printer: Printer) -> str:
        attributes = printer.remaining(self, "dimension")
        return f"{attributes} dimension({self.dimension}{super().print(printer)}"

    @property
    def is_modelled(self) -> bool:
        """False unless it is on floats, of one rank that has the dimension."""
        if not super().is_modelled or not isinstance(ranked(self.source).element, FloatType):
            return False
        return 0 <= self.dimension < ranked(self.source).rank == ranked(self.target).rank

    def defining_text(self) -> str:
        element, dim = ranked(self.source).element, self.dimension
        source, target = _at("%0", "i", self.source), _at("%1", "i", self.target)
        along = f"scf.for %i{dim} = %zero to %n{dim} step %one"
        row = f"""%most = {along} iter_args(%so_far = %lowest) -> {element} {{
              %x = memref.load {source}
              %next = arith.maxnumf %so_far, %x : {element}
              scf.yield %next : {element}
            }}
            %sum = {along} iter_args(%so_far = %nothing) -> {element} {{
              %x = memref.load {source}
              %distance = arith.subf %x, %most : {element}
              %power = math.exp %distance : {element}
              memref.store %power, {target}
              %next = arith.addf %so_far, %power : {element}
              scf.yield %next : {element}
            }}
            {along} {{
              %power = memref.load {target}
              %share = arith.divf %power, %sum : {element}
              memref.store %share, {target}
            }}"""
        constants = f"""%nothing = arith.constant 0.0 : {element}
            %minus_one = arith.constant -1.0 : {element}
            %lowest = arith.divf %minus_one, %nothing : {element}\n"""
        others = [k for k in range(ranked(self.source).rank) if k != dim]
        return _STEPS + constants + _sizes("n", "%0", self.source) + _nest(others, row)


class _Tiled(_FromOneToAnother):
    """Between a plain memref and one whose last dimensions are tiles of static sizes."""

    outer_dims_perm = Property(IntegersAttr, optional=True)
    inner_dims_pos = Property(IntegersAttr)
    static_inner_tiles = Property(IntegersAttr)

    source_syntax: ClassVar[str] = " $source"

    @classmethod
    def parse(cls, parser: Parser, pending: Pending) -> None:
        if pending.result_count:
            raise Unsupported  # it is on tensors
        parser.syntax(cls, cls.source_syntax, pending)
        for word in ("outer_dims_perm", "inner_dims_pos", "inner_tiles"):
            if parser.accept(word):
                parser.expect("=")
                numbers = parser.enclosed("[", lambda: _static(parser))
                key = "static_inner_tiles" if word == "inner_tiles" else word
                pending.attributes[key] = IntegersAttr(tuple(numbers))
        parser.syntax(cls, _INTO, pending)

    def print(self, printer: Printer) -> str:
        order = f" outer_dims_perm = {list(self.outer_dims_perm)}" if self.outer_dims_perm else ""
        dims, tiles = list(self.inner_dims_pos), list(self.static_inner_tiles)
        lists = f"{order} inner_dims_pos = {dims} inner_tiles = {tiles}"
        return printer.syntax(self, self.source_syntax) + lists + printer.syntax(self, _INTO)

    def fits(self, plain: Value, packed: Value) -> bool:
        """Whether the lists suit the ranks of the two sides."""
        dims, tiles = range(ranked(plain).rank), self.static_inner_tiles
        is_order = sorted(self.outer_dims_perm or dims) == list(dims)
        are_tiles = (
            len(set(self.inner_dims_pos) & set(dims)) == len(tiles) == len(self.inner_dims_pos)
        )
        return (
            is_order and are_tiles and ranked(packed).shape[len(dims) :] == tiles and 0 not in tiles
        )

    def over_tiles(
        self, plain: tuple[str, Value], packed: tuple[str, Value], inside: str, outside: str
    ) -> str:
        """Loops over the packed elements `%i`. Each does one thing if the plain one `%j` exists."""
        shape, rank = ranked(plain[1]).shape, ranked(plain[1]).rank
        tiles = dict(zip(self.inner_dims_pos, enumerate(self.static_inner_tiles, rank)))
        lines, ragged = [], []
        for outer, dim in enumerate(self.outer_dims_perm or range(rank)):
            inner, tile = tiles.get(dim, (None, 1))
            lines.append(f"%tile{dim} = arith.constant {tile} : index")
            lines.append(f"%start{dim} = arith.muli %i{outer}, %tile{dim} : index")
            within = "%zero" if inner is None else f"%i{inner}"
            lines.append(f"%j{dim} = arith.addi %start{dim}, {within} : index")
            if inner is not None and not (isinstance(shape[dim], int) and shape[dim] % tile == 0):
                ragged.append(dim)
        for dim in ragged:
            test = f"%is_in{dim} = arith.cmpi slt, %j{dim}, %m{dim} : index"
            inside = f"{test}\nscf.if %is_in{dim} {{\n{inside}\n}} else {{\n{outside}\n}}"
        nest = _nest(range(ranked(packed[1]).rank), "\n".join([*lines, inside]))
        return _STEPS + _sizes("n", *packed) + _sizes("m", *plain) + nest


def _static(parser: Parser) -> int:
    if parser.at("%"):
        raise Unsupported
    return parser.integer()


class Pack(_Tiled):
    """Cuts a memref into tiles. Those at an edge are filled up with the padding."""

    name = "linalg.pack"
    source_syntax = " $source{? padding_value($padding : type($padding))?}"
    padding = Operands()
    tiles = Operands(INDEX)

    @property
    def is_modelled(self) -> bool:
        """False with dynamic tiles."""
        return super().is_modelled and not self.tiles and self.fits(self.source, self.target)

    def defining_text(self) -> str:
        target = _at("%1", "i", self.target)
        move = f"%x = memref.load {_at('%0', 'j', self.source)}\nmemref.store %x, {target}"
        pad = f"memref.store %2, {target}" if self.padding else ""
        return self.over_tiles(("%0", self.source), ("%1", self.target), move, pad)


class Unpack(_Tiled):
    """The reverse of `Pack`. The padding is dropped."""

    name = "linalg.unpack"
    tiles = Operands(INDEX)

    @property
    def is_modelled(self) -> bool:
        """False with dynamic tiles."""
        return super().is_modelled and not self.tiles and self.fits(self.target, self.source)

    def defining_text(self) -> str:
        source, target = _at("%0", "i", self.source), _at("%1", "j", self.target)
        move = f"%x = memref.load {source}\nmemref.store %x, {target}"
        return self.over_tiles(("%1", self.target), ("%0", self.source), move, "")
