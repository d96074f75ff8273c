"""The facts of a proof, as lines that a reviewer can check."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from ..index import terms
from ..outcomes import Proof, where
from .dataflow import Dataflow
from .model import Access, Read
from .program import Common

_MOST_LINES = 6  # of each kind, on each side


def proof_of(old: Dataflow, new: Dataflow) -> Proof:
    """What was shown about two programs."""
    common, lines = old.program.common, []
    for label, flow in (("before", old), ("after", new)):
        for facts in (_index_equations(flow), _last_writers(flow)):
            distinct = (f"{label}: {line}" for line in _distinct(facts))
            lines += itertools.islice(distinct, _MOST_LINES)
    moves = itertools.islice(_distinct(_moves(new)), _MOST_LINES)
    return Proof(tuple(lines), tuple(sorted(common.used)), "\n".join(moves))


def _distinct(lines: Iterator[str]) -> Iterator[str]:
    seen = set[str]()
    return (line for line in lines if line not in seen and not seen.add(line))


def element_text(common: Common, name: str, indices: tuple[terms.Term, ...]) -> str:
    """An element of a memref, as in `%a[i, 2 + j]`."""
    return f"{name}[{', '.join(map(common.shown, indices))}]"


def _index_equations(flow: Dataflow) -> Iterator[str]:
    """For each access that the edit changed: the element of its root that sympy showed it to be."""
    common = flow.program.common
    for access in (*flow.program.reads, *flow.program.writes):
        if access.address is not None and not access.is_anchored:
            name, indices = access.spelling
            indices = tuple(common.facts.simplified(i, access.site.domain) for i in indices)
            address = common.shown(flow.charts.address(access))
            spelt = (
                element_text(common, name, indices)
                if indices or not address.strip("0")
                else f"a lane of {name}"
            )
            yield f"{spelt} is at {address} in {access.root.name}"


def writer_text(write: Access | None) -> str:
    """Who wrote an element."""
    if not write or not write.op:
        return "the code ahead"
    return "nothing" if write.address is None and not write.event else where(write.op)


def _last_writers(flow: Dataflow) -> Iterator[str]:
    for read, writers in flow.writers.items():
        access = read.access
        if access.root.kind != "cell" and access.address is not None and writers:
            names = " and ".join(dict.fromkeys(writer_text(write) for write, _ in writers))
            if access.spelling[0] and access.op:
                yield f"{where(access.op)} reads from {access.root.name} what {names} wrote"
            else:
                yield f"{access.root.name} is left as {names} wrote it"


def _moves(flow: Dataflow) -> Iterator[str]:
    """Each new statement that stores what it loads, as in `b[2 + i] = a[i] for i < 4`."""
    common = flow.program.common
    for write in flow.program.writes:
        if (
            isinstance(write.value, Read)
            and not write.is_anchored
            and write.value.access.spelling[0]
        ):
            sides = []
            for access in (write, write.value.access):
                name, indices = access.spelling
                simple = tuple(common.facts.simplified(i, access.site.domain) for i in indices)
                sides.append(
                    element_text(
                        common, name.removeprefix("%") if name[1:].isidentifier() else name, simple
                    )
                )
            ranges = zip(terms.counters(write.site.depth), write.site.extents or ())
            loops = ", ".join(f"{common.shown(i)} < {common.shown(n)}" for i, n in ranges)
            yield " = ".join(sides) + (f" for {loops}" if loops else "")
