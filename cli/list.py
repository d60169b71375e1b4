"""`synthaudio list` lists the bundled presets."""

import argparse
from itertools import groupby

import tomli

from synthaudio.preset.finding import bundled_names, find


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    tables = {name: tomli.loads(find(name).read_text("utf-8")) for name in bundled_names()}

    def inherited(name: str, key: str) -> str:
        """Read a key through `extends`, which is far quicker than loading every preset."""
        return str(tables[name].get(key) or inherited(tables[name]["extends"], key))

    entries = sorted((inherited(n, "category"), n, inherited(n, "description")) for n in tables)
    width = max(map(len, tables))
    for category, members in groupby(entries, lambda entry: entry[0]):
        print(category)
        for _, name, description in members:
            print(f"  {name:{width}}  {description}")
