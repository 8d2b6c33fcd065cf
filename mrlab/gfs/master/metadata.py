"""What the master must never forget, and the operation log that keeps it (§2.6).

Metadata changes only by `apply`, one log record at a time, so replaying the log rebuilds it.
Where the replicas are is not here: each chunkserver is the authority on its own disk.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypedDict

from mrlab.errors import did_you_mean
from mrlab.network.node import Refused

HIDDEN = ".deleted@"  # a deleted file's name goes on with this, and then the time


class LogRecord(TypedDict, total=False):
    """One change, as a saved trace keeps it. `Metadata.apply` shows which fields each has."""

    change: str
    request: int  # the number of the client's request, if one led to it
    path: str
    names: dict[str, str]  # old -> new
    goal: int
    handle: int
    version: int
    old: int
    new: int


@dataclass(frozen=True)
class FileEntry:
    goal: int  # how many replicas each chunk should have
    handles: tuple[int, ...] = ()


@dataclass
class ChunkEntry:
    goal: int
    version: int = 0  # replicas below this are stale; 0 until the first replica is made
    reserved: int = 0  # the highest version ever offered to a chunkserver
    references: int = 1  # more than one after a snapshot, and none for an orphan


def deleted_at(path: str) -> float | None:
    _, hidden, time = path.rpartition(HIDDEN)
    return float(time) if hidden else None


@dataclass
class Metadata:
    """The namespace is one table of full paths. A directory is only a prefix of some (§4.1)."""

    files: dict[str, FileEntry] = field(default_factory=dict)
    chunks: dict[int, ChunkEntry] = field(default_factory=dict)
    last_handle: int = 0
    served: set[int] = field(default_factory=set)  # so that a retried request is not done twice

    def copy(self) -> "Metadata":
        chunks = {handle: replace(chunk) for handle, chunk in self.chunks.items()}
        return Metadata(dict(self.files), chunks, self.last_handle, set(self.served))

    # Questions

    def under(self, path: str, *, deleted: bool = False) -> list[str]:
        """The file `path`, or the files in the directory `path`; the live ones or the deleted."""
        folder = path.rstrip("/") + "/"
        return sorted(
            name
            for name in self.files
            if (HIDDEN in name) == deleted
            and (name.startswith(folder) or path in (name, name.partition(HIDDEN)[0]))
        )

    def existing(self, path: str) -> list[str]:
        if names := [path] if path in self.files else self.under(path):
            return names
        cure = "Create it first." + did_you_mean(path, self.under("/"))
        if self.under(path, deleted=True):
            cure = "It was deleted, and undelete would bring it back."
        raise Refused("bad_call", f"there is no file {path!r}. {cure}")

    def file(self, path: str) -> FileEntry:
        if path not in self.files:
            example = self.existing(path)[0]
            raise Refused("bad_call", f"{path!r} is a directory. Name a file, such as {example!r}.")
        return self.files[path]

    def require_free(self, path: str) -> None:
        if path == "/" or self.under(path):
            raise Refused("bad_call", f"{path!r} already exists. Delete it, or use another name.")
        while path := path.rpartition("/")[0]:
            if path in self.files:
                raise Refused("bad_call", f"{path!r} is a file, not a directory. Use another name.")

    # Changes

    def apply(self, record: LogRecord) -> None:
        files, chunks = self.files, self.chunks
        path, handle = record.get("path", ""), record.get("handle", 0)
        if "request" in record:
            self.served.add(record["request"])
        match record["change"]:
            case "create":
                files[path] = FileEntry(record["goal"])
            case "rename":
                files |= {new: files.pop(old) for old, new in record["names"].items()}
            case "snapshot":
                for old, new in record["names"].items():
                    files[new] = files[old]
                    self._add_references(files[new].handles, 1)
            case "drop_file":
                self._add_references(files.pop(path).handles, -1)
            case "drop_chunk":
                del chunks[handle]
            case "reserve_handle":
                self.last_handle = handle
            case "add_chunk":
                files[path] = replace(files[path], handles=(*files[path].handles, handle))
                chunks[handle], self.last_handle = ChunkEntry(files[path].goal), handle
            case "replace_chunk":
                self._replace_chunk(path, record["old"], record["new"])
            case "reserve_version":
                chunks[handle].reserved = record["version"]
            case "set_version":
                chunks[handle].version = record["version"]

    def _add_references(self, handles: tuple[int, ...], more: int) -> None:
        for handle in handles:
            self.chunks[handle].references += more

    def _replace_chunk(self, path: str, old: int, new: int) -> None:
        file = self.files[path]
        self.files[path] = FileEntry(file.goal, tuple(new if h == old else h for h in file.handles))
        self.chunks[old].references -= 1
        version = min(self.chunks[old].version, 1)  # a hole stays a hole
        self.chunks[new] = ChunkEntry(file.goal, version=version, reserved=version)


@dataclass
class LogCheckpoint:
    position: int  # how many log records it sums up
    metadata: Metadata
    complete: bool = False


class OperationLog:
    """The master's disk, which outlives a crash."""

    def __init__(self) -> None:
        self.records: list[LogRecord] = []
        self.checkpoints = [LogCheckpoint(0, Metadata(), complete=True)]
        self.on_append: Callable[[LogRecord], None] = lambda _: None  # for a judge

    def append(self, record: LogRecord) -> None:
        self.on_append(record)
        self.records.append(record)

    def newest_checkpoint(self) -> LogCheckpoint:
        """One that a crash left half-written does not count."""
        return next(saved for saved in reversed(self.checkpoints) if saved.complete)

    def recover(self) -> Metadata:
        checkpoint = self.newest_checkpoint()
        metadata = checkpoint.metadata.copy()
        for record in self.records[checkpoint.position :]:
            metadata.apply(record)
        return metadata
