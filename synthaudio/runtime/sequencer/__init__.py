"""The sequencer turns tracks, timelines and commands into cues. There is no audio here."""
