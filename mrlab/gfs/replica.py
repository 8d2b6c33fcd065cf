"""One replica of one chunk, as it lies on a chunkserver's disk: bytes, checksums and a version."""

from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32


@dataclass(frozen=True)
class Blank:
    """Stands in for `size` bytes where only sizes matter, as in the throughput tests."""

    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> "Blank":
        return Blank(len(range(self.size)[part]))


Data = bytes | Blank


@dataclass(frozen=True, order=True)
class Mutation:
    """A change to a chunk. All replicas apply mutations in order of (version, serial)."""

    handle: int
    version: int
    serial: int
    action: str  # "write", "append" or "padding"
    offset: int
    length: int
    push: str  # names the bytes that the client pushed

    @property
    def end(self) -> int:
        return self.offset + self.length


class ReplicaState(NamedTuple):
    """What a chunkserver reports of a replica."""

    version: int
    corrupt: bool


@dataclass
class Replica:
    """Each block of the bytes has its own checksum (§5.2)."""

    version: int
    block_size: int
    length: int = 0
    data: bytearray = field(default_factory=bytearray)
    checksums: list[int] = field(default_factory=list)
    serial: int = 0  # of the last mutation under this version
    revoked: int = 0  # leases up to this version have been given back, for good
    corrupt: bool = False  # known to be; rot that nobody has come across does not set this

    def read(self, offset: int, length: int) -> Data:
        if self.length and not self.data:
            return Blank(self.length)[offset : offset + length]
        return bytes(self.data[offset : offset + length])

    def write(self, offset: int, data: Data) -> None:
        """Put `data` at `offset`. If that is past the end, the hole between reads as zeros."""
        if not isinstance(data, Blank):
            hole = bytes(max(0, offset - self.length))
            inside = max(0, self.length - offset)
            self._overwrite(offset, data[:inside])
            self._extend(hole + data[inside:])
        self.length = max(self.length, offset + len(data))

    def _overwrite(self, offset: int, data: bytes) -> None:
        self.data[offset : offset + len(data)] = data
        for block in self._blocks(offset, len(data)):
            self.checksums[block] = self._checksum(block)

    def _extend(self, data: bytes) -> None:
        # The last block's checksum is continued, not computed afresh, so that damage already in
        # that block still shows when it is next read.
        room = -len(self.data) % self.block_size
        if room:
            self.checksums[-1] = crc32(data[:room], self.checksums[-1])
        for start in range(room, len(data), self.block_size):
            self.checksums.append(crc32(data[start : start + self.block_size]))
        self.data += data

    def intact(self, offset: int, length: int) -> bool:
        """Whether every block that the range touches matches its checksum."""
        blocks = self._blocks(offset, length)
        return all(self._checksum(block) == self.checksums[block] for block in blocks)

    def safe_to_write(self, offset: int, length: int) -> bool:
        """An overwrite gives its first and last blocks new checksums, which would hide damage."""
        overwritten = min(length, self.length - offset)
        edges = (offset, offset + overwritten - 1) if overwritten > 0 else ()
        return all(self.intact(edge, 1) for edge in edges)

    def _blocks(self, offset: int, length: int) -> range:
        end = min(offset + length, len(self.data))
        if offset >= end:
            return range(0)
        return range(offset // self.block_size, (end - 1) // self.block_size + 1)

    def _checksum(self, block: int) -> int:
        return crc32(self.data[block * self.block_size : (block + 1) * self.block_size])
