"""Runs the commands and the code in the docs, in a scratch folder that holds the examples."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SHARED, needs_iree, needs_llvm, needs_shared, tool
from unview.ir import parse
from unview.ir.text.reading import parse_split
from unview.rewrites import optimize

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(*languages):
    chosen = [page for page in PAGES if any(blocks(page, language) for language in languages)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


@pytest.fixture
def scratch(tmp_path):
    folder = shutil.copytree(ROOT / "examples", tmp_path / "project")
    shutil.copytree(ROOT / "examples", folder / "examples")
    (tmp_path / "shared").symlink_to(SHARED)
    return folder


@pages_with("python")
def test_python_samples_run(page, scratch):
    code = "\n".join(blocks(page, "python"))
    if not os.environ.get("UNVIEW_REQUIRE_TOOLS"):
        for package in re.findall(r"^from (iree|xdsl)\b", code, re.MULTILINE):
            pytest.importorskip(package)
    (scratch / "sample.py").write_text(code)
    done = subprocess.run(
        [sys.executable, "sample.py"], cwd=scratch, text=True, capture_output=True
    )
    assert done.returncode == 0, done.stderr


@needs_llvm
@needs_iree
@needs_shared
@pages_with("sh", "console")
def test_commands_run(page, scratch):
    """A `console` block may end in a finding. Installing, testing and the benchmarks have tests of their own."""
    (scratch / "example.mlir").write_text("".join(blocks(page, "mlir")[:1]))
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "".join(blocks(page, "sh"))],
        cwd=scratch,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    for command in re.findall(r"^\$ (unview .*)", "".join(blocks(page, "console")), re.MULTILINE):
        shortened = re.sub(r"--(seconds|examples) \d+", "--examples 2", command)
        done = subprocess.run(
            ["bash", "-c", shortened], cwd=scratch, text=True, capture_output=True
        )
        assert done.returncode in (0, 1, 3), done.stderr
        assert "Traceback" not in done.stderr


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


def test_the_readme_shows_the_real_output():
    module = parse(blocks(PAGES[0], "mlir")[0])
    optimize(module)
    assert blocks(PAGES[0], "text")[0] in str(module)


@needs_llvm
def test_the_example_computes_its_score_in_c(tmp_path):
    module = parse((ROOT / "examples/policy.mlir").read_text())
    optimize(module, "emitc")
    (tmp_path / "policy.c").write_text(tool("bash", ROOT / "examples/to_c.sh", text=str(module)))
    tool("cc", tmp_path / "policy.c", ROOT / "examples/policy_main.c", "-o", tmp_path / "policy")
    assert float(tool(tmp_path / "policy")) == 2 * 0.5 - 1 + 3 * 2 + 4 * 0.25
