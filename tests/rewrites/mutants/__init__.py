"""The passes with one guard, plan or builder broken at a time, and the inputs that show each."""

from . import accesses, copies, for_c, forwarding, loops
from .planting import MUTANTS, spoiled, wrapped

__all__ = ["MUTANTS", "accesses", "copies", "for_c", "forwarding", "loops", "spoiled", "wrapped"]
