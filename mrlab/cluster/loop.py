"""A background thread with an event loop, so that jobs go on between a notebook's cells."""

import asyncio
import concurrent.futures
import inspect
import logging
import random
import threading
import warnings
from collections.abc import Callable
from typing import Any

import distributed.comm.core
import distributed.utils_comm

_NAME = "mrlab-cluster"


class LoopThread:
    def __init__(self) -> None:
        _quieten_dask()
        _leave_the_users_random_alone()
        self._loop = asyncio.SelectorEventLoop()  # Dask cannot use the one that Windows prefers
        self._loop.set_exception_handler(lambda loop, context: None)  # Dask's, about dead workers
        self._thread = threading.Thread(target=self._run, name=_NAME, daemon=True)
        self._thread.start()

    @property
    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    def soon(self, function: Callable[..., Any], *args: Any) -> concurrent.futures.Future[Any]:
        async def call() -> Any:
            result = function(*args)
            return await result if inspect.iscoroutine(result) else result

        return asyncio.run_coroutine_threadsafe(call(), self._loop)

    def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Run a function, plain or async, on the loop, and wait for its result."""
        future = self.soon(function, *args)
        try:
            while not concurrent.futures.wait([future], timeout=0.1).done:
                pass  # short waits, because Windows cannot interrupt a long one
            return future.result()
        finally:
            future.cancel()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(5)

    def _run(self) -> None:
        asyncio.set_event_loop(self._loop)
        self._loop.run_forever()
        if tasks := asyncio.all_tasks(self._loop):
            for task in tasks:
                task.cancel()
            self._loop.run_until_complete(asyncio.wait(tasks, timeout=1))
        self._loop.close()


def _leave_the_users_random_alone() -> None:
    """Dask draws a number for each result it fetches, which would undo a notebook's `seed()`."""
    for module in (distributed.utils_comm, distributed.comm.core):
        vars(module)["random"] = random.Random()


def _not_ours(record: logging.LogRecord) -> bool:
    return record.threadName != _NAME


def _quieten_dask() -> None:
    """Dask logs every killed worker, and here they are killed on purpose. The trace tells of them.

    Only this thread is silenced, so a user's own Dask logs as before.
    """
    for name in ("distributed", "distributed.client", "bokeh", "tornado", "tornado.application"):
        for handler in logging.getLogger(name).handlers:
            handler.addFilter(_not_ours)
    warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
