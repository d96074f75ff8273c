import math
import os
import shlex
import shutil
import subprocess
import sys
import time
from functools import partial

import pytest
from planted import PLANTED
from support import needs_iree, prover_off, unview
from unview.equivalence import Program, assert_refines, fuzz, programs
from unview.equivalence.fuzzing.batches import Batcher
from unview.equivalence.fuzzing.campaign import BATCH_SIZE, generate, generate_for_tools
from unview.equivalence.fuzzing.subjects import OwnPasses, Tool, try_program
from unview.ir.dialects import memref
from unview.rewrites import pattern


def script(body):
    """A tool that has the program in `text`."""
    return shlex.join(
        [sys.executable, "-S", "-c", f"import os, re, sys\ntext = sys.stdin.read()\n{body}"]
    )


@pytest.fixture(scope="module")
def first_500():
    return [
        program for batch in range(500 // BATCH_SIZE) for program in generate(programs(), 0, batch)
    ]


@pytest.mark.parametrize("name", PLANTED)
@pytest.mark.slow
def test_each_planted_bug_is_found_within_500_examples(name, monkeypatch, first_500):
    prover_off(monkeypatch)
    failures = (try_program(program, OwnPasses([PLANTED[name]])).failure for program in first_500)
    assert any(failure and failure.kind == "wrong output" for failure in failures)


@pytest.mark.slow
def test_a_finding_is_shrunk_and_fails_from_pytest_too(monkeypatch):
    prover_off(monkeypatch)
    planted = [next(iter(PLANTED.values()))]
    findings = fuzz(planted, examples=50).findings
    assert findings and all(finding.program.count("\n") < 20 for finding in findings)
    with pytest.raises(AssertionError, match="wrong output"):
        for program in generate(programs(), 0, 0):
            assert_refines(program, planted)


def test_a_pattern_that_raises_is_a_crash():
    @pattern("broken", root=memref.Copy)
    def broken(op, draft):
        raise KeyError("oops")

    (finding,) = fuzz([broken], examples=10).findings
    assert (finding.kind, "oops" in finding.message, finding.program.count("memref.copy")) == (
        "crash",
        True,
        1,
    )


@pytest.mark.slow
def test_one_kind_of_finding_does_not_hide_another(tmp_path):
    tool = script(
        "if 'memref.transpose' in text: os.abort()\n"
        "if 'memref.expand_shape' in text: sys.exit('error: no expansions here')\n"
        "if 'memref.collapse_shape' in text: text += '}'\n"
        "print(re.sub('memref.copy.*', '', text))"
    )
    campaign = fuzz(
        against=tool, examples=50, strategy=partial(programs, elements=["i32"]), out=tmp_path
    )
    assert {finding.kind for finding in campaign.findings} == {
        "crash",
        "error",
        "invalid output",
        "wrong output",
    }
    assert sorted(tmp_path.glob("*.mlir")) == sorted(finding.path for finding in campaign.findings)


@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_a_hang_is_a_finding_and_leaves_no_process(tmp_path):
    ids = tmp_path / "ids"
    tool = shlex.join(["sh", "-c", f"sleep 600 & echo $! >> {shlex.quote(str(ids))}; wait"])
    (finding,) = fuzz(against=tool, examples=1, timeout=0.3).findings
    assert finding.kind == "hang"

    def survivors():
        states = subprocess.run(
            ["ps", "-o", "stat=", "-p", ",".join(ids.read_text().split())], capture_output=True
        )
        return [state for state in states.stdout.split() if not state.startswith(b"Z")]

    for _ in range(100):
        time.sleep(0.1 * bool(survivors()))
    assert not survivors()


@pytest.mark.slow
def test_a_saved_finding_stands_alone(tmp_path):
    out = tmp_path / "it's here"
    done = unview(
        "fuzz", "--against", "sed /[.]store/d", "--examples", 8, "--out", out, cwd=tmp_path
    )
    assert done.returncode == 1
    assert os.listdir(tmp_path) == [out.name]
    path = next(out.glob("*.mlir"))
    lines = path.read_text().splitlines()
    assert f"{path}:1:1: wrong output: " in done.stderr
    assert lines[0].startswith("// args:") and "format 1" in lines[2]
    again = subprocess.run(
        lines[3].removeprefix("// reproduce: "), shell=True, capture_output=True, text=True
    )
    assert (again.returncode, "refuted" in again.stderr) == (1, True)


def test_the_promise_of_no_alias_is_saved_with_a_finding(monkeypatch, tmp_path):
    done = unview("fuzz", "--against", "true", "--examples", 1, "--assume-no-alias", cwd=tmp_path)
    assert done.returncode == 1
    assert (
        "| unview check --assume-no-alias "
        in next((tmp_path / "findings").glob("*.mlir")).read_text()
    )

    monkeypatch.setattr(OwnPasses, "rewrite", lambda self, text, before, trial: None)
    (finding,) = fuzz(examples=1, assume_no_alias=True).findings
    assert (
        "unview opt -p default --assume-no-alias FILE | unview check --assume-no-alias FILE -"
        in finding.program
    )


def test_a_program_whose_arguments_overlap_is_not_held_against_the_promise():
    text = """// args: arg1:in=arg0
    func.func @f(%a: memref<1xi32>, %b: memref<1xi32>, %x: i32) -> i32 {
      %c0 = arith.constant 0 : index
      %t = memref.alloc() : memref<1xi32>
      memref.copy %a, %t : memref<1xi32> to memref<1xi32>
      memref.store %x, %b[%c0] : memref<1xi32>
      %y = memref.load %t[%c0] : memref<1xi32>
      return %y : i32
    }"""
    trial = try_program(Program(text), OwnPasses("default", assume_no_alias=True))
    assert (trial.failure, trial.undecided) == (None, "the program breaks the assumption no-alias")


@pytest.mark.slow
def test_the_same_seed_gives_the_same_run_in_any_number_of_processes(tmp_path):
    runs = [
        unview(
            "fuzz",
            "-p",
            "fold-views",
            "--examples",
            60,
            "--seed",
            seed,
            "--jobs",
            jobs,
            cwd=tmp_path,
        ).stderr
        for seed, jobs in ((5, 1), (5, 2), (6, 1))
    ]
    assert "60 programs" in runs[0] and "fold-access" in runs[0]
    assert runs[0] == runs[1] != runs[2].replace("seed 6", "seed 5")


@pytest.mark.slow
def test_a_campaign_on_a_dask_cluster_is_the_same_campaign():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "processes": True,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        campaign = fuzz("fold-views", examples=60, executor=client.get_executor(), jobs=2)
    assert campaign == fuzz("fold-views", examples=60)


def test_output_that_cannot_be_run_is_counted_and_is_no_finding(tmp_path):
    done = unview(
        "fuzz", "--against", "sed 's/^  return/  gpu.barrier\\n&/'", "--examples", 3, cwd=tmp_path
    )
    assert done.returncode == 3
    assert "3  gpu.barrier has no known meaning" in done.stderr


@needs_iree
@pytest.mark.slow
def test_the_load_that_upstream_miscompiles_is_found():
    upstream = Tool.from_command("iree-opt --memref-elide-reinterpret-cast", timeout=120)
    batcher = Batcher.for_tool(upstream)
    batches = (list(generate_for_tools({"views": 1}, 0, batch, False)) for batch in range(10))
    trials = (trial for batch in batches for _, trial in batcher.try_programs(batch, math.inf))
    # Where no copy is gone, only loads were rewritten.
    assert any(
        trial.failure and trial.failure.kind == "wrong output" and not trial.removed
        for trial in trials
    )
