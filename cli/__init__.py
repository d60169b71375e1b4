"""The `synthaudio` command: thin wrappers over the API."""
