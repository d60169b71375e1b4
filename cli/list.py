"""`synthaudio list` lists the bundled presets."""

import argparse
from itertools import groupby

import tomli

from synthaudio.preset.finding import bundled_names, find


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    tables = {name: tomli.loads(find(name).read_text("utf-8")) for name in bundled_names()}
    entries = sorted(
        (table["category"], name, table["description"]) for name, table in tables.items()
    )
    width = max(map(len, tables))
    for category, members in groupby(entries, lambda entry: entry[0]):
        print(category)
        for _, name, description in members:
            print(f"  {name:{width}}  {description}")
