"""The midi package exports presets as MIDI files. Reading them is in `synthaudio.music`."""
