"""`mrlab progress`: which exercises are passed, and where to go on."""

import argparse
from pathlib import Path

from mrlab.cli.lab import FOLDER
from mrlab.course import progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        help=f"where your lessons are (default: {FOLDER}, or else the folder that you are in)",
    )


def main(args: argparse.Namespace) -> None:
    usual = FOLDER if Path(FOLDER).is_dir() else "."
    print(progress(Path(args.folder or usual).expanduser()))
