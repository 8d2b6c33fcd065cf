"""The program that a local worker process runs: a Dask worker that lives as long as its parent.

It is started as a program of its own, and not through `multiprocessing`, which would run the
user's script all over again in each worker.
"""

import asyncio
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import psutil
from distributed import Worker, versions

from mrlab.cluster import on_worker  # noqa: F401  (loaded now, to have the first task start quickly)
from mrlab.cluster.folders import remove
from mrlab.cluster.streams import send_at_once


def main(name: str, folder: str, session_folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupt is for the job, not its workers
    sys.setswitchinterval(0.001)  # answer pings and fetches promptly while a task computes
    versions.optional_packages.clear()  # Dask would import pandas just to report its version
    lifeline = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that input() in a mapper fails at once
    scheduler = lifeline.readline().strip()
    threading.Thread(target=_follow_parent, args=(lifeline, session_folder), daemon=True).start()
    asyncio.run(_work(scheduler, name, folder))


def _follow_parent(lifeline: TextIO, session_folder: str) -> None:
    """The pipe closes when the parent dies, however it dies. Tidy up after it."""
    lifeline.read()
    remove(Path(session_folder))
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(0)


async def _work(scheduler: str, name: str, folder: str) -> None:
    try:
        worker = await Worker(
            scheduler,
            name=name,
            nthreads=1,
            memory_limit=0,
            local_directory=folder,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            extensions={},  # the scheduler has none to hear from them
        )
        send_at_once(worker.batched_stream)
        await worker.finished()
    finally:
        await asyncio.sleep(1)  # if the parent has died, leave the exit to _follow_parent


if __name__ == "__main__":
    main(*sys.argv[1:])
