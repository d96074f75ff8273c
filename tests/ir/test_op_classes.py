"""The registry of op classes."""

import importlib

from unview.ir import Operation

OUR_OPS = [
    op_class
    for op_class in Operation.registry.values()
    if op_class.__module__.startswith("unview.")
]


def test_every_op_class_has_a_name_to_import():
    assert len(OUR_OPS) >= 141
    for op_class in OUR_OPS:
        module = importlib.import_module(op_class.__module__)
        assert getattr(module, op_class.__name__, None) is op_class, op_class.name
