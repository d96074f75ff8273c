"""docs/refusals.md has an entry for every code, and each entry's example gives that code."""

import ast
import re

import pytest
from c_driver import converted
from support import ROOT, mlir_opt, needs_llvm
from unview.analysis.outcomes import MAX_DIM, NO_ALIAS, VIEW_WITHIN_BASE
from unview.ir import parse
from unview.rewrites import optimize
from unview.rewrites.advice import advice_for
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
    examples = [text for language, text in ENTRIES.values() if language == "mlir"]
    mlir_opt("// -----\n".join(examples), "--split-input-file")


NAMES_A_COMMAND = [
    code for code in ENTRIES if re.search(r"mlir-opt|--[a-z]|-p\b|to-c|max-dim", advice_for(code))
]


def _follow(code):
    """The log of a code's example, once what its advice says has been done."""
    advice, text = advice_for(code), ENTRIES[code][1]
    if ENTRIES[code][0] == "python":
        names = {"parse": lambda text: text, "optimize": lambda *given: given}
        exec(text, names)
        text, passes = names["log"]
    else:
        passes = re.match(r"// passes: (.*)", text)[1]
    if flag := re.search(r"(?:mlir-opt|input with) (--[\w-]+)", advice):
        text = mlir_opt(text, flag[1])
    elif "to-c" in advice:
        return converted(text, max_dim=8).log
    elif "max-dim" in advice:
        passes += "{max-dim=8}"
    elif named := re.search(r"-p (\S+)\.|name (\S+) in -p", advice):
        passes = named[1] or named[2]
    else:
        assert advice.startswith("Drop --no-assume")
    return optimize(parse(text), passes)


@needs_llvm
@pytest.mark.parametrize("code", NAMES_A_COMMAND)
def test_advice_that_names_a_command_works(code):
    log = _follow(code)
    assert code not in {remark.code for remark in log.missed if remark.superseded_by is None}
