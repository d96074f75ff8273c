"""The main job runs from an installed copy, away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, tool

PIP = [sys.executable, "-m", "pip", "-q"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_copy_runs_the_main_job(route, tmp_path):
    source = shutil.copytree(
        ROOT,
        tmp_path / "source",
        ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"),
    )
    if route == "wheel":
        tool(*PIP, "wheel", *OFFLINE, "-w", tmp_path, source)
        (package,) = tmp_path.glob("*.whl")
    else:
        for step in (
            ["init", "-q"],
            ["add", "."],
            [
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.invalid",
                "commit",
                "-qm",
                "all",
            ],
        ):
            tool("git", "-C", source, *step)
        package = f"git+{source.as_uri()}"
    site = tmp_path / "site"
    tool(*PIP, "install", *OFFLINE, "--target", site, package)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"unview", "bin"}

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, text=True, capture_output=True, check=True
        )

    assert run(
        sys.executable, "-c", "import unview.reports as r; print(r.__file__)"
    ).stdout.startswith(str(site))
    done = run(
        site / "bin/unview", "opt", ROOT / "examples/concat.mlir", "--log", "-", "--log", "log.html"
    )
    assert "3 rewrites applied" in done.stderr
