"""`mrlab validate`: a student's score on the visible tests."""

import argparse
from pathlib import Path

from mrlab.cli.options import add_limit_options, limit_options
from mrlab.grading.running.inside import is_being_tested
from mrlab.grading.submissions.own_score import own_score


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebook", type=Path, help="your homework; save it first")
    parser.add_argument(
        "scripts", type=Path, nargs="?", help="if it takes scripts: the zip or folder to hand in"
    )
    add_limit_options(parser)


def main(args: argparse.Namespace) -> int:
    if is_being_tested():
        return 0
    validation = own_score(args.notebook, args.scripts, **limit_options(args))
    print(validation)
    return 0 if validation.ok else 1
