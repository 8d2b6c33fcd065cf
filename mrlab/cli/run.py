"""`mrlab run`: run the job that a Python file defines."""

import argparse
import os
import sys

from mrlab.cli.job_file import input_from, load_job
from mrlab.cli.options import add_cluster_options, cluster_from
from mrlab.engine import Run, run
from mrlab.outputs.lines import encode_pair


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB.py", help="a Python file that defines `job`")
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="files, folders, patterns or URLs"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        help="a new folder for part files (default: print the pairs)",
    )
    parser.add_argument("--splits", type=int, metavar="N", help="the number of map tasks")
    add_cluster_options(parser)


def main(args: argparse.Namespace) -> None:
    job, data = load_job(args.job), input_from(args.inputs)
    with cluster_from(args):
        finished = run(job, data, splits=args.splits, output=args.output)
    if args.trace:
        finished.trace.save(args.trace)
    if args.output:
        print(f"{repr(finished)[1:-1]}, in {args.output}", file=sys.stderr)
    else:
        _print_pairs(finished)


def _print_pairs(finished: Run) -> None:
    try:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(encode_pair(*pair).encode() for pair in finished)
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
