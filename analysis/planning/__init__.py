"""Lifetimes, peaks and traffic, for the passes and the log. Nothing here is trusted."""
