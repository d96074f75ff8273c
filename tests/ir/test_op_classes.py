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


def test_every_op_class_has_a_docstring():
    assert [op_class.name for op_class in OUR_OPS if not op_class.__doc__] == []


def test_no_op_class_hides_what_links_an_op_into_the_ir():
    links = {"operands", "segments", "results", "block", "previous", "next", "order", "origin"}
    for op_class in OUR_OPS:
        for base in op_class.__mro__[: op_class.__mro__.index(Operation)]:
            assert not links & vars(base).keys(), op_class.name
