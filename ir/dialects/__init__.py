"""The ops that unview understands. Importing a module here registers its ops."""

from . import (
    affine,
    alloca_scope,
    arith,
    atomic,
    builtin,
    cf,
    func,
    gpu,
    linalg,
    math,
    memref,
    prefetch,
    scf,
    ub,
    vector,
    views,
)

__all__ = [
    "affine",
    "alloca_scope",
    "arith",
    "atomic",
    "builtin",
    "cf",
    "func",
    "gpu",
    "linalg",
    "math",
    "memref",
    "prefetch",
    "scf",
    "ub",
    "vector",
    "views",
]
