"""The shape of the project."""

import ast
import importlib

import pytest
from support import ROOT

LAYERS = ["ir", "analysis", "rewrites", "equivalence", "reports", "cli"]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_up_the_list_only(layer):
    imported = set()
    for path in (ROOT / layer).rglob("*.py"):
        depth = len(path.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                imported |= (
                    {node.module.partition(".")[0]}
                    if node.module
                    else {alias.name for alias in node.names}
                )
            elif isinstance(node, ast.Import | ast.ImportFrom):
                assert "unview" not in ast.unparse(node), f"{path} must use a relative import"
    assert imported <= set(LAYERS[: LAYERS.index(layer)])
    assert imported or layer == "ir"


@pytest.mark.parametrize("layer", LAYERS)
def test_the_public_names_exist(layer):
    package = importlib.import_module(f"unview.{layer}")
    assert all(hasattr(package, name) for name in package.__all__)
