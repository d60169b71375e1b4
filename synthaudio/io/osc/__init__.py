"""This package lets other programs control a player over OSC."""
