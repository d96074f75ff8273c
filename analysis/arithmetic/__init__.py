"""Polynomials, inequalities and linear equations over the integers."""
