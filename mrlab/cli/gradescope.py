"""`mrlab gradescope`: build a Gradescope autograder for an assignment."""

import argparse
import sys
from pathlib import Path

from mrlab.cli.options import add_limit_options, limit_options
from mrlab.grading.assignment import total
from mrlab.grading.autograder import build


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="the notebook with solutions and tests")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the zip to write")
    add_limit_options(parser)


def main(args: argparse.Namespace) -> None:
    proof = build(args.source, args.output, **limit_options(args))
    points = total(test.points for test in proof.full.tests)
    print(f"Wrote {args.output}. Upload it to Gradescope as an autograder worth {points:g} points.")
    if by_hand := [question.id for question in proof.full.questions if question.by_hand]:
        print(f"Turn on manual grading there for {', '.join(by_hand)}.")
    for warning in proof.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
