"""Views, index ranges, aliasing and the prover. The passes call these; only the result of a proof is public."""

from .outcomes import Proof

__all__ = ["Proof"]
