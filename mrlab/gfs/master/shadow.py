"""A shadow master follows the log a little behind, and answers reads even with the master down.

It is no stand-by: it grants no lease and changes nothing (§5.1.3).
"""

from mrlab.display import plural
from mrlab.gfs import messages as m
from mrlab.gfs.master.metadata import Metadata
from mrlab.gfs.master.state import CatchUp, LogTail
from mrlab.gfs.settings import HEARTBEAT, SHADOW_LAG
from mrlab.network.messages import Packet, Refusal, Work
from mrlab.network.network import Network
from mrlab.network.node import Node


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
            self.tell("master", CatchUp(self.position), says, routine=True)
            yield self.sleep(HEARTBEAT)

    def on_log(self, tail: LogTail, packet: Packet) -> Work[None]:
        yield self.sleep(SHADOW_LAG)
        if tail.start <= self.position:  # after a gap, wait for the next catching up
            for record in tail.records[self.position - tail.start :]:
                self.metadata.apply(record)
                self.position += 1

    def on_list(self, request: m.ListFiles, packet: Packet) -> None:
        paths = self.metadata.under(request.path, deleted=request.deleted)
        says = f"looks in its copy of the namespace, as of {plural(self.position, 'log record')}"
        self.note("shadow_list", says, path=request.path, deleted=request.deleted, paths=paths)
        says = f"lists {plural(len(paths), 'file')} for {packet.sender}"
        self.reply(packet, m.Listing(tuple(paths)), says)

    def on_locate(self, request: m.Locate, packet: Packet) -> Work[None]:
        """Locations are not in the log, so a shadow asks the chunkservers itself."""
        servers = [name for name in self.network.nodes if name.startswith("chunkserver")]
        polls = [self.ask(s, m.Poll(), f"asks {s} what it has", routine=True) for s in servers]
        replies = zip(servers, (yield from self.gather(polls)), strict=True)
        reports = {s: reply.replicas for s, reply in replies if not isinstance(reply, Refusal)}
        layout = []
        for handle in self.metadata.file(request.path).handles:
            held = {name: report[handle] for name, report in reports.items() if handle in report}
            current = max([self.metadata.chunks[handle].version, *(v for v, _ in held.values())])
            good = sorted(name for name, state in held.items() if state == (current, False))
            layout.append(m.Location(handle, current, tuple(good)))
        says = f"tells {packet.sender} where to find {request.path}"
        self.reply(packet, m.Located(tuple(layout)), says)
