"""This package writes MIDI files and listens to keyboards. `music.midi` reads the files."""
