"""What a student's two parts of GFS hear, say and keep. Each object looks after one chunk.

These are simpler than messages.py: they name no chunk, and carry no file data.
"""

from collections.abc import Mapping

from mrlab.display import short
from mrlab.errors import MrlabError
from mrlab.gfs.master.metadata import ChunkEntry
from mrlab.gfs.replica import Data, Replica
from mrlab.network.hosting import check_fields
from mrlab.network.messages import Message


class Lease(Message):
    """The master makes a chunkserver the primary until `expires`, or changes that time."""

    version: int
    secondaries: tuple[str, ...]
    expires: float


# A primary and its secondaries (§3.1, §3.3)


class Write(Message):
    """A client asks for the `length` bytes named `push` to be written at `offset`."""

    push: str
    offset: int
    length: int


class Append(Message):
    """A client asks for the `length` bytes named `push` to be added as a record."""

    push: str
    length: int


class Change(Message):
    """A numbered mutation: the bytes named `push` go at `offset`; or padding goes from there on."""

    version: int
    serial: int
    push: str
    offset: int
    padding: bool = False


class Applied(Message):
    """A secondary says whether it has applied a change."""

    version: int
    serial: int
    ok: bool


class Written(Message):
    """The primary tells a client that every replica has the bytes at `offset`."""

    push: str
    offset: int


class Full(Message):
    """The primary tells a client that the record does not fit, and that every replica is padded."""

    push: str


class Retry(Message):
    """The primary tells a client that this try has failed. It promises nothing."""

    push: str


class Disk:
    """One replica of one chunk. It outlives a crash. Make one to try your class by hand.

    >>> disk = Disk(chunk_size=8, pushed={"p": b"AB"})
    >>> disk.apply(Change(1, 1, "p", 2)), disk.apply(Change(1, 2, "unknown", 0))
    (True, False)
    >>> disk.length, disk.data
    (4, b'\\x00\\x00AB')
    """

    def __init__(
        self, *, chunk_size: int = 16, version: int = 1, pushed: Mapping[str, Data] | None = None
    ) -> None:
        self._chunk_size = chunk_size
        self._replica = Replica(version, block_size=chunk_size)
        self._pushed = {} if pushed is None else pushed

    @property
    def chunk_size(self) -> int:
        """The bytes in a full chunk."""
        return self._chunk_size

    @property
    def version(self) -> int:
        """The replica's version. The master raises it, without telling your class."""
        return self._replica.version

    @property
    def length(self) -> int:
        """Where this replica ends."""
        return self._replica.length

    @property
    def data(self) -> bytes:
        """Its bytes, for you to look at."""
        return bytes(self._replica.data)

    def apply(self, change: Change) -> bool:
        """Write a change, whatever its version and serial number. False if that cannot be done.

        It cannot if this server lacks the pushed bytes, or if the replica is damaged.
        """
        if not isinstance(change, Change):
            raise MrlabError(f"disk.apply takes a Change, but it was given {short(change)}.")
        check_fields(change)
        data = self._pushed.get(change.push)
        if data is None and not change.padding:
            return False
        end = change.offset + (0 if data is None or change.padding else len(data))
        if change.offset < 0 or end > self.chunk_size:
            raise MrlabError(
                f"{change} would reach from byte {change.offset:,} to byte {end:,}, but a chunk "
                f"has {self.chunk_size:,}. A record that does not fit calls for padding."
            )
        if data is None or change.padding:
            data = bytes(self.chunk_size - change.offset)
        return self._write(change, data)

    def _write(self, change: Change, data: Data) -> bool:
        self._replica.write(change.offset, data)
        return True

    def __repr__(self) -> str:
        return f"<Disk: version {self.version}, length {self.length:,}>"


# The master's leases and versions (§3.1, §4.5)


class Lookup(Message):
    """A client asks who the primary is. `failed` is a version under which it had no luck."""

    failed: int | None = None


class Found(Message):
    """The master tells a client where to write."""

    version: int
    primary: str
    secondaries: tuple[str, ...]


class Heartbeat(Message):
    """A chunkserver says which version it has, and whether it has used its lease lately."""

    version: int
    renew: bool = False


class Store(Message):
    """The master tells a chunkserver to put a new version number on its replica."""

    version: int


class Stored(Message):
    """A chunkserver has that version on its disk."""

    version: int


class Accepted(Message):
    """A chunkserver has taken the lease of that version."""

    version: int


class Release(Message):
    """The master asks the primary to give up the lease of that version."""

    version: int


class Released(Message):
    """A chunkserver will never again act on the lease of that version."""

    version: int


class Log:
    """What the master's operation log says of one chunk. It outlives a crash.

    >>> log = Log(version=1)
    >>> log.commit(2)
    >>> log.version, log.offered
    (2, 2)
    """

    def __init__(self, *, version: int = 1) -> None:
        self._chunk = ChunkEntry(goal=0, version=version, reserved=version)

    @property
    def version(self) -> int:
        """The current version. mrlab's master erases replicas that have a lower one."""
        return self._chunk.version

    @version.setter
    def version(self, version: int) -> None:
        raise MrlabError(f"log.version cannot be set. Call log.commit({short(version)}).")

    @property
    def offered(self) -> int:
        """The highest version ever committed, or sent in a `Store`. mrlab keeps it for you."""
        return self._chunk.reserved

    def commit(self, version: int) -> None:
        """Make `version` the current one."""
        if not isinstance(version, int) or version < self.version:
            raise MrlabError(
                f"log.commit was given {short(version)}, but the version is {self.version} "
                "already. Give it a whole number, and never a lower one."
            )
        if version > self.version:
            self._record(version)

    def _record(self, version: int) -> None:
        self._chunk.version, self._chunk.reserved = version, max(version, self.offered)

    def __repr__(self) -> str:
        return f"<Log: version {self.version}, offered {self.offered}>"
