"""This package compiles a subset of typed Python to machine code; see docs/subset.md."""
