"""Takes programs to C, calls them on the interpreter's inputs under sanitizers, and compares what they leave."""

import math
import re
import shutil
import subprocess
from pathlib import Path

from native import LAYOUT, encoded
from support import tool
from unview.equivalence.running.encoding import from_bytes
from unview.equivalence.running.execution import Execution, stated_inputs
from unview.equivalence.running.inputs import Buffer, parse_inputs, plain_buffer
from unview.equivalence.running.stops import Stopped
from unview.equivalence.running.values import refines
from unview.ir import DYNAMIC, I1, MemRefType, parse
from unview.ir.semantics import POISON, MemRef
from unview.rewrites.context import Context
from unview.rewrites.lowering.c_types import Types
from unview.rewrites.lowering.calls import functions_of
from unview.rewrites.lowering.convert import convert
from unview.rewrites.lowering.llvm_tools import StockTools
from unview.rewrites.lowering.options import COptions

STRICT = ("-std=c11", "-Wall", "-Werror")
SANITIZED = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
_TYPES = Types(64, False)
_HEAD = """#include "model.c"
#include <stdio.h>
static void *held(const char *bytes, size_t size) { return memcpy(malloc(size), bytes, size); }
static void show(const void *bytes, size_t size) {
  for (size_t k = 0; k < size; k++) printf("%02x", ((const unsigned char *)bytes)[k]);
  puts("");
}
const char *__asan_default_options(void) { return "detect_leaks=0"; }
int main(void) {
"""


def converted(text, tools=None, **options):
    options = COptions(**options | {"max_dim": str(options.get("max_dim") or "")})
    tools = tools or StockTools(shutil.which("mlir-opt-22"), shutil.which("mlir-translate-22"))
    context = Context(parse(text), options.assume_no_alias)
    return convert(context, options, tools, lambda step: None)


def write(result, folder):
    Path(folder, "model.c").write_text(result.source)
    Path(folder, "model.h").write_text(result.header)
    Path(folder, "model.c.bin").write_bytes(result.binary)


def _string(data):
    return '"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'


def _c_name(symbol, result):
    return f"{symbol}_" if f" {symbol}_(" in result.header else symbol


def _as_the_header_asks(function):
    """The stated inputs, but with the layouts that the C interface has."""
    threes = (
        "1" if t == I1 else "3" for t in function.type.inputs if not isinstance(t, MemRefType)
    )
    inputs = stated_inputs(function) or parse_inputs(" ".join(threes), function)
    for k, (given, type_) in enumerate(zip(inputs.arguments, function.type.inputs)):
        if isinstance(given, Buffer):
            plain = plain_buffer(type_, given.layout.sizes)
            if type_.layout.offset is DYNAMIC:
                plain = Buffer(plain.layout._replace(offset=0))
            inputs = inputs.with_argument(k, Buffer(plain.layout, (), given.host, given.shift))
    return inputs


def _call(function, result, has_workspace, max_dim):
    """C that calls the function and prints memory, and the (name, type, values) of each line."""
    run = Execution(function, _as_the_header_asks(function), 200_000)
    lines, places, arguments, expected = [], {}, [], []
    for name, cells in run.shared.items():
        data = b"".join(encoded(cells[k], cells.element) for k in range(cells.length))
        if name[0] != "@":
            places[name] = name
            lines.append(f"char *{name} = held({_string(data)}, {len(data)});")
        elif f" {name[1:]}[" in result.source and cells.kind != "constant":
            places[name] = f"(char *){name[1:]}"
            lines.append(f"memcpy({name[1:]}, {_string(data)}, {len(data)});")
    for value, type_ in zip(run.arguments, function.type.inputs):
        if isinstance(value, MemRef):
            if value.allocation.name not in places:
                return "", []  # the host is a global that the C does not have
            arguments.append(f"(void *)({places[value.allocation.name]} + {value.byte_shift})")
            sizes = [n for n, s in zip(value.layout.sizes, type_.shape) if s is DYNAMIC]
            if max_dim and max(sizes, default=0) > max_dim:
                return "", []  # the C is right to stop
            arguments += map(str, sizes)
        else:
            data = encoded(value, type_)
            arguments.append(f"*({_TYPES.scalar(type_).c} *)held({_string(data)}, {len(data)})")
    run.finish()
    shown, assignment = [], ""
    scalar_count = sum(not isinstance(t, MemRefType) for t in function.type.results)
    for k, (value, type_) in enumerate(zip(run.results, function.type.results)):
        is_buffer = isinstance(value, MemRef)
        element = type_.element if is_buffer else type_
        count = math.prod(value.layout.sizes) if is_buffer else 1
        size = count * _TYPES.size(element)
        lines.append(f"{_TYPES.scalar(element).c} *r{k} = malloc({size});")
        if is_buffer or scalar_count > 1:
            arguments.append(f"r{k}")
        else:
            assignment = f"*r{k} = "
        shown.append(f"show(r{k}, {size});")
        expected.append((f"result {k}", element, run.elements(value) if is_buffer else [value]))
        for dim in (d for d in range(type_.rank) if type_.shape[d] is DYNAMIC) if is_buffer else ():
            lines.append(f"size_t r{k}_{dim};")
            arguments.append(f"&r{k}_{dim}")
            shown.append(f"if (r{k}_{dim} != {value.layout.sizes[dim]}) return 1;")
    for name, place in places.items():
        cells = run.shared[name]
        shown.append(f"show({place}, {cells.length * _TYPES.size(cells.element)});")
        expected.append((name, cells.element, [cells[k] for k in range(cells.length)]))
    if has_workspace:
        arguments.append("aligned_alloc(MODEL_ARENA_ALIGNMENT, MODEL_ARENA_BYTES)")
    call = f"{assignment}{_c_name(function.symbol, result)}({', '.join(arguments)});"
    return "\n".join(["{", *lines, call, *shown, "}\n"]), expected


def _agrees(expected, data, type_):
    if expected is POISON or data == encoded(expected, type_):
        return True
    return refines(expected, from_bytes(data, type_, LAYOUT, None))


def differences(text, folder, compiler=("gcc", "-O2"), **options):
    """Where the C differs from the interpreter, and how many functions had a defined run."""
    result = converted(text, **options)
    write(result, folder)
    calls, expected, source = [], [], Path(folder, "model.c").read_text()
    for name, function in functions_of(parse(text)).items():
        if function.is_public and not function.is_declaration and "You supply" not in result.header:
            is_bounded = re.search(rf'"{re.escape(name)}: \w+ is above --max-dim', source)
            max_dim = options.get("max_dim") if is_bounded else None
            try:
                call, lines = _call(function, result, options.get("has_workspace"), max_dim)
            except Stopped:
                continue
            calls += [call] if call else []
            expected += [(f"@{name}: {place}", *rest) for place, *rest in lines]
    build = ("env", "-C", str(folder), *compiler, *STRICT)
    if not calls:
        tool(*build, "-c", "model.c")
        return [], 0
    Path(folder, "main.c").write_text(f"{_HEAD}{''.join(calls)}}}\n")
    tool(*build, *SANITIZED, "-Wno-unused-function", "main.c", "-lm", "-o", "main")
    done = subprocess.run([f"{folder}/main"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr[:2000]
    found = []
    for (name, type_, values), line in zip(expected, done.stdout.splitlines(), strict=True):
        data, size = bytes.fromhex(line), _TYPES.size(type_)
        found += [
            f"{name}[{k}]"
            for k, value in enumerate(values or ())
            if not _agrees(value, data[k * size : (k + 1) * size], type_)
        ]
    return found, len(calls)
