"""Playing on a sound card: the Player, its audio process, and OSC."""
