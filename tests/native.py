"""Compiles programs with stock tools, calls them on the interpreter's inputs, and compares what they leave."""

import ctypes
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from support import mlir_opt, tool
from unview.equivalence.running.encoding import from_bytes, to_bytes
from unview.equivalence.running.execution import Execution, function_named, stated_inputs
from unview.equivalence.running.inputs import globals_of
from unview.equivalence.running.values import Fragment, refines
from unview.ir import DataLayout, FloatType, parse
from unview.ir.semantics import POISON, MemRef

LAYOUT = DataLayout()
LOWERING = [
    *[
        "--convert-bufferization-to-memref",
        "--expand-realloc",
        "--convert-linalg-to-loops",
        "--convert-vector-to-scf",
        "--expand-strided-metadata",
        "--lower-affine",
        "--convert-scf-to-cf",
    ],
    *["--convert-vector-to-llvm", "--convert-to-llvm", "--reconcile-unrealized-casts"],
]


def renamed(text, number):
    return re.sub(r"@(\w+)", rf"@p{number}_\1", text)


def prepared(text):
    function = function_named(parse(text), None)
    return Execution(function, stated_inputs(function))


def encoded(value, type_):
    """Poison is zeros, and a pointer is its identity."""
    pieces = to_bytes(value, type_, LAYOUT, None)
    return bytes(
        0
        if p is POISON
        else (p.value.identity >> 8 * p.position if isinstance(p, Fragment) else p) & 255
        for p in pieces
    )


def holds(address, expected, type_):
    data = ctypes.string_at(address, type_.size_in_bytes(LAYOUT))
    if expected is POISON or (isinstance(expected, tuple) and POISON in expected):
        return True
    return data == encoded(expected, type_) or refines(
        expected, from_bytes(data, type_, LAYOUT, None)
    )


class Call:
    """The caller's memory, twice: in the interpreter and for real."""

    def __init__(self, text, address_of_global=None):
        self.execution, self.buffers, self.addresses = prepared(text), [], {}
        for name, held in self.execution.shared.items():
            data = b"".join(encoded(held[cell], held.element) for cell in range(held.length))
            self.addresses[name] = (
                address_of_global(name[1:]) if name[0] == "@" else self.room(len(data))
            )
            ctypes.memmove(self.addresses[name], data, len(data))

    def room(self, size):
        self.buffers.append(ctypes.create_string_buffer(size + 64))
        return ctypes.addressof(self.buffers[-1]) + 63 & -64

    def pointer(self, memref):
        return self.addresses[memref.allocation.name] + memref.byte_shift

    def differences(self, result_addresses=()):
        execution, found = self.execution.finish(), []
        for k, (address, value) in enumerate(zip(result_addresses, execution.results)):
            found += (
                [] if holds(address, value, execution.function.type.results[k]) else [f"result {k}"]
            )
        for name, start in self.addresses.items():
            held = execution.shared[name]
            size = held.element.size_in_bytes(LAYOUT)
            found += [
                f"{name}[{k}]"
                for k in range(held.length)
                if not holds(start + k * size, held[k], held.element)
            ]
        return found


def with_entry(text):
    """Adds a function that stores the results in buffers, and one for the address of each global."""
    function = function_named(parse(text), None)
    inputs, results = function.type.inputs, function.type.results
    parameters = [
        f"%a{k}: {t}" for k, t in enumerate([*inputs, *(f"memref<{r}>" for r in results)])
    ]
    operands = ", ".join(f"%a{k}" for k in range(len(inputs)))
    lines = [
        f"func.func @entry({', '.join(parameters)}) attributes {{llvm.emit_c_interface}} {{",
        f"{f'%r:{len(results)} =' * bool(results)} call @{function.symbol}({operands}) : {function.type}",
        *(
            f"memref.store %r#{k}, %a{len(inputs) + k}[] : memref<{r}>"
            for k, r in enumerate(results)
        ),
        "return }",
    ]
    for name, op in globals_of(function).items():
        lines += [
            f"func.func {name}_address() -> index {{ %g = memref.get_global {name} : {op.type}",
            f"%p = memref.extract_aligned_pointer_as_index %g : {op.type} -> index\nreturn %p : index }}",
        ]
    return text + "\n".join(lines) + "\n"


def _call_llvm(path, texts):
    library, wrong = ctypes.CDLL(path), {}

    def descriptor(pointer, numbers):
        return (ctypes.c_int64 * (2 + len(numbers)))(pointer, pointer, *numbers)

    for number, text in enumerate(texts):

        def address_of_global(symbol, number=number):
            return ctypes.CFUNCTYPE(ctypes.c_int64)((f"p{number}_{symbol}_address", library))()

        call = Call(text, address_of_global)
        signature = call.execution.function.type
        assert not any(isinstance(type_, FloatType) for type_ in signature.inputs), (
            "pass floats in a memref"
        )
        results = [call.room(type_.size_in_bytes(LAYOUT)) for type_ in signature.results]
        arguments = [
            descriptor(call.pointer(value), value.layout.numbers)
            if isinstance(value, MemRef)
            else ctypes.c_int64(value)
            for value in call.execution.arguments
        ]
        library[f"_mlir_ciface_p{number}_entry"](
            *arguments, *(descriptor(address, [0]) for address in results)
        )
        if found := call.differences(results):
            wrong[text] = found
    return wrong


def _in_another_process(function, *arguments):
    with ProcessPoolExecutor(
        1
    ) as pool:  # a crash in native code must fail the test, not end pytest
        return pool.submit(function, *arguments).result()


def disagreements_with_llvm(texts, folder, first_passes=(), level="-O2"):
    """Maps each program whose run under LLVM differs from the interpreter's to the places that differ."""
    source = "".join(renamed(with_entry(text), number) for number, text in enumerate(texts))
    llvm = tool(
        "mlir-translate-22", "--mlir-to-llvmir", text=mlir_opt(source, *first_passes, *LOWERING)
    )
    llvm = tool("opt-22", level, "-S", text=llvm)
    tool(
        "llc-22",
        level,
        "-relocation-model=pic",
        "-filetype=obj",
        "-o",
        f"{folder}/all.o",
        text=llvm,
    )
    lib = Path(shutil.which("mlir-opt-22")).resolve().parents[1] / "lib"
    runtime = [str(next(lib.glob(f"libmlir_{name}_utils.so*"))) for name in ("c_runner", "float16")]
    tool(
        "gcc", "-shared", f"{folder}/all.o", *runtime, f"-Wl,-rpath,{lib}", "-o", f"{folder}/all.so"
    )
    return _in_another_process(_call_llvm, f"{folder}/all.so", texts)


def _call_c(path, texts):
    library, wrong = ctypes.CDLL(path), {}
    for number, text in enumerate(texts):
        call = Call(
            text,
            lambda symbol, number=number: (
                ctypes.c_int64.in_dll(library, f"p{number}_{symbol}_at").value
            ),
        )
        values = call.execution.arguments
        library[f"p{number}_f"](
            *(ctypes.c_int64(call.pointer(v) if isinstance(v, MemRef) else v) for v in values)
        )
        if found := call.differences():
            wrong[text] = found
    return wrong


def disagreements_with_c(texts, rewritten, to_c, folder):
    """As above, but it is the `rewritten` twin of each program that runs, as C++."""
    lines = "".join(renamed(text, number) for number, text in enumerate(rewritten)).splitlines(
        keepends=True
    )
    Path(folder, "all.mlir").write_text(
        "".join(sorted(lines, key=lambda line: not line.startswith("memref.global")))
    )
    includes, _, code = tool("bash", str(to_c), f"{folder}/all.mlir").partition(
        "#include <string.h>\n"
    )
    for number, text in enumerate(texts):
        for name, op in globals_of(function_named(parse(text), None)).items():
            symbol = f"p{number}_{name[1:]}"
            code += "" if op.is_constant else f"void *{symbol}_at = &{symbol};\n"
    source = f'{includes}#include <string.h>\nextern "C" {{\n{code}}}\n'
    tool(
        "g++",
        "-O1",
        "-w",
        "-shared",
        "-fPIC",
        "-x",
        "c++",
        "-",
        "-o",
        f"{folder}/all.so",
        text=source,
    )
    return _in_another_process(_call_c, f"{folder}/all.so", texts)


def can_lower(text):
    """LLVM 22 has no lowering for an allocation with a layout, or for a dealloc in another memory space."""
    return not re.search(r"memref\.alloc.*strided<|memref\.dealloc.*, 1>", text)


def has_negative_stride(text):
    """LLVM 22 marks address arithmetic `nuw`, which makes an access with such a stride poison."""
    execution, strides = prepared(text), [0]

    def noting_strides(method):
        def noted(*arguments):
            for layout in (each.layout for each in arguments if isinstance(each, MemRef)):
                strides.extend(s for size, s in zip(layout.sizes, layout.strides) if size > 1)
            return method(*arguments)

        return noted

    for name in ("load", "store", "copy", "fill"):
        setattr(execution.machine, name, noting_strides(getattr(execution.machine, name)))
    execution.finish()
    return min(strides) < 0


def disagreements_of_rewrites(inputs, outputs, folder, first_passes=()):
    """At -O2, but for the outputs whose inputs have a negative stride already."""
    wrong = {}
    for level in ("-O0", "-O2"):
        chosen = [
            output
            for given, output in zip(inputs, outputs, strict=True)
            if has_negative_stride(given) == (level == "-O0")
        ]
        Path(folder, level).mkdir()
        if chosen:
            wrong |= disagreements_with_llvm(chosen, Path(folder, level), first_passes, level)
    return wrong
