"""A look at one chunk, on every disk at once."""

from typing import Any, NamedTuple

from mrlab.display import Table, short
from mrlab.gfs.system.world import GfsWorld


class Chunk(NamedTuple):
    """A chunk as it really is. `replicas` maps chunkserver to bytes, for the live, current ones.

    `primary` is None while no lease runs. `stale` names the chunkservers with an old version.
    """

    handle: int
    version: int
    primary: str | None
    replicas: dict[str, bytes]
    stale: tuple[str, ...]

    def _repr_html_(self) -> str:
        rows = [
            (name, "primary" if name == self.primary else "", len(data), short(data, 90))
            for name, data in self.replicas.items()
        ]
        title = f"Chunk {self.handle}, version {self.version}"
        note = f"Stale on {', '.join(self.stale)}" if self.stale else ""
        return Table(title, ["chunkserver", "", "length", "bytes"], rows, note).html()

    def __repr__(self) -> str:
        lines = [f"Chunk {self.handle}, version {self.version}, primary {self.primary}"]
        lines += [f"{name}: {short(data, 80)}" for name, data in self.replicas.items()]
        return "\n  ".join(lines + [f"{name}: stale" for name in self.stale])


def look_at(world: GfsWorld, handle: int) -> Chunk:
    seen, network = world.witness, world.network
    replicas: dict[str, Any] = {
        name: replica.read(0, replica.length)
        for name, replica in seen.current(handle).items()
        if network.nodes[name].up
        and (name in seen.listed(handle) or network.connected("master", name))
    }
    leases = [
        (lease.version, name)
        for name, server in world.servers.items()
        if server.up and (lease := server.lease_on(handle))
    ]
    _, primary = max(leases, default=(0, None))  # with a safeguard off, there can be two
    stale = tuple(name for name in sorted(world.servers) if seen.is_stale(name, handle))
    return Chunk(handle, seen.metadata.chunks[handle].version, primary, replicas, stale)
