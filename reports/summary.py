"""The counts and phrases that the formats share."""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from ..analysis.outcomes import MAX_DIM, NO_ALIAS, VIEW_WITHIN_BASE
from ..ir import Location
from ..rewrites import Log, Remark
from ..rewrites.remarks import MISSED, Blame
from .baseline import BaselineChanges

_ASSUMPTIONS = {
    VIEW_WITHIN_BASE: "a view with a dynamic offset, size or stride stays inside its base",
    MAX_DIM: "no dynamic size of an argument is above the bound that was given",
    NO_ALIAS: "memref arguments overlap neither one another nor a global",
}
_CONTEXT = 2  # lines of a diff
_METHODS = {
    "checker": "the new code reads the same values, and no later read can tell the difference",
    "promote-rank0": "the code is the same, with one element in place of rank 0",
}


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 op" or "1,200 ops"."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def size(count: int) -> str:
    """Bytes in a readable unit, such as "512 B" or "1.5 MiB"."""
    for power, unit in ((4, "TiB"), (3, "GiB"), (2, "MiB"), (1, "KiB")):
        if abs(count) >= 1024**power:
            return f"{count / 1024**power:,.1f} {unit}"
    return f"{count:,} B"


def percentage(before: int, after: int) -> str:
    """A change such as "-49%". Rounding never makes it look like nothing or like everything."""
    if before == after:
        return "no change"
    if before == 0:
        return f"+{size(after)}"
    percent = abs(after - before) * 100 / before
    if percent < 0.1:
        return f"{'+' if after > before else '-'}{size(abs(after - before))}"
    if after < before and after > 0:
        percent = min(percent, 99.9)
    digits = 0 if 10 <= percent <= 99 or percent >= 100 else 1
    return f"{'+' if after > before else '-'}{percent:,.{digits}f}%"


class Figure(NamedTuple):
    """One leading figure, in ready phrases."""

    name: str  # "Bytes moved" or "Peak memory"
    before: str  # "1.5 MiB"
    after: str
    change: str  # "-49%", or "no change"
    baseline: str = ""  # the baseline's `after`, or "" if there is none to compare with
    since_baseline: str = ""  # "+4.0 KiB (+0.3%)", "no change", or ""


def figures(log: Log, baseline: Log | None = None) -> list[Figure]:
    """Bytes moved and peak memory. A log from before they were measured has neither."""
    found: list[Figure] = []
    for name, key in (("Bytes moved", "bytes_moved"), ("Peak memory", "peak_bytes")):
        before, after = getattr(log.before, key), getattr(log.after, key)
        if before is None or after is None:
            continue
        old = getattr(baseline.after, key) if baseline else None
        compared = ("", "") if old is None else (size(old), _difference(old, after))
        found.append(Figure(name, size(before), size(after), percentage(before, after), *compared))
    return found


def _difference(old: int, new: int) -> str:
    share = percentage(old, new)
    if not share.endswith("%"):
        return share
    return f"{share[0]}{size(abs(new - old))} ({share})"


def notes(log: Log, baseline: Log | None = None) -> list[str]:
    """Sentences without which the figures would mislead."""
    found: list[str] = []
    if log.is_cut_short:
        found.append("The run was cut short by --max-rewrites, so more could be removed.")
    # The bounds of a band's loops vary too, but a reader of a static model need not hear of that.
    if log.before.is_at_bounds:
        found.append("Dynamic sizes and trip counts are taken at their bounds, or else as 1.")
    elif any(each.has_dynamic_sizes and not each.is_at_bounds for each in (log.before, log.after)):
        found.append("Dynamic sizes and trip counts are left out: each is taken as 1.")
    if log.after.bytes_moved is None and log.remarks:
        found.append("This log does not record bytes moved or peak memory.")
    elif baseline and baseline.after.bytes_moved is None:
        found.append("The baseline does not record bytes moved or peak memory.")
    if baseline and baseline.is_cut_short:
        found.append("The baseline's run was cut short by --max-rewrites.")
    return found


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


def standing_misses(log: Log) -> list[int]:
    """The positions of the misses whose op no later rewrite took away."""
    misses = [(k, remark) for k, remark in enumerate(log.remarks) if remark.outcome == MISSED]
    if log.before.bytes_moved is not None:
        return [k for k, miss in misses if miss.superseded_by is None]
    # A log from before there were fates tells only by the place.
    elided = {remark.location for remark in log.applied if remark.pass_name == "elide-copies"}
    return [k for k, m in misses if m.pass_name != "forward-copies" or m.location not in elided]


def change_headline(changes: BaselineChanges) -> str:
    """Such as "1 new miss, 2 misses gone, no new assumptions"."""
    parts: list[str] = []
    for one, many, new, gone in (
        ("miss", "misses", changes.new_misses, changes.gone_misses),
        ("assumption", "assumptions", changes.new_assumptions, changes.gone_assumptions),
    ):
        parts.append(f"{f'{len(new):,}' if new else 'no'} new {one if len(new) == 1 else many}")
        if gone:
            parts.append(f"{len(gone):,} {one if len(gone) == 1 else many} gone")
    return ", ".join(parts)


def headline(log: Log) -> str:
    """The totals of a log, in one line. A miss that a later pass made good does not count."""
    rewrites = counted(len(log.applied), "rewrite")
    return f"{rewrites} applied, {proved(log):,} proved, {len(standing_misses(log)):,} missed"


def census(log: Log) -> list[tuple[str, int, int]]:
    """Each count's name, and its value before and after."""
    return [
        (key.replace("_", " "), getattr(log.before, key), getattr(log.after, key))
        for key in ("views", "copies", "bytes_allocated")
    ]


def only_file(log: Log) -> str | None:
    """The file that all the remarks are about, if there is one, so that it is named only once."""
    files = {each.location.file for each in (*log.remarks, *log.fates, *log.moves)}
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


class DiffLine(NamedTuple):
    """`sign` is "-" if the line went, "+" if it came, and " " if it stayed."""

    sign: str
    number: str  # in the input, if it has one
    text: str


def diff(remark: Remark) -> list[DiffLine]:
    """The lines that a rewrite changed, with a few around each. A line of dots skips the rest."""
    old, new = (text.split("\n") if text else [] for text in (remark.before, remark.after))
    numbers = [str(number or "") for number in remark.before_lines] + [""] * len(old)
    # An op that has only moved into or out of a loop is not worth a second reading.
    matcher = SequenceMatcher(None, [*map(str.strip, old)], [*map(str.strip, new)])
    lines: list[DiffLine] = []
    for change, start, end, new_start, new_end in matcher.get_opcodes():
        sign = " " if change == "equal" else "-"
        part = [DiffLine(sign, numbers[k], old[k]) for k in range(start, end)]
        if change != "equal":
            part += (DiffLine("+", "", line) for line in new[new_start:new_end])
        elif len(part) > 2 * _CONTEXT + 1:
            part[_CONTEXT:-_CONTEXT] = [DiffLine(" ", "", "⋮")]
        lines += part
    return lines
