"""Runs the commands and the code in the docs, in a scratch folder that holds the examples."""

import ast
import importlib
import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SHARED, needs_iree, needs_llvm, needs_shared, tool
from unview.ir import Operation, dialects
from unview.ir.reading import parse_split
from unview.reports.summary import method_meaning

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PATTERN_PAGE = ROOT / "docs/writing-a-pattern.md"
PROOF_PAGE = ROOT / "docs/checker.md"
needs_pyright = pytest.mark.skipif(
    not (shutil.which("pyright") or os.environ.get("UNVIEW_REQUIRE_TOOLS")), reason="needs pyright"
)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(*languages):
    chosen = [page for page in PAGES if any(blocks(page, language) for language in languages)]
    campaigns = [pytest.mark.slow]  # the samples of that page fuzz, also on a cluster
    cases = (
        pytest.param(page, id=page.stem, marks=campaigns * (page.stem == "equivalence"))
        for page in chosen
    )
    return pytest.mark.parametrize("page", list(cases))


@pytest.fixture
def scratch(tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "project")
    shutil.copytree(ROOT / "examples", folder / "examples")
    (tmp_path / "shared").symlink_to(SHARED)
    return folder


@pages_with("python")
def test_python_samples_run(page, scratch):
    """A comment after `print(...)` is a line of the output."""
    code = "\n".join(blocks(page, "python"))
    if not os.environ.get("UNVIEW_REQUIRE_TOOLS"):
        for package in re.findall(r"^from (iree|xdsl)\b", code, re.MULTILINE):
            pytest.importorskip(package)
    (scratch / "sample.py").write_text(code)
    done = subprocess.run(
        [sys.executable, "sample.py"], cwd=scratch, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    for line in re.findall(r"^ *print\(.*\)  # (.*)", code, re.MULTILINE):
        assert line in done.stdout.splitlines()


def shows(shown, output):
    """Whether `output` is the text that is shown, in which a line of `...` stands for any lines."""
    lines = shown.splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*" if line == "...\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, output) is not None


def test_shown_output_must_match_line_by_line():
    assert shows("a\n...\nd\n", "a\nb\nc\nd\n")
    assert not shows("a\n...\nd\n", "a\nb\nd\ne\n")
    assert not shows("a\n", "a\nb\n")


@needs_llvm
@needs_iree
@needs_shared
@pages_with("sh", "console")
def test_commands_run(page, scratch):
    """A `console` block gives the output that it shows, and a `c` block is in `model.h`.

    Installing, testing and the benchmarks have tests of their own.
    """
    (scratch / "example.mlir").write_text("".join(blocks(page, "mlir")[:1]))
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "".join(blocks(page, "sh"))],
        cwd=scratch,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    for declaration in blocks(page, "c"):
        assert declaration in (scratch / "model.h").read_text()
    for turn in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, _, shown = turn.partition("\n")
        if command.startswith("pip "):
            continue
        is_campaign = command.startswith("unview fuzz") and not shown
        if is_campaign:
            command = re.sub(r"--(seconds|examples) \d+", "--examples 2", command)
        output = subprocess.run(
            ["bash", "-c", f"({command}) 2>&1"], cwd=scratch, text=True, capture_output=True
        ).stdout
        assert "\n2 programs, " in f"\n{output}" if is_campaign else shows(shown, output), output


@each_page
def test_mlir_parses_and_links_lead_somewhere(page):
    for text in blocks(page, "mlir"):
        assert parse_split(text, page.name)
    for target, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@each_page
def test_the_paths_that_a_page_names_exist(page):
    folders = "ir|analysis|rewrites|equivalence|reports|cli|tests|benchmarks|examples|docs"
    paths = re.findall(rf"(?<![\w/.-])(?:{folders})/[\w/.-]*[\w/]", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


@needs_pyright
def test_the_pattern_samples_have_the_right_types(tmp_path):
    (tmp_path / "sample.py").write_text("\n".join(blocks(PATTERN_PAGE, "python")))
    (tmp_path / "unview").symlink_to(ROOT)
    rules = ["MissingParameterType", "UnknownParameterType", "UnknownVariableType"]
    config = {"include": ["sample.py"]} | {f"report{rule}": "error" for rule in rules}
    (tmp_path / "pyrightconfig.json").write_text(json.dumps(config))
    report = json.loads(tool("pyright", "--outputjson", "--project", tmp_path))
    assert (report["summary"]["filesAnalyzed"], report["generalDiagnostics"]) == (1, [])


def test_the_pattern_samples_use_exported_names_only():
    nodes = list(ast.walk(ast.parse("\n".join(blocks(PATTERN_PAGE, "python")))))
    assert not any(isinstance(node, ast.Import) for node in nodes)
    for node in nodes:
        match node:
            case ast.ImportFrom(package, names):
                assert package.count(".") == 1 or package == dialects.__name__
                exported = importlib.import_module(package).__all__
                assert {alias.name for alias in names} <= set(exported)
            case ast.Attribute(ast.Name(dialect), name) if dialect in dialects.__all__:
                assert issubclass(getattr(getattr(dialects, dialect), name), Operation)


def imported_by(module):
    """The modules of ours that `module` takes names from, looking through packages."""
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = importlib.import_module(
                "." * node.level + (node.module or ""), module.__package__
            )
            for alias in node.names:
                thing = getattr(source, alias.name)
                is_passed_on = inspect.ismodule(thing) or hasattr(source, "__path__")
                yield (inspect.getmodule(thing) or source) if is_passed_on else source


def trusted_files():
    section = PROOF_PAGE.read_text().partition("## Trusted files")[2]
    for folder, files in re.findall(r"^\| `([\w/]+/)` \| (.*?) \|", section, re.MULTILINE):
        if files == "all":
            yield from (ROOT / folder).rglob("*.py")
        else:
            yield from (ROOT / folder / name for name in re.findall(r"`(.*?)`", files))


def test_all_that_the_proofs_import_is_listed_as_trusted():
    reached = [
        importlib.import_module(f"unview.analysis.checker.{path.stem}")
        for path in (ROOT / "analysis/checker").glob("[!_]*.py")
    ]
    for module in reached:
        reached += set(imported_by(module)).difference(reached)
    needed = {Path(module.__file__).resolve() for module in reached}
    trusted = set(trusted_files())
    assert ROOT / "analysis/index/relations.py" in needed
    assert needed - trusted == set()
    assert [path for path in trusted if not path.exists()] == []


def test_each_method_of_proof_is_explained():
    source = "".join(path.read_text() for path in (ROOT / "analysis/checker").glob("*.py"))
    methods = set(re.findall(r'method="([\w-]+)"', source))
    assert methods == {"checker", "promote-rank0"}
    logs = (ROOT / "docs/logs.md").read_text()
    for method in methods:
        assert f"| `{method}` | {method_meaning(method).capitalize()}. |" in logs


def test_the_readme_shows_the_real_example():
    assert blocks(PAGES[0], "mlir")[0] in (ROOT / "examples/window.mlir").read_text()


@needs_llvm
def test_the_example_computes_its_score_in_c(tmp_path):
    tool("unview", "to-c", ROOT / "examples/policy.mlir", "-o", tmp_path / "policy.c")
    sources = (tmp_path / "policy.c", ROOT / "examples/policy_main.c")
    tool("cc", "-I", tmp_path, *sources, "-o", tmp_path / "policy")
    assert float(tool(tmp_path / "policy")) == 2 * 0.5 - 1 + 3 * 2 + 4 * 0.25
