"""What needs attention, as SARIF 2.1.0 for GitHub code scanning."""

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
from ..rewrites.advice import advice_for
from ..rewrites.passes.elide_copies import KEPT_CONTIGUOUS
from ..rewrites.remarks import APPLIED, LEFT, LOOPS, Blame
from . import prose, summary
from .json_log import comparison
from .review import Item, Review
from .text import since_baseline

MOST_RESULTS = 5_000  # GitHub shows no more, and would choose them by itself

_STILL_MOVES = "still-moves"


class _Finding(NamedTuple):
    rule: str
    level: str
    title: str
    description: str
    message: str
    function: str
    location: Location
    remarks: tuple[Remark, ...] = ()  # what it stands for


def render_sarif(log: Log, baseline: Log | None = None) -> str:
    """What is new, then what is urgent, what was assumed, and what is left by bytes."""
    review = Review(log, baseline)
    changes = review.changes
    new = set(map(id, (*changes.new_misses, *changes.new_assumptions) if changes else ()))
    findings = list(_findings(review))
    pairs = list(zip(findings, _fingerprints(findings)))
    growth = {item.location for item in review.growth}

    def is_new(finding: _Finding) -> bool:
        if finding.remarks:
            return not new.isdisjoint(map(id, finding.remarks))
        return finding.location in growth

    pairs.sort(key=lambda pair: not is_new(pair[0]))
    results: list[dict[str, object]] = []
    for finding, fingerprint in pairs[:MOST_RESULTS]:
        result = _result(finding, fingerprint)
        if baseline:
            result["baselineState"] = "new" if is_new(finding) else "unchanged"
        results.append(result)
    rules = {finding.rule: _rule(finding) for finding, _ in pairs[:MOST_RESULTS]}
    cut = [finding for finding, _ in pairs[MOST_RESULTS:]]
    invocation = {
        "executionSuccessful": True,
        "toolExecutionNotifications": list(_notifications(review, cut)),
    }
    run = {
        # What has gone is no result, or GitHub would keep its alert open.
        **({"properties": {"baseline": comparison(log, baseline)}} if baseline else {}),
        "invocations": [invocation],
        "tool": {"driver": {"name": "unview", "rules": list(rules.values())}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    document = {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }
    return json.dumps(document, indent=2) + "\n"


def _notifications(review: Review, cut: list[_Finding]) -> Iterator[dict[str, object]]:
    notes = [f"Since the baseline: {since_baseline(review)}."] if review.baseline else []
    figures = summary.figures(review.log)
    notes += (f"{f.name}: {f.before} before, {f.after} after ({f.change})." for f in figures)
    notes += summary.notes(review.log, review.baseline)
    yield from ({"level": "note", "message": {"text": note}} for note in notes)
    if cut:
        counts = Counter(finding.rule for finding in cut).most_common()
        kinds = ", ".join(f"{count:,} {rule}" for rule, count in counts)
        text = (
            f"Left out, as GitHub shows only 5,000: {summary.counted(len(cut), 'result')} "
            f"({kinds}). The HTML and JSON logs have everything."
        )
        yield {"level": "warning", "message": _message(text)}


def _findings(review: Review) -> Iterator[_Finding]:
    found = [_of_item(review, item, is_urgent=True) for item in review.urgent]
    # A copy that became loops, with no pass refusing it, went as planned.
    left = (item for item in review.remaining if item.code or item.state == LEFT)
    found += (_of_item(review, item, is_urgent=False) for item in left)
    yield from (finding for finding in found if finding.level == "warning")
    for remark in review.log.applied:
        for name in map(printable, remark.assumptions):
            meaning = f"{name}: {summary.meaning(name)}"
            description = f"A rewrite is proved under the assumption {meaning}."
            words = f"Assumption: {name}", description, f"{remark.message}; this assumes {meaning}"
            yield _Finding(name, "note", *words, remark.function, remark.location, (remark,))
    yield from (finding for finding in found if finding.level != "warning")


def _of_item(review: Review, item: Item, is_urgent: bool) -> _Finding:
    remarks = tuple(review.reasons(item))
    parts = [item.message, *(other.message for other in remarks[1:])]
    parts += ["the copy is now loops"] if item.state == LOOPS else []
    parts += [f"it still moves {summary.size(item.bytes)}"] if item.bytes else []
    parts += [f"it is from {item.layer}"] if item.layer else []
    message = "; ".join(parts)
    if advice := advice_for(item.code):
        message += f". {advice}"
    code = printable(item.code) or _STILL_MOVES
    if not remarks:
        title, description = "Bytes still moved", "An op still copies data unchanged."
    elif item.state == APPLIED:
        title = "Public signature changed"
        description = "A public symbol has a new type."
    else:
        title = f"Missed rewrite: {code}"
        description = f"unview could not remove an op, for the reason {code}."
    is_harmless = all(
        remark.is_optional or remark.code in (KEPT_CONTIGUOUS, "kept-transfer")
        for remark in remarks
    )
    level = "note" if is_harmless and not is_urgent else "warning"
    return _Finding(code, level, title, description, message, item.function, item.location, remarks)


def _rule(finding: _Finding) -> dict[str, object]:
    advice = advice_for(finding.rule) or "unview's docs/refusals.md and docs/logs.md say more."
    return {
        "id": finding.rule,
        "shortDescription": {"text": finding.title},
        "fullDescription": {"text": finding.description},
        "help": {"text": f"{finding.description} {advice}"},
        "defaultConfiguration": {"level": finding.level},
    }


def _fingerprints(findings: list[_Finding]) -> Iterator[str]:
    """No number is a part of one, so an alert survives edits above it and renumbered values."""
    seen: Counter[str] = Counter()
    for finding in findings:
        message = re.sub(r"_?\d+", "", finding.message)
        identity = json.dumps([finding.location.file, finding.function, finding.rule, message])
        digest = hashlib.sha256(identity.encode()).hexdigest()[:16]
        seen[digest] += 1
        yield f"{digest}:{seen[digest]}"


def _result(finding: _Finding, fingerprint: str) -> dict[str, object]:
    location = _location(finding.location)
    if finding.function:
        location["logicalLocations"] = [{"name": printable(finding.function), "kind": "function"}]
    blames = list(dict.fromkeys(remark.blame for remark in finding.remarks if remark.blame))
    message = _message(finding.message or finding.title)
    links = "".join(_link(blame, number) for number, blame in enumerate(blames, 1))
    result: dict[str, object] = {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": {form: text + links for form, text in message.items()},
        "locations": [location],
        # GitHub's upload action works out `primaryLocationLineHash`, and warns if it finds another.
        "partialFingerprints": {"unviewRemark/v1": fingerprint},
    }
    if blames:
        result["relatedLocations"] = [
            {"id": number, "message": _message(f"blocked by {blame.op}")}
            | _location(blame.location)
            for number, blame in enumerate(blames, 1)
        ]
    return result


def _link(blame: Blame, number: int) -> str:
    """GitHub shows a related location only if the message links to it."""
    name = blame.op if re.fullmatch(r"[A-Za-z][\w.]*", blame.op, re.ASCII) else "the op"
    return f" See [{name} on line {blame.location.line}]({number})."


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
