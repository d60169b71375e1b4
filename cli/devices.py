"""`synthaudio devices` lists the outputs that `--device` can name."""

import argparse

from synthaudio.api.live.devices import outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    for number, name, system, default in outputs():
        print(f"{number:3}  {name}  ({system}{', default' * default})")
