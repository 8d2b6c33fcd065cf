"""What the master must never forget, and the operation log that keeps it (§2.6).

Metadata changes only by `apply`, one log record at a time, so replaying the log rebuilds it.
Where the replicas are is not here: each chunkserver is the authority on its own disk.
"""

from dataclasses import dataclass, field, replace
from typing import TypedDict

from mrlab.errors import did_you_mean
from mrlab.network.node import Refused

HIDDEN = ".deleted@"  # a deleted file's name goes on with this, and then the time


class LogRecord(TypedDict, total=False):
    """One change, as a saved trace keeps it. `Metadata._create` takes the fields of a "create"."""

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
        if "request" in record:
            self.served.add(record["request"])
        fields = {name: x for name, x in record.items() if name not in ("change", "request")}
        getattr(self, f"_{record['change']}")(**fields)

    def _create(self, path: str, goal: int) -> None:
        self.files[path] = FileEntry(goal)

    def _rename(self, names: dict[str, str]) -> None:
        self.files |= {new: self.files.pop(old) for old, new in names.items()}

    def _snapshot(self, names: dict[str, str]) -> None:
        for old, new in names.items():
            self.files[new] = self.files[old]
            for handle in self.files[new].handles:
                self.chunks[handle].references += 1

    def _drop_file(self, path: str) -> None:
        for handle in self.files.pop(path).handles:
            self.chunks[handle].references -= 1

    def _drop_chunk(self, handle: int) -> None:
        del self.chunks[handle]

    def _reserve_handle(self, handle: int) -> None:
        self.last_handle = handle

    def _add_chunk(self, path: str, handle: int) -> None:
        file = self.files[path]
        self.files[path] = FileEntry(file.goal, (*file.handles, handle))
        self.chunks[handle] = ChunkEntry(file.goal)
        self.last_handle = handle

    def _replace_chunk(self, path: str, old: int, new: int) -> None:
        file = self.files[path]
        self.files[path] = FileEntry(file.goal, tuple(new if h == old else h for h in file.handles))
        self.chunks[old].references -= 1
        version = min(self.chunks[old].version, 1)  # a hole stays a hole
        self.chunks[new] = ChunkEntry(file.goal, version=version, reserved=version)

    def _reserve_version(self, handle: int, version: int) -> None:
        self.chunks[handle].reserved = version

    def _set_version(self, handle: int, version: int) -> None:
        self.chunks[handle].version = version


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

    def append(self, record: LogRecord) -> None:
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
