"""This package renders one preset to sound files, with loops, stems, levels and plots."""
