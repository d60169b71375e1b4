"""This package compiles a subset of typed Python to machine code; see docs/subset.md.

`library` is what code in the subset imports, and `support` is its memory manager.

`translation` turns classes into LLVM text. One object compiles each function, and its class is
built up in layers: `expressions`, `loops`, `calls`, `intrinsics` and `statements`. They work on the
types of `typesystem`, and emit instructions through a `writer`.

`instances` lets Python run the result, in the memory of `image` and through `encoders`.
"""
