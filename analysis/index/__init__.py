"""Integers and addresses: terms in sympy, relations in isl, and what is known of them."""
