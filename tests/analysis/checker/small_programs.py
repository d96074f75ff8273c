"""Short programs in which a few buffers are shared by calls, aliases, atomics and plain accesses.

Each buffer has one element, so that one write often hides another.
"""

import random

M = "memref<1xi32>"
CALLEES = {
    "put": (f"%m: {M}, %v: i32", "", "affine.store %v, %m[0] : M"),
    "get": (f"%m: {M}", "i32", "%r = affine.load %m[0] : M"),
    "move": (f"%m: {M}, %o: {M}", "", "%v = affine.load %m[0] : M affine.store %v, %o[0] : M"),
    "same": (f"%r: {M}", M, ""),
    "make": ("%v: i32", M, "%r = memref.alloc() : M affine.store %v, %r[0] : M"),
    "put_and_make": (
        f"%m: {M}, %v: i32",
        M,
        "affine.store %v, %m[0] : M %r = memref.alloc() : M affine.store %v, %r[0] : M",
    ),
    "release": (f"%m: {M}", "", "memref.dealloc %m : M"),
    "set_global": ("%v: i32", "", "%m = memref.get_global @g : M affine.store %v, %m[0] : M"),
    "get_global": ("", "i32", "%m = memref.get_global @g : M %r = affine.load %m[0] : M"),
    "the_global": ("", M, "%r = memref.get_global @g : M"),
}
# `{m}` and `{o}` are buffers and `{v}` a number. `%M` is a new buffer and `%V` a new number.
ACCESSES = ["affine.store {v}, {m}[0] : M", "%V = affine.load {m}[0] : M"]
STATEMENTS = [
    "linalg.fill ins({v} : i32) outs({m} : M)",
    "linalg.copy ins({m} : M) outs({o} : M)",
    "%V = memref.atomic_rmw addi {v}, {m}[%c0] : (i32, M) -> i32",
    'cf.assert %true, "holds"',
    "scf.if {flag} {{ affine.store {v}, {m}[0] : M }}",
    "scf.for %i = %c0 to {trips} step %c1 {{ affine.store {v}, {m}[0] : M }}",
    "%M = arith.select {flag}, {m}, {o} : M",
    "%M = arith.select {flag}, {m}, {m} : M",
    "%M = memref.subview {m}[0] [1] [1] : M to M",
    "%M = scf.execute_region -> M {{ scf.yield {m} : M }}",
    "%M = scf.if {flag} -> M {{ scf.yield {m} : M }} else {{ scf.yield {o} : M }}",
    "%M = scf.for %i = %c0 to {trips} step %c1 iter_args(%it = {m}) -> M {{ scf.yield {o} : M }}",
    "memref.store {m}, %slot[] : memref<M>\n%M = memref.load %slot[] : memref<M>",
]


def call_of(name):
    parameters, result, _ = CALLEES[name]
    types = [each.split(": ")[1] for each in parameters.split(", ") if each]
    buffers = iter(["{m}", "{o}"])
    given = ", ".join("{v}" if each == "i32" else next(buffers) for each in types)
    target = {"": "", "i32": "%V = ", M: "%M = "}[result]
    return f"{target}func.call @{name}({given}) : ({', '.join(types)}) -> ({result})"


def definition_of(name):
    parameters, result, body = CALLEES[name]
    end = f"return %r : {result}" if result else "return"
    return f"func.func private @{name}({parameters}) -> ({result}) {{\n{body}\n{end}\n}}"


def small_program(seed):
    """The text of a program that is defined, frees what it allocates and returns what it loads."""
    rng = random.Random(seed)
    calls = [call_of(name) for name in CALLEES if name != "release"]
    kinds = ACCESSES * 2 + rng.sample(STATEMENTS + calls, 3)
    owned, numbers = ["%t", "%u"], ["%x", "%y"]
    buffers = rng.choice([["%t"], ["%t", "%u"], ["%t", "%u"], ["%t", "%a"], ["%a", "%g"]])
    buffers += ["%g"] * any("global" in kind for kind in kinds)
    lines = []
    for k in range(rng.randint(4, 9)):
        line = rng.choice(kinds).format(
            m=rng.choice(buffers + buffers[-1:]),
            o=rng.choice(buffers),
            v=rng.choice(numbers),
            flag=rng.choice(["%flag", "%true"]),
            trips=rng.choice(["%c0", "%c1", "%n"]),
        )
        buffers += [f"%m{k}"] if "%M" in line else []
        owned += [f"%m{k}"] if "make" in line else []
        numbers += [f"%v{k}"] if "%V" in line else []
        lines.append(line.replace("%M", f"%m{k}").replace("%V", f"%v{k}"))
    lines = ["// begin", *lines, "// end"]
    frees = ["memref.dealloc {m} : M"] * 3 + [call_of("release")]
    lines += (rng.choice(frees).format(m=buffer) for buffer in owned)
    types, body = ", ".join(["i32"] * len(numbers)), "\n".join(lines)
    callees = "\n".join(definition_of(name) for name in CALLEES if f"@{name}(" in body)
    text = f"""memref.global @g : M = dense<3>
    // args: 100 7 {rng.choice(["true", "false"])} {rng.randrange(3)}
    func.func @f(%a: M, %x: i32, %y: i32, %flag: i1, %n: index) -> ({types}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %true = arith.constant true
      %eleven = arith.constant 11 : i32
      %twelve = arith.constant 12 : i32
      %g = memref.get_global @g : M
      %slot = memref.alloca() : memref<M>
      %t = memref.alloc() : M
      %u = memref.alloc() : M
      affine.store %eleven, %t[0] : M
      affine.store %twelve, %u[0] : M
      {body}
      return {", ".join(numbers)} : {types}
    }}
    {callees}"""
    return text.replace("M", M)
