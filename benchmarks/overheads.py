"""What mrlab costs when there is little to do: importing, starting, tiny jobs and small files."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from distributed import Client, LocalCluster
from peers.with_mrlab import JOBS

import mrlab

ROUNDS = 7
FIRST_RESULT = """
import mrlab
mrlab.run(mrlab.Job(lambda key, line: [(line, 1)], lambda key, ones: [(key, sum(ones))]), ["a"])
print(flush=True)
"""


def main() -> None:
    print(f"python, with import mrlab: {median(until_it_prints, 'import mrlab; print()'):.2f} s")
    print(f"python, to a first result: {median(until_it_prints, FIRST_RESULT):.2f} s")
    with mrlab.Cluster(workers=2), tempfile.TemporaryDirectory() as folder:
        lines = ["to be or not to be"] * 8
        print(f"an 8-line job, warm: {median(timed, lambda: count_words(lines)):.3f} s")
        print(f"249 files against one: {small_files(Path(folder)):.2f} times as long")
        print(f"1,000 tiny map tasks against client.map: {tiny_tasks():.2f} times as long")


def small_files(folder: Path) -> float:
    texts: dict[str, list[str]] = {}
    for (name, _), line in mrlab.datasets.speeches():
        texts.setdefault(name, []).append(f"{line}\n")
    (folder / "many").mkdir()
    for name, lines in texts.items():
        (folder / "many" / name).write_text("".join(lines), encoding="utf-8")
    (folder / "one.txt").write_text("".join(map("".join, texts.values())), encoding="utf-8")
    return ratio(lambda: count_words(folder / "many"), lambda: count_words(folder / "one.txt"))


def tiny_tasks() -> float:
    job, pairs = mrlab.Job(lambda key, value: [(key, abs(value))]), dict(enumerate(range(1_000)))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as bare,
        Client(bare, set_as_default=False) as client,
    ):
        return ratio(
            lambda: mrlab.run(job, pairs, splits=1_000).output,
            lambda: client.gather(client.map(abs, range(1_000), pure=False)),
        )


def count_words(data):
    return mrlab.run(JOBS["count"], data).to_dict()


def until_it_prints(code: str) -> float:
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as python:
        return timed(python.stdout.readline)


def timed(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median(measure, *arguments) -> float:
    return statistics.median(measure(*arguments) for _ in range(ROUNDS))


def ratio(ours, theirs) -> float:
    return median(lambda: timed(ours) / timed(theirs))


if __name__ == "__main__":
    main()
