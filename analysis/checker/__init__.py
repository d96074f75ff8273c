"""Proves that one program refines another, by exact dataflow."""
