"""`mrlab release`: prove an assignment's solutions, and make the students' copy."""

import argparse
import sys
from pathlib import Path

from mrlab.cli.options import add_limit_options, limit_options
from mrlab.display import plural
from mrlab.grading.notebooks.assignment import total
from mrlab.grading.scoring.releasing import release

_MOST_NAMES = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", type=Path, help="the notebook with solutions and tests, or a folder"
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="the notebook or folder to write"
    )
    add_limit_options(parser)


def main(args: argparse.Namespace) -> None:
    proof = release(args.source, args.output, **limit_options(args))
    tested = total(test.points for test in proof.full.tests)
    visible = total(test.points for test in proof.visible.tests)
    print(f"The solutions earn {tested:g} / {tested:g}. Students can try {visible:g} of those.")
    if personal := total(cell.points for cell in proof.full.personal):
        print(f"Personal questions, which differ by student, are worth {personal:g} more.")
    if by_hand := total(cell.points for cell in proof.full.questions if cell.by_hand):
        print(f"Written answers, marked by hand, are worth {by_hand:g} more.")
    print(f"Wrote {args.output}.")
    names = [f"{name}.ipynb" for name in proof.source.parts]
    names += [file.as_posix() for file in proof.students_files]
    if names:
        listed = ", ".join(names[:_MOST_NAMES]) + ", ..." * (len(names) > _MOST_NAMES)
        place = "in it" if proof.source.parts else "beside it"
        print(f"Hand out {plural(len(names), 'file')} {place}: {listed}")
    for warning in proof.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
