"""Starts and ends segments, and hands values from one to another."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...ir import BufferType, Operation, Value
from ...ir.layout import Layout
from ..index.facts import Progress
from . import memrefs
from .model import Access, Node, NotAffine, Read, Root, Segment, Site, View
from .reader import Reader


def leave(reader: Reader) -> Segment:
    """Ends the present segment, and gives it."""
    reader.site.segment.end = reader.site
    return reader.site.segment


def enter(
    reader: Reader, predecessors: list[Segment], progress: Progress, *, is_join: bool = False
) -> Segment:
    """Starts a segment."""
    segment = Segment(len(reader.program.segments), predecessors, is_join)
    reader.program.segments.append(segment)
    domain = reader.site.domain._replace(progress=progress)
    reader.site = segment.start = reader.site._replace(segment=segment, domain=domain)
    return segment


def nested(reader: Reader, outer: Site) -> Progress:
    """The progress at the start of a region that may not run, for the next segment."""
    return (*outer.domain.progress, len(reader.program.segments), 0)


def join(reader: Reader, op: Operation, ends: list[Segment]) -> Segment:
    """Starts the segment after an op whose regions were kept."""
    segment = enter(reader, ends, reader.site.domain.progress, is_join=len(ends) != 1)
    if reader.common.survey.summary(op).may_stop:
        reader.pass_stop()
    return segment


def try_affine(reader: Reader, op: Operation, read: Callable[[], None]) -> bool:
    """Reads a loop or a branch as affine. If it is not, that is taken back, and False is given."""
    if reader.is_affine:
        read()
        return True
    program, site, indices = reader.program, reader.site, reader.loop_indices
    if reader.common.survey.summary(op).ambient:
        return False
    lists = program.reads, program.writes, program.frees, site.segment.writes
    tables = program.observed, program.roots, reader.terms
    claim_count, requirement_count = len(program.claims), len(program.requirements)
    lengths = [len(each) for each in (*lists, *tables)]
    reader.is_affine = True
    try:
        read()
    except NotAffine:
        for each, length in zip(lists, lengths):
            del each[length:]
        for table, length in zip(tables, lengths[len(lists) :]):
            while len(table) > length:
                table.popitem()
        while len(program.claims) > claim_count:
            key, _ = program.claims.popitem()
            if reader.is_old:
                reader.common.retire(key)
        # The ops outside are read only once, so what they need stays.
        later = program.requirements[requirement_count:]
        program.requirements[requirement_count:] = [each for each in later if each.is_outside]
        reader.site, reader.loop_indices = site, indices
        return False
    finally:
        reader.is_affine = False
    return True


class Cells:
    """The values that control flow hands on, each kept in a buffer of one element."""

    def __init__(self, reader: Reader, targets: Sequence[Value]) -> None:
        self.reader, self.targets = reader, targets
        start, nothing = reader.program.start, Layout(0, (), ())
        self.roots = [Root(object(), "cell", str(v), start, 0, v.type, nothing) for v in targets]
        self.arrived: dict[Root, View] = {}
        self.has_memrefs = any(isinstance(value.type, BufferType) for value in targets)

    def _access(self, root: Root) -> Access:
        site, lane = self.reader.lanes(root.element)
        return Access(
            memrefs.whole_view(root), site, self.reader.position(), self.reader.op, 0, lane
        )

    def put(self, given: Sequence[Value]) -> None:
        """Writes each cell."""
        for root, value in zip(self.roots, given):
            if isinstance(held := self.reader.held(value), View):
                if self.reader.is_affine:
                    raise NotAffine
                self.reader.site.segment.passes[root] = held
                root.sources.append(held.root)
        self.put_nodes([self.reader.node(value) for value in given])

    def put_nodes(self, nodes: Sequence[Node]) -> None:
        """Writes each cell with data."""
        for root, node in zip(self.roots, nodes):
            access = self._access(root)
            access.value = self.reader.lane_of(node, access.lane, access.site)
            access.site.segment.writes.append(access)

    def nodes(self) -> list[Node]:
        """What each cell holds now."""
        accesses = map(self._access, self.roots)
        return [Read(each.site, each.position, each, op=each.op) for each in accesses]

    def arrive(self) -> None:
        """At a join, each memref in a cell becomes a root."""
        number = self.reader.site.segment.number
        for cell, value, node in zip(self.roots, self.targets, self.nodes()):
            if isinstance(value.type, BufferType):
                key = self.reader.program.key_of(None, ("join", number, value.type))
                view = self.arrived[cell] = memrefs.unknown_view(self.reader, value, node, key)
                view.root.cell, view.root.sources = cell, cell.sources

    def take(self, targets: Sequence[Value]) -> None:
        """Defines each value as what its cell holds now."""
        for cell, value, node in zip(self.roots, targets, self.nodes()):
            if isinstance(value.type, BufferType) and cell not in self.arrived:
                raise NotAffine
            self.reader.define(value, self.arrived.get(cell, node))
