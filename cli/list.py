"""`synthaudio list` lists the bundled presets."""

import argparse
from itertools import groupby

from synthaudio.preset.finding import bundled_summaries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    entries = bundled_summaries()
    width = max(len(name) for _, name, _ in entries)
    for category, members in groupby(entries, lambda entry: entry[0]):
        print(category)
        for _, name, description in members:
            print(f"  {name:{width}}  {description}")
