"""This package reads TOML and MIDI files into checked, immutable presets."""
