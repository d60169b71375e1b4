"""This package connects the engine to the outside: sound files, builds, MIDI files and OSC."""
