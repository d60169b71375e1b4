"""TOML in, checked objects out."""
