"""A shadow master follows the log a little behind, and answers reads even with the master down.

It is no stand-by: it grants no lease and changes nothing (§5.1.3).
"""

from mrlab.display import plural
from mrlab.gfs.locations import Location
from mrlab.gfs.metadata import Metadata
from mrlab.gfs.network import Message, Network
from mrlab.gfs.node import Node, Work
from mrlab.gfs.settings import HEARTBEAT, SHADOW_LAG


class Shadow(Node):
    def __init__(self, name: str, network: Network) -> None:
        super().__init__(name, "office", network)
        self.metadata = Metadata()
        self.position = 0  # how many log records it has applied
        self.boot()

    def boot(self) -> None:
        self.spawn(self.follow())

    def follow(self) -> Work[None]:
        while True:
            says = "asks the master for any log records that it has missed"
            self.tell("master", "catch_up", says, routine=True, start=self.position)
            yield self.sleep(HEARTBEAT)

    def on_log(self, message: Message) -> Work[None]:
        yield self.sleep(SHADOW_LAG)
        if message["start"] <= self.position:  # after a gap, wait for the next catching up
            for record in message["records"][self.position - message["start"] :]:
                self.metadata.apply(record)
                self.position += 1

    def on_list(self, request: Message) -> None:
        paths = self.metadata.under(request["path"], deleted=request["deleted"])
        says = f"looks in its copy of the namespace, as of {plural(self.position, 'log record')}"
        self.note(
            "shadow_list", says, path=request["path"], deleted=request["deleted"], paths=paths
        )
        self.reply(request, f"lists {plural(len(paths), 'file')} for {request.sender}", paths=paths)

    def on_locate(self, request: Message) -> Work[None]:
        """Locations are not in the log, so a shadow asks the chunkservers itself."""
        servers = [name for name in self.network.nodes if name.startswith("chunkserver")]
        polls = [
            self.ask(name, "poll", f"asks {name} what it has", routine=True) for name in servers
        ]
        replies = yield from self.gather(polls)
        reports = {reply.sender: reply["report"] for reply in replies if not reply.error}
        layout = []
        for handle in self.metadata.file(request["path"]).handles:
            held = {name: report[handle] for name, report in reports.items() if handle in report}
            current = max([self.metadata.chunks[handle].version, *(v for v, _ in held.values())])
            good = sorted(name for name, state in held.items() if state == (current, False))
            layout.append(Location(handle, current, tuple(good)))
        self.reply(
            request, f"tells {request.sender} where to find {request['path']}", layout=layout
        )
