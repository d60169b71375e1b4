"""This package compiles the subset for a download, which must be small and runs in a sandbox.

Start at `survey.py`.
"""
