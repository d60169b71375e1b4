"""An exported player has no Python. These parts do for it what `plan/` and `api/` do here.

`port.py` is all that its JavaScript or C calls.
"""
