"""This package renders one preset to its files, with loops, stems, levels and pictures."""
