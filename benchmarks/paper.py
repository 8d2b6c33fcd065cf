"""Replay section 5 of the MapReduce paper in simulation.

    python benchmarks/paper.py [--seeds 3] [--size 0.1] [--fit]

`--fit` looks for the three fitted numbers in mrlab/simulation/paper.py. It uses
only the figures in `FITTED`, and other seeds than those that are reported.
"""

import argparse
import statistics
import time
from collections import Counter
from dataclasses import replace

from mrlab.display import Table
from mrlab.simulation import paper, simulate

PUBLISHED = {
    ("sort", "seconds"): 891,
    ("sort, no backups", "seconds"): 1283,
    ("sort, 200 killed", "seconds"): 933,
    ("grep", "seconds"): 150,
    ("grep", "workers that map"): 1764,
    ("grep", "peak input, GB/s"): 30,  # "over"
    ("grep", "seconds of maps"): 80,
    ("sort", "peak input, GB/s"): 13,
    ("sort", "seconds of maps"): 200,  # "before"
}
FITTED = [("sort", "seconds"), ("sort, no backups", "seconds"), ("grep", "workers that map")]
FIT_SEEDS = range(101, 106)
MODEL = paper.SORT, paper.GREP, paper.CLUSTER


def experiment(name, model, size, seed):
    """One run's figures, with the data and the cluster both cut down to the share `size`."""
    sort, grep, full = model
    load = grep if name == "grep" else sort
    load = replace(
        load,
        maps=round(load.maps * size),
        reduces=max(1, round(load.reduces * size)),
        **{key: value * size for key, value in vars(load).items() if key.endswith("_bytes")},
    )
    machines = replace(full, count=round(full.count * size), core_rate=full.core_rate * size)
    kill = replace(paper.KILL_200, machines=round(200 * size)) if "killed" in name else None
    backups = "no backups" not in name
    trace = simulate(load, machines=machines, backups=backups, faults=kill, seed=seed)
    maps = [a for a in trace.attempts if a.task.startswith("map") and not a.backup]
    barrier = next(event.time for event in trace.events if event.kind == "barrier")
    return {
        "seconds": trace.duration,
        "workers that map": len({attempt.worker for attempt in maps}) / size,
        "peak input, GB/s": peak_rate(maps) / 1e9 / size,
        "seconds of maps": barrier - load.startup,
    }


def peak_rate(attempts, window=5):
    """Bytes a second, in the busiest `window` seconds."""
    moved = Counter()
    for step in (step for attempt in attempts for step in attempt.details.get("steps", [])):
        start, end = step["start"] / window, step["end"] / window
        for n in range(int(start), int(end) + 1) if end > start else []:
            moved[n] += step["bytes"] * (min(end, n + 1) - max(start, n)) / (end - start)
    return max(moved.values()) / window


def model_with(cost, slowdown, ramp):
    *loads, machines = MODEL
    scale = cost / paper.REDUCE_COST
    loads = [replace(load, reduce_seconds=load.reduce_seconds * scale) for load in loads]
    return *loads, replace(machines, slowdown=slowdown, ramp=ramp)


def fit(size, rounds=3):
    """Scale each number by the miss in the figure that depends on it most."""
    cost, slowdown, ramp, tried = paper.REDUCE_COST, paper.SLOWDOWN, paper.RAMP, []
    for _ in range(rounds):
        model = model_with(cost, slowdown, ramp)
        means = {
            (name, figure): statistics.fmean(
                experiment(name, model, size, seed)[figure] for seed in FIT_SEEDS
            )
            for name, figure in FITTED
        }
        found = ", ".join(f"{mean:.0f}" for mean in means.values())
        print(f"{cost:.3f} s/MB, slowdown {slowdown:.2f}, ramp {ramp:.0f} s: {found}", flush=True)
        with_backups, without, workers = ratios = [means[key] / PUBLISHED[key] for key in FITTED]
        tried.append((max(abs(ratio - 1) for ratio in ratios), cost, slowdown, ramp))
        cost, slowdown = cost / with_backups, slowdown * with_backups / without
        ramp *= workers**2  # the maps run out at a time that grows as the root of the ramp
    return model_with(*min(tried)[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 1")
    parser.add_argument("--size", type=float, default=1.0, help="share of the data and cluster")
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    model = fit(args.size) if args.fit else MODEL
    runs, rows, started = {}, [], time.process_time()
    for (name, figure), published in PUBLISHED.items() if args.seeds else []:
        if name not in runs:
            runs[name] = [experiment(name, model, args.size, n + 1) for n in range(args.seeds)]
        values = [run[figure] for run in runs[name]]
        mean, each = statistics.fmean(values), str([round(value) for value in values])
        role, miss = "fitted" if (name, figure) in FITTED else "", f"{mean / published - 1:+.0%}"
        rows.append((name, figure, role, published, round(mean), miss, each))
    headers = ["run", "figure", "", "paper", "mean", "miss", "each seed"]
    print(Table("Section 5", headers, rows, f"CPU: {time.process_time() - started:.0f} s").text())


if __name__ == "__main__":
    main()
