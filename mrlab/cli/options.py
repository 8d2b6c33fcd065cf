"""Options that several commands share: where a job runs, and what a notebook may use."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mrlab.errors import InputError
from mrlab.grading.notebooks.limits import Limits

if TYPE_CHECKING:
    from mrlab.cluster import Cluster


def add_cluster_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trace", metavar="FILE", help="save the run's trace here, for `mrlab replay`"
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add("--workers", type=int, metavar="N", help="local workers (default: one a core, from 2 to 8)")


def cluster_from(args: argparse.Namespace) -> "Cluster":
    from mrlab.cluster import Cluster  # only now: Dask is slow to load, and grading needs none

    if args.trace and not Path(args.trace).parent.is_dir():  # better now than after the job
        raise InputError(f"The folder for --trace {args.trace} does not exist. Make it first.")
    return Cluster.connect(args.scheduler) if args.scheduler else Cluster(workers=args.workers)


def add_limit_options(parser: argparse.ArgumentParser) -> None:
    for name, unit, what in [
        ("timeout", "SECONDS", "time for each cell"),
        ("memory", "MB", "memory for a notebook and its workers"),
        ("max-output", "MB", "output for each cell"),
    ]:
        default = getattr(Limits, name.replace("-", "_"))
        parser.add_argument(
            f"--{name}", type=float, metavar=unit, help=f"{what} (the notebook's own, or {default})"
        )


def limit_options(args: argparse.Namespace) -> dict[str, float | None]:
    return {"timeout": args.timeout, "memory": args.memory, "max_output": args.max_output}
