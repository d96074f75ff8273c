"""Writes random programs that are well defined by construction."""
