"""This package is the `synthaudio` command: thin wrappers over the API."""
