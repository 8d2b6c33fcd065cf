"""Is memory bounded by a setting, and time by the input? Each case has its own new workers."""

import argparse
import gc
import os
import random
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import corpus
import psutil
from peers.with_mrlab import JOBS, total

import mrlab


def main() -> None:
    cases = {case.__name__: case for case in (sort, count, hot_key, many_jobs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1_000)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    options = parser.parse_args()
    for name in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            cases[name](Path(folder), options.megabytes)


def sort(folder: Path, megabytes: int) -> None:
    """The paper's sort: 100-byte records with 10-byte keys."""

    def sort_of(megabytes):
        path, chance = folder / f"{megabytes}.txt", random.Random(0)
        with path.open("w") as file:
            file.writelines(
                f"{chance.randbytes(50).hex()[:99]}\n" for _ in range(megabytes * 10**4)
            )
        job = mrlab.Job(by_first_ten, each_value)
        with measured(f"sort {megabytes:,} MB") as took:
            job = mrlab.partitioners.sampled(job, path)
            mrlab.run(job, path, output=path.with_suffix(""))
        previous, records = "", 0
        for key, _ in mrlab.read_parts(path.with_suffix("")):
            assert previous <= key
            previous, records = key, records + 1
        assert records == megabytes * 10**4
        return took[0]

    tenfold(sort_of, megabytes)


def count(folder: Path, megabytes: int) -> None:
    def count_of(megabytes):
        path = corpus.text_file(folder, megabytes)
        with measured(f"count {megabytes:,} MB, no combiner, one partition") as took:
            mrlab.run(replace(JOBS["count"], partitions=1), path, output=path.with_suffix(""))
        with path.open(encoding="utf-8") as lines:
            words = sum(len(line.split()) for line in lines)
        assert sum(n for _, n in mrlab.read_parts(path.with_suffix(""))) == words
        return took[0]

    tenfold(count_of, megabytes)


def hot_key(folder: Path, megabytes: int) -> None:
    values = 50_000 * megabytes

    def mapper(key, start):
        for n in range(start, values, 10):
            yield "hot", n

    with measured(f"one key with {values:,} values"):
        run = mrlab.run(mrlab.Job(mapper, total), {start: start for start in range(10)})
        assert run.output == [("hot", values * (values - 1) // 2)]


def many_jobs(folder: Path, megabytes: int) -> None:
    lines = mrlab.datasets.speeches().head(100)
    tempfile.tempdir = str(folder)
    with mrlab.Cluster(workers=2):
        for number in range(1, 501):
            mrlab.run(JOBS["combined"], lines).to_dict()
            if number % 100 == 0:
                gc.collect()
                scratch = sum(len(files) for _, _, files in os.walk(folder))
                print(f"after {number} jobs: {described(*memory())}, {scratch} scratch files")
    tempfile.tempdir = None


def by_first_ten(key, line):
    yield line[:10], line[10:]


def each_value(key, values):
    for value in values:
        yield key, value


def tenfold(seconds_for, megabytes: int) -> None:
    small, large = seconds_for(megabytes // 10), seconds_for(megabytes)
    print(f"  ten times the data takes {large / small:.1f} times as long", flush=True)


@contextmanager
def measured(title: str):
    took, samples, done = [], [], threading.Event()

    def watch():
        while not done.wait(0.05):
            samples.append(memory())

    with mrlab.Cluster(workers=2):
        threading.Thread(target=watch, daemon=True).start()
        began = time.perf_counter()
        yield took
        took.append(time.perf_counter() - began)
        done.set()
    peaks = map(max, zip(*samples, strict=True))
    print(f"{title}: {took[0]:.1f} s; at most {described(*peaks)}", flush=True)


def memory() -> tuple[int, int]:
    client = psutil.Process()
    return client.memory_info().rss, max(each.memory_info().rss for each in client.children())


def described(client: int, worker: int) -> str:
    return f"client {client / 1e6:.0f} MB, worker {worker / 1e6:.0f} MB"


if __name__ == "__main__":
    main()
