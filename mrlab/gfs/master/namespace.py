"""The master's answers to calls about names (§4.1, §4.4, §3.4).

Each change is one log record, made with no yield between its checks and its commit. That makes
it atomic, and does the work of the paper's locks on path names.
"""

from typing import Unpack

from mrlab.display import plural
from mrlab.gfs import messages as m
from mrlab.gfs.master.leases import Leases
from mrlab.gfs.master.metadata import HIDDEN, LogRecord, deleted_at
from mrlab.gfs.master.state import MasterState
from mrlab.network.messages import Done, Packet, Work
from mrlab.network.node import Refused


class Namespace:
    def __init__(self, master: MasterState, leases: Leases) -> None:
        self.master = master
        self.metadata = master.metadata
        self.leases = leases

    def change(
        self, asked: m.NameChange, packet: Packet, says: str, **record: Unpack[LogRecord]
    ) -> None:
        record["request"] = asked.number
        self.master.commit(says, **record)
        self.master.reply(packet, Done(), f"tells {packet.sender} that the change is logged")

    def repeated(self, request: m.NameChange, packet: Packet) -> bool:
        """A client that missed the answer asks again, and must not hear "already exists"."""
        if done := request.number in self.metadata.served:
            says = f"tells {packet.sender} that the change is already logged"
            self.master.reply(packet, Done(), says)
        return done

    def on_list(self, request: m.ListFiles, packet: Packet) -> None:
        paths = self.metadata.under(request.path, deleted=request.deleted)
        says = f"lists {plural(len(paths), 'file')} for {packet.sender}"
        self.master.reply(packet, m.Listing(tuple(paths)), says)

    def on_create(self, request: m.Create, packet: Packet) -> None:
        if not self.repeated(request, packet):
            path, goal = request.path, request.goal
            self.metadata.require_free(path)
            says = f"creates {path}, with no chunks until someone writes"
            self.change(request, packet, says, change="create", path=path, goal=goal)

    def on_rename(self, request: m.Rename, packet: Packet) -> Work[None]:
        if self.repeated(request, packet):
            return
        self.new_names(request)  # a bad call should cost nobody a lease
        yield from self.recall_leases(request.path)
        if not self.repeated(request, packet):
            says = f"renames {request.path} to {request.to}, all at once"
            self.change(request, packet, says, change="rename", names=self.new_names(request))

    def on_delete(self, request: m.Delete, packet: Packet) -> Work[None]:
        """Deleting only hides a file. Deleting the hidden file makes it final (§4.4)."""
        path = request.path
        yield from self.recall_leases(path)
        if self.repeated(request, packet):
            return
        names = {
            name: f"{name}{HIDDEN}{self.master.now:.6f}" for name in self.metadata.existing(path)
        }
        if HIDDEN in path:
            self.change(request, packet, f"drops {path} for good", change="drop_file", path=path)
        else:
            says = f"gives {path} a hidden name. The chunks stay, in case of an undelete"
            self.change(request, packet, says, change="rename", names=names)

    def on_undelete(self, request: m.Undelete, packet: Packet) -> None:
        if self.repeated(request, packet):
            return
        path = request.path
        hidden = self.metadata.under(path, deleted=True)
        if not hidden:
            cure = "A deleted file is kept for three days; list(deleted=True) shows them."
            raise Refused("bad_call", f"there is no deleted file {path!r}. {cure}")
        latest = max(deleted_at(name) or 0.0 for name in hidden)
        names = {name: name.partition(HIDDEN)[0] for name in hidden if deleted_at(name) == latest}
        for name in names.values():
            self.metadata.require_free(name)
        self.change(request, packet, f"gives {path} its name back", change="rename", names=names)

    def on_snapshot(self, request: m.Snapshot, packet: Packet) -> Work[None]:
        """Copy only the metadata. With no lease left, the next writer has to ask first."""

        def seal_and_share(handles: set[int]) -> Work[None]:
            for handle in sorted(handles & self.metadata.chunks.keys()):
                yield from self.leases.seal(handle)
            if self.repeated(request, packet):
                return
            if self.handles_under(request.path) != handles:
                raise Refused("retry", f"{request.path} has gained a chunk meanwhile")
            says = f"makes {request.to} a snapshot of {request.path}: they share every chunk"
            self.change(request, packet, says, change="snapshot", names=self.new_names(request))

        if not self.repeated(request, packet):
            self.new_names(request)  # a bad call should cost nobody a lease
            handles = self.handles_under(request.path)
            yield from self.leases.locked(handles, seal_and_share(handles))

    def new_names(self, request: m.Rename | m.Snapshot) -> dict[str, str]:
        path, to = request.path.rstrip("/"), request.to
        names = self.metadata.existing(request.path)
        self.metadata.require_free(to)
        return {name: to + name.removeprefix(path) for name in names}

    def handles_under(self, path: str) -> set[int]:
        names = [path] if path in self.metadata.files else self.metadata.under(path)
        return {handle for name in names for handle in self.metadata.files[name].handles}

    def recall_leases(self, path: str) -> Work[None]:
        """Send writers back to the master, where they will find that the name has gone."""
        leased = filter(self.leases.live, sorted(self.handles_under(path)))
        recalls = [self.master.spawn(self.leases.revoke(handle)) for handle in leased]
        yield self.master.clock.all_of(recalls)
