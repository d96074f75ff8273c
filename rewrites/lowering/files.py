"""Puts together the text of the header and of the source file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...ir import MemRefType
from . import c_helpers
from .code import c_string
from .globals import Globals
from .interface import Declaration
from .program import CModule

NOTICE = "/* Written by unview to-c. */"
_SOURCE_HEAD = """\
/* Each float op is rounded by itself, whatever the flags. */
#if defined(__clang__)
#pragma float_control(precise, on)
#pragma clang fp contract(off)
#elif defined(__GNUC__)
#pragma GCC optimize("no-fast-math", "fp-contract=off")
/* At -O2, gcc would vectorize a loop only if no trips are left over, and no select is in it. */
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#pragma GCC optimize("no-trapping-math", "tree-vectorize", "vect-cost-model=dynamic")
#endif
#endif

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Define this to handle a failed check yourself. It must not return. */
#ifndef UNVIEW_FAIL
#define UNVIEW_FAIL(message) abort()
#endif
#define UNVIEW_CHECK(holds, message) do { if (!(holds)) { UNVIEW_FAIL(message); } } while (0)

/* gcc 12 can mistake a loop over fixed addresses for one that writes nothing, and then drops the
   call. So each function is either inlined, or kept from its callers' sight. */
#if defined(__GNUC__) && !defined(__clang__)
#define UNVIEW_APART __attribute__((noipa))
#else
#define UNVIEW_APART __attribute__((noinline))
#endif
#ifdef __OPTIMIZE__
#define UNVIEW_INLINE inline __attribute__((always_inline))
#else
#define UNVIEW_INLINE
#endif

/* Each value has a variable, whether or not it is needed, and each test stays as it was written. */
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wtautological-compare"\
"""

_LOCKS = """\
/* A call holds the lock of its section of the arena. A failed check lets go of it, since
   UNVIEW_FAIL may jump out of the call. */
static bool unview_locks[{count}];
#define UNVIEW_ENTER(lock) (!__atomic_test_and_set(&unview_locks[lock], __ATOMIC_ACQUIRE))
#define UNVIEW_LEAVE(lock) __atomic_clear(&unview_locks[lock], __ATOMIC_RELEASE)
#define UNVIEW_CHECK_HOLDING(lock, holds, message) \\
  do {{ if (!(holds)) {{ UNVIEW_LEAVE(lock); UNVIEW_FAIL(message); }} }} while (0)\
"""


def _comment(lines: Sequence[str]) -> str:
    """A comment with a line break after it. The user's text in it can neither end nor nest it."""
    escaped = (line.encode("ascii", "backslashreplace").decode() for line in lines)
    plain = (re.sub(r"[\x00-\x1f\x7f]|\\$", " ", line) for line in escaped)
    safe = [re.sub(r"(\*(?=/)|/(?=\*)|\?(?=\?))", r"\1 ", line) for line in plain]
    return "/* " + "\n   ".join(safe) + " */\n" if safe else ""


def _promises(program: CModule) -> Iterator[str]:
    options, prefix = program.options, program.macro_prefix
    yield "A memref is a pointer to row-major elements, and then a size_t for each ? of its shape."
    if (max_dims := program.bounds.max_dims).named:
        yield "A call aborts if such a size is above the bound that its function's comment gives."
    elif max_dims:
        yield f"Each such size of an argument is at most {prefix}_MAX_DIM, or the call aborts."
    if options.assume_no_alias:
        yield "The buffers of one call must overlap neither one another nor a global."
    if options.has_workspace:
        yield f"`workspace` points to {prefix}_ARENA_BYTES bytes that nothing else uses during the"
        yield f"call, at a multiple of {prefix}_ARENA_ALIGNMENT. They need no contents."
    elif program.arena.size:
        yield "Temporaries live in one static arena. A call that finds its part in use aborts."


def _external(program: CModule, symbol: str, declaration: Declaration) -> str:
    """A function that libc may define is declared under a new name, and linked by its own."""
    is_linkable = re.fullmatch(r"[A-Za-z_]\w*", symbol, re.ASCII)
    if program.names[symbol] == symbol or not is_linkable:
        return f"{_comment(declaration.notes)}{declaration};"
    notes = [*declaration.notes, f"The linker looks for it as {symbol}."]
    return f"{_comment(notes)}{declaration} __asm__({c_string(symbol)});"


def header(
    program: CModule, public: Sequence[Declaration], external: dict[str, Declaration], data: Globals
) -> str:
    """The text of the header."""
    prefix, most = program.macro_prefix, program.bounds.max_dims.others
    macros = {
        "ARENA_BYTES": program.arena.size,
        "ARENA_ALIGNMENT": program.arena.alignment,
        **({} if most is None else {"MAX_DIM": most}),
    }
    paragraphs = [
        f"{NOTICE}\n#ifndef {prefix}_H\n#define {prefix}_H",
        "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>",
        _comment(list(_promises(program)))
        + "\n".join(f"#define {prefix}_{name} {number}" for name, number in macros.items()),
        '#ifdef __cplusplus\nextern "C" {\n#endif',
        *(f"{_comment(declaration.notes)}{declaration};" for declaration in public),
        *(_external(program, symbol, declaration) for symbol, declaration in external.items()),
        *(f"{_comment(notes)}{text};" for notes, text in data.declarations),
        "#ifdef __cplusplus\n}\n#endif\n#endif",
    ]
    return "\n\n".join(paragraphs) + "\n"


def source(program: CModule, data: Globals, bodies: str) -> str:
    """The text of the source file, around the bodies that mlir-translate printed."""
    arena, types = program.arena, program.types
    parts = [
        f"static _Alignas({arena.alignment}) {types.scalar(element).c}"
        f" unview_arena_{element.canonical()}[{length}];"
        for element, length in arena.lengths.items()
    ]
    paragraphs = [
        f'{NOTICE}\n#include "{program.options.stem}.h"',
        _SOURCE_HEAD,
        "\n".join(_typedefs(program) if types.mixes_types else []),
        "\n".join([] if program.options.has_workspace else parts),
        _LOCKS.format(count=max(arena.locks.values()) + 1) if arena.locks else "",
        "\n".join(data.definitions),
        *c_helpers.definitions(program.callees),
        "\n".join(program.prototypes),
        bodies.strip(),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _typedefs(program: CModule) -> list[str]:
    types = [value.type for op in program.module.walk() for value in op.defined_values()]
    types += [type_ for function in program.functions.values() for type_ in function.type.results]
    buffers = (type_ for type_ in types if isinstance(type_, MemRefType))
    return sorted({program.types.typedef(buffer.element) for buffer in buffers})
