"""Defines the globals in C. Large ones go to a binary file, which the assembler includes."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace

from ...ir import I1, INDEX, UNIT, FloatType, IntegerType, LiteralAttr, TensorType, Type
from ...ir.dialects import memref
from ...ir.floats import FLOAT_FORMATS
from ...ir.literals import Elements, blob_of, elements_in
from ...ir.source import printable
from .arena import MOST_ALIGNMENT, aligned
from .code import c_string
from .options import NotConvertible
from .program import CModule
from .scalars import BF16

BINARY_SUFFIX = ".bin"  # follows the whole name of the source file
_MOST_BYTES_AS_TEXT = 4096
BINARY_MARK = b"unview\0\0"  # ends the file, after a digest of the rest
_MOST_BYTES = 1 << 29
_LEAST_ALIGNMENT = 16
_NAN_FORMS = {"f16": ("f16", 10), "f32": ("f", 23), "f64": ("", 52)}  # a suffix, bits of fraction


class Globals:
    """The globals of a program: what the header declares, the source defines, and the bytes."""

    def __init__(self, program: CModule) -> None:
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
            self._stamp()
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
            self._include(section, widest, label, start, symbols)

    def _include(
        self, section: str, alignment: int, label: str, start: int, symbols: Sequence[str] = ()
    ) -> None:
        """Has the assembler include the binary file from `start` to its present end."""
        # By its bare name, the assembler would take any such file in the working folder.
        rest = c_string(f'{BINARY_SUFFIX}", {start}, {len(self.binary) - start}')
        self._assembly += [
            *map(c_string, (f".pushsection {section}", f".balign {alignment}", f"{label}:")),
            f'".incbin \\"" __FILE__ {rest}',
            *map(c_string, (*symbols, ".popsection")),
        ]

    def _stamp(self) -> None:
        """Puts a digest of the binary file in both files, so that each call can compare them."""
        start, digest = len(self.binary), hashlib.sha256(self.binary).digest()[:8]
        self.binary += digest + BINARY_MARK
        self._include(".rodata", len(digest), "unview_stamp", start)
        self.definitions += [
            'extern const uint64_t unview_stamp __attribute__((visibility("hidden")));',
            f"#define UNVIEW_HAS_ITS_WEIGHTS() (unview_stamp == 0x{digest[::-1].hex()}u)",
        ]

    def _define(self, op: memref.Global) -> bytes | None:
        """Declares and defines the global. Returns its bytes if they belong in the binary file."""
        name, count = self.program.names[op.symbol], math.prod(op.type.shape)
        element = self.program.types.scalar(op.type.element)
        array = f"{'const ' if op.is_constant else ''}{element.c} {name}[{max(count, 1)}]"
        notes = [f"@{op.symbol}: {op.type.canonical()}"]
        if _alignment(op) > MOST_ALIGNMENT:
            message = f"this alignment is above the limit of {MOST_ALIGNMENT} bytes"
            raise NotConvertible([op.error(message)])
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
        if len(self.binary) + count * elements.width > _MOST_BYTES:
            message = f"the globals are above the limit of {_MOST_BYTES >> 20} MiB in all"
            raise NotConvertible([op.error(f"{message}; fill a buffer, or pass this one in")])
        data = elements.data * (count // elements.count)
        if len(data) <= _MOST_BYTES_AS_TEXT:
            words = _words(replace(elements, data=data))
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
    return max(memref.stated_alignment(op), _LEAST_ALIGNMENT)


def _words(elements: Elements) -> list[str]:
    """Each element as C text."""
    data, width = elements.data, elements.width
    return [_word(data[k : k + width], elements.type) for k in range(0, len(data), width)]


def _nan(pattern: int, type_: FloatType) -> str:
    """A NaN with its exact bits."""
    suffix, fraction_bits = _NAN_FORMS[type_.name]
    quiet_bit = 1 << fraction_bits - 1
    sign = "-" if pattern >> type_.inherent_bits - 1 else ""
    kind = "nan" if pattern & quiet_bit else "nans"
    return f'{sign}__builtin_{kind}{suffix}("{pattern % quiet_bit:#x}")'


def _word(data: bytes, type_: Type) -> str:
    if isinstance(type_, FloatType) and type_ != BF16:
        value = FLOAT_FORMATS[type_.name].decode(int.from_bytes(data, "little"))
        if math.isnan(value):
            return _nan(int.from_bytes(data, "little"), type_)
        # The shortest digits of a double are exact for a narrower float too.
        return repr(float(value)).replace("inf", "INFINITY")
    if type_ == BF16 or getattr(type_, "signedness", "") == "u":
        return f"{int.from_bytes(data, 'little')}u"
    number = int.from_bytes(data, "little", signed=True)
    return "INT64_MIN" if number == -(1 << 63) else str(number)
