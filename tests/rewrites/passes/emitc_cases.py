"""Small modules, one for each op and type, on which `check-emitc` is compared with LLVM."""

from contextlib import suppress
from itertools import product

from unview.ir import InputError, Operation, parse
from unview.ir.dialects import arith

INTEGERS = ("i1", "i3", "i8", "i16", "i32", "i64", "index")
FLOATS = ("f8E4M3FN", "f16", "bf16", "f32", "f64")
SCALARS = (*INTEGERS, *FLOATS)
PREDICATES = {
    "arith.cmpi": ("eq,", "slt,", "uge,"),
    "arith.cmpf": ("oeq,", "ult,", "uno,", "true,"),
}


def _function(operands, text, result):
    arguments = ", ".join(f"%a{k}: {type_}" for k, type_ in enumerate(operands))
    return f"func.func @f({arguments}) -> {result} {{\n  {text}\n  return %r : {result}\n}}\n"


def _spellings(name):
    """Each way in which a scalar op may be written. Most are not valid for it."""
    if issubclass(Operation.registry[name], arith.Conversion):
        for source, target in product(SCALARS, SCALARS):
            yield _function([source], f"%r = {name} %a0 : {source} to {target}", target)
        return
    for type_, predicate in product(SCALARS, PREDICATES.get(name, [""])):
        for count in (1, 2, 3):
            operands = ", ".join(f"%a{k}" for k in range(count))
            text = f"%r = {name} {predicate} {operands} : {type_}"
            yield _function([type_] * count, text, "i1" if predicate else type_)
        yield _function(["i1", type_, type_], f"%r = {name} %a0, %a1, %a2 : {type_}", type_)
        yield _function([type_, "i32"], f"%r = {name} %a0, %a1 : {type_}, i32", type_)


def scalar_op_names():
    """The ops of arith and math."""
    return sorted(name for name in Operation.registry if name.startswith(("arith.", "math.")))


def scalar_cases(name):
    """A function for each type that the op is valid on."""
    found = {}
    for text in _spellings(name):
        with suppress(InputError):
            module = parse(text)
            if all(op.is_known for op in module.walk()):
                found[str(module)] = None
    return list(found)


ARGUMENTS = """%m: memref<4xi32>, %n: memref<4xi32>, %o: memref<4xindex>, %p: memref<4xf32>,
  %i: index, %j: index, %c: i1, %x: i32, %y: f32, %d: f64, %b: i8"""
CONSTANTS = """%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c4 = arith.constant 4 : index
%true = arith.constant true
%false = arith.constant false
%two = arith.constant 2.0 : f32
"""
STORE = "memref.store %x, %m[%i] : memref<4xi32>"
KEEP_INDEX = "\nmemref.store %r, %o[%i] : memref<4xindex>"
KEEP_INTEGER = "\nmemref.store %r, %m[%i] : memref<4xi32>"
KEEP_FLOAT = "\nmemref.store %r, %p[%i] : memref<4xf32>"
LOAD = "\n%r = memref.load %t[%i] : memref<4xi32>" + KEEP_INTEGER
BLOCKER = "%r = arith.remf %y, %y : f32" + KEEP_FLOAT
ALLOC = "%t = memref.alloc() : memref<4xi32>\nmemref.store %x, %t[%j] : memref<4xi32>" + LOAD
GET = "%t = memref.get_global @g : memref<4xi32>"
MAPS = ("d0 + d1 * 3", "d0 mod 4", "d0 floordiv 4", "d0 ceildiv 4")
INDICES = (
    *(f"%r = affine.apply affine_map<(d0, d1) -> ({each})>(%i, %j)" for each in MAPS),
    "%r = affine.min affine_map<(d0) -> (d0, 3)>(%i)",
    "%r = affine.max affine_map<(d0) -> (d0, 3)>(%i)",
    "%q, %r = affine.delinearize_index %j into (4, 5) : index, index",
    "%r, %q = affine.delinearize_index %j into (4, %i) : index, index",
    "%r = affine.linearize_index [%i, %j] by (4, 5) : index",
    "%r = memref.dim %m, %c0 : memref<4xi32>",
    "%r = memref.dim %m, %j : memref<4xi32>",
    "%r = memref.rank %m : memref<4xi32>",
    "%r = memref.extract_aligned_pointer_as_index %m : memref<4xi32> -> index",
    "%r = ub.poison : index",
    "%r = arith.divui %c4, %c4 : index",
    "%r = arith.divui %j, %c1 : index",
    "%r = arith.remui %j, %c1 : index",
    "%r = arith.remui %j, %c4 : index",
    "%r = arith.andi %j, %j : index",
    "%r = arith.andi %j, %c0 : index",
    "%r = arith.ori %j, %c0 : index",
    "%r = arith.xori %j, %j : index",
    "%r = builtin.unrealized_conversion_cast %x : i32 to index",
    "%r = builtin.unrealized_conversion_cast %j : index to index",
    "%r = scf.if %c -> index { scf.yield %j : index } else { scf.yield %c1 : index }",
    "%r = scf.for %k = %i to %j step %c1 iter_args(%s = %j) -> index {\n"
    "%u = arith.addi %s, %k : index\nscf.yield %u : index }",
    "%r = scf.while (%s = %j) : (index) -> index {\n%go = arith.cmpi slt, %s, %i : index\n"
    "scf.condition(%go) %s : index } do { ^bb0(%s: index):\n"
    "%u = arith.addi %s, %c1 : index\nscf.yield %u : index }",
    "%r = scf.index_switch %j -> index\ncase 1 { scf.yield %i : index }\n"
    "default { scf.yield %j : index }",
    "%r = scf.execute_region -> index no_inline { scf.yield %j : index }",
    "%r = scf.execute_region -> index { cf.cond_br %c, ^a, ^b\n"
    "^a: scf.yield %i : index\n^b: scf.yield %j : index }",
    "%r = scf.execute_region -> index { cf.br ^a\n^a: scf.yield %j : index }",
)
FLOAT_VALUES = (
    "%r = arith.truncf %d downward : f64 to f32",
    "%r = arith.truncf %d to_nearest_even : f64 to f32",
    "%r = arith.addf %y, %y fastmath<fast> : f32",
    "%r = arith.remf %two, %two : f32",
    "%r = math.copysign %two, %two : f32",
    "%k = arith.constant 2 : i32\n%r = math.fpowi %y, %k : f32, i32",
    "%r = arith.constant 0x7FC00000 : f32",
    "%r = arith.constant 0xFF800000 : f32",
    "%k = arith.constant 5 : i32\n%r = arith.bitcast %k : i32 to f32",
    "%k = arith.constant 5 : i3\n%r = arith.sitofp %k : i3 to f32",
    "%k = arith.constant 1.0 : f16\n%h = arith.truncf %y : f32 to f16\n"
    "%s = arith.addf %h, %k : f16\n%r = arith.extf %s : f16 to f32",
    "%v = vector.broadcast %y : f32 to vector<4xf32>\n"
    "%r = vector.extract %v[1] : f32 from vector<4xf32>",
)
BUFFERS = (
    "%t = arith.constant dense<[1, 2, 3, 4]> : memref<4xi32>",
    "%t = arith.select %c, %m, %n : memref<4xi32>",
    "%t = arith.select %true, %m, %n : memref<4xi32>",
    "%t = arith.select %c, %n, %n : memref<4xi32>",
    "%t = memref.cast %n : memref<4xi32> to memref<4xi32>",
    "%t = memref.assume_alignment %n, 4 : memref<4xi32>",
    "%t = memref.alloca() {alignment = 16 : i64} : memref<4xi32>",
    "%t = memref.alloc() : memref<4xi32>\nmemref.copy %n, %t : memref<4xi32> to memref<4xi32>",
    *(
        f"%t = scf.if {condition} -> memref<4xi32> {{ scf.yield %m : memref<4xi32> }}\n"
        f"else {{ scf.yield {other} : memref<4xi32> }}"
        for condition, other in (("%c", "%n"), ("%true", "%n"), ("%c", "%m"))
    ),
    "%t = scf.execute_region -> memref<4xi32> { scf.yield %n : memref<4xi32> }",
)
HOLDERS = (
    "BODY",
    "scf.if %c { BODY }",
    "scf.if %false { BODY }",
    "scf.if %true { } else { BODY }",
    "%never = arith.cmpi slt, %c4, %c1 : index\nscf.if %never { BODY }",
    "scf.for %k = %c0 to %j step %c1 { BODY }",
    "scf.for %k = %c4 to %c1 step %c1 { BODY }",
    "scf.for %k = %j to %j step %c1 { BODY }",
    "scf.for unsigned %k = %c0 to %j step %c1 { BODY }",
    "scf.for %k = %x to %x step %x : i32 { BODY }",
    "%end = arith.addi %b, %b : i8\nscf.for %k = %b to %end step %b : i8 { BODY }",
    "affine.for %k = 0 to 4 { BODY }",
    "affine.for %k = 0 to 0 { BODY }",
    "affine.for %k = 0 to min affine_map<()[s0] -> (s0, 4)>()[%j] { BODY }",
    "affine.if affine_set<(d0) : (d0 - 1 >= 0, 3 - d0 >= 0)>(%j) { BODY }",
    "affine.parallel (%k) = (0) to (4) { BODY }",
    "scf.parallel (%k) = (%c0) to (%c4) step (%c1) { BODY }",
    "scf.parallel (%k) = (%c0) to (%c1) step (%c1) { BODY }",
    "scf.forall (%k) in (4) { BODY }",
    "scf.forall (%k) in (1) { BODY }",
    "scf.forall (%k) in (0) { BODY }",
    "memref.alloca_scope { BODY }",
    "scf.execute_region { BODY\nscf.yield }",
    "scf.execute_region no_inline { BODY\nscf.yield }",
    "scf.index_switch %j\ncase 1 { BODY\nscf.yield }\ndefault { scf.yield }",
    "scf.index_switch %c0\ncase 1 { BODY\nscf.yield }\ndefault { scf.yield }",
    "scf.while : () -> () { scf.condition(%c) } do { BODY\nscf.yield }",
    "scf.while : () -> () { BODY\nscf.condition(%c) } do { scf.yield }",
    "cf.br ^a\n^a: BODY",
    "cf.cond_br %c, ^a, ^b\n^a: BODY\ncf.br ^b\n^b:",
    "cf.cond_br %false, ^a, ^b\n^a: BODY\ncf.br ^b\n^b:",
    "cf.switch %x : i32, [default: ^b, 1: ^a]\n^a: BODY\ncf.br ^b\n^b:",
    "return\n^a: BODY",
)
STATEMENTS = (
    'cf.assert %c, "checked"',
    'cf.assert %true, "checked"',
    "%r = arith.remf %y, %y : f32",
    "%r = memref.atomic_rmw addi %x, %m[%i] : (i32, memref<4xi32>) -> i32",
    "memref.prefetch %m[%i], read, locality<1>, data : memref<4xi32>",
    "memref.store %x, %m[%i] {nontemporal = true} : memref<4xi32>",
    "memref.store %x, %m[%i] {alignment = 4 : i64} : memref<4xi32>",
    "memref.store %x, %m[%i] {alignment = 4 : i64, nontemporal = true} : memref<4xi32>",
    "memref.copy %m, %n : memref<4xi32> to memref<4xi32>",
    "memref.dealloc %m : memref<4xi32>",
    "%t = memref.alloc(%i) : memref<?xi32>\nmemref.store %x, %t[%i] : memref<?xi32>",
    "%t = memref.alloca(%i) : memref<?xi32>\nmemref.store %x, %t[%i] : memref<?xi32>",
    "%t = memref.alloc(%c4) : memref<?xi32>\nmemref.store %x, %t[%j] : memref<?xi32>\n"
    "%r = memref.load %t[%i] : memref<?xi32>" + KEEP_INTEGER,
    ALLOC.replace("%t[%j] : memref<4x", "%t[%j] : memref<200000000x")
    .replace("() : memref<4x", "() : memref<200000000x")
    .replace("%t[%i] : memref<4x", "%t[%i] : memref<200000000x"),
    ALLOC.replace("alloc()", "alloca() {alignment = 16 : i64, note}"),
    "%v = memref.cast %n : memref<4xi32> to memref<?xi32>\n"
    "%r = memref.load %v[%i] : memref<?xi32>" + KEEP_INTEGER,
    "%v = vector.load %m[%i] : memref<4xi32>, vector<2xi32>",
    "%r = scf.for %k = %c0 to %j step %c1 iter_args(%s = %m) -> memref<4xi32> {\n"
    f"{STORE}\nscf.yield %n : memref<4xi32> }}",
)
TYPES = (
    *SCALARS,
    *("i128", "ui8", "si32", "f80", "complex<f32>", "vector<4xf32>", "tensor<4xf32>", "none"),
    *("tuple<i32>", "memref<f32>", "memref<0xf32>", "memref<?xf32>", "memref<*xf32>"),
    *("memref<2x3xindex>", "memref<2xi1>", "memref<2xbf16>", "memref<2xf16>", "memref<2xui8>"),
    *("memref<2xf32, 1>", "memref<2xf32, strided<[1]>>", "memref<2xmemref<2xf32>>"),
    "memref<2x3xf32, strided<[3, 1]>>",
)
NAMES = (
    "double",
    "exp",
    "free",
    "size_t",
    "INT8_MAX",
    "true",
    '"a.b"',
    "main",
    "index",
    "v1",
    "_f",
)
GLOBALS = (
    *(
        f"memref.global {kind} @g : memref<4xi32> = dense<1>"
        for kind in ("", '"nested"', "constant")
    ),
    'memref.global "private" constant @g : memref<4xi32> = dense<[1, 2, 3, 4]>',
    'memref.global "private" @g : memref<4xi32> = uninitialized',
    'memref.global "private" @g : memref<4xi32>',
    "memref.global @g : memref<4xi32>",
    "memref.global constant @g : memref<4xi32> = dense_resource<__elided__>",
    "memref.global @g : memref<4xi32> = dense<1> {alignment = 64 : i64}",
)


def _body(text, ahead="", behind=""):
    return f"{ahead}\nfunc.func @f({ARGUMENTS}) {{\n{CONSTANTS}{text}\nreturn\n}}\n{behind}\n"


def structural_cases():
    """Control flow, buffers, symbols and signatures, and blockers that fold or never run."""
    yield from (_body(text + KEEP_INDEX) for text in INDICES)
    yield from (_body(text + KEEP_FLOAT) for text in FLOAT_VALUES)
    yield from (_body(text + LOAD) for text in BUFFERS)
    yield from map(_body, STATEMENTS)
    for holder, text in product(HOLDERS, (STORE, BLOCKER, ALLOC)):
        yield _body(holder.replace("BODY", f"\n{text}\n"))
    for text in GLOBALS:
        yield from (text + "\n", _body(GET + LOAD, text), _body(GET + LOAD, behind=text))
        yield _body(f"{GET}\nmemref.copy %t, %m : memref<4xi32> to memref<4xi32>", text)
        callee = "func.func private @h(memref<4xi32>)"
        yield _body(f"{GET}\ncall @h(%t) : (memref<4xi32>) -> ()", f"{text}\n{callee}")
    for type_ in TYPES:
        yield f"func.func @f(%a: {type_}) {{ return }}\n"
        yield _function([type_], "", type_).replace("%r", "%a0")
        yield f"func.func private @h({type_})\n"
        yield _function([], f"%r = call @h() : () -> {type_}", type_).replace(
            "func.func", f"func.func private @h() -> {type_}\nfunc.func"
        )
    for type_ in (*SCALARS, "ui8"):
        zero = "0.0" if type_ in FLOATS else "0"
        yield f"memref.global @g : memref<2x{type_}> = dense<{zero}>\n"
        yield f"memref.global @g : memref<{type_}> = dense<{zero}>\n"
        buffer = f"memref<2x{type_}>"
        yield _function(
            [buffer, buffer, "i8"], f"memref.copy %a0, %a1 : {buffer} to {buffer}", "i8"
        ).replace("%r", "%a2")
    for name in NAMES:
        yield f"func.func @{name}() {{ return }}\n"
        yield f"memref.global @{name} : memref<4xi32> = dense<1>\n"
    for argument, result in product(("index", "i32"), ("()", "i32", "(i32, i32)", "index")):
        callee = f"func.func private @h({argument}) -> {result}"
        call = f"call @h({'%i' if argument == 'index' else '%x'}) : ({argument}) -> {result}"
        yield from (_body(call, callee), _body(call, behind=callee))
    yield _function(["f32"], "%r = call @expf(%a0) : (f32) -> f32", "f32").replace(
        "func.func", "func.func private @expf(f32) -> f32\nfunc.func"
    )
    yield _function(["i32"], "%r = call @f(%a0) : (i32) -> i32", "i32")
    yield "module { module { func.func @f() { return } } }\n"
    yield "func.func nested @f() { return }\n"
