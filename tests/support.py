"""What the tests share: the reference tools, and ways to run the product."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
# The console scripts of this environment come first, whether or not it is activated.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def _needs(is_there, what):
    if not is_there and os.environ.get("UNVIEW_REQUIRE_TOOLS"):
        raise RuntimeError(f"{what} is missing, and UNVIEW_REQUIRE_TOOLS is set")
    return pytest.mark.skipif(not is_there, reason=f"needs {what}")


needs_llvm = _needs(
    shutil.which("mlir-opt-22") and shutil.which("llc-22"), "mlir-22-tools and llvm-22"
)
needs_clang = _needs(shutil.which("clang-22"), "clang-22 and libclang-rt-22-dev")
needs_iree = _needs(shutil.which("iree-opt"), "iree-opt, from iree-base-compiler")
# The models are not part of the project, so a hosted CI has none. Where they are, they must be whole.
needs_shared = (
    _needs((SHARED / "models").is_dir(), "the models in ../shared")
    if SHARED.exists()
    else pytest.mark.skip(reason="needs the models and tools in ../shared")
)


def tool(*command, text=""):
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[:2000]
    return done.stdout


def mlir_opt(text, *flags):
    return tool("mlir-opt-22", "--allow-unregistered-dialect", *flags, text=text)


def unview(*args, stdin="", cwd=None):
    command = [sys.executable, "-m", "unview.cli", *map(str, args)]
    return subprocess.run(command, input=stdin, text=True, capture_output=True, cwd=cwd)


def prover_off(monkeypatch):
    from unview.analysis import Proof
    from unview.rewrites import proving

    proof = Proof(("not proved",))
    monkeypatch.setattr(proving, "check_form", lambda edit, context: None)
    monkeypatch.setattr(proving, "prove", lambda answer, edit, context: proof)
    monkeypatch.setattr(proving, "prove_together", lambda edits, context: [proof] * len(edits))


def shared_files(*patterns):
    """The files that match, to parametrize a test. Without ../shared, one case that will skip."""
    found = [path for pattern in patterns for path in sorted(SHARED.glob(pattern))]
    return found or [SHARED / patterns[0].replace("*", "each")]
