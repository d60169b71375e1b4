"""The sequencer turns tracks, timelines and commands into cues. There is no audio here.

Start at `sequencer.py`, and then `score_player.py`, which owns all the other parts.
"""
