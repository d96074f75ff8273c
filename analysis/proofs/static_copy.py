"""Proves that one static loop nest does what a `memref.copy` between two static views did.

The nest's load and store make a box of pairs of addresses, and so do the copy's operands. The two
must be the same box. Order does not matter, since a copy whose operands overlap is undefined.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...ir import Operation
from ...ir.accesses import Effect
from ...ir.dialects import arith, memref, scf
from ...ir.dialects.builtin import data_layout_of
from ...ir.layout import Layout
from ...ir.literals import elements_in
from ..analyses import Analyses
from ..arithmetic.facts import show_linear
from ..memory.boxes import tidied
from ..memory.constants import constant_elements
from ..memory.placements import Placement, placement_of
from ..memory.static_sites import Linear, StaticSite, static_sites
from ..outcomes import Proof, spelt
from .changes import Changes, Window, floats
from .ghosts import Ghosts


def prove_static_copy(window: Window, changes: Changes, analyses: Analyses) -> Proof | None:
    """None for any other kind of edit, and where it takes more than this to show."""
    if changes.dirty or changes.replaced or window.edit.retyped:
        return None
    match changes.erased, changes.added:
        case [memref.Copy() as erased], [scf.For() as nest]:
            pass
        case _:
            return None
    effects, span = analyses.effects, window.span()
    if not all(op is nest or effects.is_inert(op) for op in span.new):
        return None
    copy = Ghosts(window.edit, [erased]).ops[erased]
    source, target = (placement_of(operand, effects) for operand in copy.operands)
    sites = static_sites(nest, effects)
    if not (source and target and sites) or source.layout.sizes != target.layout.sizes:
        return None
    if not all(map(_is_plain, nest.walk())) or not _stores_the_source(sites, source, analyses):
        return None
    wanted = [source, target][-len(sites) :]
    reached = [_addresses(site, view, analyses) for site, view in zip(sites, wanted)]
    box = tuple(region for region in reached if region)
    if len(box) < len(sites) or tidied(box[::-1]) != tidied(tuple(v.layout for v in wanted)[::-1]):
        return None
    return _proof(sites, box, target.layout.sizes)


def _is_plain(op: Operation) -> bool:
    """Whether an op is defined as long as its indices are in bounds."""
    is_access = isinstance(op, memref.Load | memref.Store) and not op.attributes
    return is_access or isinstance(op, scf.For | scf.Yield) or floats(op)


def _stores_the_source(sites: Sequence[StaticSite], source: Placement, analyses: Analyses) -> bool:
    """Whether the one store takes what the one load gave, or the source's only value."""
    *reads, write = sites
    value = write.access.value
    if write.access.effect is not Effect.WRITE or value is None or len(reads) > 1:
        return False
    if reads:
        is_loaded = reads[0].access.effect is Effect.READ and reads[0].access.value is value
        return is_loaded and reads[0].body is write.body
    if not isinstance(value.op, arith.Constant) or hasattr(value.type, "shape"):
        return False
    elements = constant_elements(source.base, analyses.callers)
    splat = elements and elements.splat()
    return bool(splat) and splat == elements_in(value.op.attributes["value"])


def _addresses(site: StaticSite, view: Placement, analyses: Analyses) -> Layout | None:
    """Where a site goes in the base of `view`; None unless it is in bounds there."""
    own = placement_of(site.access.buffer, analyses.effects)
    if own is None or own.base is not view.base or not site.is_within(own.layout.sizes):
        return None
    return site.region(own.layout)


def _proof(sites: Sequence[StaticSite], regions: Sequence[Layout], sizes: Sequence[int]) -> Proof:
    store = sites[-1]
    names = [spelt(variable) for variable in store.body.variables]

    def show(index: Linear) -> str:
        return show_linear(index.constant, zip(index.weights, names))

    extent = " x ".join(map(str, sizes))
    is_single = math.prod(sizes) == 1
    lines = [
        f"{'the one element' if is_single else f'each of the {extent} elements'} is moved once"
    ]
    shown: list[str] = []
    for site, region in zip(reversed(sites), reversed(regions)):
        buffer, texts = site.access.buffer, list(map(show, site.indices))
        shown.append(f"{spelt(buffer)}[{', '.join(texts)}]")
        dims = zip(texts, getattr(buffer.type, "shape", ()))
        bounds = ", ".join(f"0 <= {text} < {size}" for text, size in dims if text != "0")
        address = show(Linear(region.offset, region.strides))
        lines.append(f"{shown[-1]} is at address {address}, as in the view")
        lines.append(f"{shown[-1]} is in bounds{': ' if bounds else ''}{bounds}")
    if len(sites) == 1:
        shown.append(str(store.access.value))
        lines.append(f"each element of the source is {store.access.value}")
    lines.append(
        f"every bound, index and dividend fits a {data_layout_of(store.op).index_bits}-bit index"
    )
    ranges = ", ".join(f"{name} < {trips}" for name, trips in zip(names, store.body.trips))
    index_map = " = ".join(shown) + (f" for {ranges}" if ranges else "")
    return Proof(tuple(dict.fromkeys(lines)), (), index_map, method="copy")
