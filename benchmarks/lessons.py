"""Do the lessons fit Binder? Each one's time on one core, and its memory with its workers.

Then several are left open in a real JupyterLab, as a student leaves tabs. Its server counts too.
Shared pages are counted once (PSS). To try a real limit, make a control group with one, and name
its folder in MEMORY_GROUP. Linux only.
"""

import argparse
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from mrlab.bundled import bundled
from tests.widgets import browser

LESSONS = {int(p.name[:2]): p for p in sorted(bundled("lessons").glob("[0-9][0-9]-*.ipynb"))}
SAMPLE_SECONDS = 0.1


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
    """Each lesson is run in JupyterLab as soon as the one before has ended."""
    print(f"\n{'left open, one after another':<28}{'now MB':>8}{'peak MB':>9}")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(bundled("lessons"), name, dirs_exist_ok=True))
        page = browser.launch_chromium(playwright).new_page()  # on the student's own computer
        others = set(psutil.Process().children())
        with browser.jupyter_server(folder) as (address, token):
            [server] = set(psutil.Process().children()) - others
            if group := os.environ.get("MEMORY_GROUP"):
                Path(group, "cgroup.procs").write_text(str(server.pid))
            page.set_default_timeout(300_000)
            page.goto(f"{address}lab?token={token}")
            page.wait_for_selector(".jp-Launcher")
            with memory_samples(server) as samples:
                for path in paths:
                    run_in_a_tab(page, path.name)
                    now = megabytes(server)
                    print(f"+ {path.stem:<26}{now:>8.0f}{max(samples):>9.0f}", flush=True)
            if len(server.children()) != len(paths):
                sys.exit("A kernel has died.")


def run_in_a_tab(page: Page, name: str) -> None:
    command = "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }"
    page.evaluate(command, ["docmanager:open", {"path": name}])
    page.wait_for_function(browser.KERNEL_IS_IDLE, arg=name)
    page.evaluate(command, ["notebook:run-all-cells", {}])
    if errors := page.locator("[data-mime-type$=stderr]").all_inner_texts():
        sys.exit(f"{name} did not run:\n{errors[0]}")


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
def memory_samples(server: psutil.Process | None = None) -> Iterator[list[float]]:
    """A list to which the memory in use is added, again and again, until the block ends."""
    samples, done = [megabytes(server)], threading.Event()

    def sample() -> None:
        while not done.wait(SAMPLE_SECONDS):
            samples.append(megabytes(server))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def megabytes(server: psutil.Process | None) -> float:
    """Of the server and all that it has started, or else of all that this process has."""
    total, family = 0, (server or psutil.Process()).children(recursive=True)
    for process in [server, *family] if server else family:
        with suppress(psutil.NoSuchProcess):  # some lessons kill workers
            total += process.memory_full_info().pss
    return total / 1e6


if __name__ == "__main__":
    main()
