"""Which values an op can see."""

from __future__ import annotations

from .core import Block, Operation, Region, Value


class Dominance:
    """Says which definitions are certain to have run by the time that an op does."""

    def __init__(self) -> None:
        self._trees: dict[Region, dict[Block, range]] = {}

    def _subtrees(self, region: Region) -> dict[Block, range]:
        """Numbers the reachable blocks so that each starts the range of those it dominates."""
        if region not in self._trees:
            import networkx

            graph = networkx.DiGraph()
            graph.add_nodes_from(region.blocks)
            graph.add_edges_from(
                (b, target) for b in region.blocks if b.last for target in b.last.successors
            )
            entry = region.blocks[0]
            parents = {**networkx.immediate_dominators(graph, entry), entry: entry}
            tree = networkx.DiGraph([(parent, block) for block, parent in parents.items()])
            blocks = list(networkx.dfs_preorder_nodes(tree, entry))
            sizes = dict.fromkeys(blocks, 1)
            for block in reversed(blocks[1:]):
                sizes[parents[block]] += sizes[block]
            self._trees[region] = {b: range(k, k + sizes[b]) for k, b in enumerate(blocks)}
        return self._trees[region]

    def is_reachable(self, block: Block) -> bool:
        """Whether a path leads to `block` from the entry of its region."""
        region = block.region
        return region is None or block is region.blocks[0] or block in self._subtrees(region)

    def reaches(self, value: Value, op: Operation) -> bool:
        """Whether `value` is defined whenever `op` runs."""
        defining_block = value.block
        if defining_block is None:
            return False
        while op.block and op.block.region is not defining_block.region:
            parent = op.parent
            if parent is None or parent.is_isolated:
                return False
            op = parent
        if op.block is defining_block:
            return value.op is None or value.op.order < op.order
        if op.block is None or defining_block.region is None:
            return False
        subtrees = self._subtrees(defining_block.region)
        if op.block not in subtrees:
            return True  # never runs
        return subtrees[op.block].start in subtrees.get(defining_block, ())
