"""Files that a game can ship: formats, loops, stems, loudness, batches and plots."""
