"""This package has records whose keys are declared once, errors, limits and safe writing."""
