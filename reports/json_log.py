"""The log as JSON, and back. docs/logs.md describes the fields."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec

from ..rewrites import Log, Remark
from ..rewrites.advice import advice_for
from ..rewrites.remarks import APPLIED, Box, Census, Fate
from .baseline import changes_since

SCHEMA = 1
_SINCE_0_3 = (
    *("no-temporary", "same-buffer", "partial-copy", "handed-on", "callee-layout"),
    *("irregular-move", "forward-other-copy", "report-peak"),
)

JsonObject = dict[str, Any]  # what a file holds has no type until it has been read


@dataclass
class _Versioned:
    schema: int


@dataclass
class _Summary:
    before: Census = field(default_factory=Census)
    after: Census = field(default_factory=Census)
    is_cut_short: bool = False


@dataclass
class _Memory:
    before: list[Box] = field(default_factory=list)
    after: list[Box] = field(default_factory=list)


@dataclass
class _StoredLog:
    remarks: list[JsonObject]
    summary: _Summary = field(default_factory=_Summary)
    fates: list[Fate] = field(default_factory=list)
    moves: list[Fate] = field(default_factory=list)
    memory: _Memory = field(default_factory=_Memory)
    explains_each_move: bool = False


def render_json(log: Log, baseline: Log | None = None) -> str:
    """The whole log, in a form that `read_json` reads back."""
    summary = {"before": asdict(log.before), "after": asdict(log.after)}
    document = {
        "schema": SCHEMA,
        **({"baseline": comparison(log, baseline)} if baseline else {}),
        "summary": summary | {"is_cut_short": log.is_cut_short},
        "explains_each_move": not log.untried,
        "remarks": list(map(_fields, log.remarks)),
        "fates": list(map(asdict, log.fates)),
        "moves": list(map(asdict, log.moves)),
        "memory": {
            "before": list(map(asdict, log.memory_before)),
            "after": list(map(asdict, log.memory_after)),
        },
    }
    return json.dumps(document, indent=2) + "\n"


def comparison(log: Log, baseline: Log) -> dict[str, object]:
    """What has changed since the baseline. A figure that either log lacks has changed by None."""
    changes = changes_since(baseline, log)
    found: dict[str, object] = {}
    for key in ("bytes_moved", "peak_bytes"):
        old, new = getattr(baseline.after, key), getattr(log.after, key)
        found[f"{key}_change"] = None if old is None or new is None else new - old
    return found | {name: list(map(_brief, remarks)) for name, remarks in vars(changes).items()}


def _brief(remark: Remark) -> dict[str, object]:
    kept = ("pass", "code", "message", "function", "location", "assumptions", "source", "advice")
    return {key: value for key, value in _fields(remark).items() if key in kept}


def _fields(remark: Remark) -> dict[str, object]:
    fields = {
        "pass": remark.pass_name,
        "pattern": remark.pattern,
        "outcome": remark.outcome,
        "code": remark.code,
        "message": remark.message,
        "function": remark.function,
        "location": asdict(remark.location),
        "assumptions": remark.assumptions,
    }
    if remark.outcome == APPLIED:
        fields |= {"before": remark.before, "after": remark.after}
    optional = {
        "proof": remark.proof and asdict(remark.proof),
        "blame": remark.blame and asdict(remark.blame),
        "footprints": [asdict(footprint) for footprint in remark.footprints],
        "bytes_saved": remark.bytes_saved,
        "advice": advice_for(remark.code),
        "source": remark.source,
        "layer": remark.layer,
        "is_optional": remark.is_optional,
        "lines": remark.lines,
        "before_lines": remark.before_lines,
    }
    if remark.superseded_by is not None:
        fields["superseded_by"] = remark.superseded_by
    return fields | {key: value for key, value in optional.items() if value}


def read_json(text: str) -> Log:
    """The log that `render(log, "json")` wrote.

    Fields that this version does not know are ignored.
    """
    data = json.loads(text)
    try:
        if (schema := msgspec.convert(data, _Versioned).schema) != SCHEMA:
            raise ValueError(
                f"the log has schema {schema}, and this version of unview reads schema {SCHEMA}"
            )
        stored = msgspec.convert(data, _StoredLog)
        remarks = [
            {"pattern": "", **each, "pass_name": each.get("pass")} for each in stored.remarks
        ]
        log = Log(
            msgspec.convert(remarks, list[Remark]),
            stored.summary.before,
            stored.summary.after,
            stored.fates,
            stored.memory.before,
            stored.memory.after,
            stored.summary.is_cut_short,
            stored.moves,
        )
    except msgspec.ValidationError as error:
        raise ValueError(f"this is not an unview log: {error}") from None
    return _migrated(log, stored.explains_each_move)


def _migrated(log: Log, is_from_0_3: bool) -> Log:
    """An earlier release did not look for each kind of miss, so those are not new since its log."""
    if not is_from_0_3:
        log.untried = _SINCE_0_3
    if log.after.bytes_moved is None and log.remarks:  # 0.1 knew of no transpose or broadcast
        log.untried += ("forward-move",)
    return log
