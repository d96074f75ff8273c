"""Views, index ranges, aliasing and the checker."""

from .accesses.chains import base_of, view_chain
from .outcomes import Proof
from .queries import accesses_of, layout_of, may_alias

__all__ = ["Proof", "accesses_of", "base_of", "layout_of", "may_alias", "view_chain"]
