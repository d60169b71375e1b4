"""Playing on a sound card, from a process of its own."""
