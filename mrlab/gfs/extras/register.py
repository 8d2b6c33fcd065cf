"""Primary/backup replication at its simplest: one value, and one choice to make.

The primary numbers each write and sends it to the backups. When should it tell the client?
"""

from typing import Any, NamedTuple

from mrlab.display import plural, short
from mrlab.errors import MrlabError, whole_number
from mrlab.gfs import messages as m
from mrlab.gfs.system.checks import checked_seconds, one_of
from mrlab.gfs.system.rows import Rows
from mrlab.network.messages import Done, Message, Packet, Refusal, Reply, Request, Work
from mrlab.network.network import Network
from mrlab.network.node import TIMEOUT, Node
from mrlab.trace import Trace

DISTANCE = 0.01  # a write takes this much longer to reach each further backup


class SetValue(Request[Done], label="write"):
    number: int  # the client's, for this write
    value: object


class CurrentValue(Message):
    value: object


class GetValue(Request[CurrentValue], label="read"): ...


class StoreWrites(Request[Done], label="store"):
    term: int
    start: int
    writes: tuple[SetValue, ...]


class Server(Node):
    """Its log is on disk, and the register's value is the log's last entry."""

    def __init__(self, number: int, network: Network, wait_for: int) -> None:
        super().__init__(f"server-{number}", f"rack-{number}", network)
        self.wait_for = wait_for
        self.log: list[SetValue] = []
        self.stored: dict[str, int] = {}  # as primary: backup -> how much of the log it has
        self.term = 0  # rises at each failover, so that a dead primary's messages are ignored
        self.news = self.clock.event()

    def announce(self) -> None:
        self.news.succeed()
        self.news = self.clock.event()

    def lead(self, term: int, backups: list[str]) -> None:
        self.term, self.stored = term, dict.fromkeys(backups, 0)
        for rank, backup in enumerate(backups, start=1):
            self.spawn(self.replicate(backup, rank * DISTANCE))

    def replicate(self, backup: str, distance: float) -> Work[None]:
        while True:
            if self.stored[backup] == len(self.log):
                yield self.news
                continue
            store = StoreWrites(self.term, start := self.stored[backup], tuple(self.log[start:]))
            yield self.sleep(distance)
            says = f"sends {backup} {plural(len(store.writes), 'write')}"
            if isinstance((yield from self.ask(backup, store, says)), Done):
                self.stored[backup] = start + len(store.writes)
                self.announce()

    def on_write(self, write: SetValue, packet: Packet) -> Work[None]:
        self.log.append(write)
        position = len(self.log)
        self.announce()
        while sum(stored >= position for stored in self.stored.values()) < self.wait_for:
            yield self.news
        self.reply(packet, Done(), "acknowledges the write")

    def on_store(self, store: StoreWrites, packet: Packet) -> None:
        if store.term >= self.term:
            self.term, self.log[store.start :] = store.term, store.writes
            says = f"tells {packet.sender} that it has {plural(len(self.log), 'write')}"
            self.reply(packet, Done(), says)

    def on_read(self, read: GetValue, packet: Packet) -> None:
        value = self.log[-1].value if self.log else None
        self.reply(packet, CurrentValue(value), f"answers {short(value)}")


class Register:
    """One value on a primary and its backups. A write is acknowledged once `wait_for` have it.

    >>> register = Register(wait_for=0)
    >>> seconds = register.write("paid")
    >>> register.crash(register.primary)
    >>> register.failover()
    ['paid']
    """

    def __init__(self, *, backups: int = 2, wait_for: int = 0) -> None:
        backups = whole_number("backups", backups, least=1)
        if whole_number("wait_for", wait_for, least=0) > backups or backups > 20:
            raise MrlabError(
                f"wait_for is {wait_for} and backups is {backups}. Wait for no more backups than "
                "there are, and have at most 20."
            )
        self._network = Network(0, m.describe)
        servers = (Server(n, self._network, wait_for) for n in range(backups + 1))
        self._servers = {server.name: server for server in servers}
        self._client = Node("client-0", "office", self._network)
        self._acknowledged: list[SetValue] = []
        self._writes = 0
        self._promote(self._servers["server-0"])

    @property
    def primary(self) -> str:
        """The server that takes writes and reads."""
        return self._primary.name

    @property
    def _backups(self) -> list[str]:
        """Nearest first."""
        return list(self._primary.stored)

    @property
    def trace(self) -> Trace:
        """Every message so far."""
        return Trace(
            "register", {"nodes": dict(self._network.links.racks)}, [*self._client.clock.events]
        )

    def write(self, value: object) -> float:
        """Set the value. Returns the simulated seconds until it was acknowledged."""
        self._writes += 1
        started = self._client.now
        self._ask(write := SetValue(self._writes, value), f"write {short(value)}")
        self._acknowledged.append(write)
        return self._client.now - started

    def read(self) -> Any:
        """The primary's value."""
        return self._ask(GetValue(), "read").value

    def crash(self, server: str) -> None:
        """Stop a server for good."""
        node = self._servers[one_of("a server", server, self._servers)]
        node.crash()
        node.note("crash", "crashes")

    def advance(self, seconds: float) -> None:
        """Let simulated time pass, in which backups catch up."""
        self._client.clock.run(self._client.sleep(checked_seconds(seconds, most=3600)))

    def failover(self) -> list[Any]:
        """Promote the live backup that has most. Returns the acknowledged values that are lost."""
        if self._primary.up:
            raise MrlabError("The primary is still running. Call crash(register.primary) first.")
        self.advance(TIMEOUT)  # the time that it takes to notice
        live = [server for server in self._servers.values() if server.up]
        if not live:
            raise MrlabError("Every server has crashed, so all is lost. Make a new Register.")
        self._promote(max(live, key=lambda server: len(server.log)))
        kept = {write.number for write in self._primary.log}
        lost = [write.value for write in self._acknowledged if write.number not in kept]
        self._acknowledged = [write for write in self._acknowledged if write.number in kept]
        return lost

    def _promote(self, server: Server) -> None:
        self._primary = server
        term = 1 + max(other.term for other in self._servers.values())
        server.lead(term, [n for n, other in self._servers.items() if other.up and other != server])
        server.note("primary", "is now the primary")

    def _ask(self, request: Request[Reply], what: str) -> Reply:
        answer = self._client.ask(self.primary, request, f"asks {self.primary} to {what}")
        reply: Any = self._client.clock.run(answer)
        if isinstance(reply, Refusal) and not self._primary.up:
            raise MrlabError(f"Cannot {what}: {self.primary} is down. Call failover().")
        if isinstance(reply, Refusal):
            raise MrlabError(
                f"Cannot {what}: the primary waits for {plural(self._primary.wait_for, 'backup')}, "
                "and too few are running. A smaller wait_for would let it go on."
            )
        return reply

    def __repr__(self) -> str:
        return f"<Register: primary {self.primary}, waiting for {self._primary.wait_for}>"


class Choice(NamedTuple):
    wait_for: int
    ms_per_write: float
    works_with_a_dead_backup: bool
    lost_if_primary_dies: int
    lost_if_a_backup_dies_too: int


def compare_acknowledgements() -> Rows[Choice]:
    """Measure each `wait_for` of a `Register`: latency, availability and writes lost."""
    backups, writes = 2, 50

    def after_writes(wait_for: int) -> tuple[Register, float]:
        register = Register(backups=backups, wait_for=wait_for)
        return register, sum(register.write(n) for n in range(writes)) / writes

    def available(wait_for: int) -> bool:
        register, _ = after_writes(wait_for)
        register.crash(register._backups[0])
        try:
            register.write("more")
        except MrlabError:
            return False
        return True

    def lost(wait_for: int, deaths: int) -> int:
        register, _ = after_writes(wait_for)
        for server in [register.primary, *register._backups][:deaths]:
            register.crash(server)
        return len(register.failover())

    choices = (
        Choice(n, 1000 * after_writes(n)[1], available(n), lost(n, 1), lost(n, 2))
        for n in range(backups + 1)
    )
    return Rows(choices, f"When to acknowledge: {writes} writes, {plural(backups, 'backup')}")
