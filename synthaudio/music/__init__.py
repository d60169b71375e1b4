"""Pitch, time and patterns: exact fractions, and no audio."""
