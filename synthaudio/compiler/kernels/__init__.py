"""A traced graph becomes a kernel here: a loop over frames, with a voice in each SIMD lane."""
