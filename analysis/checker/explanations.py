"""The facts of a proof, as lines that a reviewer can check."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from ...ir import Operation
from ..index import terms
from ..outcomes import Proof, where
from .dataflow import Dataflow
from .model import Access, Read
from .program import Common

_MOST_LINES = 6  # of each kind, on each side


class Explanation:
    """What was shown about two programs."""

    def __init__(self, old: Dataflow, new: Dataflow) -> None:
        self.old, self.new = old, new
        self.assumptions = tuple(sorted(old.program.common.used))
        self._accesses = {flow: _by_source(flow) for flow in (old, new)}
        self._writers = {read.access: read for flow in (old, new) for read in flow.writers}

    def proof(self, ops: Iterable[Operation] | None = None) -> Proof:
        """The facts about all accesses, or about those that stem from the same text as some ops."""
        sources = None if ops is None else dict.fromkeys(op.origin for op in ops)

        def lines(flow: Dataflow, line_of: Callable[[Dataflow, Access], str]) -> list[str]:
            filed = self._accesses[flow]
            accesses = (a for each in (filed if sources is None else sources) for a in filed[each])
            found = (line_of(flow, access) for access in accesses)
            return list(itertools.islice(_distinct(filter(None, found)), _MOST_LINES))

        obligations = [
            f"{label}: {line}"
            for label, flow in (("before", self.old), ("after", self.new))
            for line_of in (_index_equation, self._last_writers)
            for line in lines(flow, line_of)
        ]
        moves = "\n".join(lines(self.new, _move))
        return Proof(tuple(obligations), self.assumptions, moves, method="checker")

    def _last_writers(self, flow: Dataflow, access: Access) -> str:
        writers = flow.writers.get(self._writers[access]) if access in self._writers else None
        if not writers:
            return ""
        names = " and ".join(dict.fromkeys(writer_text(write) for write, _ in writers))
        if access.spelling[0] and access.op:
            return f"{where(access.op)} reads from {access.root.name} what {names} wrote"
        return f"{access.root.name} is left as {names} wrote it"


def _by_source(flow: Dataflow) -> dict[Hashable, list[Access]]:
    filed: dict[Hashable, list[Access]] = defaultdict(list)
    asked = (read.access for read in flow.writers)
    for access in dict.fromkeys((*flow.program.reads, *flow.program.writes, *asked)):
        if access.address is not None and access.root.kind != "cell":
            filed[access.op and access.op.origin].append(access)
    return filed


def _distinct(lines: Iterable[str]) -> Iterator[str]:
    seen = set[str]()
    return (line for line in lines if line not in seen and not seen.add(line))


def _element_text(common: Common, name: str, access: Access) -> str:
    """An element of a memref, as in `%a[i, 2 + j]`."""
    indices = (common.facts.simplified(index, access.site.domain) for index in access.spelling[1])
    return f"{name}[{', '.join(map(common.shown, indices))}]"


def _index_equation(flow: Dataflow, access: Access) -> str:
    """For an access that an edit changed: the element of its root that sympy showed it to be."""
    common, (name, indices) = flow.program.common, access.spelling
    if access.is_unchanged or not name:
        return ""
    address = common.shown(flow.charts.address(access))
    spelt = (
        _element_text(common, name, access) if indices or address == "0" else f"a lane of {name}"
    )
    return f"{spelt} is at {address} in {access.root.name}"


def writer_text(write: Access | None) -> str:
    """Who wrote an element."""
    if not write or not write.op:
        return "the code before this part"
    return "nothing" if write.address is None and not write.event else where(write.op)


def _move(flow: Dataflow, write: Access) -> str:
    """A new statement that stores what it loads, as in `b[2 + i] = a[i] for i < 4`."""
    common, loaded = flow.program.common, write.value
    is_new = flow.program.old is not None and write.op not in flow.program.old.ops
    if not (is_new and isinstance(loaded, Read) and loaded.access.spelling[0]):
        return ""
    sides = []
    for access in (write, loaded.access):
        name = access.spelling[0]
        name = name.removeprefix("%") if name[1:].isidentifier() else name
        sides.append(_element_text(common, name, access))
    ranges = zip(terms.counters(write.site.depth), write.site.extents or ())
    loops = ", ".join(f"{common.shown(i)} < {common.shown(n)}" for i, n in ranges)
    return " = ".join(sides) + (f" for {loops}" if loops else "")
