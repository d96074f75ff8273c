"""View chains, elements, accesses, overlap and aliasing."""
