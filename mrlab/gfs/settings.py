"""The model's numbers. "§" refers to Ghemawat, Gobioff and Leung, SOSP 2003."""

from dataclasses import dataclass

from mrlab.network.links import LINK_RATE

MB = 1_000_000
DAY = 24 * 3600

# From the paper. Times are in seconds, and rates in bytes a second. Links are as in §6.1.
CHUNK_SIZE = 64 * 2**20  # §2.5
LEASE = 60.0  # §3.1
KEEP_DELETED = 3 * DAY  # §4.4
DISK_RATE = 3 * LINK_RATE  # §3.4
CLONE_RATE = 6.25 * MB  # §6.2.5
CLONING_SHARE = 0.4  # §6.2.5: clones at once, as a share of the chunkservers

# The model's own choices, where the paper gives no value.
PATIENCE = 3 * LEASE  # then a client gives up
RETRIES = 8  # of one mutation
CACHE_LIFE = 60.0
LARGEST_PIECE = 4 * 2**20  # a client splits longer reads and writes
BUFFERED_PUSHES = 1024
GAP_WAIT = 0.5  # how long a secondary waits for a missing serial number
HEARTBEAT = 5.0
MISSED_HEARTBEATS = 3  # then the master counts a chunkserver as dead
CLONES_PER_SERVER = 2
REBALANCE_EVERY = 30.0
SCAN_EVERY = 300.0
CHECKPOINT_EVERY = 50  # log records
CHECKPOINT_TAKES = 2.0
SHADOW_LAG = 0.5
MOST_CHUNKS = 20_000  # in one file

SAFEGUARDS = ("lease_wait", "versions", "checksums")


@dataclass(frozen=True)
class GfsSettings:
    """What one file system was made with."""

    chunkservers: int
    racks: int
    chunk_size: int
    replicas: int
    seed: int
    without: tuple[str, ...]
    shadows: int
    sizes_only: bool

    @property
    def block_size(self) -> int:
        """Bytes under one checksum: 64 KB for the paper's chunks (§5.2), fewer for toy ones."""
        return min(64 * 1024, max(16, self.chunk_size // 1024))

    @property
    def largest_record(self) -> int:
        """A quarter of a chunk, which bounds the space lost to padding (§3.3)."""
        return self.chunk_size // 4

    @property
    def shadow_names(self) -> list[str]:
        return [f"shadow-{n}" for n in range(self.shadows)]

    def has(self, safeguard: str) -> bool:
        return safeguard not in self.without


def most_clones(chunkservers: int) -> int:
    return max(1, int(CLONING_SHARE * chunkservers))


def allowance(size: int) -> float:
    """Extra time for an answer that waits on `size` bytes, which may queue behind others'."""
    return 20 * size / LINK_RATE
