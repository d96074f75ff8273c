"""docs/refusals.md has an entry for every code, and each entry's example gives that code."""

import ast
import re

import pytest
from support import ROOT, mlir_opt, needs_llvm
from unview.analysis.outcomes import MAX_DIM, NO_ALIAS, VIEW_WITHIN_BASE
from unview.ir import parse
from unview.rewrites import optimize
from unview.rewrites.passes.elide_copies import KEPT_CONTIGUOUS

PAGE = (ROOT / "docs/refusals.md").read_text()
ENTRIES = {
    code: (language, example)
    for code, language, example in re.findall(
        r"^### `([\w-]+)`\n\n\w.*?^```(\w+)\n(.*?)^```", PAGE, re.M | re.S
    )
}


def _codes_in_source():
    for path in (*ROOT.glob("analysis/**/*.py"), *ROOT.glob("rewrites/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            match node:
                case ast.Call(ast.Name("Refusal" | "Obstacle"), [ast.Constant(code), *_]):
                    yield code


def test_the_page_has_exactly_the_codes_of_the_source():
    assert ENTRIES.keys() == {
        *_codes_in_source(),
        KEPT_CONTIGUOUS,
        "index-overflow",
        VIEW_WITHIN_BASE,
        NO_ALIAS,
        MAX_DIM,
    }


@pytest.mark.parametrize("code", ENTRIES)
def test_the_example_gives_its_code(code):
    language, example = ENTRIES[code]
    if language == "python":
        names = {}
        exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1] + example, names)
        log = names["log"]
    else:
        passes = re.match(r"// passes: (.*)", example)[1]
        log = optimize(
            parse(example),
            passes,
            assume_no_alias="// flags: --assume-no-alias" in example,
            no_assume="// flags: --no-assume" in example,
        )
    found = {remark.code for remark in log.missed} | {
        name for remark in log.applied for name in remark.assumptions
    }
    assert found == {code}


@needs_llvm
def test_the_examples_are_valid_mlir():
    # The example of an op in an unknown custom form is one that mlir-opt cannot read.
    examples = [
        text
        for code, (language, text) in ENTRIES.items()
        if language == "mlir" and code != "opaque-use"
    ]
    mlir_opt("// -----\n".join(examples), "--split-input-file")
