"""The application's side of record append: at least once going in, exactly once coming out."""

from typing import Any

from mrlab.display import plural, short
from mrlab.errors import MrlabError
from mrlab.gfs import framing
from mrlab.gfs.framing import Piece
from mrlab.gfs.system.calls import Client, Operation
from mrlab.gfs.system.checks import checked_data, checked_path
from mrlab.gfs.system.rows import Rows

CHECKPOINTS = ".checkpoints"  # the ending of the file that holds a file's checkpoints


class _RecordFile:
    def __init__(self, client: Client, path: str) -> None:
        if not isinstance(client, Client):
            raise MrlabError(f"{short(client)} is not a GFS client. Get one from fs.client().")
        self._client, self._path = client, checked_path(path)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self._path}>"


class RecordWriter(_RecordFile):
    """Appends records to an existing file, each with a checksum and an id (16 bytes more).

    >>> from mrlab.gfs import FileSystem
    >>> fs = FileSystem(chunk_size=256)
    >>> client = fs.client()
    >>> client.create("/log")
    >>> fs.drop(step=7)  # the reply is lost, so the client appends the record again
    >>> RecordWriter(client, "/log").append(b"paid")
    20
    >>> reader = RecordReader(client, "/log")
    >>> reader.read(unique=False), reader.read()
    ([b'paid', b'paid'], [b'paid'])
    """

    def __init__(self, client: Client, path: str) -> None:
        super().__init__(client, path)
        self._appends: list[tuple[Operation, int]] = []

    def append(self, data: bytes, *, wait: bool = True) -> Any:
        """Append one record, and return its offset."""
        framed = self._frame(data)
        operation = self._client.append(self._path, framed, wait=False)
        self._appends.append((operation, len(framed)))
        return operation.result() if wait else operation

    def checkpoint(self) -> int:
        """Wait for this writer's appends, then publish and return the length that holds them."""
        ends = [op.result() + size for op, size in self._appends if not op._call.refusal]
        length = max([_checkpoint(self._client, self._path), *ends])
        if self._path + CHECKPOINTS not in self._client.list(self._path + CHECKPOINTS):
            self._client.create(self._path + CHECKPOINTS)
        self._client.append(self._path + CHECKPOINTS, self._frame(b"%d" % length))
        self._appends.clear()
        return length

    def _frame(self, data: bytes) -> bytes:
        world, payload = self._client._world, checked_data(data)
        if not isinstance(payload, bytes) or world.settings.sizes_only:
            raise MrlabError("This file system keeps only sizes. For records, use FileSystem().")
        if len(payload) + framing.OVERHEAD > world.settings.largest_record:
            raise MrlabError(
                f"This record takes {plural(len(payload), 'byte')} and {framing.OVERHEAD} more for "
                "its checksum and id, but an append may take only "
                f"{world.settings.largest_record:,} (a quarter of a chunk). "
                "Split it, or use a larger chunk_size."
            )
        writer = list(world.clients).index(self._client.name)
        return framing.frame((writer, self._client._next), payload)


class RecordReader(_RecordFile):
    """Reads what `RecordWriter`s wrote, without the padding, fragments and duplicates."""

    def read(
        self, *, unique: bool = True, checkpointed: bool = False, replica: str | int | None = None
    ) -> list[bytes]:
        """The records in file order. `checkpointed` stops at the last checkpoint."""
        length = _checkpoint(self._client, self._path) if checkpointed else None
        kinds = ("record",) if unique else ("record", "duplicate")
        pieces = _pieces(self._client, self._path, length, replica)
        return [piece.data for piece in pieces if piece.kind in kinds]

    def scan(self) -> Rows[Piece]:
        """Everything in the file, in pieces with a `start`, an `end`, a `kind`, an `id` and `data`.

        The kind is "record", "duplicate", "padding" or "fragment".
        """
        pieces = _pieces(self._client, self._path)
        return Rows(pieces, f"Pieces of {self._path}", f"{self._path} is empty.")


def _pieces(
    client: Client, path: str, length: int | None = None, replica: str | int | None = None
) -> list[Piece]:
    client.reopen(path)  # cached locations might lead to a stale replica
    return list(framing.scan(client.read(path, 0, length, replica=replica)))


def _checkpoint(client: Client, path: str) -> int:
    if path + CHECKPOINTS not in client.list(path + CHECKPOINTS):
        return 0
    pieces = _pieces(client, path + CHECKPOINTS)
    return max((int(piece.data) for piece in pieces if piece.id), default=0)
