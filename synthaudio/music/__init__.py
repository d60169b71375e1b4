"""This package reads pitches, times, chords, notes and MIDI files. It makes no audio."""
