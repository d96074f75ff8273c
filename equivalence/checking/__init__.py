"""Compares two programs, by proof and by tests."""
