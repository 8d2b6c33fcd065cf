"""`mrlab run JOB.py INPUT...`"""

import argparse
import os
import sys

from mrlab.cli.job_file import input_from, load_job
from mrlab.cluster import Cluster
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
    parser.add_argument("--splits", type=int, help="the number of map tasks")
    parser.add_argument("--trace", metavar="FILE", help="save the run's trace here")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    where.add_argument("--workers", type=int, help="local workers (default: one for each core)")


def main(args: argparse.Namespace) -> None:
    job, data = load_job(args.job), input_from(args.inputs)
    cluster = Cluster.connect(args.scheduler) if args.scheduler else Cluster(workers=args.workers)
    with cluster:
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
