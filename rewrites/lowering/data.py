"""Defines the globals in C. Large ones go to a binary file, which the assembler includes."""

from __future__ import annotations

import math
from dataclasses import replace

from ...ir import I1, INDEX, UNIT, FloatType, IntegerType, LiteralAttr, TensorType, Type
from ...ir.dialects import memref
from ...ir.floats import FLOAT_FORMATS
from ...ir.literals import Elements, blob_of, elements_in
from ...ir.source import printable
from .arena import aligned
from .code import c_string
from .options import NotConvertible
from .program import Program
from .scalars import BF16

BINARY_SUFFIX = ".bin"  # follows the whole name of the source file
_MOST_BYTES_AS_TEXT = 4096
_MOST_BYTES = 1 << 30
_LEAST_ALIGNMENT = 16


class Data:
    """The globals of a program: what the header declares, the source defines, and the bytes."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.declarations: list[tuple[list[str], str]] = []  # each with the lines of its comment
        self.definitions: list[str] = []
        self._elided: list[memref.Global] = []
        self.binary = bytearray()
        self._assembly: list[str] = []  # each line as string literals of C
        for section, is_constant in ((".rodata", True), (".data", False)):
            group = [op for op in program.globals.values() if op.is_constant == is_constant]
            self._define_section(section, group)
        if self._assembly:
            lines = "".join(f'\n    {line} "\\n"' for line in self._assembly)
            self.definitions.append(f"__asm__({lines});")

    @property
    def warnings(self) -> list[str]:
        """One line for all the globals whose contents were elided, if there are any."""
        if not self._elided:
            return []
        first, *others = self._elided
        name = self.program.names[first.symbol]
        message = (
            f"the contents of @{first.symbol} are not in the file; define the array {name} in C"
        )
        if others:
            message = (
                f"the contents of @{first.symbol} and {len(others):,} more are not in the file;"
                f" define in C each array that {self.program.options.stem}.h asks for,"
                " or print the MLIR without eliding constants"
            )
        return [printable(f"{first.location}: warning: {message}")]

    def _define_section(self, section: str, group: list[memref.Global]) -> None:
        start, widest = len(self.binary), _LEAST_ALIGNMENT
        label, symbols = f".Lunview{section}", []
        for op in group:
            if (data := self._define(op)) is None:
                continue
            widest = max(widest, _alignment(op))
            offset = aligned(len(self.binary) - start, _alignment(op))
            self.binary += bytes(start + offset - len(self.binary))
            self.binary += data
            name = self.program.names[op.symbol]
            if _is_public(op):
                symbols += [
                    f".globl {name}",
                    f".type {name}, %object",
                    f".size {name}, {len(data)}",
                ]
            symbols.append(f".set {name}, {label} + {offset}")
        if symbols:
            # By its bare name, the assembler would take any such file in the working folder.
            rest = c_string(f'{BINARY_SUFFIX}", {start}, {len(self.binary) - start}')
            self._assembly += [
                *map(c_string, (f".pushsection {section}", f".balign {widest}", f"{label}:")),
                f'".incbin \\"" __FILE__ {rest}',
                *map(c_string, (*symbols, ".popsection")),
            ]

    def _define(self, op: memref.Global) -> bytes | None:
        """Declares and defines the global. Returns its bytes if they belong in the binary file."""
        name, count = self.program.names[op.symbol], math.prod(op.type.shape)
        element = self.program.types.scalar(op.type.element)
        array = f"{'const ' if op.is_constant else ''}{element.c} {name}[{max(count, 1)}]"
        notes = [f"@{op.symbol}: {op.type.canonical()}"]
        if self._is_supplied(op):
            self.declarations.append(([*notes, "You supply this array."], f"extern {array}"))
            return None
        if _is_public(op):
            self.declarations.append((notes, f"extern {array}"))
        head = f"{'' if _is_public(op) else 'static '}_Alignas({_alignment(op)}) {array}"
        elements = self._elements(op) if count else None
        if elements is None or (elements.count == 1 and not any(elements.data)):
            self.definitions.append(f"{head} = {{0}};")
            return None
        if count * elements.width > _MOST_BYTES:
            raise NotConvertible([op.error("this constant is above 1 GiB; fill a buffer instead")])
        data = elements.data * (count // elements.count)
        if len(data) <= _MOST_BYTES_AS_TEXT and (words := _words(replace(elements, data=data))):
            rows = (", ".join(words[k : k + 6]) for k in range(0, len(words), 6))
            self.definitions.append(f"{head} = {{\n  " + ",\n  ".join(rows) + "\n};")
            return None
        if not _is_public(op):
            self.definitions.append(f'extern {array} __attribute__((visibility("hidden")));')
        return data

    def _is_supplied(self, op: memref.Global) -> bool:
        """Whether the file lacks the global's contents. It notes those that were elided."""
        initial = op.attributes.get("initial_value")
        if initial is None or not str(initial.value).startswith("dense_resource"):
            return initial is None
        if blob_of(initial, self.program.module.footer) is not None:
            return False
        self._elided.append(op)
        return True

    def _elements(self, op: memref.Global) -> Elements | None:
        """The initial contents; None if they may be anything."""
        initial = op.attributes["initial_value"]
        if initial == UNIT:
            return None
        if isinstance(initial, LiteralAttr) and op.type.element == INDEX:
            whole = IntegerType(self.program.types.index_bits)
            initial = LiteralAttr(initial.value, TensorType(op.type.shape, whole))
        footer = self.program.module.footer
        if op.type.element == I1 and (blob := blob_of(initial, footer)) is not None:
            elements = _booleans(blob, math.prod(op.type.shape))
        else:
            elements = elements_in(initial, footer)
        if elements:
            return elements
        message = "cannot read the contents of this global; write them as a dense list of numbers"
        raise NotConvertible([op.error(message)])


def _booleans(blob: bytes, count: int) -> Elements | None:
    """MLIR gives each a bit or a byte, by its version. The length of the blob tells which."""
    if blob in (b"\x00", b"\xff") or len(blob) == count:
        return Elements(I1, 1, bytes(map(bool, blob)))
    if len(blob) == aligned(count, 8) // 8:
        return Elements(I1, 1, bytes(blob[k // 8] >> k % 8 & 1 for k in range(count)))
    return None


def _is_public(op: memref.Global) -> bool:
    return op.visibility in (None, "public")


def _alignment(op: memref.Global) -> int:
    asked = op.attributes.get("alignment")
    return max(asked.value if asked else 0, _LEAST_ALIGNMENT)


def _words(elements: Elements) -> list[str] | None:
    """Each element as C text; None if one is a NaN, whose bits C cannot spell."""
    data, width = elements.data, elements.width
    words = [_word(data[k : k + width], elements.type) for k in range(0, len(data), width)]
    return None if "nan" in words else words


def _word(data: bytes, type_: Type) -> str:
    if isinstance(type_, FloatType) and type_ != BF16:
        value = FLOAT_FORMATS[type_.name].decode(int.from_bytes(data, "little"))
        # The shortest digits of a double are exact for a narrower float too.
        return repr(float(value)).replace("inf", "INFINITY")
    if type_ == BF16 or getattr(type_, "signedness", "") == "u":
        return f"{int.from_bytes(data, 'little')}u"
    number = int.from_bytes(data, "little", signed=True)
    return "INT64_MIN" if number == -(1 << 63) else str(number)
