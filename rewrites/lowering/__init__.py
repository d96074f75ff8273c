"""Takes a module to C. Unlike the passes, these steps are tested and not proved."""
