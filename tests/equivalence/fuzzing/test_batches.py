import math
import random
import shlex
import sys
from collections import Counter

import pytest
from support import needs_llvm, unview
from unview.equivalence import Program, fuzz
from unview.equivalence.fuzzing import changes, subjects
from unview.equivalence.fuzzing.batches import Batcher
from unview.equivalence.fuzzing.schedule import Schedule, choose_features
from unview.equivalence.fuzzing.subjects import Tool
from unview.ir import parse

# It acts on the word in each part's comment, and notes each call in the file that it is given.
SPLITTING_TOOL = r"""
import os, sys, time
open(sys.argv[1], "a").write(".")
parts, status, line = sys.stdin.read().split("// -----\n"), 0, 1
for number, part in enumerate(parts):
    print("// -----\n" if number else "", end="", flush=sys.argv[2] == "eager")
    if "crash" in part: os.kill(os.getpid(), 9)
    if "hang" in part: time.sleep(600)
    if "reject" in part:
        status = 1
        print(f"<stdin>:{line + 1}:1: error: cannot do {part.split()[4]}", file=sys.stderr)
    elif "wrong" in part or ("crowded" in part and len(parts) > 1):
        print(part.replace("addi", "subi"))
    else:
        print(part)
    line += part.count("\n") + 1
sys.exit(status)
"""


def program(word):
    return Program(f"""// args: 3
    // {word}
    func.func @f(%x: i32) -> i32 {{
      %y = arith.addi %x, %x : i32
      return %y : i32
    }}
    """)


def failures_and_calls(words, tmp_path, output="eager", timeout=60):
    """The kind of failure of each word's program, and how often the tool was started."""
    calls = tmp_path / "calls"
    tool = Tool((sys.executable, "-S", "-c", SPLITTING_TOOL, str(calls), output), timeout)
    batcher = Batcher(tool, tool.words, start_seconds=timeout)
    done = batcher.try_programs([program(word) for word in words], math.inf)
    kinds = Counter((p.text.split()[4], t.failure and t.failure.kind) for p, t in done)
    return kinds, len(calls.read_text())


def test_a_batch_is_one_call_and_an_unchanged_program_is_not_run(tmp_path, monkeypatch):
    monkeypatch.delattr(subjects, "reference_run")
    assert failures_and_calls(["fine"] * 20, tmp_path) == ({("fine", None): 20}, 1)


@pytest.mark.parametrize(("output", "most_calls"), [("eager", 4), ("at the end", 14)])
def test_a_crash_is_traced_to_its_program(tmp_path, output, most_calls):
    words = ["fine"] * 25 + ["crash"] + ["fine"] * 13 + ["wrong"]
    kinds, calls = failures_and_calls(words, tmp_path, output)
    assert kinds == {("fine", None): 38, ("crash", "crash"): 1, ("wrong", "wrong output"): 1}
    assert calls <= most_calls


def test_a_hang_is_traced_to_its_program(tmp_path):
    kinds, _ = failures_and_calls(["fine", "hang", "fine"], tmp_path, timeout=1)
    assert kinds == {("fine", None): 2, ("hang", "hang"): 1}


def test_each_kind_of_rejection_costs_one_more_call(tmp_path):
    kinds, calls = failures_and_calls(["reject_this", "fine", "reject_that"] * 10, tmp_path)
    assert kinds == {("reject_this", "error"): 10, ("reject_that", "error"): 10, ("fine", None): 10}
    assert calls == 3


def test_a_tool_that_always_crashes_is_called_about_once_for_each_program(tmp_path):
    kinds, calls = failures_and_calls(["crash"] * 12, tmp_path)
    assert kinds == {("crash", "crash"): 12} and calls <= 14


def test_a_failure_that_needs_company_is_no_finding(tmp_path):
    assert failures_and_calls(["crowded"] * 2, tmp_path)[0] == {("crowded", None): 2}


def test_a_tool_that_cannot_split_gets_one_program_at_a_time():
    assert Batcher.for_tool(Tool.from_command("cat", 60)) is None
    assert Batcher.for_tool(Tool.from_command("sh -c cat", 60))
    campaign = fuzz(against="cat", examples=5)
    assert (campaign.programs, campaign.findings) == (5, [])


def test_one_at_a_time_and_the_warning_that_nothing_was_rewritten(tmp_path):
    tool = shlex.join(["sh", "-c", "printf . >> calls; cat"])
    done = unview("fuzz", "--against", tool, "--examples", 5, "--one-at-a-time", cwd=tmp_path)
    assert (done.returncode, (tmp_path / "calls").read_text()) == (0, ".....")
    assert done.stderr.splitlines()[-1].startswith("warning: no program was rewritten")


@needs_llvm
def test_reprinting_is_no_rewrite():
    campaign = fuzz(against="mlir-opt-22", examples=50)
    assert (campaign.programs, campaign.rewritten, campaign.findings) == (50, 0, [])


@pytest.mark.slow
@needs_llvm
def test_a_seed_gives_the_same_run_of_a_tool_in_any_number_of_processes(tmp_path):
    tool = "mlir-opt-22 --pass-pipeline='builtin.module(func.func(cse))'"
    arguments = ["--against", tool, "--assume-no-alias", "--examples", 110]
    one, many = (unview("fuzz", *arguments, "--jobs", jobs, cwd=tmp_path) for jobs in (1, 3))
    assert one.stderr == many.stderr
    assert "110 programs" in one.stderr and " 0 rewritten" not in one.stderr


def test_features_that_are_rewritten_are_drawn_most_and_the_rest_still_are():
    schedule, generator = Schedule("abcdefghij"), random.Random(0)
    assert schedule.weights_for(2) is None
    for batch in range(10):
        drawn = [choose_features(schedule.weights_for(batch), generator) for _ in range(50)]
        schedule.record((features, float("c" in features)) for features in drawn)
    weights = schedule.weights_for(10)
    assert weights["c"] > 0.5 and min(weights.values()) >= 0.02


BEFORE = """func.func @f(%m: memref<4xf32>, %i: index, %j: index) {
  %one = arith.constant 1 : index
  %two = arith.addi %one, %one : index
  %zero = arith.constant 0.0 : f32
  %unused = memref.load %m[%i] : memref<4xf32>
  memref.store %zero, %m[%two] : memref<4xf32>
  memref.store %zero, %m[%i] : memref<4xf32>
  return
}"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("%zero", "%cst", (True, False, False)),
        ("0.0", "-0.0", (False, False, False)),
        ("arith.addi %one, %one", "arith.constant 2", (False, False, False)),
        ("%unused =", "//", (False, False, False)),
        ("%m[%i]", "%m[%j]", (False, True, False)),
        ("memref.store %zero, %m[%i]", "//", (False, True, True)),
    ],
)
def test_what_counts_as_the_same_as_rewritten_and_as_restructured(old, new, expected):
    pair = parse(BEFORE), parse(BEFORE.replace(old, new))
    verdicts = changes.is_same(*pair), changes.is_rewritten(*pair), changes.is_restructured(*pair)
    assert verdicts == expected
