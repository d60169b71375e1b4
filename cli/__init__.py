"""The `synthaudio` command is a set of thin wrappers over the Python API."""
