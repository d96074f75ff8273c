#!/usr/bin/env bash
# Turns view-free MLIR on standard input into C on standard output, with stock LLVM 22.
set -euo pipefail

to_stack=(--canonicalize --promote-buffers-to-stack=max-alloc-size-in-bytes=1000000000)
to_plain_ops=(--lower-affine --math-expand-ops=ops=rsqrt --convert-math-to-libm --canonicalize --arith-expand)

for header in math stdbool stddef stdint string; do echo "#include <$header.h>"; done
# EmitC has no form for a dealloc or an alignment, and buffers on the stack need neither.
mlir-opt-22 | grep -v ' memref\.dealloc ' | sed 's/ {alignment = [0-9]* : i64}//' |
  mlir-opt-22 "${to_stack[@]}" "${to_plain_ops[@]}" --convert-to-emitc --reconcile-unrealized-casts |
  mlir-translate-22 --mlir-to-cpp
