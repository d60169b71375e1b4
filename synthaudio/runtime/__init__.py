"""The runtime is all that runs in a block of sound. `engine.py` is the place to start reading.

    commands ─▶ sequencer ─▶ cues ─▶ mixer ─▶ blocks

It is written in the subset of Python that docs/subset.md describes, so it runs as it stands and
also compiles to machine code. It knows no preset: `synthaudio.plan` gives it numbers and kernels.
"""
