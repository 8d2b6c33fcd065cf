"""The client as users hold it: it checks a call, starts it, and lets time pass until it ends."""

from functools import partial
from typing import Any

from mrlab.display import plural, short
from mrlab.errors import MrlabError, whole_number
from mrlab.gfs import messages as m
from mrlab.gfs.client import ClientLibrary
from mrlab.gfs.replica import Blank, Data
from mrlab.gfs.settings import MOST_CHUNKS
from mrlab.gfs.system.checks import checked_data, checked_path, one_of
from mrlab.gfs.system.world import ClientCall, GfsWorld, LibraryCall


class Operation:
    """A call made with `wait=False`. It moves on only while simulated time passes."""

    def __init__(self, world: GfsWorld, call: ClientCall) -> None:
        self._world, self._call = world, call

    @property
    def done(self) -> bool:
        """Whether it has ended, well or badly."""
        return self._call.ended is not None

    @property
    def seconds(self) -> float:
        """The simulated time that it took, or has taken so far."""
        return (self._call.ended or self._world.clock.time) - self._call.started

    def result(self) -> Any:
        """Let time pass until it ends. Returns what the call returns, or raises its error."""
        call = self._call
        while not self.done:
            self._world.next_moment()
        if call.refusal is None:
            return call.value
        reason = call.refusal.reason
        if call.refusal.error == "bad_call":
            raise MrlabError(f"Cannot {call.summary}: {reason}")
        doubt = "" if call.summary.startswith(("read", "list")) else " It may have had some effect."
        seconds = self.seconds
        waited = f", and gave up after {seconds:.0f} simulated seconds" if seconds >= 2 else ""
        cure = "restart(node) and heal() fix what was broken"
        if call.refusal.error == "corrupt":
            cure = "without replica=, a read goes on to a good copy"
        call.gave_up = MrlabError(
            f"{call.client} could not {call.summary}{waited}: {reason}.{doubt} "
            f"fs.trace tells what happened; {cure}."
        )
        raise call.gave_up

    def __repr__(self) -> str:
        state = "failed" if self._call.refusal else "done" if self.done else "under way"
        return f"<{self._call.client}: {self._call.summary}, {state}>"


class Client:
    """An application's way into the file system; get one from `FileSystem.client()`.

    A call lets simulated time pass until it ends. With `wait=False` it returns an `Operation`
    at once, so that calls can overlap, or be stepped through.
    """

    def __init__(self, world: GfsWorld, name: str) -> None:
        self._world, self._name = world, name

    @property
    def name(self) -> str:
        """Its name as a node, such as "client-0"."""
        return self._name

    def create(self, path: str, *, replicas: int | None = None, wait: bool = True) -> Any:
        """Make an empty file. Its directories need not be made first."""
        goal = self._world.settings.replicas if replicas is None else replicas
        goal = checked_replicas(goal, len(self._world.servers))
        return self._change(m.Create(self._next, checked_path(path, new=True), goal), wait)

    def write(self, path: str, offset: int, data: bytes, *, wait: bool = True) -> Any:
        """Put `data` at `offset`. Anything skipped over reads as zeros."""
        if isinstance(offset, bytes | str):
            raise MrlabError("The offset comes before the data, as in write(path, 0, b'...').")
        path, payload = checked_path(path), self._payload(data)
        offset = whole_number("offset", offset, least=0)
        if offset + len(payload) > MOST_CHUNKS * self._world.settings.chunk_size:
            raise MrlabError(
                f"A file can have {MOST_CHUNKS:,} chunks here, and this write would end beyond "
                "them. Use a larger chunk_size, or a smaller offset."
            )
        summary = f"write {_shown(payload)} at {offset:,} in {path}"
        work = partial(ClientLibrary.write, call=self._next, path=path, offset=offset, data=payload)
        return self._start(work, summary, wait, path=path, offset=offset, length=len(payload))

    def append(self, path: str, data: bytes, *, wait: bool = True) -> Any:
        """Record append: `data` lands whole, at least once, at an offset that is returned."""
        path, payload, settings = checked_path(path), self._payload(data), self._world.settings
        if not 0 < len(payload) <= settings.largest_record:
            raise MrlabError(
                f"A record must have from 1 to {settings.largest_record:,} bytes (a quarter of a "
                f"chunk), but this one has {len(payload):,}. "
                + ("Split it, or use a larger chunk_size." if len(payload) else "Leave it out.")
            )
        summary = f"append {_shown(payload)} to {path}"
        work = partial(ClientLibrary.append, call=self._next, path=path, data=payload)
        return self._start(work, summary, wait, path=path, length=len(payload))

    def read(
        self,
        path: str,
        offset: int = 0,
        length: int | None = None,
        *,
        replica: str | int | None = None,
        wait: bool = True,
    ) -> Any:
        """The bytes from `offset`, to the end of the file unless `length` is given.

        `replica` insists on one chunkserver, for the chunks that it holds; or, as a number, on
        that one of each chunk's replicas. Otherwise the nearest that answers is used.
        """
        path, offset = checked_path(path), whole_number("offset", offset, least=0)
        if length is not None:
            length = whole_number("length", length, least=0)
        if isinstance(replica, str):
            one_of("a chunkserver", replica, self._world.servers)
        elif replica is not None:
            replica = whole_number("replica", replica, least=0)
        work = partial(ClientLibrary.read, path=path, offset=offset, length=length, replica=replica)
        return self._start(work, f"read {path}", wait, path=path, offset=offset, length=length)

    def reopen(self, path: str) -> None:
        """Forget the cached locations of a file, so that the next call asks the master."""
        self._world.do(partial(GfsWorld.reopen, client=self._name, path=checked_path(path)))

    def delete(self, path: str, *, wait: bool = True) -> Any:
        """Hide a file or a directory for three days. Deleting a hidden name is final."""
        return self._change(m.Delete(self._next, checked_path(path)), wait)

    def undelete(self, path: str, *, wait: bool = True) -> Any:
        """Bring back what was last deleted under this name."""
        return self._change(m.Undelete(self._next, checked_path(path)), wait)

    def rename(self, path: str, to: str, *, wait: bool = True) -> Any:
        """Move a file or a whole directory, atomically. `to` must not exist."""
        return self._change(
            m.Rename(self._next, checked_path(path), checked_path(to, new=True)), wait
        )

    def snapshot(self, path: str, to: str, *, wait: bool = True) -> Any:
        """Copy a file or a directory. A chunk's bytes are copied only when it is next written."""
        return self._change(
            m.Snapshot(self._next, checked_path(path), checked_path(to, new=True)), wait
        )

    def list(
        self, path: str = "/", *, deleted: bool = False, shadow: bool = False, wait: bool = True
    ) -> Any:
        """The sorted full paths of all files under `path`; or the hidden names of deleted ones."""
        path = checked_path(path)
        if shadow and not self._world.shadows:
            raise MrlabError("There is no shadow master. Make one with FileSystem(shadows=1).")
        work = partial(ClientLibrary.list_files, path=path, deleted=deleted, shadow=shadow)
        return self._start(work, f"list {path}", wait, path=path)

    @property
    def _next(self) -> int:
        """The number of the coming call. It never repeats, whichever client makes it."""
        return len(self._world.calls)

    def _payload(self, data: object) -> Data:
        payload = checked_data(data)
        return Blank(len(payload)) if self._world.settings.sizes_only else payload

    def _change(self, change: m.NameChange, wait: bool) -> Any:
        summary = f"{change.label} {change.path}"
        summary += f" as {change.to}" if isinstance(change, m.Rename | m.Snapshot) else ""
        work = partial(ClientLibrary.change_namespace, change=change, summary=summary)
        return self._start(work, summary, wait, path=change.path)

    def _start(self, work: LibraryCall, summary: str, wait: bool, **about: object) -> Any:
        """`summary` begins with the name of the call."""
        about = {"action": summary.partition(" ")[0], **about}
        started = self._world.do(lambda world: world.call(self._name, work, summary, **about))
        operation = Operation(self._world, started)
        return operation.result() if wait else operation

    def __repr__(self) -> str:
        return f"<GFS client {self._name}>"


def checked_replicas(replicas: object, chunkservers: int) -> int:
    goal = whole_number("replicas", replicas, least=1)
    if goal > chunkservers:
        raise MrlabError(
            f"{goal} replicas need {goal} chunkservers, one for each, but there are only "
            f"{chunkservers}. Ask for fewer replicas, or more chunkservers."
        )
    return goal


def _shown(data: Data) -> str:
    legible = isinstance(data, bytes) and len(data) <= 24 and data.isascii()
    return short(data, 40) if legible else plural(len(data), "byte")
