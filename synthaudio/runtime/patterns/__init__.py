"""A track's steps come from one of these sources, pass after pass.

Each has `begin`, which starts a pass, and `next_step`, which gives None once the pass is over. A
seed must give the same notes in every release, so the order of their draws never changes.
"""
