"""`mrlab check`: look for bugs that only a cluster would show."""

import argparse

from mrlab.checking import check
from mrlab.cli.job_file import input_from, load_job


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("job", metavar="JOB.py", help="a Python file that defines `job`")
    add("inputs", metavar="INPUT", nargs="+", help="files, folders, patterns or URLs")
    add("--seed", type=int, default=0, metavar="N", help="picks the sample and the orders")


def main(args: argparse.Namespace) -> int:
    report = check(load_job(args.job), input_from(args.inputs), seed=args.seed)
    print(repr(report))
    return 0 if report.ok else 1
