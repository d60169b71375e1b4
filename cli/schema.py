"""`synthaudio schema` prints the JSON Schema of presets."""

import argparse
import json

from synthaudio.preset.loading.json_schema import json_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    print(json.dumps(json_schema(), indent=2))
