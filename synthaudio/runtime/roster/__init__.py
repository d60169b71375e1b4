"""The roster follows each sound that a command has played, from its cue to its end.

It stands between the sequencer and the mixer, and decides which of those sounds get a voice.
"""
