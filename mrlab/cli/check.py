"""`mrlab check`: look for bugs that only a cluster would show."""

import argparse

from mrlab.checking import check
from mrlab.cli.job_file import add_job_arguments, job_and_data


def configure(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    _add_options(parser)


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="picks the sample and the orders"
    )


def main(args: argparse.Namespace) -> int:
    report = check(*job_and_data(args, _add_options), seed=args.seed)
    print(repr(report))
    return 0 if report.ok else 1
