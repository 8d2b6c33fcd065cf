"""`mrlab run`: run the job that a Python file defines."""

import argparse
import os
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout

from mrlab import mrjob_classes
from mrlab.cli.job_file import add_job_arguments, job_and_data
from mrlab.cli.options import add_cluster_options, cluster_from
from mrlab.counters import BUILT_IN
from mrlab.engine import run
from mrlab.outputs.lines import encode_pair


def configure(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    _add_options(parser)


def _add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        help="a new folder for part files (default: print the pairs)",
    )
    parser.add_argument("--splits", type=int, metavar="N", help="the number of map tasks")
    add_cluster_options(parser)


def main(args: argparse.Namespace) -> None:
    job, data = job_and_data(args, _add_options)
    with cluster_from(args), redirect_stdout(sys.stderr):  # what tasks print is no output
        finished = run(job, data, splits=args.splits, output=args.output)
    if args.trace:
        finished.trace.save(args.trace)
    if args.output:
        print(f"{repr(finished)[1:-1]}, in {args.output}", file=sys.stderr)
    elif mrjob_classes.is_mrjob(job):
        _print(mrjob_classes.translate(job, data).lines(finished))
    else:
        _print(encode_pair(*pair).encode() for pair in finished)
    if mrjob_classes.is_mrjob(job):  # mrjob's own command shows them too
        for name, total in finished.counters.items():
            if name not in BUILT_IN:
                print(f"{name}={total}", file=sys.stderr)


def _print(lines: Iterable[bytes]) -> None:
    try:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(lines)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
