"""This package writes the files that a game ships: mixes, loops, stems, builds and plots."""
