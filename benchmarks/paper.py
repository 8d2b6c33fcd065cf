"""Replay section 5 of the MapReduce paper in simulation.

    python benchmarks/paper.py [--seeds 3] [--size 0.1] [--fit]

`--fit` looks for the two fitted numbers in mrlab/simulation/paper.py, using only the sort's times
with and without backups. The killed workers and grep are predictions.
"""

import argparse
import statistics
import time
from dataclasses import replace

import psutil

from mrlab.display import Table
from mrlab.simulation import paper, simulate

PUBLISHED = {"sort": 891, "sort, no backups": 1283, "sort, 200 killed": 933, "grep": 150}
FITTED = ["sort", "sort, no backups"]


def experiment(name, seconds_per_mb, slowdown, size, seed):
    """One run, with the data and the cluster both cut down to the share `size`."""
    load = paper.grep(seconds_per_mb) if name == "grep" else paper.sort(seconds_per_mb)
    load = replace(
        load,
        maps=round(load.maps * size),
        reduces=max(1, round(load.reduces * size)),
        **{key: value * size for key, value in vars(load).items() if key.endswith("_bytes")},
    )
    full = paper.CLUSTER
    machines = replace(
        full, count=round(full.count * size), core_rate=full.core_rate * size, slowdown=slowdown
    )
    kill = replace(paper.KILL_200, machines=round(200 * size)) if "killed" in name else None
    backups = "no backups" not in name
    return simulate(load, machines=machines, backups=backups, faults=kill, seed=seed)


def fit(size, rounds=4):
    """Scale the computing by the first time's miss, and the slowdown by the miss in their ratio."""
    cost, slowdown, tried = paper.SECONDS_PER_MB, paper.SLOWDOWN, []
    for _ in range(rounds):
        times = [experiment(name, cost, slowdown, size, seed=0).duration for name in FITTED]
        with_backups, without = (t / PUBLISHED[n] for n, t in zip(FITTED, times, strict=True))
        print(f"{cost:.3f} s/MB, slowdown {slowdown:.2f}: {times[0]:.0f} s and {times[1]:.0f} s")
        tried.append((max(abs(with_backups - 1), abs(without - 1)), cost, slowdown))
        cost, slowdown = cost / with_backups, slowdown * with_backups / without
    return min(tried)[1:]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 1; the fit uses 0")
    parser.add_argument("--size", type=float, default=1.0, help="share of the data and cluster")
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    cost, slowdown = fit(args.size) if args.fit else (paper.SECONDS_PER_MB, paper.SLOWDOWN)
    rows, memory = [], 0
    for name, published in PUBLISHED.items() if args.seeds else []:
        times, started = [], time.process_time()
        for seed in range(1, args.seeds + 1):
            trace = experiment(name, cost, slowdown, args.size, seed)
            times.append(round(trace.duration))
            memory = max(memory, psutil.Process().memory_info().rss)
            del trace
        mean, cpu = statistics.fmean(times), (time.process_time() - started) / args.seeds
        role, miss = "fitted" if name in FITTED else "predicted", f"{mean / published - 1:+.0%}"
        rows.append((name, role, published, round(mean), miss, str(times), round(cpu, 1)))
    headers = ["run", "", "paper (s)", "mean (s)", "miss", "each seed", "CPU (s)"]
    title = f"{cost:.3f} s/MB, slowdown {slowdown:.2f}"
    print(Table(title, headers, rows, f"Memory after a run: {memory / 1e6:.0f} MB at most").text())


if __name__ == "__main__":
    main()
