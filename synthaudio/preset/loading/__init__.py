"""This package reads a preset from TOML or MIDI, with all that it extends and uses."""
