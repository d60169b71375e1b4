"""The preset package reads TOML and MIDI files into checked, immutable objects."""
