"""The client as users hold it: it checks a call, starts it, and lets time pass until it ends."""

from typing import Any

from mrlab.display import plural, short
from mrlab.errors import MrlabError, whole_number
from mrlab.gfs.checks import checked_data, checked_path, one_of
from mrlab.gfs.replica import Blank, Data
from mrlab.gfs.settings import MOST_CHUNKS
from mrlab.gfs.world import Call, World


class Operation:
    """A call made with `wait=False`. It moves on only while simulated time passes."""

    def __init__(self, world: World, call: Call) -> None:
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
        cure = "restart(node) and heal() mend what was broken"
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

    def __init__(self, world: World, name: str) -> None:
        self._world, self._name = world, name

    @property
    def name(self) -> str:
        """Its name as a node, such as "client-0"."""
        return self._name

    def create(self, path: str, *, replicas: int | None = None, wait: bool = True) -> Any:
        """Make an empty file. Its directories need not be made first."""
        goal = self._world.settings.replicas if replicas is None else replicas
        goal = checked_replicas(goal, len(self._world.servers))
        return self._change("create", checked_path(path, new=True), wait, goal=goal)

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
        about = {"action": "write", "path": path, "offset": offset, "length": len(payload)}
        return self._start(summary, about, wait, "write", path, offset, payload)

    def append(self, path: str, data: bytes, *, wait: bool = True) -> Any:
        """Record append: `data` lands whole, at least once, at an offset that is returned."""
        path, payload, settings = checked_path(path), self._payload(data), self._world.settings
        if not 0 < len(payload) <= settings.largest_record:
            raise MrlabError(
                f"A record must have from 1 to {settings.largest_record:,} bytes (a quarter of a "
                f"chunk), but this one has {len(payload):,}. "
                + ("Split it, or use a larger chunk_size." if len(payload) else "Leave it out.")
            )
        about = {"action": "append", "path": path, "length": len(payload)}
        return self._start(
            f"append {_shown(payload)} to {path}", about, wait, "append", path, payload
        )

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
        about = {"action": "read", "path": path, "offset": offset, "length": length}
        return self._start(f"read {path}", about, wait, "read", path, offset, length, replica)

    def reopen(self, path: str) -> None:
        """Forget the cached locations of a file, so that the next call asks the master."""
        self._world.do("reopen", self._name, checked_path(path))

    def delete(self, path: str, *, wait: bool = True) -> Any:
        """Hide a file or a directory for three days. Deleting a hidden name is final."""
        return self._change("delete", checked_path(path), wait)

    def undelete(self, path: str, *, wait: bool = True) -> Any:
        """Bring back what was last deleted under this name."""
        return self._change("undelete", checked_path(path), wait)

    def rename(self, path: str, to: str, *, wait: bool = True) -> Any:
        """Move a file or a whole directory, atomically. `to` must not exist."""
        return self._change("rename", checked_path(path), wait, to=checked_path(to, new=True))

    def snapshot(self, path: str, to: str, *, wait: bool = True) -> Any:
        """Copy a file or a directory. A chunk's bytes are copied only when it is next written."""
        return self._change("snapshot", checked_path(path), wait, to=checked_path(to, new=True))

    def list(
        self, path: str = "/", *, deleted: bool = False, shadow: bool = False, wait: bool = True
    ) -> Any:
        """The sorted full paths of all files under `path`; or the hidden names of deleted ones."""
        path = checked_path(path)
        if shadow and not self._world.shadows:
            raise MrlabError("There is no shadow master. Make one with FileSystem(shadows=1).")
        about = {"action": "list", "path": path}
        return self._start(f"list {path}", about, wait, "list_files", path, deleted, shadow)

    def _payload(self, data: object) -> Data:
        payload = checked_data(data)
        return Blank(len(payload)) if self._world.settings.sizes_only else payload

    def _change(self, action: str, path: str, wait: bool, **fields: Any) -> Any:
        summary = f"{action} {path}" + (f" as {fields['to']}" if "to" in fields else "")
        about = {"action": action, "path": path}
        return self._start(summary, about, wait, "change_namespace", action, path, fields)

    def _start(self, summary: str, about: dict[str, Any], wait: bool, *call: Any) -> Any:
        """`call` is the name of a method of `ClientLibrary`, and then its arguments."""
        started = self._world.do("call", self._name, summary, about, *call)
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
