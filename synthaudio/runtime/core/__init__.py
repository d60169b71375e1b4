"""The sequencer and the mixer share these small tools, which know nothing of either."""
