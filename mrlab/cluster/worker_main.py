"""The program that a local worker process runs: a Dask worker that lives as long as its parent."""

import asyncio
import gc
import signal
import sys
import tempfile

from distributed import Security, Worker, versions

from mrlab.cluster import on_worker  # noqa: F401  (loaded now, to have the first task start quickly)
from mrlab.cluster.streams import send_at_once
from mrlab.machine.folders import keep_within
from mrlab.machine.processes import end_own_family, messages_from_parent


def main(name: str, folder: str, session_folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # an interrupt is for the job, not its workers
    sys.setswitchinterval(0.001)  # answer pings and fetches promptly while a task computes
    versions.optional_packages.clear()  # Dask would import pandas just to report its version
    keep_within(folder)
    scheduler, certificate, key = next(messages_from_parent(lambda: end_own_family(session_folder)))
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:  # on Windows too
        runner.run(_work(scheduler, certificate, key, name, folder))


async def _work(scheduler: str, certificate: str, key: str, name: str, folder: str) -> None:
    try:
        tempfile.tempdir = folder  # Dask writes the key to a file, which a kill would leave behind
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
        tempfile.tempdir = None
        worker.http_server.stop()  # it has no pages, and would answer anyone
        send_at_once(worker.batched_stream)
        gc.freeze()  # or each search for a job's garbage would go through all of Dask
        await worker.finished()
    finally:
        await asyncio.sleep(1)  # if the parent has died, leave time to tidy up after it


if __name__ == "__main__":
    main(*sys.argv[1:])
