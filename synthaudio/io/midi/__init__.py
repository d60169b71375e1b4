"""This package writes MIDI files and hears keyboards. Reading files is in `synthaudio.music`."""
