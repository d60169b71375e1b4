"""Signals and nodes, and the two ways to run them: on numpy arrays, or compiled."""
