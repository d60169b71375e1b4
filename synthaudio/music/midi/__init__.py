"""This package reads MIDI files, from their bytes to the patterns that tracks play."""
