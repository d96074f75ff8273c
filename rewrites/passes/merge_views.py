"""`merge-views`: a chain of views that must stay becomes one view."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...analysis.accesses.chains import view_chain
from ...analysis.planning import polynomials as poly
from ...analysis.planning.polynomials import Polynomial
from ...analysis.planning.scope import Scope, is_ranked
from ...ir import DYNAMIC, INDEX, Value
from ...ir.affine import AffineMap, Input
from ...ir.attributes import AffineMapAttr, ArrayAttr, IntegerAttr
from ...ir.dialects import views
from ..builder import PatternBuilder
from ..patterns import Answer, Replace, Rewritten, pattern
from .resolve_views import LONGEST_CHAIN, drop_view
from .shared.buffers import is_linalg, takes_any_layout
from .shared.descriptors import (
    NO_SOURCE,
    as_stated,
    defined_descriptors,
    is_linear_chain,
    same_descriptor,
)
from .shared.indices import IndexBuilder


@pattern("merge-views", views.View)
def merge_views(op: views.View, builder: PatternBuilder) -> Answer:
    """Replaces a view of a view by one view of a memref further down."""
    chain = view_chain(op.result, LONGEST_CHAIN + 1)
    if (
        not 2 <= len(chain) <= LONGEST_CHAIN
        or not op.result.is_used
        or not is_linear_chain(op.result)
    ):
        return None
    if isinstance(op, views.ExtractMetadata):
        return _pointer_of_base(op, chain, builder)
    merger = _Merger(chain, builder)
    if merger.wanted is None or 0 in merger.wanted.sizes:
        return None
    for view in merger.candidates():
        if merger.fits(view):
            message = f"{op.result} is now one {view.name} of {view.source}"
            return Replace(builder.add(view).results, code="views-merged", message=message)
        view.erase()
    return None


@pattern("shorten-chain", views.View)
def shorten_chain(op: views.View, builder: PatternBuilder) -> Answer:
    """Merges the start of a long chain. From the first op on, that keeps each chain short."""
    is_long = len(view_chain(op.result, LONGEST_CHAIN)) >= LONGEST_CHAIN // 2
    return merge_views.function(op, builder) if is_long else None


@pattern("bypass-view", views.View)
def bypass_view(op: views.View, builder: PatternBuilder) -> Answer:
    """Gives the source of a view that changes only the type to the ops that take any layout."""
    view, source = op.result, op.source
    if not (is_ranked(view) and is_ranked(source)):
        return None
    # Some linalg ops need all their operands to state a size, or none of them.
    keeps_shape = views.ranked(view).shape == views.ranked(source).shape
    users = [
        u for u in view.users if takes_any_layout(u, view) and (keeps_shape or not is_linalg(u))
    ]
    if not users or not is_linear_chain(view):
        return None
    stated, own = views.ranked(view).layout, views.ranked(source).layout
    assert stated and own
    if any(number not in (DYNAMIC, known) for number, known in zip(stated.numbers, own.numbers)):
        return None  # the view's type says something that the source's does not
    scope = builder.context.analyses.scope(op)
    layouts = defined_descriptors(scope, view)
    if not same_descriptor(scope, layouts[source], layouts[view]):
        return None
    for user in users:
        user.replace_operand(view, source)
    return Rewritten(code="view-dropped", message=f"{view} is just {source}")


def _pointer_of_base(
    op: views.ExtractMetadata, chain: Sequence[views.View], builder: PatternBuilder
) -> Answer:
    """Each view in a chain has the same pointer, so the lowest ranked one can give it."""
    source = [view.source for view in chain if is_ranked(view.source)][-1]
    if source is op.source or any(number.is_used for number in op.numbers):
        return None
    numbers = [INDEX for _ in range(1 + 2 * views.ranked(source).rank)]
    metadata = views.ExtractMetadata.create(source=source, result=op.result.type, numbers=numbers)
    values = [builder.hoist(metadata).result, *(None for _ in op.numbers)]
    return Replace(values, code="views-merged", message=f"{op.result} now comes from {source}")


class _Merger:
    """Proposes single views for a chain, which is given from its top down."""

    def __init__(self, chain: Sequence[views.View], builder: PatternBuilder) -> None:
        self.chain = chain
        self.result = chain[0].result
        self.scope: Scope = builder.context.analyses.scope(chain[0])
        self.layouts = defined_descriptors(self.scope, self.result)
        self.wanted = self.layouts.get(self.result)
        self.indices = IndexBuilder(self.scope, builder)

    def candidates(self) -> Iterator[views.View]:
        """Detached views, the best first. A relative one keeps what is known of the bounds."""
        yield from self._relative(self.chain)
        yield from self._reinterpret_cast()
        for length in range(len(self.chain) - 1, 1, -1):
            yield from self._relative(self.chain[:length])

    def fits(self, view: views.View) -> bool:
        """Whether a candidate is valid, and has the descriptor that the chain gives."""
        if next(view.verify(), None) or (isinstance(view, views.Subview) and view.confuses_mlir):
            return False
        given = view.describe(self.layouts.get(view.source, NO_SOURCE), self.scope.term)
        assert self.wanted
        return same_descriptor(self.scope, as_stated(given, view.result), self.wanted)

    def _relative(self, run: Sequence[views.View]) -> Iterator[views.View]:
        source = run[-1].source
        if not is_ranked(source):
            return
        assert self.wanted
        if same_descriptor(self.scope, self.layouts[source], self.wanted):
            yield views.Cast.create(source=source, result=self.result.type)
        if not is_ranked(self.result):
            return
        steps = [op for op in run if not isinstance(op, views.Cast)]
        kinds = {type(op) for op in steps}
        if kinds == {views.Subview}:
            yield from self._subview(source, steps)
        elif kinds == {views.Transpose}:
            yield self._transpose(source, steps)
        elif kinds == {views.CollapseShape}:
            yield from self._collapse(source, steps)
        elif kinds == {views.ExpandShape}:
            yield from self._expand(source, steps)

    def _subview(self, source: Value, run: Sequence[views.View]) -> Iterator[views.View]:
        assert self.wanted
        stated = views.ranked(self.result).layout
        assert stated
        # For each dimension of the result: the one of the source that it runs along, and its step.
        offsets: Sequence[Polynomial] = [0 for _ in stated.sizes]
        along: list[tuple[int, Polynomial]] = [(dim, 1) for dim in range(len(offsets))]
        for op in run:
            assert isinstance(op, views.Subview) and op.kept is not None
            below, term = self.layouts[op.source], self.scope.term
            offsets = op.source_indices(offsets, below, term, self.scope.quotient)
            along = [(op.kept[dim], step * term(op.steps[op.kept[dim]])) for dim, step in along]
        if not self._can_build([*offsets, *self.wanted.sizes, *(step for _, step in along)]):
            return
        own = views.ranked(source).layout
        assert own
        sizes: list[int | Value] = [1 for _ in offsets]
        steps: list[int | Value] = [1 for _ in offsets]
        for position, (dim, step) in enumerate(along):
            sizes[dim] = self._entry(self.wanted.sizes[position], stated.sizes[position] is DYNAMIC)
            is_hidden = stated.strides[position] is DYNAMIC and own.strides[dim] is not DYNAMIC
            steps[dim] = self._entry(step, is_hidden)
        firsts = [self._entry(offset, False) for offset in offsets]
        is_static = own.address([views.as_in_type(first) for first in firsts]) is not DYNAMIC
        if firsts and is_static and stated.offset is DYNAMIC:
            firsts[0] = self._entry(offsets[0], True)
        yield views.Subview.create(
            source=source, offsets=firsts, sizes=sizes, steps=steps, result=self.result.type
        )

    def _transpose(self, source: Value, run: Sequence[views.View]) -> views.View:
        order = list(range(views.ranked(source).rank))
        for op in run:
            assert isinstance(op, views.Transpose)
            order = [op.source_dimensions[dim] for dim in order]
        permutation = AffineMap(len(order), 0, tuple(Input(dim, False) for dim in order))
        return views.Transpose.create(
            source=source, permutation=AffineMapAttr(permutation), result=self.result.type
        )

    def _collapse(self, source: Value, run: Sequence[views.View]) -> Iterator[views.View]:
        yield views.CollapseShape.create(
            source=source, reassociation=_composed(run), result=self.result.type
        )

    def _expand(self, source: Value, run: Sequence[views.View]) -> Iterator[views.View]:
        assert self.wanted
        if self._can_build(self.wanted.sizes):
            pairs = zip(self.wanted.sizes, views.ranked(self.result).shape)
            sizes = [self._entry(size, stated is DYNAMIC) for size, stated in pairs]
            groups = _composed(run[::-1])
            yield views.ExpandShape.create(
                source=source, reassociation=groups, sizes=sizes, result=self.result.type
            )

    def _reinterpret_cast(self) -> Iterator[views.View]:
        wanted, top = self.wanted, self.chain[0]
        stated = views.ranked(self.result).layout if is_ranked(self.result) else None
        if not wanted or not stated or not self._can_build(wanted.numbers):
            return
        has_cast = not all(op.is_relative for op in self.chain)
        if not has_cast and not all(isinstance(user, views.View) for user in top.source.users):
            return  # the view below stays in any case, and a cast says less than this one
        yield self.indices.cast(self.chain[-1].source, wanted, views.ranked(self.result))

    def _can_build(self, terms: Sequence[Polynomial]) -> bool:
        """Whether the terms can be computed with no new op that takes a view apart."""
        scope = self.scope
        if any(abs(poly.constant_part(term)) > scope.largest for term in terms):
            return False
        unheld = (term for term in terms if term not in scope.holders)
        for symbol in set().union(*map(poly.symbols_of, unheld)):
            if symbol in scope.descriptor_parts and poly.variable(symbol) not in scope.holders:
                base, position = scope.descriptor_parts[symbol]
                is_size = 1 <= position <= views.ranked(base).rank
                if not is_size or isinstance(base.op, views.View):
                    return False
        return True

    def _entry(self, term: Polynomial, is_dynamic: bool) -> int | Value:
        """A literal where the term is one, unless the result type is to have a `?` for it."""
        return self.indices.value(term) if is_dynamic else self.indices.entry(term)


def _composed(reshapes: Sequence[views.View]) -> ArrayAttr:
    """The groups of several reshapes together. They are given from the lowest rank up."""
    first, *others = [op.groups for op in reshapes if isinstance(op, views.Reshape)]
    groups = first
    for finer in others:
        groups = [[dim for part in group for dim in finer[part]] for group in groups]
    lists = tuple(ArrayAttr(tuple(map(IntegerAttr, group))) for group in groups)
    return ArrayAttr(lists).spelt(str(groups))


PREPARATION = [shorten_chain]
PATTERNS = [drop_view, merge_views, bypass_view]
