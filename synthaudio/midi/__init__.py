"""MIDI files, out and in."""
