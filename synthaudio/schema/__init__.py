"""Records declare each key once, for reading TOML and Python, errors, the schema and the docs."""
