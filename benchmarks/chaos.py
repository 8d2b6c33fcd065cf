"""Seeded faults on real workers: is any answer wrong, does any job hang, is any process left?"""

import argparse
import statistics
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
import mrlab
from mrlab.counters import RECORD_COUNTERS
from tests.labs import classes

HANG_SECONDS = 120


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--lab", action="store_true", help="use the lab's model coordinator")
    args = parser.parse_args()
    model = classes.define(classes.source_of("coordinator", "right_model"))
    runs, coordinator = args.runs, model if args.lab else None
    lines = mrlab.datasets.speeches().head(2_000)
    counts = Counter(word for _, line in lines for word in line.lower().split())
    job = mrlab.Job(mapper, reducer, combiner=reducer)
    verdicts, outcomes, seconds = Counter(), Counter(), []
    with mrlab.Cluster(workers=3):
        healthy = mrlab.run(job, lines, splits=6)
        assert healthy.to_dict() == counts
        for seed in range(runs):
            began = time.perf_counter()
            faults = mrlab.faults.chaos(seed, maps=6)
            run = mrlab.start(job, lines, splits=6, faults=faults, coordinator=coordinator)
            verdicts[verdict := judge(run, healthy)] += 1
            seconds.append(time.perf_counter() - began)
            outcomes.update(attempt.outcome for attempt in run.trace.attempts)
            if verdict != "right":
                print(f"seed {seed}: {verdict}")
    print(f"{runs} runs: {dict(verdicts)}")
    print(f"attempts: {dict(outcomes)}")
    print(f"seconds a run: median {statistics.median(seconds):.1f}, longest {max(seconds):.1f}")
    print(f"processes left: {len(psutil.Process().children(recursive=True))}")


def judge(run, healthy) -> str:
    watchdog = threading.Timer(HANG_SECONDS, run.cancel)
    watchdog.start()
    try:
        if run.wait().status == "cancelled":
            return "hung"
    except mrlab.JobError as error:
        return f"failed: {error}"
    finally:
        watchdog.cancel()
    same_counts = all(run.counters[name] == healthy.counters[name] for name in RECORD_COUNTERS)
    return "right" if run.output == healthy.output and same_counts else "wrong"


def mapper(key, line):
    for word in line.lower().split():
        yield word, 1


def reducer(word, counts):
    yield word, sum(counts)


if __name__ == "__main__":
    main()
