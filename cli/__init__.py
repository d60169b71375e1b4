"""This package is the `synthaudio` command: a module for each subcommand, and what they share."""
