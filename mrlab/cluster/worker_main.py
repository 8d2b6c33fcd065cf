"""The program that a local worker process runs: a Dask worker that lives as long as its parent."""

import asyncio
import gc
import json
import os
import signal
import sys
import threading
from pathlib import Path
from typing import TextIO

from distributed import Security, Worker, versions

from mrlab.cluster import on_worker  # noqa: F401  (loaded now, to have the first task start quickly)
from mrlab.cluster.streams import send_at_once
from mrlab.machine.folders import keep_within, remove
from mrlab.machine.processes import end_own_family


def main(name: str, folder: str, session_folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupt is for the job, not its workers
    sys.setswitchinterval(0.001)  # answer pings and fetches promptly while a task computes
    versions.optional_packages.clear()  # Dask would import pandas just to report its version
    keep_within(folder)
    lifeline = os.fdopen(os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that input() in a mapper fails at once
    message = lifeline.readline()
    threading.Thread(target=_follow_parent, args=(lifeline, session_folder), daemon=True).start()
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:  # on Windows too
        runner.run(_work(message, name, folder))


def _follow_parent(lifeline: TextIO, session_folder: str) -> None:
    """The pipe closes when the parent dies, however it dies. Tidy up after it."""
    lifeline.read()
    remove(Path(session_folder))
    end_own_family()


async def _work(message: str, name: str, folder: str) -> None:
    try:
        scheduler, certificate, key = json.loads(message)
        security = Security(
            require_encryption=True,
            tls_ca_file=certificate,
            tls_worker_cert=certificate,
            tls_worker_key=key,
        )
        worker = await Worker(
            scheduler,
            name=name,
            nthreads=1,
            memory_limit=0,
            local_directory=folder,
            host="127.0.0.1",
            protocol="tls://",
            security=security,
            dashboard_address="127.0.0.1:0",
            extensions={},  # the scheduler has none to hear from them
        )
        worker.http_server.stop()  # it has no pages, and would answer anyone
        send_at_once(worker.batched_stream)
        gc.freeze()  # or each search for a job's garbage would go through all of Dask
        await worker.finished()
    finally:
        await asyncio.sleep(1)  # if the parent has died, leave the exit to _follow_parent


if __name__ == "__main__":
    main(*sys.argv[1:])
