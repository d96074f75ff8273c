"""The log as JSON, and back. docs/logs.md describes the fields."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any, TypeVar

from ..analysis import Proof
from ..ir import Location
from ..rewrites import Log, Remark
from ..rewrites.advice import advice_for
from ..rewrites.remarks import APPLIED, Blame, Box, Census, Fate, Footprint
from .baseline import changes_since

SCHEMA = 1

JsonObject = dict[str, Any]  # what a file holds has no type until it has been read
Record = TypeVar("Record", Box, Census, Fate, Footprint, Location, Proof, Remark)

_PLAIN_TYPES = {
    "str": str,
    "int": int,
    "int | None": int | None,
    "tuple[str, ...]": tuple,
    "tuple[int, ...]": tuple,
}


def render_json(log: Log, baseline: Log | None = None) -> str:
    """The whole log, in a form that `read_json` reads back."""
    summary = {"before": asdict(log.before), "after": asdict(log.after)}
    document = {
        "schema": SCHEMA,
        **({"baseline": comparison(log, baseline)} if baseline else {}),
        "summary": summary | {"is_cut_short": log.is_cut_short},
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
        if data["schema"] != SCHEMA:
            raise ValueError(
                f"the log has schema {data['schema']!r}, "
                f"and this version of unview reads schema {SCHEMA}"
            )
        summary = data.get("summary", {})
        before, after = (_record(Census, summary.get(when, {})) for when in ("before", "after"))
        memory = data.get("memory", {})
        return Log(
            [_remark(fields) for fields in data["remarks"]],
            before,
            after,
            [_located(Fate, fields) for fields in data.get("fates", ())],
            *([_located(Box, box) for box in memory.get(when, ())] for when in ("before", "after")),
            is_cut_short=summary.get("is_cut_short", False),
            moves=[_located(Fate, fields) for fields in data.get("moves", ())],
        )
    except KeyError as error:
        raise ValueError(f"this is not an unview log: the field {error} is missing") from None
    except (TypeError, AttributeError) as error:
        raise ValueError(f"this is not an unview log: {error}") from None


def _remark(fields: JsonObject) -> Remark:
    proof, blame = fields.get("proof"), fields.get("blame")
    nested = {
        "pass_name": fields["pass"],
        "pattern": fields.get("pattern", ""),
        "location": _record(Location, fields["location"]),
        "proof": proof and _record(Proof, proof),
        "blame": blame and Blame(blame["op"], _record(Location, blame["location"])),
        "footprints": [_record(Footprint, footprint) for footprint in fields.get("footprints", ())],
    }
    return _record(Remark, fields | nested)


def _located(kind: type[Record], fields: JsonObject) -> Record:
    return _record(kind, fields | {"location": _record(Location, fields["location"])})


def _record(kind: type[Record], fields: JsonObject) -> Record:
    known: JsonObject = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in fields.items()
        if key in kind.__dataclass_fields__
    }
    for key, value in known.items():
        annotation = kind.__dataclass_fields__[key].type
        if not isinstance(value, _PLAIN_TYPES.get(annotation, object)):
            raise TypeError(f"the field {key!r} holds {type(value).__name__}, not {annotation}")
    return kind(**known)
