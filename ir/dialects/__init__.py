"""The ops that unview understands. Importing a module here registers its ops."""

from . import affine, arith, builtin, cf, func, linalg, math, memref, scf, vector, views

__all__ = [
    "affine",
    "arith",
    "builtin",
    "cf",
    "func",
    "linalg",
    "math",
    "memref",
    "scf",
    "vector",
    "views",
]
