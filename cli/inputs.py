"""Reads the user's MLIR, and rejects what can only be a slip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from .files import read_text

if TYPE_CHECKING:
    from ..ir import Module, Operation


def read_modules(path: str, *, split: bool = False) -> list[Module]:
    """The file's module, or with `split` that of each part. Raises InputError if it is empty."""
    return modules_in(*read_text(path), split=split)


def modules_in(text: str, name: str, *, split: bool = False) -> list[Module]:
    """As `read_modules`, for a file that has been read."""
    from ..ir.reading import parse, parse_split

    modules = parse_split(text, name) if split else [parse(text, name)]
    if all(module.is_implied and not module.body.first for module in modules):
        raise modules[0].error("the input is empty; did the command that makes it fail?")
    return modules


def load_plugins() -> None:
    """Imports each installed plug-in, so that its ops are known when a file is read."""
    from ..ir.source import printable
    from ..rewrites.registry import load_installed_passes

    for problem in load_installed_passes():
        click.echo(printable(f"unview: warning: {problem}"), err=True)


def require_buffers(modules: Sequence[Module]) -> None:
    """Raises InputError if there are tensors and no memref, so that no pass could do anything."""
    from ..ir import BufferType, TensorType
    from ..ir.core import OpaqueOp

    def has(op: Operation, kind: type, spelling: str) -> bool:
        is_in_text = isinstance(op, OpaqueOp) and spelling in op.text
        return is_in_text or any(isinstance(value.type, kind) for value in op.defined_values())

    ops = [op for module in modules for op in module.walk()]
    if any(has(op, BufferType, "memref<") for op in ops):
        return
    if first := next((op for op in ops if has(op, TensorType, "tensor<")), None):
        advice = "bufferize it first, with mlir-opt --one-shot-bufferize"
        raise first.error(f"the input has tensors and no memref; {advice}")
