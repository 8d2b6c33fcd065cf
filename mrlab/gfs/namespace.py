"""The master's answers to calls about names (§4.1, §4.4, §3.4).

Each change is one log record, made with no yield between its checks and its commit. That makes
it atomic, and does the work of the paper's locks on path names.
"""

from typing import TYPE_CHECKING, Any

from mrlab.display import plural
from mrlab.gfs.metadata import HIDDEN, deleted_at
from mrlab.gfs.network import Message
from mrlab.gfs.node import Refused, Work

if TYPE_CHECKING:
    from mrlab.gfs.master import Master


class Namespace:
    def __init__(self, master: "Master") -> None:
        self.master = master
        self.metadata = master.metadata
        self.leases = master.leases

    def change(self, request: Message, says: str, **record: Any) -> None:
        self.master.commit(says, request=request["request"], **record)
        self.master.reply(request, f"tells {request.sender} that the change is logged")

    def repeated(self, request: Message) -> bool:
        """A client that missed the answer asks again, and must not hear "already exists"."""
        if done := request["request"] in self.metadata.served:
            self.master.reply(request, f"tells {request.sender} that the change is already logged")
        return done

    def on_list(self, request: Message) -> None:
        paths = self.metadata.under(request["path"], deleted=request["deleted"])
        says = f"lists {plural(len(paths), 'file')} for {request.sender}"
        self.master.reply(request, says, paths=paths)

    def on_create(self, request: Message) -> None:
        if not self.repeated(request):
            path, goal = request["path"], request["goal"]
            self.metadata.require_free(path)
            says = f"creates {path}, with no chunks until someone writes"
            self.change(request, says, change="create", path=path, goal=goal)

    def on_rename(self, request: Message) -> Work[None]:
        if self.repeated(request):
            return
        self.new_names(request)  # a bad call should cost nobody a lease
        yield from self.recall_leases(request["path"])
        if not self.repeated(request):
            says = f"renames {request['path']} to {request['to']}, all at once"
            self.change(request, says, change="rename", names=self.new_names(request))

    def on_delete(self, request: Message) -> Work[None]:
        """Deleting only hides a file. Deleting the hidden file makes it final (§4.4)."""
        path = request["path"]
        yield from self.recall_leases(path)
        if self.repeated(request):
            return
        names = {
            name: f"{name}{HIDDEN}{self.master.now:.6f}" for name in self.metadata.existing(path)
        }
        if HIDDEN in path:
            self.change(request, f"drops {path} for good", change="drop_file", path=path)
        else:
            says = f"gives {path} a hidden name. The chunks stay, in case of an undelete"
            self.change(request, says, change="rename", names=names)

    def on_undelete(self, request: Message) -> None:
        if self.repeated(request):
            return
        path = request["path"]
        hidden = self.metadata.under(path, deleted=True)
        if not hidden:
            cure = "A deleted file is kept for three days; list(deleted=True) shows them."
            raise Refused("bad_call", f"there is no deleted file {path!r}. {cure}")
        latest = max(deleted_at(name) or 0.0 for name in hidden)
        names = {name: name.partition(HIDDEN)[0] for name in hidden if deleted_at(name) == latest}
        for name in names.values():
            self.metadata.require_free(name)
        self.change(request, f"gives {path} its name back", change="rename", names=names)

    def on_snapshot(self, request: Message) -> Work[None]:
        """Copy only the metadata. With no lease left, the next writer has to ask first."""

        def seal_and_share(handles: set[int]) -> Work[None]:
            for handle in sorted(handles & self.metadata.chunks.keys()):
                yield from self.leases.seal(handle)
            if self.repeated(request):
                return
            if self.handles_under(request["path"]) != handles:
                raise Refused("retry", f"{request['path']} has gained a chunk meanwhile")
            says = f"makes {request['to']} a snapshot of {request['path']}: they share every chunk"
            self.change(request, says, change="snapshot", names=self.new_names(request))

        if not self.repeated(request):
            self.new_names(request)  # a bad call should cost nobody a lease
            handles = self.handles_under(request["path"])
            yield from self.leases.locked(handles, seal_and_share(handles))

    def new_names(self, request: Message) -> dict[str, str]:
        path, to = request["path"].rstrip("/"), request["to"]
        names = self.metadata.existing(request["path"])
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
