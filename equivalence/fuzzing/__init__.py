"""Tries generated programs on a pass, and shrinks what fails."""
