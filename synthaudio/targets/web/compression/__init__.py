"""This package compresses WebAssembly, to about two thirds of what gzip leaves.

A model guesses each bit from those before it, and a range coder spends few bytes on a good guess.
Both are in the subset, so the code that packs an export here also unpacks it in the browser.
"""
