"""An exported player has no Python, so this package does the run-time work of `api/` for it.

Its JavaScript or C calls only `port.py`, and in the studio `meters.py`.
"""
