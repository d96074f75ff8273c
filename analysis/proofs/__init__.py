"""The checker, and the few proofs that it cannot replace."""
