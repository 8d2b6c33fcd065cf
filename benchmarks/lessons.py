"""Do the lessons fit Binder? Each one's time on one core, and its memory with its workers.

Then several are left open at once, as a student leaves tabs. Memory is that of the kernels and
their workers, with shared pages counted once (PSS); JupyterLab's server is extra. Linux only.
"""

import argparse
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient

from mrlab.bundled import bundled

LESSONS = {int(p.name[:2]): p for p in sorted(bundled("lessons").glob("[0-9][0-9]-*.ipynb"))}
SAMPLE_SECONDS = 0.1
REST_SECONDS = 180  # idle workers stop after two minutes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    numbers = {"type": int, "nargs": "*", "choices": LESSONS, "metavar": "N"}
    parser.add_argument("--lessons", default=list(LESSONS), help="to run alone", **numbers)
    parser.add_argument("--open", default=[0, 2, 4, 6], help="to leave open together", **numbers)
    args = parser.parse_args()
    print(f"{'lesson':<28}{'seconds':>8}{'peak MB':>9}")
    for number in args.lessons:
        alone(LESSONS[number])
    if args.open:
        left_open([LESSONS[number] for number in args.open])


def alone(path: Path) -> None:
    began = time.perf_counter()
    with memory_samples() as samples, opened(path):
        print(f"{path.stem:<28}{time.perf_counter() - began:>8.1f}{max(samples):>9.0f}", flush=True)


def left_open(paths: list[Path]) -> None:
    """The worst case: each lesson is run before the workers of the one before have stopped."""
    print(f"\n{'left open, one after another':<28}{'now MB':>8}{'peak MB':>9}")
    with memory_samples() as samples, ExitStack() as tabs:
        for path in paths:
            tabs.enter_context(opened(path))
            print(f"+ {path.stem:<26}{megabytes():>8.0f}{max(samples):>9.0f}", flush=True)
        workers = [worker for kernel in psutil.Process().children() for worker in kernel.children()]
        _, running = psutil.wait_procs(workers, timeout=REST_SECONDS)
        print(f"{'after a rest':<28}{megabytes():>8.0f}   ({len(running)} workers still running)")


@contextmanager
def opened(path: Path) -> Iterator[None]:
    """Run a lesson from top to bottom on one core, and keep its kernel until the block ends."""
    client = NotebookClient(nbformat.read(path, 4), timeout=300, store_widget_state=False)
    client.extra_arguments = ["--log-level=ERROR"]
    core = {min(os.sched_getaffinity(0))}
    with client.setup_kernel(cwd=path.parent, preexec_fn=lambda: os.sched_setaffinity(0, core)):
        for index, cell in enumerate(client.nb.cells):
            client.execute_cell(cell, index)
        yield


@contextmanager
def memory_samples() -> Iterator[list[float]]:
    """A list to which the memory in use is added, again and again, until the block ends."""
    samples, done = [megabytes()], threading.Event()

    def sample() -> None:
        while not done.wait(SAMPLE_SECONDS):
            samples.append(megabytes())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def megabytes() -> float:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # some lessons kill workers
            total += process.memory_full_info().pss
    return total / 1e6


if __name__ == "__main__":
    main()
