"""Real programs from ../shared, with LLVM as the judge. benchmarks/models.py covers the three large networks too."""

import array
import math
import re
import sys
from functools import cache

import pytest
from support import SHARED, mlir_opt, needs_iree, needs_llvm, needs_shared, shared_files, tool
from unview.ir import parse
from unview.ir.dialects import memref
from unview.ir.reading import SPLIT_MARKER, parse_split
from unview.rewrites import optimize

pytestmark = [needs_shared, needs_llvm, pytest.mark.slow]

MODELS = [path.name for path in shared_files("models/*s.mlir")]
SMALL = [name for name in MODELS if not name.startswith("net_") or "squeezenet" in name]
STATIC = [name for name in SMALL if not name.startswith("dyn_")]
NOT_FOR_C = ("dyn_", "op_layer_norm", "op_gru_dealloc")


def read(name):
    return (SHARED / "models" / name).read_text()


@cache
def optimized(name, passes):
    module = parse(read(name))
    return module, optimize(module, passes)


@cache
def same_output():
    sys.path.append(str(SHARED / "tools"))
    import same_output

    return same_output


def generic(text):
    return mlir_opt(text, "--mlir-print-op-generic", "--split-input-file")


@pytest.mark.parametrize(
    "folder",
    ["cases", "models", *(f"public/{path.name}" for path in shared_files("public/*"))],
)
def test_every_file_round_trips(folder):
    paths = [
        path
        for path in sorted((SHARED / folder).rglob("*.mlir"))
        if not path.name.startswith("net_") or "squeezenet" in path.name
    ]
    texts = [path.read_text() for path in paths]
    outputs = [
        str(module) for path, text in zip(paths, texts) for module in parse_split(text, path.name)
    ]
    expected = generic(SPLIT_MARKER.join(texts))
    assert generic(SPLIT_MARKER.join(outputs)) == expected
    assert generic(SPLIT_MARKER.join(map(str, parse_split(expected, "generic")))) == expected


@needs_iree
def test_models_round_trip_as_head_prints_them_and_lose_more_than_it_removes():
    text = tool(
        "iree-opt",
        "--split-input-file",
        text=generic(SPLIT_MARKER.join(read(name) for name in SMALL if "casts" in name)),
    )
    modules = parse_split(text, "head")
    assert tool("iree-opt", "--split-input-file", text=SPLIT_MARKER.join(map(str, modules))) == text
    upstream = tool("iree-opt", "--split-input-file", "--memref-elide-reinterpret-cast", text=text)
    for module, theirs in zip(modules, upstream.split("// -----"), strict=True):
        assert optimize(module, "elide-copies").after.copies <= theirs.count("memref.copy")


@pytest.mark.parametrize(
    "name",
    [name for name in MODELS if "gru_dealloc" not in name and (name in SMALL or "casts" in name)],
)
def test_no_view_and_no_strided_copy_is_left(name):
    module, log = optimized(name, "default")
    text = str(module)
    assert log.after.views == 0
    assert all(
        value.type.is_identity
        for op in module.walk()
        if isinstance(op, memref.Copy)
        for value in op.operands
    )
    assert name.startswith("dyn_") or not re.search("divsi|remsi", text)
    assert not re.search(
        r"arith\.(addi|subi) .*%c0\b.*index|arith\.muli .*%c1\b.*index",
        text.replace("arith.subi %c0", ""),
    )
    constants = re.findall(r"arith\.constant (.*)", text)
    assert len(constants) == len(set(constants))


@pytest.mark.parametrize(
    ("name", "share"), [("net_squeezenet.casts.mlir", 0.21), ("net_densenet121.casts.mlir", 0.30)]
)
def test_bytes_allocated_fall(name, share):
    log = optimized(name, "default")[1]
    assert log.before.bytes_allocated - log.after.bytes_allocated == sum(
        remark.bytes_saved for remark in log.applied
    )
    assert log.after.bytes_allocated <= (1 - share) * log.before.bytes_allocated
    assert not any(remark.assumptions for remark in log.remarks)


@pytest.mark.parametrize("name", STATIC)
def test_compiled_output_is_the_same(name):
    passes = "default" if "casts" in name else "emitc"
    assert same_output().compare(read(name), str(optimized(name, passes)[0])) == {"entry": "same"}


@pytest.mark.parametrize("name", [name for name in SMALL if name.startswith(NOT_FOR_C)])
def test_what_blocks_c_is_named(name):
    blockers = [
        remark for remark in optimized(name, "emitc")[1].missed if remark.pass_name == "check-emitc"
    ]
    assert blockers
    assert all(remark.location.line for remark in blockers)


RUN_C = """
import array, ctypes, resource, sys, threading
library, *files = sys.argv[1:]
buffers = [bytearray(open(file, "rb").read()) for file in files]
threading.stack_size(1 << 30)  # every buffer is on the stack
call = threading.Thread(target=ctypes.CDLL(library).entry, args=[(ctypes.c_char * len(b)).from_buffer(b) for b in buffers])
call.start(), call.join()
for file, buffer in zip(files, buffers):
    open(file, "wb").write(buffer)
"""


@pytest.mark.parametrize(
    "name", [name for name in STATIC if "views" in name and not name.startswith(NOT_FOR_C)]
)
def test_compiled_c_matches_the_original_under_llvm(name, tmp_path):
    module, log = optimized(name, "emitc")
    assert not [remark for remark in log.missed if remark.pass_name == "check-emitc"]
    (tmp_path / "model.mlir").write_text(str(module))
    source = tool("bash", SHARED / "tools/to_c.sh", tmp_path / "model.mlir").replace(
        "void entry(", 'extern "C" void entry('
    )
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
        tmp_path / "c.so",
        text=source,
    )
    reference = same_output()
    (function,) = reference.callable_functions(read(name))
    call, buffers = reference.bind(
        reference.build(
            reference.with_entries(read(name), [function]), tmp_path / "llvm.so", "-O1"
        ),
        function,
    )
    files = [tmp_path / f"{k}.bin" for k in range(len(buffers))]
    for file, buffer in zip(files, buffers):
        file.write_bytes(buffer)
    call()
    tool(sys.executable, "-c", RUN_C, tmp_path / "c.so", *files)
    for file, expected in zip(files, buffers):
        found = array.array(expected.typecode, file.read_bytes())
        assert found.tobytes() == expected.tobytes() or all(
            math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-6) for a, b in zip(found, expected)
        )


@pytest.mark.parametrize("model", ["op_attention_kv", "mlgo_regalloc", "net_squeezenet"])
def test_the_linalg_stage_saves_what_the_loop_stage_does(model):
    logs = [optimized(f"{model}.{stage}.mlir", "default")[1] for stage in ("linalg", "views")]
    on_linalg, on_loops = (log.before.bytes_allocated - log.after.bytes_allocated for log in logs)
    assert on_linalg >= on_loops > 0


@pytest.mark.parametrize(
    ("path", "most_bytes"),
    [
        ("models/net_squeezenet.linalg.mlir", 4e6),
        ("models/net_squeezenet.views.mlir", 4e6),
        ("models/net_resnet50.linalg.mlir", 5e6),
        ("deployed/gpt2_decode.mlir", 1e6),
        ("deployed/minilm.mlir", 1.5e6),
        ("deployed/speech_embedding.mlir", 0.1e6),
    ],
)
def test_few_bytes_are_moved_and_the_peak_does_not_rise(path, most_bytes):
    sys.path.append(str(SHARED / "tools"))
    from memory_use import measure

    text = (SHARED / path).read_text()
    optimize(module := parse(text), assume_no_alias=True)
    before, after = measure(text), measure(str(module))
    assert after.moved <= most_bytes < before.moved
    assert after.peak <= before.peak
