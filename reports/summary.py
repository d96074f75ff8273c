"""The counts and phrases that the formats share."""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher

from ..analysis.outcomes import MAX_DIM, NO_ALIAS, VIEW_WITHIN_BASE
from ..ir import Location
from ..rewrites import Log, Remark
from ..rewrites.remarks import Blame

_ASSUMPTIONS = {
    VIEW_WITHIN_BASE: "a view with a dynamic offset, size or stride stays inside its base",
    MAX_DIM: "no dynamic size of an argument is above the bound that was given",
    NO_ALIAS: "memref arguments overlap neither one another nor a global",
}
_METHODS = {
    "checker": "the new code reads the same values, and no later read can tell the difference",
    "arena": "buffers that share a part of the arena are never live together",
    "copy": "the new code moves exactly the elements that the copy moved",
    "view": "the new memref has the pointer, the offset, the sizes and the strides of the old one",
    "access": "the new load or store reaches the same element as the old one, in bounds",
    "lanes": "the new op reaches the same lanes as the old one, and skips the same ones",
    "scalarize": "each load is replaced by the value last stored, and all else is as it was",
    "promote-rank0": "the code is the same, with one element in place of rank 0",
}


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 op" or "1,200 ops"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def meaning(assumption: str) -> str:
    """An assumption in plain words."""
    return _ASSUMPTIONS.get(assumption, "stated by the pattern")


def method_meaning(method: str) -> str:
    """What a kind of proof shows, in plain words."""
    return _METHODS.get(method, "the obligations below hold")


def assumptions(log: Log) -> Counter[str]:
    """How many rewrites rest on each assumption."""
    return Counter(name for remark in log.applied for name in remark.assumptions)


def proved(log: Log) -> int:
    """How many rewrites have a proof."""
    return sum(
        remark.proof is not None and remark.proof.status == "proved" for remark in log.applied
    )


def headline(log: Log) -> str:
    """The totals of a log, in one line."""
    rewrites = counted(len(log.applied), "rewrite")
    return f"{rewrites} applied, {proved(log):,} proved, {len(log.missed):,} missed"


def census(log: Log) -> list[tuple[str, int, int]]:
    """Each count's name, and its value before and after."""
    return [
        (key.replace("_", " "), getattr(log.before, key), getattr(log.after, key))
        for key in ("views", "copies", "bytes_allocated")
    ]


def only_file(log: Log) -> str | None:
    """The file that all the remarks are about, if there is one, so that it is named only once."""
    files = {remark.location.file for remark in log.remarks}
    return files.pop() if len(files) == 1 else None


def place(location: Location, file: str | None) -> str:
    """A location, shortened to its line if it is in `file`."""
    return f"line {location.line}" if location.file == file else str(location)


def untold_blame(remark: Remark) -> Blame | None:
    """The op in the way, unless the message already says which it is and where."""
    blame = remark.blame
    is_told = blame and f"{blame.op} on line {blame.location.line}" in remark.message
    return None if is_told else blame


def index_map(remark: Remark) -> list[str]:
    """One line for each loop nest."""
    return remark.proof.index_map.split("\n") if remark.proof and remark.proof.index_map else []


def diff(remark: Remark) -> list[tuple[str, str]]:
    """The lines of a rewrite, each marked "-" if it went, "+" if it came, and " " if it stayed."""
    old, new = (text.split("\n") if text else [] for text in (remark.before, remark.after))
    lines = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += ((" " if change == "equal" else "-", line) for line in old[start:end])
        lines += (("+", line) for line in new[new_start:new_end] if change != "equal")
    return lines
