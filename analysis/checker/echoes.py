"""Recognises the writes that repeat a copy of the old program between roots that may overlap."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable

from ..index import relations
from ..index.facts import is_certain_at
from ..index.relations import Relation
from .charts import Charts
from .model import Access, Moved, Node, Read, Segment
from .program import ProgramModel
from .writes import Writes, path_of


class Echoes:
    """`writes_of` gives the writes of a segment of either program, and `sources` a step back."""

    def __init__(
        self,
        program: ProgramModel,
        charts: Charts,
        writes_of: Callable[[Segment, ProgramModel], Writes],
        sources: Callable[[Moved], list[tuple[Node, Relation]]],
    ) -> None:
        self.program, self.charts = program, charts
        self._writes_of, self._sources = writes_of, sources
        self._siblings: dict[tuple[Access, Access], bool] = {}

    def is_echo(self, write: Access, reader: Access | None = None) -> bool:
        """Whether a write does what some copy of the old program does, whose source has `reader`.

        The sides of that copy are apart, or the same elements. So such a write does not change what
        the source holds, if nothing else was written since it loaded its value.
        """
        old, number = self.program.old or self.program, write.site.segment.number
        if number >= len(old.segments) or not (write.value and self.charts.relation(write)):
            return False
        copies = self._writes_of(old.segments[number], old)
        for copy in copies.to_its_root(write, (math.inf,), by_element=True):
            is_first_level = copy.copied and not copy.outer_depth
            if (
                is_first_level
                and is_certain_at(copy.site.domain.progress, write.site.domain.progress)
                and self._follows(write, copy)
                and (not reader or self._reads_source(reader, copy))
            ):
                return True
        return False

    def _reads_source(self, reader: Access, copy: Access) -> bool:
        here, source = (
            self.charts.relation(reader),
            copy.copied and self.charts.relation(copy.copied),
        )
        if not (here and source and here.chart == source.chart):
            return False
        outside = here.elements.range() - source.elements.range()
        return not self.program.common.facts.possible(outside, reader.site.domain.progress)

    def _follows(self, write: Access, copy: Access) -> bool:
        assert write.value and copy.copied
        here, target, source = map(self.charts.relation, (write, copy, copy.copied))
        if not (here and target and source and here.chart == target.chart):
            return False
        copied = target.elements.inverse().then(source.elements)
        start = relations.identity(write.site.depth).prefixes(
            write.site.depth, write.value.site.depth
        )
        waiting = [(write.value, here.elements.inverse().then(start))]
        for node, path in waiting:
            if isinstance(node, Moved):
                links = ((each, path.then(link)) for each, link in self._sources(node))
                waiting += (link for link in links if link[1])
                continue
            relation = self.charts.relation(node.access) if isinstance(node, Read) else None
            if (
                not relation
                or relation.chart != source.chart
                or self._is_written_between(node, write)
            ):
                return False
            others = (path.then(relation.elements) - copied).flattened()
            if self.program.common.facts.possible(others, write.site.domain.progress):
                return False
        return True

    def _is_written_between(self, load: Node, write: Access) -> bool:
        """Whether anything but moves into the same root may write the source in between."""
        assert isinstance(load, Read)
        if load.site.segment is not write.site.segment:
            return True
        start = min(load.position, *load.site.loops[:1], math.inf)
        writes = self._writes_of(write.site.segment, self.program)
        earlier = writes.backwards(load.access, path_of(write), by_element=False)
        between = (
            w for w in itertools.takewhile(lambda w: start < w.position, earlier) if w is not write
        )
        return not all(self._is_sibling(each, write, load.access) for each in between)

    def _is_sibling(self, other: Access, write: Access, load: Access) -> bool:
        if other.root.key != write.root.key:
            return False
        if (other, load) not in self._siblings:
            known = len(self._siblings)
            self._siblings[other, load] = True  # the writes of one copy vouch for one another
            if not self.is_echo(other, load):
                while len(self._siblings) > known:
                    self._siblings.popitem()  # it may have vouched for these
                self._siblings[other, load] = False
        return self._siblings[other, load]
