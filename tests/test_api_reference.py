"""The API reference, and the docstrings that it is made from."""

import runpy

from support import ROOT


def test_the_reference_is_up_to_date():
    generator = runpy.run_path(str(ROOT / "docs/generate_api.py"))
    is_current = generator["PAGE"].read_text() == generator["page"]()
    assert is_current, "docs/api.md is stale; run `python docs/generate_api.py`"
