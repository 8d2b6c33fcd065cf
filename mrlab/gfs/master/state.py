"""What all parts of the master share: its log, its metadata, and what it knows of replicas."""

from typing import Unpack

from mrlab.gfs.master.locations import Locations
from mrlab.gfs.master.metadata import LogCheckpoint, LogRecord, OperationLog
from mrlab.gfs.settings import CHECKPOINT_EVERY, CHECKPOINT_TAKES, GfsSettings
from mrlab.network.messages import Done, Message, Packet, Refusal, Request, Work
from mrlab.network.network import Network
from mrlab.network.node import TIMEOUT, Node


class LogTail(Message, label="log"):
    start: int
    records: tuple[LogRecord, ...]


class CatchUp(Message):
    start: int


class MasterState(Node):
    def __init__(self, network: Network, settings: GfsSettings) -> None:
        super().__init__("master", "office", network)
        self.settings = settings
        self.log = OperationLog()  # the disk, which outlives a crash

    def boot(self) -> None:
        self.metadata = self.log.recover()
        self.locations = Locations(self.network.links.racks, self.network.random)
        self.booted = self.now
        self.relisted: dict[int, float] = {}  # handle -> when the master last changed its replicas

    # The operation log (§2.6.3), and shadows (§5.1.3)

    def commit(self, says: str, **record: Unpack[LogRecord]) -> None:
        """Log a change, then make it. So whatever anyone is told of will survive a crash."""
        self.log.append(record)
        self.metadata.apply(record)
        self.note("log", says, record=record)
        for shadow in self.settings.shadow_names:
            self.ship_log(shadow, len(self.log.records) - 1)
        if len(self.log.records) - self.log.checkpoints[-1].position >= CHECKPOINT_EVERY:
            self.log.checkpoints.append(LogCheckpoint(len(self.log.records), self.metadata.copy()))
            self.spawn(self.write_checkpoint(self.log.checkpoints[-1]))

    def write_checkpoint(self, checkpoint: LogCheckpoint) -> Work[None]:
        yield self.sleep(CHECKPOINT_TAKES)
        checkpoint.complete = True
        self.log.checkpoints = [
            c for c in self.log.checkpoints if c.position >= checkpoint.position
        ]
        says = f"finishes a checkpoint, so recovery can skip {checkpoint.position:,} log records"
        self.note("checkpoint", says, position=checkpoint.position)

    def ship_log(self, shadow: str, start: int) -> None:
        if records := self.log.records[start:]:
            says = f"sends {shadow} the end of its log"
            self.tell(shadow, LogTail(start, tuple(records)), says, routine=True)

    def on_catch_up(self, request: CatchUp, packet: Packet) -> None:
        self.ship_log(packet.sender, request.start)

    # A chunk's replicas

    def ask_all(
        self, servers: list[str], order: Request[Done], what: str, timeout: float = TIMEOUT
    ) -> Work[list[str]]:
        """Give several chunkservers one order. Returns those that confirm it."""
        asked = [self.ask(s, order, f"tells {s} {what}", timeout=timeout) for s in servers]
        replies = dict(zip(servers, (yield from self.gather(asked)), strict=True))
        errors = {s: reply.error for s, reply in replies.items() if isinstance(reply, Refusal)}
        self.locations.suspects.update(s for s in errors if errors[s] == "timeout")
        return [server for server in servers if server not in errors]

    def set_version(self, handle: int, version: int, holders: list[str], why: str) -> None:
        says = f"makes version {version} of chunk {handle} the current one, because {why}"
        self.commit(says, change="set_version", handle=handle, version=version)
        self.set_holders(handle, holders)

    def set_holders(self, handle: int, holders: list[str]) -> None:
        self.locations.replace(handle, holders)
        self.relisted[handle] = self.now
        self.note_holders(handle)

    def note_holders(self, handle: int, why: str = "") -> None:
        holders = self.locations.holders(handle)
        says = f"{why}now lists chunk {handle} on {', '.join(holders) or 'no chunkserver'}"
        self.note("listing", says, handle=handle, servers=holders)
