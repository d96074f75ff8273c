"""Misses, assumptions and changed signatures, as SARIF 2.1.0 for GitHub code scanning."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from ..ir import Location
from ..ir.source import printable
from ..rewrites import Log, Remark
from ..rewrites.passes.elide_copies import KEPT_CONTIGUOUS
from . import prose, summary

_SIGNATURE_CHANGED = "signature-changed"


class _Finding(NamedTuple):
    remark: Remark
    rule: str
    level: str
    title: str
    description: str
    message: str


def render_sarif(log: Log) -> str:
    """The remarks that need someone's attention, as a SARIF document."""
    findings = list(_findings(log))
    rules = {finding.rule: _rule(finding) for finding in findings}
    seen: Counter[str] = Counter()
    run = {
        "tool": {"driver": {"name": "unview", "rules": list(rules.values())}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, seen) for finding in findings],
    }
    document = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }
    return json.dumps(document, indent=2) + "\n"


def _findings(log: Log) -> Iterator[_Finding]:
    for remark in log.missed:
        code = printable(remark.code)
        level = "note" if remark.code in (KEPT_CONTIGUOUS, "kept-transfer") else "warning"
        description = f"unview left an op as it was, for the reason {code}."
        yield _Finding(remark, code, level, f"Missed rewrite: {code}", description, remark.message)
    for remark in log.applied:
        if remark.code == _SIGNATURE_CHANGED:
            description = (
                "A public symbol has a new type, so code outside this module must change with it."
            )
            title = "Public signature changed"
            yield _Finding(remark, remark.code, "warning", title, description, remark.message)
        for name in map(printable, remark.assumptions):
            description = (
                f"A rewrite is proved under the assumption {name}: {summary.meaning(name)}."
            )
            message = f"{remark.message}; this assumes {name}: {summary.meaning(name)}"
            yield _Finding(remark, name, "note", f"Assumption: {name}", description, message)


def _rule(finding: _Finding) -> dict[str, object]:
    advice = "unview's docs/refusals.md has advice on refusals and assumptions."
    return {
        "id": finding.rule,
        "shortDescription": {"text": finding.title},
        "fullDescription": {"text": finding.description},
        "help": {"text": f"{finding.description} {advice}"},
        "defaultConfiguration": {"level": finding.level},
    }


def _result(finding: _Finding, seen: Counter[str]) -> dict[str, object]:
    remark = finding.remark
    # Line numbers are no part of the fingerprint, so an alert survives edits above it.
    message = re.sub(r"line \d+", "", finding.message)
    identity = json.dumps([remark.location.file, remark.function, finding.rule, message])
    digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
    seen[digest] += 1
    location = _location(remark.location)
    if remark.function:
        location["logicalLocations"] = [{"name": printable(remark.function), "kind": "function"}]
    result = {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": _message(finding.message or finding.title),
        "locations": [location],
        "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[digest]}"},
    }
    if blame := remark.blame:
        result["relatedLocations"] = [
            {"id": 1, "message": _message(f"blocked by {blame.op}")} | _location(blame.location)
        ]
    return result


def _message(text: str) -> dict[str, str]:
    """Even in SARIF's plain text, `[a](b)` is a link and `{0}` is a placeholder."""
    forms = {"text": printable(text).replace("](", "] ("), "markdown": prose.as_markdown(text)}
    return {key: form.replace("{", "{{").replace("}", "}}") for key, form in forms.items()}


def _location(location: Location) -> dict[str, object]:
    line, column = max(location.line, 1), max(location.column, 1)
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(location.file, errors="surrogateescape")},
            "region": {
                "startLine": line,
                "startColumn": column,
                "endLine": line,
                "endColumn": column + 1,
            },
        }
    }
