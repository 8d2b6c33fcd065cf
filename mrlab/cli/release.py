"""`mrlab release`: prove an assignment's solutions, and make the students' copy."""

import argparse
import sys
from pathlib import Path

from mrlab.cli.options import add_limit_options, limit_options
from mrlab.display import plural
from mrlab.grading.assignment import total
from mrlab.grading.releasing import release


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, help="the notebook with solutions and tests")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the notebook to write")
    add_limit_options(parser)


def main(args: argparse.Namespace) -> None:
    proof = release(args.source, args.output, **limit_options(args))
    tested = total(test.points for test in proof.full.tests)
    visible = total(test.points for test in proof.visible.tests)
    print(f"The solutions earn {tested:g} / {tested:g}. Students can try {visible:g} of those.")
    if by_hand := proof.full.max_score - tested:
        print(f"Written answers, marked by hand, are worth {by_hand:g} more.")
    files = proof.visible.files()
    beside = f", with {plural(len(files), 'file')} in files/ beside it" if files else ""
    print(f"Wrote {args.output}{beside}.")
    for warning in proof.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
