"""The shape of the project."""

import ast
import functools
import importlib
import importlib.util
from collections import Counter

import pytest
from support import ROOT

LAYERS = ["ir", "analysis", "rewrites", "equivalence", "reports", "cli"]
SUBFOLDERS = {
    "ir": ["text", "dialects"],
    "analysis": ["index", "accesses", "checker", "planning"],
    "rewrites": ["passes", "lowering"],
    "equivalence": ["running", "checking", "generating", "fuzzing"],
}


def modules_in(folder):
    return sorted((ROOT / folder).rglob("*.py"))


def file_of(name):
    """The file of a module or a package with this dotted name, if it is one of ours."""
    path = ROOT.joinpath(*name.split(".")[1:])
    files = (path / "__init__.py", path.with_suffix(".py"))
    return next((file for file in files if file.is_file()), None)


@functools.cache
def imports_of(path):
    """The project's files that this one imports, inside functions too."""
    package, found = ".".join(["unview", *path.relative_to(ROOT).parent.parts]), set()
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            found |= {file_of(f"{module}.{alias.name}") or file_of(module) for alias in node.names}
        elif isinstance(node, ast.Import | ast.ImportFrom):
            assert "unview" not in ast.unparse(node), f"{path} must use a relative import"
    return found


def imports_into(folders, paths):
    """Each import by one of these files of a file in one of the folders."""
    return [
        f"{path.relative_to(ROOT)} imports {imported.relative_to(ROOT)}"
        for path in paths
        for imported in sorted(imports_of(path))
        if any(imported.is_relative_to(ROOT / folder) for folder in folders)
    ]


def reached_from(folder):
    """The folder's files, and all that they import, directly or not."""
    reached = modules_in(folder)
    for path in reached:
        reached += imports_of(path).difference(reached)
    return reached


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_up_the_list_only(layer):
    position = LAYERS.index(layer)
    assert not imports_into(LAYERS[position + 1 :], modules_in(layer))
    assert imports_into(LAYERS[:position], modules_in(layer)) or layer == "ir"


@pytest.mark.parametrize("layer", SUBFOLDERS)
def test_imports_point_up_the_subfolders_only(layer):
    present = {path.parent.name for path in (ROOT / layer).glob("*/__init__.py")}
    assert present == set(SUBFOLDERS[layer])
    folders = [f"{layer}/{name}" for name in SUBFOLDERS[layer]]
    for position, folder in enumerate(folders):
        assert not imports_into(folders[position + 1 :], modules_in(folder))


def test_the_checker_imports_nothing_that_a_pass_decides_by():
    guides = ["rewrites", "analysis/planning"]
    assert not imports_into(guides, reached_from("analysis/checker"))


def test_check_never_imports_our_passes():
    reached = reached_from("equivalence/checking")
    assert ROOT / "analysis/checker/comparison.py" in reached
    assert not imports_into(["rewrites"], reached)


@pytest.mark.parametrize("layer", LAYERS)
def test_the_public_names_exist(layer):
    package = importlib.import_module(f"unview.{layer}")
    assert all(hasattr(package, name) for name in package.__all__)


def test_a_type_name_has_one_meaning():
    """Op classes go by their dialects. The checker has an `Origin` of its own, to share no code."""
    paths = (path for layer in LAYERS for path in modules_in(layer) if "dialects" not in path.parts)
    classes = (node for path in paths for node in ast.parse(path.read_text()).body)
    names = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))
    assert {name for name, count in names.items() if count > 1 and name[0] != "_"} == {"Origin"}
