"""What a local and a connected cluster share: reaching workers through Dask, with deadlines.

Everything here runs on the cluster's own event loop, in one background thread. What happens to the
workers is posted as news, which the driver takes.
"""

import asyncio
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from distributed import Client, Future

from mrlab.cluster import on_worker
from mrlab.errors import MrlabError
from mrlab.mapreduce.messages import AttemptId, LastGasp, WorkerJoined, WorkerLost
from mrlab.scheduling.protocol import News, WorkerStalled

CALL_SECONDS = 10
_RELEASE_SECONDS = 0.05


@dataclass(eq=False)
class Connection:
    """One worker process. Its successor after a restart has the same name, and a new connection."""

    name: str
    rack: str
    address: str
    holder: str  # its address and its process, by which reducers fetch from it
    folder: str
    silence: int = 0  # beats since it last answered; not seconds, as the client may be the busy one
    ping: asyncio.Task[None] | None = None
    examination: asyncio.Task[None] | None = None
    last_silent: float = 0.0
    unheard: int = 0  # questions that its nanny has left unanswered
    stalled: bool = False


@dataclass(frozen=True)
class OutOfMemory:
    worker: str
    why: str


@dataclass(frozen=True)
class ClusterDown:
    """The cluster can run no job."""

    text: str


class Workers(ABC):
    is_local: bool
    patience: float  # seconds to wait for a worker when there is none
    dashboard_link: str | None = None
    client: Client

    def __init__(self) -> None:
        self.connections: dict[str, Connection] = {}
        self.has_news = asyncio.Event()
        self._news: list[News | OutOfMemory | ClusterDown] = []
        self._ended: list[Future[bytes]] = []
        self._chores: set[asyncio.Task[Any]] = set()

    @abstractmethod
    async def start(self) -> None: ...

    async def close(self) -> None:
        self._release_ended()
        for chore in self._chores:
            chore.cancel()

    @abstractmethod
    async def watch(self, busy: bool) -> None:
        """Look for workers that have come or gone. Called at every beat."""

    @abstractmethod
    async def examine(self, connection: Connection) -> None:
        """A worker has gone silent. It may be dead, frozen, or just deep in a C call."""

    @abstractmethod
    def last_gasp(self, connection: Connection, name: str, attempt: AttemptId) -> list[LastGasp]:
        """What a dead worker left, if that is at hand. If it is found later, it is posted."""

    def peek_at_gasp(self, connection: Connection, name: str) -> int | None:
        """The record that a worker is on, if that can be seen without asking it."""
        return None

    @property
    def settled(self) -> bool:
        """Whether no worker is on its way."""
        return True

    async def gasps_heard(self) -> None:
        """Wait until every search for a last gasp has ended."""
        return

    def kill(self, name: str, why: str) -> None:
        """End a worker's process, if that is in our power."""
        return

    def restart(self, name: str, why: str) -> None:
        """Replace a worker's process, if that is in our power."""
        return

    async def call(
        self,
        address: str,
        function: Callable[..., Any],
        *args: Any,
        nanny: bool = False,
        seconds: float | None = CALL_SECONDS,
    ) -> Any:
        """Call one worker. A call to all of them would hang on the first that is frozen."""
        asking = self.client.run(function, *args, workers=[address], nanny=nanny)
        return (await asyncio.wait_for(asking, seconds))[address]

    async def outcome_of(self, attempt: Future[bytes]) -> bytes:
        return await attempt

    def release(self, attempt: Future[bytes]) -> None:
        """Let Dask forget an attempt. Those that have ended wait, to share one message."""
        if not attempt.done():
            attempt.release()
            return
        if not self._ended:
            asyncio.get_running_loop().call_later(_RELEASE_SECONDS, self._release_ended)
        self._ended.append(attempt)

    def _release_ended(self) -> None:
        while self._ended:
            self._ended.pop().release()

    async def ping(
        self, connection: Connection, unwanted: list[str], lost: list[str]
    ) -> on_worker.Pong:
        return await self.call(connection.address, on_worker.ping, unwanted, lost)

    async def ask_each(self, function: Callable[..., Any], *args: Any) -> dict[str, Any]:
        asked = dict(self.connections)
        calls = (self.call(connection.address, function, *args) for connection in asked.values())
        answers = zip(asked, await asyncio.gather(*calls, return_exceptions=True), strict=True)
        return {name: answer for name, answer in answers if not isinstance(answer, BaseException)}

    async def add(self, name: str, rack: str, address: str, *, by_hand: bool = False) -> None:
        holder, folder, theirs = await self.call(address, on_worker.install, seconds=60)
        if theirs != on_worker.versions():
            raise MrlabError(
                f"The worker {name} has {theirs}, but this is {on_worker.versions()}. A job is "
                "sent as Python bytecode, so install the same versions on every machine."
            )
        self.connections[name] = Connection(name, rack, address, holder, folder)
        self.post(WorkerJoined(name, rack, by_hand=by_hand))

    def is_current(self, connection: Connection) -> bool:
        return self.connections.get(connection.name) is connection

    def drop(
        self, connection: Connection, why: str, *, crashed: bool, returning: bool = True
    ) -> None:
        if self.is_current(connection):
            del self.connections[connection.name]
            self.post(WorkerLost(connection.name, why, crashed, returning))

    def stall(self, connection: Connection, why: str | None) -> None:
        if self.is_current(connection) and connection.stalled != (why is not None):
            connection.stalled = why is not None
            self.post(WorkerStalled(connection.name, why))

    def delete_files(self, connection: Connection, runs: list[str]) -> None:
        async def tell() -> None:
            with suppress(Exception):  # a worker that cannot be told is lost, with its disk
                await self.call(connection.address, on_worker.forget, runs)

        self.spawn(tell()).set_name("deleting")

    def post(self, news: News | OutOfMemory | ClusterDown) -> None:
        self._news.append(news)
        self.has_news.set()

    def take_news(self) -> Iterator[News | OutOfMemory | ClusterDown]:
        self.has_news.clear()
        while self._news:
            yield self._news.pop(0)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        chore = asyncio.create_task(work)
        self._chores.add(chore)
        chore.add_done_callback(self._chore_ended)
        return chore

    def _chore_ended(self, chore: asyncio.Task[Any]) -> None:
        self._chores.discard(chore)
        if not chore.cancelled() and (error := chore.exception()):
            self.report_fault(error)

    def report_fault(self, error: BaseException) -> None:
        """Nothing may fail in the background and leave a job waiting for ever."""
        bug = f"This is a bug in mrlab:\n{''.join(traceback.format_exception(error))}"
        self.post(ClusterDown(str(error) if isinstance(error, MrlabError) else bug))
