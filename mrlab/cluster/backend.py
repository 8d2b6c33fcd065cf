"""What a local and a connected cluster share: reaching workers through Dask, with deadlines.

Everything here runs on the cluster's own event loop, in one background thread.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Protocol

from distributed import Client

from mrlab.cluster import on_worker
from mrlab.errors import MrlabError

CALL_SECONDS = 10


@dataclass(eq=False)
class Link:
    """One worker process. Its successor after a restart has the same name, and a new link."""

    name: str
    rack: str
    address: str
    holder: str
    folder: str
    silence: int = 0  # beats since it last answered; not seconds, as the client may be the busy one
    ping: asyncio.Task[None] | None = None
    examination: asyncio.Task[None] | None = None
    last_silent: float = 0.0
    unheard: int = 0  # questions that its nanny has left unanswered


class Listener(Protocol):
    def joined(self, link: Link, *, by_hand: bool = False) -> None: ...
    def lost(self, link: Link, why: str, *, crashed: bool, returning: bool) -> None: ...
    def expected(self, name: str, *, returning: bool) -> None: ...
    def out_of_memory(self, link: Link, why: str) -> None: ...
    def stalled(self, link: Link, why: str | None) -> None: ...
    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]: ...


class Backend(ABC):
    is_local: bool
    patience: float  # seconds to wait for a worker when there is none
    dashboard_link: str | None = None
    client: Client
    listener: Listener

    def __init__(self) -> None:
        self.links: dict[str, Link] = {}

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def watch(self, busy: bool) -> None:
        """Look for workers that have come or gone. Called at every beat."""

    @abstractmethod
    async def examine(self, link: Link) -> None:
        """A worker has gone silent. It may be dead, frozen, or just deep in a C call."""

    @abstractmethod
    def find_gasp(self, link: Link, path: str, found: Callable[[int], None]) -> None:
        """Read the file that a dead worker left, and call `found` now, later or never."""

    def peek_at_gasp(self, path: str) -> int | None:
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

    async def ping(self, link: Link, unwanted: list[str], lost: list[str]) -> on_worker.Pong:
        return await self.call(link.address, on_worker.ping, unwanted, lost)

    async def ask_each(self, function: Callable[..., Any], *args: Any) -> dict[str, Any]:
        links = list(self.links.values())
        calls = (self.call(link.address, function, *args) for link in links)
        answers = zip(links, await asyncio.gather(*calls, return_exceptions=True), strict=True)
        return {
            link.name: answer for link, answer in answers if not isinstance(answer, BaseException)
        }

    async def add(self, name: str, rack: str, address: str, *, by_hand: bool = False) -> None:
        holder, folder, theirs = await self.call(address, on_worker.install, seconds=60)
        if theirs != on_worker.versions():
            raise MrlabError(
                f"The worker {name} has {theirs}, but this is {on_worker.versions()}. A job is "
                "sent as Python bytecode, so install the same versions on every machine."
            )
        self.links[name] = Link(name, rack, address, holder, folder)
        self.listener.joined(self.links[name], by_hand=by_hand)

    def drop(self, link: Link, why: str, *, crashed: bool, returning: bool = True) -> None:
        if self.links.get(link.name) is link:
            del self.links[link.name]
            self.listener.lost(link, why, crashed=crashed, returning=returning)
