"""Bytes that new code takes as another type are aligned for it, and keep their spare bits."""

from __future__ import annotations

from ..index import terms
from ..index.facts import is_certain_at
from ..index.terms import Term
from .dataflow import Peek
from .model import Access
from .safety import Safety, doubt_about, vouches


class Reinterpretation:
    """Its check raises an Obstacle."""

    def __init__(self, safety: Safety) -> None:
        self.safety, self.common, self.facts = safety, safety.common, safety.facts

    def check(self) -> None:
        """Looks at each access that an edit has changed."""
        for access in self.safety.accesses:
            name = access.root.name
            if not self._is_aligned(access):
                raise doubt_about(access, f"may take {name} at an address that is not aligned")
            if access.value and self._spoils_padding(access):
                raise doubt_about(access, f"may clear bits that {name} holds as another type")

    def _has_own_type(self, access: Access) -> bool:
        """Whether an access takes the memory as the type that it was made for."""
        root, survey = access.root, self.common.survey
        return access.view.element == root.element and (
            root.is_allocation or not root.value or survey.is_laid_out_by_type(root.value)
        )

    def _is_aligned(self, access: Access) -> bool:
        """An element of a byte view must be as aligned as one that the old code took."""
        view, root, domain = access.view, access.root, access.site.domain
        needed = access.alignment
        if needed == 1 or (
            view.shift == 0 and self._has_own_type(access) and not 0 < root.alignment < needed
        ):
            return True

        def is_in_step(shift: Term) -> bool:
            gap = terms.plain(view.shift - shift)
            return self.facts.holds(terms.equal(gap, needed * terms.floor(gap, needed)), domain)

        of_malloc = self.common.bits // 4 if root.kind == "heap" else 1
        if max(root.alignment, of_malloc) >= needed and is_in_step(0):
            return True
        # An old access shows an alignment only if it needs it, and only where it runs.
        rest = domain.points.prefixes(0)
        for old in self.safety.former[root.key]:
            is_sure = is_certain_at(old.site.domain.progress, domain.progress)
            is_as_strict = old.alignment >= needed and (_is_copy(access) or not _is_copy(old))
            if not (is_as_strict and is_sure and vouches(old, access)):
                continue
            if self.safety.matches_old(access, old):
                return True
            is_fixed = old.guard == terms.TRUE and not terms.counters_in(old.view.shift)
            if is_fixed and is_in_step(old.view.shift):
                rest -= old.site.domain.points.prefixes(0)
                if not self.facts.possible(rest, domain.progress):
                    return True
        return not self.facts.possible(rest, domain.progress)

    def _spoils_padding(self, write: Access) -> bool:
        """A store of an `i1` takes the whole byte, even if it stores what was loaded from there."""
        element = write.view.element
        bits = getattr(element, "inherent_bits", None) or 0
        if not bits % 8 or self._has_own_type(write) or write.copied or not write.value:
            return False
        peeks = (
            each for each, _ in self.safety.flow.origins(write.value) if isinstance(each, Peek)
        )
        is_put_back = any(each.access.root.key == write.root.key for each in peeks)
        stores = (a for a in self.safety.former_like(write) if a.value and not a.copied)
        return is_put_back and not self.safety.is_among(write, stores)


def _is_copy(access: Access) -> bool:
    """A copy may be lowered to move bytes, and then works at any address."""
    return access.op is not None and access.op.forbids_overlap
