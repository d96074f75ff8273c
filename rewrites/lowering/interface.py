"""The functions that the header declares: the public ones, and those that the user supplies."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from ...ir import DYNAMIC, Layout, MemRefType, Type, Value
from ...ir.affine import Number
from ...ir.dialects import func
from ..passes.plan_memory.temporaries import why_unbounded
from .c_types import ADDRESS, BOOL, SIZE, CType, opaque, pointer_to
from .code import CValue
from .descriptors import (
    Descriptor,
    copy,
    filled,
    part_types,
    put_together,
    stated_layout,
    take_apart,
)
from .options import NotConvertible
from .plain_ops import external_numbers
from .prepare import EntryPoint
from .program import CModule
from .symbol_names import CNames, wished_parameter_name


@dataclass
class Declaration:
    """A function as the header shows it. Each note is a line of its comment."""

    name: str
    names: CNames  # of its parameters
    result: CType = field(default=opaque("void"))
    parameters: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, wish: str, type_: CType) -> str:
        """Adds a parameter, and returns its name."""
        name = self.names.claim(wish)
        self.parameters.append(type_.declare(name))
        return name

    def __str__(self) -> str:
        one_line = f"{self.name}({', '.join(self.parameters) or 'void'})"
        broken = f"{self.name}(\n    " + ",\n    ".join(self.parameters) + ")"
        return self.result.declare(one_line if len(one_line) < 80 else broken)


def _start(program: CModule, symbol: str) -> Declaration:
    name = program.names[symbol]
    notes = [] if name == symbol else [f"This is @{symbol}, which cannot keep its name in C."]
    return Declaration(name, CNames(program.macros), notes=notes)


def declare_external(program: CModule, function: func.Function) -> Declaration:
    """The declaration of a function that the module calls, and does not define."""
    declaration, types = _start(program, function.symbol), program.types
    declaration.notes.append("You supply this function. It must not keep a pointer that it gets.")
    for position, type_ in enumerate(function.type.inputs):
        if not isinstance(type_, MemRefType):
            declaration.add(f"arg{position}", types.scalar(type_))
            continue
        name = declaration.add(f"arg{position}", pointer_to(types.scalar(type_.element)))
        declaration.notes.append(f"{name}: {type_.canonical()}")
        dims = range(type_.rank)
        labels = ["offset", *(f"size{k}" for k in dims), *(f"stride{k}" for k in dims)]
        for number in external_numbers(type_):
            declaration.add(f"{name}_{labels[number]}", SIZE)
    results = [types.scalar(type_) for type_ in function.type.results]
    if len(results) == 1:
        declaration.result = results[0]
    else:
        for position, result in enumerate(results):
            declaration.add(f"result{position}", pointer_to(result))
    return declaration


class PublicFunction:
    """Writes the function that C code calls. It checks the sizes, and calls the body."""

    def __init__(self, program: CModule, entry: EntryPoint, *, has_binary: bool) -> None:
        self.has_binary = has_binary
        self.program = program
        self.entry = entry
        self.types = program.types
        self.code = program.new_code(entry.function)
        self.declaration = _start(program, entry.function.symbol)
        self._names: dict[Value, str] = {}  # of the row-major arguments

    def write(self) -> Declaration:
        """Adds the function to the program."""
        code, entry, function = self.code, self.entry, self.entry.function
        arguments = []
        for argument, stated in zip(function.entry.arguments, entry.stated.inputs):
            arguments += self._argument(argument, stated)
        results = list(enumerate(entry.stated.results))
        scalars = [k for k, type_ in results if not isinstance(type_, MemRefType)]
        returned = scalars[0] if len(scalars) == 1 else None
        places = {k: self._result(k, type_) for k, type_ in results if k != returned}
        for position, output in (*entry.outputs.items(), *entry.rooms.items()):
            arguments.append(code.cast(places[position][0], *part_types(output.type, self.types)))
        if self.program.options.has_workspace:
            arguments.append(self._parameter("workspace", ADDRESS)[0])
        self._enter()
        kept = list(zip((k for k, _ in results if k not in entry.outputs), function.type.results))
        part_list = [part for _, type_ in kept for part in part_types(type_, self.types)]
        parts = iter(code.call(self.program.body_name(function.symbol), arguments, part_list))
        for position, (stated_position, type_) in enumerate(kept):
            held = put_together(type_, parts)
            if isinstance(held, Descriptor):
                most = self._most_elements(position, stated_position)
                self._hand_back(held, type_, places[stated_position], most)
            elif stated_position == returned:
                code.finish([code.term(held)])
                self.declaration.result = self.types.scalar(type_)
            else:
                self._store(places[stated_position][0], code.term(held))
        if code.lock is not None:
            code.call("UNVIEW_LEAVE", [code.lock])
        self.program.add(self.declaration.name, code)
        return self.declaration

    def _enter(self) -> None:
        """Checks the weights, and takes the function's part of the static arena."""
        code, name = self.code, self.declaration.name
        if self.has_binary:
            message = f"{name}: this was built with the .bin file of another model"
            code.check(code.apply("UNVIEW_HAS_ITS_WEIGHTS", [], BOOL), message)
        lock = self.program.arena.locks.get(self.entry.function.symbol)
        if lock is not None:
            (is_free,) = code.call("UNVIEW_ENTER", [lock], [BOOL])
            code.check(is_free, f"{name}: another call is using the arena; see --workspace")
            code.lock = lock

    def _parameter(self, wish: str, type_: CType) -> tuple[CValue, str]:
        return self.code.parameter(type_), self.declaration.add(wish, type_)

    def _argument(self, argument: Value, stated: Type) -> list[CValue]:
        """Adds the parameters for one argument, and gives what the body takes for it."""
        wish = wished_parameter_name(argument)
        type_ = argument.type
        if not isinstance(type_, MemRefType):
            return [self._parameter(wish, self.types.scalar(type_))[0]]
        element = self.types.scalar(type_.element)
        is_written = argument in self.program.written
        pointee = element if is_written else opaque(f"const {element.c}")
        pointer, name = self._parameter(wish, pointer_to(pointee))
        place = len(self.declaration.notes)  # ahead of the notes on its sizes
        dynamic = (k for k, size in enumerate(type_.shape) if size is DYNAMIC)
        sizes = filled(type_.shape, (self._size(f"{name}_size{k}", argument, k) for k in dynamic))
        offset, _, strides = stated_layout(type_)
        layout = Layout.row_major(sizes)._replace(offset=0 if offset is DYNAMIC else offset)
        if DYNAMIC not in strides:
            layout = layout._replace(strides=strides)
        note = f"{name}: {stated.canonical()}"
        if layout != Layout.row_major(sizes):
            note += f"; its first element is {name}[{layout.offset}]"
            note += ", and the rest are row-major" if DYNAMIC in strides else ", with these strides"
        elif isinstance(stated, MemRefType) and not stated.is_identity:
            note += ", taken as row-major"
        self.declaration.notes.insert(place, note)
        self._names |= {argument: name} if type_.is_identity else {}
        return take_apart(Descriptor(pointer, type_.element, layout), type_, self.code, self.types)

    def _size(self, wish: str, argument: Value, dim: int) -> CValue:
        size, name = self._parameter(wish, SIZE)
        max_dims = self.program.bounds.max_dims
        if (most := max_dims.of(argument, dim)) is not None:
            self.declaration.notes += [f"{name} is at most {most}"] if max_dims.named else []
            holds = self.code.compare("le", size, self.code.literal(f"{most}u", SIZE))
            self.code.check(holds, f"{self.declaration.name}: {name} is above --max-dim {most}")
        return self.code.cast(size, self.code.index)

    def _result(self, position: int, type_: Type) -> list[CValue]:
        """Adds the parameters through which one result goes back."""
        if not isinstance(type_, MemRefType):
            return [self._parameter(f"result{position}", pointer_to(self.types.scalar(type_)))[0]]
        element = self.types.scalar(type_.element)
        pointer, name = self._parameter(f"result{position}", pointer_to(element))
        self.declaration.notes.append(
            f"{name}: gets the returned {type_.canonical()}, row-major;"
            " it must overlap no other buffer"
        )
        dynamic = (k for k, size in enumerate(type_.shape) if size is DYNAMIC)
        return [
            pointer,
            *(self._parameter(f"{name}_size{k}", pointer_to(SIZE))[0] for k in dynamic),
        ]

    def _most_elements(self, position: int, stated_position: int) -> int:
        """The room that a returned memref needs. The header states it."""
        most = 0
        for end in self.entry.function.returns():
            count = self.program.most_elements(end.operands[position])
            if count is None:
                message, _ = why_unbounded(end.operands[position], self.program.bounds)
                raise NotConvertible([end.error(f"cannot return this memref: {message}")])
            most = max(most, count)
        note = f"result{stated_position} needs room for {most} elements"
        returned = {end.operands[position] for end in self.entry.function.returns()}
        if len(returned) == 1 and (name := self._names.get(returned.pop())):
            note += f". It may be {name} itself, and then nothing is copied"
        self.declaration.notes.append(note)
        return most

    def _hand_back(self, source: Descriptor, type_: Type, places: list[CValue], most: int) -> None:
        code, sizes = self.code, source.layout.sizes
        fits = code.compare("le", math.prod(sizes), most)
        code.check(fits, f"{self.declaration.name}: a result has more than {most} elements")
        pointer = code.cast(places[0], self.types.pointer(source.element))
        copy(source, Descriptor(pointer, source.element, Layout.row_major(sizes)), self.types)
        pairs = zip(sizes, stated_layout(type_).sizes)
        dynamic: list[Number] = [size for size, stated in pairs if stated is DYNAMIC]
        for place, size in zip(places[1:], dynamic):
            self._store(place, code.cast(code.term(size), SIZE))

    def _store(self, pointer: CValue, term: CValue) -> None:
        self.code.write(self.code.element(pointer, 0, term.type), term)
