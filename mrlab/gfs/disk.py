"""A chunkserver's disk, which outlives a crash. Each change to it goes in the trace."""

from typing import NamedTuple

from mrlab.display import plural
from mrlab.gfs.replica import Data, Mutation, Replica, ReplicaState
from mrlab.network.clock import SimulatedClock


class Original(NamedTuple):
    """The replica that a copy was made from."""

    server: str
    handle: int
    version: int


class ChunkDisk:
    tells_bytes = False  # in the trace, if they are few

    def __init__(self, server: str, clock: SimulatedClock, block_size: int) -> None:
        self.server, self.clock, self.block_size = server, clock, block_size
        self.replicas: dict[int, Replica] = {}

    def report(self) -> dict[int, ReplicaState]:
        return {h: ReplicaState(held.version, held.corrupt) for h, held in self.replicas.items()}

    def store_version(self, handle: int, version: int) -> None:
        """For a chunk that is new here, this makes an empty replica."""
        replica = self.replicas.setdefault(handle, Replica(version, self.block_size))
        replica.version, replica.serial = version, 0
        says = f"stores version {version} of chunk {handle} on its disk"
        self._note("version", says, handle=handle, version=version)

    def write(self, mutation: Mutation, data: Data) -> None:
        handle, replica = mutation.handle, self.replicas[mutation.handle]
        what = "padding" if mutation.action == "padding" else "data"
        what = f"{plural(len(data), 'byte')} of {what}"
        if self.tells_bytes and mutation.action != "padding" and len(data) <= 16:
            what = repr(data)
        says = f"writes {what} at {mutation.offset:,} in chunk {handle}"
        if mutation.offset > replica.length:
            says += f", leaving a hole, because its replica ended at {replica.length:,}"
        replica.write(mutation.offset, data)
        where = {"offset": mutation.offset, "length": len(data), "action": mutation.action}
        self._note("apply", says, handle=handle, push=mutation.push, **where)

    def store_copy(self, handle: int, version: int, data: Data, original: Original) -> None:
        self.replicas[handle] = Replica(version, self.block_size)
        self.replicas[handle].write(0, data)
        says = f"stores chunk {handle}, copied from chunk {original.handle} on {original.server}"
        self._note("copy", says, handle=handle, version=version, original=list(original))

    def erase(self, handle: int, why: str) -> None:
        del self.replicas[handle]
        self._note("erase", f"erases its replica of chunk {handle}: {why}", handle=handle)

    def _note(self, kind: str, says: str, **details: object) -> None:
        self.clock.note(kind, f"{self.server} {says}.", node=self.server, **details)
