"""Checked, immutable records, declared once for TOML, Python, errors, the schema and the docs."""
