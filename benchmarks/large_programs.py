"""Programs that are large in one direction, beyond those of ../shared/tools/large_inputs.py."""

from collections.abc import Iterator

ROW = "memref<32xf32>"
CONSTANTS = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index"


def _elementwise(source: str, target: str, op: str = "math.exp") -> str:
    maps = "affine_map<(i) -> (i)>, affine_map<(i) -> (i)>"
    return (
        f'linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}} '
        f"ins({source} : {ROW}) outs({target} : {ROW}) {{\n"
        f"^bb0(%in: f32, %out: f32):\n%e = {op} %in : f32\nlinalg.yield %e : f32\n}}"
    )


def _copy(source: str, target: str) -> str:
    return f"memref.copy {source}, {target} : {ROW} to {ROW}"


def reused(n: int) -> Iterator[str]:
    """One buffer holds n values in turn, and each is copied to a row of the result."""
    whole = f"memref<{32 * n}xf32>"
    yield f"func.func @f(%a: {ROW}) -> {whole} {{"
    yield f"%o = memref.alloc() : {whole}\n%t = memref.alloc() : {ROW}"
    for k in range(n):
        part = f"memref<32xf32, strided<[1], offset: {32 * k}>>"
        yield _elementwise("%a", "%t")
        yield f"%v{k} = memref.subview %o[{32 * k}][32][1] : {whole} to {part}"
        yield f"memref.copy %t, %v{k} : {ROW} to {part}"
    yield f"return %o : {whole}\n}}"


def accumulators(n: int) -> Iterator[str]:
    """One filled buffer is copied into n others."""
    yield f"func.func private @use({ROW})\nfunc.func @f(%x: f32, %i: index) {{"
    yield f"%z = memref.alloc() : {ROW}\nlinalg.fill ins(%x : f32) outs(%z : {ROW})"
    for k in range(n):
        yield f"%t{k} = memref.alloc() : {ROW}\n{_copy('%z', f'%t{k}')}"
        yield f"memref.store %x, %t{k}[%i] : {ROW}\ncall @use(%t{k}) : ({ROW}) -> ()"
    yield "return\n}"


def split(n: int) -> Iterator[str]:
    """Each of the n rows of one buffer is copied out, and then read."""
    whole = f"memref<{32 * n}xf32>"
    yield f"func.func @f(%x: f32, %i: index) -> f32 {{\n%w = memref.alloc() : {whole}"
    yield f"memref.store %x, %w[%i] : {whole}\n%s0 = arith.constant 0.0 : f32"
    for k in range(n):
        part = f"memref<32xf32, strided<[1], offset: {32 * k}>>"
        yield f"%v{k} = memref.subview %w[{32 * k}][32][1] : {whole} to {part}"
        yield f"%t{k} = memref.alloc() : {ROW}\nmemref.copy %v{k}, %t{k} : {part} to {ROW}"
        yield f"%y{k} = memref.load %t{k}[%i] : {ROW}\n%s{k + 1} = arith.addf %s{k}, %y{k} : f32"
    yield f"return %s{n} : f32\n}}"


def copies(n: int) -> Iterator[str]:
    """A chain of n copies, each into a fresh buffer that is later freed."""
    yield f"func.func @f(%a: {ROW}) -> {ROW} {{\n%t0 = memref.alloc() : {ROW}"
    yield _elementwise("%a", "%t0")
    for k in range(n):
        yield f"%t{k + 1} = memref.alloc() : {ROW}\n{_copy(f'%t{k}', f'%t{k + 1}')}"
        yield f"memref.dealloc %t{k} : {ROW}"
    yield f"return %t{n} : {ROW}\n}}"


def layers(n: int) -> Iterator[str]:
    """A chain of n elementwise ops, each into a fresh buffer."""
    yield f"func.func @f(%t0: {ROW}) -> {ROW} {{"
    for k in range(n):
        yield f"%t{k + 1} = memref.alloc() : {ROW}\n{_elementwise(f'%t{k}', f'%t{k + 1}')}"
    yield f"return %t{n} : {ROW}\n}}"


def temporaries(n: int) -> Iterator[str]:
    """A chain of n matrix products, whose buffers cannot be merged."""
    square = "memref<8x8xf32>"
    yield f"func.func @f(%t0: {square}, %o: {square}, %x: f32) {{"
    for k in range(n):
        yield f"%t{k + 1} = memref.alloc() : {square}"
        yield f"linalg.fill ins(%x : f32) outs(%t{k + 1} : {square})"
        yield f"linalg.matmul ins(%t{k}, %t{k // 2} : {square}, {square})"
        yield f"outs(%t{k + 1} : {square})"
    yield f"linalg.matmul ins(%t{n}, %t0 : {square}, {square}) outs(%o : {square})\nreturn\n}}"


def cells(n: int) -> Iterator[str]:
    """n buffers of one element, each made from the last."""
    cell = "memref<f32>"
    yield "func.func @f(%x0: f32) -> f32 {"
    for k in range(n):
        yield f"%s{k} = memref.alloca() : {cell}\nmemref.store %x{k}, %s{k}[] : {cell}"
        yield f"%y{k} = memref.load %s{k}[] : {cell}\n%x{k + 1} = arith.addf %y{k}, %y{k} : f32"
    yield f"return %x{n} : f32\n}}"


def subviews(n: int) -> Iterator[str]:
    """A chain of n subviews at dynamic offsets, whose last is handed to a call."""
    view = "memref<?xf32, strided<[1], offset: ?>>"
    yield f"func.func private @use({view})\nfunc.func @f(%v0: {view}, %i: index, %n: index) {{"
    for k in range(n):
        yield f"%v{k + 1} = memref.subview %v{k}[%i][%n][1] : {view} to {view}"
    yield f"call @use(%v{n}) : ({view}) -> ()\nreturn\n}}"


def branches(n: int) -> Iterator[str]:
    """n conditionals, each with a temporary that is copied out."""
    yield f"func.func @f(%a: {ROW}, %x: f32, %i: index, %c: i1) {{"
    for _ in range(n):
        yield f"scf.if %c {{\n%t = memref.alloc() : {ROW}"
        yield f"linalg.fill ins(%x : f32) outs(%t : {ROW})\nmemref.store %x, %t[%i] : {ROW}"
        yield f"{_copy('%t', '%a')}\n}}"
    yield "return\n}"


def dead_stores(n: int) -> Iterator[str]:
    """n stores to a buffer that nothing reads."""
    yield f"func.func @f(%x: f32, %i: index) {{\n%t = memref.alloc() : {ROW}"
    for _ in range(n):
        yield f"memref.store %x, %t[%i] : {ROW}"
    yield "return\n}"


def calls(n: int) -> Iterator[str]:
    """n functions, each of which calls the one before it on a temporary."""
    yield f"func.func private @f0(%a: {ROW}, %x: f32) {{"
    yield f"linalg.fill ins(%x : f32) outs(%a : {ROW})\nreturn\n}}"
    for k in range(1, n + 1):
        yield f"func.func {'private' if k < n else ''} @f{k}(%a: {ROW}, %x: f32) {{"
        yield f"%t = memref.alloc() : {ROW}\n%u = memref.alloc() : {ROW}"
        yield f"call @f{k - 1}(%t, %x) : ({ROW}, f32) -> ()\n{_elementwise('%t', '%u')}"
        yield f"{_copy('%u', '%a')}\nreturn\n}}"


def constants(n: int) -> Iterator[str]:
    """n constant globals, each of which is transposed and then read."""
    tall, wide = "memref<3x2xf32>", "memref<2x3xf32>"
    for k in range(n):
        elements = f"[[{k}.0, 1.0], [2.0, 3.0], [4.0, 5.0]]"
        yield f'memref.global "private" constant @g{k} : {tall} = dense<{elements}>'
    yield f"func.func @f(%a: {tall}, %o: memref<3x3xf32>) {{"
    for k in range(n):
        yield f"%g{k} = memref.get_global @g{k} : {tall}\n%t{k} = memref.alloc() : {wide}"
        yield f"linalg.transpose ins(%g{k} : {tall}) outs(%t{k} : {wide}) permutation = [1, 0]"
        yield f"linalg.matmul ins(%a, %t{k} : {tall}, {wide}) outs(%o : memref<3x3xf32>)"
    yield "return\n}"


def refusals(n: int) -> Iterator[str]:
    """n copies that have to stay, and n views that a call takes."""
    window = "memref<4xf32, strided<[1], offset: 2>>"
    yield f"func.func private @use({window})\nfunc.func @f(%a: {ROW}) {{"
    for k in range(n):
        yield f"%t{k} = memref.alloc() : {ROW}\n{_copy('%a', f'%t{k}')}"
        yield f"%v{k} = memref.subview %t{k}[2][4][1] : {ROW} to {window}"
        yield f"call @use(%v{k}) : ({window}) -> ()"
    yield "return\n}"
