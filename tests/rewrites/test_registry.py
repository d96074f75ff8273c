"""Passes by name: registered in the program or installed, their options, and `--verify-each`."""

import os
import subprocess
import sys

import pytest
from support import ROOT, unview
from unview.ir import InputError, parse
from unview.ir.dialects import memref
from unview.rewrites import Pass, PipelineError, Refusal, optimize, pattern, register_pass, registry
from unview.rewrites.pipeline import resolve

CONCAT = ROOT / "examples/concat.mlir"
FLAG = pattern("flag", memref.Copy)(lambda copy, builder: Refusal("flagged", "a copy"))


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "PASSES", dict(registry.PASSES))


@pytest.fixture
def calls():
    seen = []

    @register_pass("tuned")
    def tuned(size=4, *, ratio: float = 1, label: "str | None" = None, is_fast=False):
        if size < 0:
            raise ValueError("the size is negative")
        seen.append((size, ratio, label, is_fast))
        return FLAG

    return seen


@pytest.mark.parametrize("source", [FLAG, [FLAG], Pass("other", [FLAG]), lambda: FLAG])
def test_a_registered_pass_runs_under_its_name(source):
    assert register_pass("mine")(source) is source
    log = optimize(parse(CONCAT.read_text()), "mine,cleanup")
    assert [(remark.pass_name, remark.code) for remark in log.missed] == [("mine", "flagged")] * 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tuned", (4, 1, None, False)),
        ("tuned{size=8 ratio=0.5 label=abc is-fast}", (8, 0.5, "abc", True)),
        ('tuned{ label="a, b}" size=2 },cleanup', (2, 1, "a, b}", False)),
        ("""tuned{label='say "x=1"',is-fast=0}""", (4, 1, 'say "x=1"', False)),
        ("tuned{label=12}", (4, 1, "12", False)),
        ('tuned{label=""}', (4, 1, "", False)),
    ],
)
def test_options_reach_the_factory_with_their_types(text, expected, calls):
    resolve(text)
    assert calls == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tuned{size=big}", "the option size of tuned is an integer, not 'big'"),
        ("tuned{size=1.5}", "is an integer"),
        ("tuned{ratio=nan}", "is a number"),
        ("tuned{is-fast=2}", "is true or false"),
        ("tuned{label}", "needs a value: {label=STR}"),
        ("tuned{sise=1}", "did you mean 'size'"),
        ("tuned{size=-1}", "tuned: the size is negative"),
        ('tuned{label="open}', "cannot read the list of passes"),
        ('tuned{label="a"b}', "cannot read the options of tuned"),
        ("tunde", "did you mean 'tuned'"),
    ],
)
def test_a_bad_option_says_what_is_wrong(text, message, calls):
    with pytest.raises(PipelineError) as caught:
        resolve(text)
    assert message in str(caught.value)


def test_an_option_without_a_default_is_required():
    @register_pass("sized")
    def sized(size: int):
        return FLAG

    with pytest.raises(PipelineError, match="needs the option"):
        resolve("sized")


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("cleanup", FLAG, "is taken"),
        ("default", FLAG, "is taken"),
        ("a,b", FLAG, "letters, digits"),
        ("mine", "cleanup", "a str is not a Pass"),
        ("mine", lambda sizes=(1, 2): FLAG, "'sizes' of the pass mine cannot be an option"),
        ("mine", lambda: None, "must return a Pass"),
    ],
)
def test_a_bad_registration_is_an_error(name, source, message):
    with pytest.raises(PipelineError, match=message):
        register_pass(name)(source)
        resolve(name)


PLUGIN = '''
from unview.ir.dialects import memref
from unview.rewrites import Refusal, pattern, register_pass, driver

def flag_copies(code="flagged"):
    """name each copy"""
    return pattern("flag", memref.Copy)(lambda copy, builder: Refusal(code, "a copy"))

@register_pass("described", "has a summary", options={"size": "how many"})
def described(size=1):
    return []

def break_ir():
    """stands for a fault in the driver, which is what --verify-each is for"""
    run = driver.Driver.run
    def run_and_break(self):
        remarks = run(self)
        if self.pass_.name == "break-ir":
            copy = next(op for op in self.context.module.walk() if isinstance(op, memref.Copy))
            copy.set_operands([copy.source, copy.target.op.source])
        return remarks
    driver.Driver.run = run_and_break
    return []
'''
ENTRY_POINTS = """[unview.passes]
flag-copies = tiny_passes:flag_copies
described = tiny_passes:described
break-ir = tiny_passes:break_ir
broken = tiny_broken:anything
cleanup = tiny_passes:flag_copies
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A distribution laid out as an installer leaves it, on the path of each new process."""
    metadata = tmp_path / "tiny_passes-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: tiny-passes\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    (tmp_path / "tiny_passes.py").write_text(PLUGIN)
    (tmp_path / "tiny_broken.py").write_text("import no_such_dependency")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_an_installed_pass_runs_with_options(installed):
    done = unview("opt", CONCAT, "-p", "described,flag-copies{code=seen}", "--log", "-")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("remark: missed: a copy") == 3
    assert "seen" in done.stderr


def test_the_list_has_installed_passes_and_warns_of_broken_ones(installed):
    done = unview("opt", "--list-passes")
    assert done.returncode == 0
    assert "  flag-copies       name each copy\n    {code=STR}\n" in done.stdout
    assert "  described         has a summary\n    {size=INT}  how many\n" in done.stdout
    broken, shadowing = done.stderr.splitlines()
    assert "warning: cannot load the pass 'broken'" in broken
    assert "the name 'cleanup' is taken" in shadowing


def test_a_plugin_that_fails_to_load_gives_a_message(installed):
    done = unview("opt", CONCAT, "-p", "broken")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == (
        "unview: error: cannot load the pass 'broken' from tiny_broken:anything: "
        "ModuleNotFoundError: No module named 'no_such_dependency'\n"
    )


def test_built_in_names_load_no_plugin(installed):
    probe = "import sys, unview.rewrites as r; r.pipeline.resolve('default'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert "unview.rewrites.registry" in loaded
    assert not {"tiny_passes", "importlib.metadata"} & set(loaded)


def test_the_fuzzer_takes_an_installed_pass_in_its_workers(installed, tmp_path):
    passes = "flag-copies{code=seen}"
    done = unview("fuzz", "-p", passes, "--examples", 10, "--jobs", 2, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "  seen\n" in done.stderr


def test_verify_each_names_the_pass_and_the_op(installed):
    done = unview("opt", CONCAT, "-p", "cleanup,break-ir,cleanup", "--verify-each")
    assert (done.returncode, done.stdout) == (2, "")
    expected = "concat.mlir:4:3: error: the IR is not valid after the pass 'break-ir': memref.copy"
    assert expected in done.stderr


def test_verify_each_accepts_the_built_in_passes_and_blames_none_for_its_input():
    module = parse(CONCAT.read_text())
    assert optimize(module, "emitc", verify_each=True).applied
    module.body.first.entry.last.detach()
    with pytest.raises(InputError, match="terminator") as caught:
        optimize(module, verify_each=True)
    assert "after the pass" not in str(caught.value)
