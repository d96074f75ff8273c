"""What the written functions of one module share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...analysis.accesses.chains import Flows
from ...analysis.planning.analyses import Analyses
from ...analysis.planning.bounds import Bounds
from ...ir import MemRefType, Module, Operation, Value
from ...ir.dialects import func, memref
from ...ir.dialects.builtin import data_layout_of
from ..max_dims import read_max_dims
from .arena import StaticArena
from .c_types import Types
from .calls import functions_of, written_memory
from .code import Code
from .options import COptions
from .prepare import EntryPoint, write_results_in_place
from .restrict import Overlap
from .symbol_names import CNames, identifier


class CModule:
    """A module that has passed the gate: its names, its arena, and the text written so far."""

    def __init__(
        self,
        module: Module,
        entries: Sequence[EntryPoint],
        planned: Mapping[Value, int],
        options: COptions,
    ) -> None:
        self.module = module
        self.entries = entries
        self.options = options
        self.functions = functions_of(module)
        self.globals = {op.symbol: op for op in module.body if isinstance(op, memref.Global)}
        views_bytes = bool(module.walk(memref.ByteView))
        mixes_types = views_bytes or self._may_overlap_in_two_types()
        self.types = Types(data_layout_of(module).index_bits, mixes_types, views_bytes)
        self.flows, self.analyses = Flows(), Analyses()
        self.written = written_memory(self.functions, self.flows)
        self.bounds = Bounds(self.analyses.callers, read_max_dims(options.max_dim, module))
        self.rooms = {
            op: room for entry in entries for op, room in write_results_in_place(entry, self.bounds)
        }
        self.arena = StaticArena(
            self.functions,
            self.flows,
            self.bounds,
            self.rooms.keys(),
            self.types,
            is_static=not options.has_workspace,
        )
        self.macro_prefix = identifier(options.stem).upper()
        suffixes = ("H", "ARENA_BYTES", "ARENA_ALIGNMENT", "MAX_DIM")
        self.macros = [f"{self.macro_prefix}_{suffix}" for suffix in suffixes]
        self.names = self._choose_names()
        self.callees: set[str] = set()
        self.prototypes: list[str] = []
        self.lines: list[tuple[str, Operation | None]] = []
        self._planned = planned
        self._nests: dict[tuple[str, ...], str] = {}

    def _may_overlap_in_two_types(self) -> bool:
        """C takes pointers of two types to be apart. In MLIR, any two arguments may overlap."""
        reachable = [op.type for op in self.globals.values() if not op.is_constant]
        for entry in () if self.options.assume_no_alias else self.entries:
            buffers = [type_ for type_ in entry.stated.inputs if isinstance(type_, MemRefType)]
            if buffers and len({type_.element for type_ in (*buffers, *reachable)}) > 1:
                return True
        return False

    def _choose_names(self) -> dict[str, str]:
        """The C name of each symbol."""
        names = CNames(self.macros, wished=[*self.functions, *self.globals])
        external = {name for name, function in self.functions.items() if function.is_declaration}
        return {
            symbol: names.claim(
                symbol, is_named_in_bodies=symbol in self.globals or symbol in external
            )
            for symbol in (*self.functions, *self.globals)
        }

    def body_name(self, symbol: str) -> str:
        """The static function that holds the body of one of the user's."""
        return f"unview_body_{self.names[symbol]}"

    def overlap(self, function: func.Function) -> Overlap:
        """What is certain about the buffers of the function."""
        is_promised = self.options.assume_no_alias and function.is_public
        separate = function.entry.arguments if is_promised else ()
        return Overlap(self.analyses.aliasing, set(separate), self._planned)

    def most_elements(self, buffer: Value) -> int | None:
        """The most elements of a buffer, or else of its memory; None if there is no bound."""
        if (most := self.bounds.elements(buffer)) is not None:
            return most
        most = 0
        for origin in self.flows.origins_of(buffer):
            slots = self.arena.slots.get(origin.op) if origin.op else None
            if (count := slots.length if slots else self.bounds.elements(origin)) is None:
                return None
            most = max(most, count)
        return most

    def new_code(self, origin: Operation) -> Code:
        """An empty function, whose errors point at `origin`."""
        code = Code(self.types.index, self.callees)
        code.origin = origin
        return code

    def add(self, name: str, code: Code, *specifiers: str) -> None:
        """Adds a finished function, with such specifiers as `static`."""
        self.lines += code.text(name, specifiers)

    def add_nest(self, code: Code, loop_count: int) -> str:
        """Adds the function of a loop nest unless an equal one is there, and gives its name."""
        key = tuple(text for text, _ in code.text("nest", ()))
        if key not in self._nests:
            self._nests[key] = f"unview_nest_{len(self._nests)}"
            # Inlined, a deep nest competes for registers with all that its caller keeps.
            placing = "UNVIEW_APART" if loop_count > 2 else "UNVIEW_INLINE"
            self.add(self._nests[key], code, placing, "static")
        return self._nests[key]
