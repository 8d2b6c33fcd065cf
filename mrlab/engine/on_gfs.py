"""MapReduce on GFS: output that commits into it, and workers that share its servers' fate."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mrlab.errors import InputError, MrlabError
from mrlab.gfs import File, FileSystem
from mrlab.gfs.system.filesystem import is_up
from mrlab.inputs.gfs_files import host_of
from mrlab.outputs.folder import SUCCESS, TEMPORARY, part_name, success_marker
from mrlab.outputs.lines import encode_pair
from mrlab.tasks.scratch import ScratchFolder


class InGfs(ScratchFolder):
    """The file system is simulated in this process, so the driver writes for the reducers."""

    def __init__(self, file: File, scratch: Path) -> None:
        super().__init__(scratch)
        self.name, self.fs = f"{file.path} in GFS", file.fs
        self._root, self._client = file.path.rstrip("/"), file.fs.client()
        self._parts: set[int] = set()

    def __reduce__(self) -> tuple[object, ...]:
        return ScratchFolder, (self.path,)  # which is all that a worker needs of it

    def open(self, *, reopen: bool) -> None:
        if not reopen and self._client.list(self._root or "/"):
            raise InputError(
                f"The output folder {self.name} already exists, and a job never writes over "
                "earlier results. Give output= a new name, or delete it with a GFS client."
            )

    def commit(self, attempt_name: str, index: int) -> None:
        super().commit(attempt_name, index)
        self._publish_part(index)

    def finish(self) -> None:
        parts = len(list(Path(self.path).glob("part-*")))
        for index in set(range(parts)) - self._parts:  # restored from a checkpoint
            self._publish_part(index)
        self._publish(SUCCESS, success_marker(parts))

    def abandon(self) -> None:
        with suppress(MrlabError):  # nothing was written, or GFS itself is down
            self._client.delete(self._root)

    def _publish_part(self, index: int) -> None:
        lines = (encode_pair(*pair) for pair in self.read(index))
        self._publish(part_name(index), "".join(lines).encode())
        self._parts.add(index)

    def _publish(self, name: str, data: bytes) -> None:
        """Write under a temporary name, and rename: a reader sees the whole file or none of it."""
        draft, final = f"{self._root}/{TEMPORARY}/{name}", f"{self._root}/{name}"
        for path in {draft, final} & set(self._client.list(self._root or "/")):
            self._client.delete(path)  # left by the job before it was resumed
        self._client.create(draft)
        if data:
            self._client.write(draft, 0, data)
        self._client.rename(draft, final)


class SharedMachines:
    """Worker i hosts chunkserver i, so that losing either one loses the other."""

    def __init__(self, systems: Iterable[FileSystem]) -> None:
        self._servers = [(fs, name) for fs in systems for name in fs.chunkservers]
        self._up = {server for server in self._servers if is_up(*server)}

    def worker_lost(self, worker: str) -> None:
        for fs, name in self._servers:
            if host_of(name) == worker:
                self._up.discard((fs, name))
                fs.crash(name)

    def worker_restarted(self, worker: str) -> None:
        for fs, name in self._servers:
            if host_of(name) == worker and not is_up(fs, name):
                fs.restart(name)
                self._up.add((fs, name))

    def fallen_hosts(self) -> list[str]:
        """The workers whose chunkservers have been crashed since the last look."""
        fallen = [server for server in self._up if not is_up(*server)]
        self._up.difference_update(fallen)
        return sorted(host_of(name) for _, name in fallen)
