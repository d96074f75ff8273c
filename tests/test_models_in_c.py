"""Whole models reach C that gives LLVM's bytes, and the benchmark notices C that does not."""

import importlib
import shutil

import pytest
from support import ROOT, needs_llvm, needs_shared

pytestmark = [
    pytest.mark.slow,
    needs_llvm,
    needs_shared,
    pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22"),
]

# Every stage, dynamic shapes, rank-0 arguments and the deallocation helper.
MODELS = [
    ("dyn_attention_kv", "views"),
    ("dyn_concat", "casts"),
    ("dyn_flatten", "views"),
    ("mlgo_inliner_rank0", "casts"),
    ("mlgo_stateful_dealloc", "views"),
    ("op_attention_kv", "linalg"),
    ("op_gru_dealloc", "casts"),
    ("op_layer_norm", "views"),
    ("op_pad_edge", "casts"),
    ("wake_word_int8", "loops"),
    ("speech_embedding", "loops"),  # gcc 12 drops one of its nests unless that is `noipa`
]

REMEMBERING = """memref.global "private" @state : memref<4xi32> = dense<7>
func.func @step(%in: memref<4xi32>) {
  %state = memref.get_global @state : memref<4xi32>
  memref.copy %in, %state : memref<4xi32> to memref<4xi32>
  return
}
"""


@pytest.fixture
def c_models(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("c_models")


@pytest.mark.parametrize(("name", "stage"), MODELS)
def test_the_c_gives_llvms_bytes(c_models, name, stage, tmp_path):
    (model,) = c_models.chosen_models([name], [stage])
    assert c_models.outputs(model, tmp_path) == ["same"] * 3


@pytest.mark.parametrize("name", ["cnn_dynamic", "dinov2_dynamic", "whisper_decoder_dynamic"])
def test_a_dynamic_model_reaches_c_as_it_is(c_models, name, tmp_path):
    *_, arena, fixed, output, past = importlib.import_module("dynamic_models").row(name, tmp_path)
    assert (output, past) == ("same", "stops")
    assert float(arena) <= 1.3 * float(fixed)


@pytest.mark.parametrize(
    ("name", "most"), [("resnet18", 1.5e6), ("squeezenet", 0.9e6), ("minilm", 0.08e6)]
)
def test_bands_shrink_the_arena_and_keep_every_bit(c_models, name, most, tmp_path):
    (model,) = c_models.chosen_models([name], ["linalg"])
    assert c_models.outputs(model, tmp_path, ["--assume-no-alias"])[:2] == ["same"] * 2
    assert importlib.import_module("c_harness").arena_bytes(tmp_path) <= most


def test_a_wrong_state_is_noticed(c_models, monkeypatch, tmp_path):
    write_c = c_models.write_c

    def write_forgetful_c(source, folder, flags):
        source.write_text(source.read_text().replace("memref.copy %arg0", "// memref.copy %arg0"))
        write_c(source, folder, flags)

    monkeypatch.setattr(c_models, "write_c", write_forgetful_c)
    model = c_models.Model("step", "views", REMEMBERING)
    assert c_models.outputs(model, tmp_path) == ["different output"] * 3


def test_the_sanitizers_notice_a_read_past_an_argument(c_models, monkeypatch, tmp_path):
    def write_overreading_c(source, folder, flags):
        (folder / "model.h").write_text("void f(int *);\n")
        (folder / "model.c").write_text("volatile int sink;\nvoid f(int *a) { sink = a[4]; }\n")

    monkeypatch.setattr(c_models, "write_c", write_overreading_c)
    model = c_models.Model("f", "views", "func.func @f(%a: memref<4xi32>) {\n  return\n}\n")
    assert "heap-buffer-overflow" in c_models.outputs(model, tmp_path)[-1]
