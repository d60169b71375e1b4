"""This package connects the engine to the outside: files, builds, MIDI, OSC and other tools."""
