"""mrlab and its peers in turn, on the same data and two cores. It needs the `peers` extra."""

import argparse
import gc
import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from importlib import import_module
from itertools import cycle
from pathlib import Path

import corpus

PEERS = ["a_loop", "dask_bag", "pyspark", "madoop", "mrjob"]
SLOW = 20  # seconds. Such a peer is timed just once, after its warm-up on the small input.
SMALL = 1  # megabytes
WORKLOADS = {
    "count": corpus.text_file,
    "combined": corpus.text_file,
    "index": corpus.documents,
    "join": corpus.customers_and_orders,
    "dicts": corpus.customers_and_orders,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=30)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    options = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        systems = {
            name: stack.enter_context(import_module(f"peers.with_{name}").started(folder))
            for name in ["mrlab", *options.peers]
        }
        for workload in options.workloads:
            jobs = {name: system[workload] for name, system in systems.items()}
            small, path = folder / f"small-{workload}", folder / workload
            for place, megabytes in [(small, SMALL), (path, options.megabytes)]:
                place.mkdir()
                WORKLOADS[workload](place, megabytes)
            for job in jobs.values():
                job(small)
            report(workload, path, race(jobs, path, options.rounds))


def race(jobs, path, rounds):
    """Each system's seconds in each round. They take turns, so that a slow spell hits them all."""
    seconds, answers = {name: [] for name in jobs}, set()
    for _ in range(1 + rounds):
        for name, job in jobs.items():
            if name != "mrlab" and seconds[name] and seconds[name][0] > SLOW:
                continue
            gc.collect()
            began = time.perf_counter()
            result = job(path)
            seconds[name].append(time.perf_counter() - began)
            answers.add(digest(result))
            if len(answers) > 1:
                sys.exit(f"{name} and mrlab disagree on {path.name}.")
            del result
    return {name: times[1:] or times for name, times in seconds.items()}  # less the warm-up


def digest(result):
    """A kept answer would slow every later garbage collection."""
    return len(result), sum(hash((key, hashable(value))) for key, value in result.items())


def hashable(value):
    if isinstance(value, dict):
        return frozenset(value.items())
    return tuple(value) if isinstance(value, list) else value  # JSON turns tuples into lists


def report(workload, path, seconds):
    size = sum(file.stat().st_size for file in path.iterdir())
    ours = seconds.pop("mrlab")
    print(f"{workload}, {size / 1e6:.0f} MB: mrlab {statistics.median(ours):.2f} s", flush=True)
    for name, theirs in seconds.items():
        ratio = statistics.median(t / o for t, o in zip(cycle(theirs), ours))
        print(
            f"  {name:<9}{statistics.median(theirs):7.2f} s   mrlab is {ratio:5.2f} times as "
            f"fast, and takes {1 / ratio:.2f} of its time",
            flush=True,
        )


if __name__ == "__main__":
    main()
