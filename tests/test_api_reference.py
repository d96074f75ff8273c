"""The API reference, and the docstrings that it is made from."""

import builtins
import collections.abc
import concurrent.futures
import os
import pathlib
import re
import runpy
import typing

from hypothesis import strategies
from support import ROOT
from unview import analysis, equivalence, ir, reports, rewrites
from unview.ir.dialects import arith, views


def test_the_reference_is_up_to_date():
    generator = runpy.run_path(str(ROOT / "docs/generate_api.py"))
    is_current = generator["PAGE"].read_text() == generator["page"]()
    assert is_current, "docs/api.md is stale; run `python docs/generate_api.py`"


def test_each_type_that_a_signature_names_is_exported():
    page = (ROOT / "docs/api.md").read_text().partition("## Op classes")[0]
    signatures = " ".join(re.findall(r"^(?:- )?`([^`]*)`", page, re.MULTILINE))
    homes = [builtins, typing, collections.abc, os, pathlib, concurrent.futures, strategies]
    homes += [ir, analysis, rewrites, equivalence, reports, arith, views]
    names = set(re.findall(r"\b[A-Z][a-z]\w+", signatures)) - {"Built", "Held"}  # type variables
    assert len(names) > 50
    assert not {name for name in names if not any(hasattr(home, name) for home in homes)}
