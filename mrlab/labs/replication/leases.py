"""The leases lab: its stages, and its promises, which are judged at the chunkservers."""

from collections.abc import Iterable, Iterator
from random import Random
from typing import ClassVar

from mrlab.display import plural, short
from mrlab.gfs import Client, Operation
from mrlab.gfs import messages as m
from mrlab.gfs.hosted.leases import METHODS
from mrlab.gfs.settings import HEARTBEAT, LEASE
from mrlab.gfs.system.world import NodeClasses
from mrlab.labs.lab import LabStage
from mrlab.labs.replication.gfs_history import PATH, GfsHistory, Script
from mrlab.labs.replication.lab import ANSWERED, ReplicationLab, is_fault
from mrlab.labs.replication.rounds import RoundSaboteur
from mrlab.labs.replication.saboteur import with_followers
from mrlab.labs.schedule import Schedule
from mrlab.network.hosting import Guests
from mrlab.network.messages import Packet
from mrlab.student import Broken
from mrlab.trace import Event

ONE_PRIMARY = "A chunk never has two primaries at once."
SHORT = f"A new lease runs for up to {LEASE:g} s from when it is sent."
NEW_VERSION = "One version has one primary, and one set of secondaries."
NO_STALE = "No reader or writer is sent to a replica that has missed an acknowledged write."
STEADY = "While nothing is broken, a busy primary keeps its lease, and no replica is left out."

CHUNK = 1  # the handle of the only one
_STEADY_STAGES = ("calm", "renewals")
_PAUSES = {"calm": (0, 0, 1, 6), "renewals": (9, 10)}
_ROUGH_PAUSES = (0, 0, 3, 6, 12, 40, 70)
_ORDERS = {
    m.NewVersion: ("store", "stored"),
    m.Grant: ("lease", "accepted"),
    m.Revoke: ("release", "released"),
}
_SERVER = "store|lease|accepted|primary-write|primary-write|secondary-write|secondary-write"
_MESSAGE = "store|stored|stored|lease|accepted|lookup|found|heartbeat"
_RECOVERY = "release|released|next-store|next-stored|next-lease|next-accepted"
_MASTER = "master-store|master-stored|master-lease|master-lookup|master-write"
_SILENCE = f"cut|cut|cut|hide|crash|reboot@{_SERVER}"
_PLOTS = {
    "silence": [
        _SILENCE,
        _SILENCE,
        "cut@renewed",
        f"{_SILENCE} cut|hide|reboot@next-store|next-lease#2",
    ],
    "losses": [
        f"drop|delay@{_MESSAGE}",
        "drop|delay@stored drop|delay@next-store|next-stored#2",
        "cut@accepted#1",
        "deafen@primary-write#1/70 cut@next-secondary-write#2/10",
        f"{_SILENCE} drop|delay@{_RECOVERY}#2",
        "reboot@primary-write#1/1 delay@released/12 cut@late/30",
        f"drop|delay@{_MESSAGE} drop|delay@{_MESSAGE} {_SILENCE}",
    ],
    "restarts": [
        f"reboot@{_MASTER}",
        "reboot@master-stored#3",
        "reboot@master-store#3/1 cut@stored#1/90",  # one server is ahead of the log, and away
        "cut@primary-write#1/90 reboot@master-write#1/1",
        "cut@master-store#1/2 reboot@master-store#1",  # no server hears of the new version
        "cut@primary-write#1 reboot@next-master-lookup|master-write#1",
        "cut@secondary-write#2/15 reboot@next-master-write",
        "cut@store#3/20 reboot@next-master-write/1",  # a stale server comes back to a new master
        f"{_SILENCE} reboot@next-master-store|next-master-lease#2",
        f"drop|delay@{_MESSAGE} {_SILENCE} reboot@{_MASTER}",
    ],
}
_ONE = "clients=1 writes=1"
_OLD_STORED = f"{_ONE} hold@stored#1/1s drop-all@next-store#1/10s"
# With this seed it comes while the master waits in vain for the next lease's Released.
_OLD_RELEASED = (
    f"seed=4 {_ONE} reboot@accepted#1/1s delay@released#1/12s deafen-all@next-accepted#1/30s"
)
_ASK_LAST = "hold@next-lookup#1/70s"  # a client asks when the lease has only a moment left
_TRAPS = {
    "losses": [
        f"{_ONE} drop-all@store#1/1s",  # a round that nobody answers
        # An old reply arrives in a newer round, where it could pass for that round's answer.
        _OLD_STORED,
        f"{_ONE} delay@stored#3/2s",  # or just after it, from a server that is now stale
        f"{_ONE} hold@stored#1/1s drop@next-store#1",
        f"{_ONE} hold@accepted#1/1s drop@next-lease#1",
        # With this seed the clients ask a second apart, so a Released meets the next lease.
        "seed=0 clients=2 writes=1 reboot@accepted#1/1s hold@released#1/70s cut@late#1/30s",
        _OLD_RELEASED,
        f"{_OLD_RELEASED} cut@late#1/30s",  # for a master that picks servers by their heartbeats
        f"seed=2 {_ONE} reboot@primary-write#1/1s delay@released#1/12s cut@next-found#1/9s",
        f"{_ONE} cut@accepted#1/70s {_ASK_LAST}",
        # With this seed the primary asks for a renewal while the master wants its lease back.
        "seed=0 clients=2 writes=1 reboot@secondary-write#2/10s drop-all@release#1/10s "
        "cut@next-accepted#1/70s",
    ],
    "restarts": [
        f"{_OLD_STORED} reboot@next-master-lease#1/1s",  # then only the log says what is current
        # The master crashes just as it has given a lease, or renewed one, and is back at once.
        f"{_ONE} cut@accepted#1/70s reboot@master-accepted#1 {_ASK_LAST}",
        f"seed=1 clients=1 writes=2 cut@accepted#2/70s reboot@master-accepted#2 {_ASK_LAST}",
    ],
}
_OFTEN = {"store": 3, "stored": 3, "master-store": 3, "secondary-write": 3, "heartbeat": 12}
_OFTEN |= {"primary-write": 2, "master-write": 2}
_MOMENTS = with_followers(
    *(moment for pair in _ORDERS.values() for moment in pair),
    *f"{_SERVER}|{_MESSAGE}|{_MASTER}|master-accepted|renewed|late".split("|"),
)


class LeasesHistory(GfsHistory):
    saboteur_class = RoundSaboteur

    def __init__(self, guests: Guests, schedule: Schedule) -> None:
        super().__init__(schedule, 3, NodeClasses().hosting(None, guests))
        self.steady = schedule.stage in _STEADY_STAGES and not schedule.faults
        self.groups: dict[int, tuple[str, tuple[str, ...]]] = {}  # the lease of each version
        self.saboteur.may_crash = lambda victim: (
            victim in self.world.servers and not self.saboteur.crashed
        )

    def script(self, client: Client, random: Random) -> Script:
        yield random.choice([0, 0, 0.002, 1])
        for later in range(self.schedule.sizes["writes"]):
            yield random.choice(_PAUSES.get(self.schedule.stage, _ROUGH_PAUSES)) if later else 0
            yield self.last_call(client)

        # Much can go wrong only if somebody writes while a fault lasts.
        while client.name == "client-0" and self.network.clock.time < self.saboteur.calm_from:
            yield 15
            yield self.last_call(client)

    def last_call(self, client: Client) -> Operation:
        return client.write(PATH, len(self.world.calls) % 15, next(self.letters), wait=False)

    def moments(self, packet: Packet) -> Iterator[tuple[str, str]]:
        subject, asked = packet.subject, packet.reply_to
        if type(subject) in _ORDERS and not (asked or packet).answer:  # the student's, not mrlab's
            order, reply = _ORDERS[type(subject)]
            yield (reply, packet.sender) if asked else (order, packet.receiver)
            if asked and isinstance(subject, m.Grant) and self.witness.acknowledged:
                yield "renewed", packet.sender
            if not asked:
                yield f"master-{order}", "master"
            elif reply != "released":
                yield f"master-{reply}", "master"
        elif isinstance(packet.message, m.Primary):
            yield "found", packet.message.name
        elif isinstance(packet.message, m.FindPrimary):
            yield from [("lookup", packet.sender), ("master-lookup", "master")]
        elif isinstance(packet.message, m.ChunkReport):
            yield "heartbeat", packet.sender
        elif isinstance(packet.message, m.Mutated):
            yield from [("primary-write", packet.sender), ("master-write", "master")]
        elif isinstance(packet.message, m.Apply):
            yield "secondary-write", packet.receiver

    def is_hopeless(self) -> bool:
        """A server can die just after it has become the only one with the current version."""
        return (
            bool(self.saboteur.crashed)
            and list(self._with_current_version()) == self.saboteur.crashed
        )

    def _with_current_version(self) -> Iterator[str]:
        return (s for s in self.witness.replicas(CHUNK) if not self.witness.is_stale(s, CHUNK))

    # The promises

    def see(self, packet: Packet) -> None:
        if isinstance(lease := packet.message, m.Grant):
            self.check_lease(packet.receiver, lease)
        elif isinstance(found := packet.message, m.Primary):
            group = found.name, found.secondaries
            if (leased := self.groups.get(found.version, group)) != group:
                raise Broken(
                    NEW_VERSION,
                    f"Found must match the lease of version {found.version}, which went to "
                    f"{leased[0]} with secondaries {list(leased[1])}. But it names {found.name} "
                    f"with {list(found.secondaries)}.",
                )
            how = f"The master sends {packet.receiver} to write at"
            self.check_current([found.name, *found.secondaries], how, before=found.version)

    def check_lease(self, primary: str, lease: m.Grant) -> None:
        now, version = self.network.clock.time, lease.version
        sent = f"At {now:.1f} s the master sent {primary} a lease of version {version}"
        if lease.expires > now + LEASE + 1e-6:
            raise Broken(SHORT, f"{sent} that runs until {lease.expires:.1f} s. Count from `now`.")
        if lease.expires <= now and version not in self.groups:
            raise Broken(
                SHORT, f"{sent} that had already run out. `expires` is a time, not a length."
            )
        first, others = self.groups.setdefault(version, (primary, lease.secondaries))
        if (first, others) != (primary, lease.secondaries):
            raise Broken(
                NEW_VERSION,
                f"{sent}, with secondaries {list(lease.secondaries)}. That version has already "
                f"gone to {first}, with {list(others)}. A new group needs a new version.",
            )
        if self.steady and len(lease.secondaries) < 2:
            raise Broken(
                STEADY,
                f"{sent}, with secondaries {list(lease.secondaries)}. All three are well.",
            )

    def judge(self) -> None:
        primaries = {
            name: lease
            for name, server in self.world.servers.items()
            if server.up
            and (lease := server.lease_on(CHUNK))
            and (replica := server.disk.replicas.get(CHUNK))
            and replica.version == lease.version  # or else it refuses every write
        }
        if len(primaries) > 1:
            old, new, *_ = sorted(primaries, key=lambda name: primaries[name].version)
            raise Broken(
                ONE_PRIMARY,
                f"{new} became the primary at {self.network.clock.time:.1f} s, but {old} holds a "
                f"lease until {primaries[old].expires:.1f} s, and still takes writes.",
            )
        self.check_current(self.witness.listed(CHUNK), "replicas() sends readers to")
        if self.steady:
            self.check_steady()

    def check_current(self, servers: Iterable[str], how: str, before: float = float("inf")) -> None:
        for server in servers:
            disk = self.witness.disks[server]
            for write in self.witness.acknowledged if CHUNK in disk.replicas else ():
                if write.version < before and write not in disk.written[CHUNK]:
                    raise Broken(
                        NO_STALE,
                        f"{how} {server}, which lacks {short(self.witness.pushed[write.push][1])}. "
                        f"That write was acknowledged at {self.witness.acknowledged[write]:.1f} s, "
                        f"under version {write.version}. {server} now has version "
                        f"{disk.replicas[CHUNK].version}, and log.version is "
                        f"{self.witness.metadata.chunks[CHUNK].version}.",
                    )

    def check_steady(self) -> None:
        versions = sorted({write.version for write in self.witness.acknowledged})
        if len(versions) > 1:
            raise Broken(
                STEADY,
                "Nothing is broken, and clients write at least every 10 s. Yet the lease of "
                f"version {versions[0]} did not last: there is now one of version {versions[1]}.",
            )

    def versions(self) -> str:
        held = (f"{name} has {r.version}" for name, r in self.witness.replicas(CHUNK).items())
        return f" log.version is {self.witness.metadata.chunks[CHUNK].version}; {', '.join(held)}."

    def play(self) -> None:
        try:
            super().play()
        except Broken as broken:
            if broken.promise == ANSWERED:
                broken.text += self.versions()
            raise
        if not self.witness.listed(CHUNK) and self.world.calls[-1].refusal is None:
            self.run([iter([2 * HEARTBEAT])])  # a master that has just restarted knows of nobody
            if not self.witness.listed(CHUNK):
                raise Broken(ANSWERED, "Writes succeed, but replicas() names no live server.")
        if self.steady and len(listed := self.witness.listed(CHUNK)) < 3:
            raise Broken(
                STEADY, f"All three replicas have every write, but replicas() gives {listed}."
            )


class LeasesLab(ReplicationLab):
    name = "leases"
    methods = METHODS
    most_tries, redraws = 200, 4
    stages = (
        LabStage("calm", "nothing goes wrong", 15),
        LabStage("renewals", "clients write for longer than one lease", 6),
        LabStage("silence", "chunkservers die, or are cut off", 60),
        LabStage("losses", "the master's messages are lost or late", 70, _TRAPS["losses"]),
        LabStage("restarts", "the master crashes, and starts again", 120, _TRAPS["restarts"]),
    )
    sizes: ClassVar = {"clients": range(1, 4), "writes": range(1, 17)}
    faults: ClassVar = dict.fromkeys(
        ("drop", "delay", "crash", "reboot", "cut", "hide", "deafen", "deafen-all"), _MOMENTS
    ) | {
        # Not each Lease: a right master would then try new versions faster than the judge allows.
        "drop-all": with_followers("store", "release"),
        "hold": with_followers("stored", "accepted", "released", "lookup"),
    }
    lengths: ClassVar = {
        "delay": (2, 4, 12),
        "hide": (30, 90),
        "cut": (10, 30, 90),
        "reboot": (1, 10),
    }

    def draw(self, stage: str, random: Random) -> Schedule:
        clients, writes = (
            random.choice([1, 2, 2, 3] if stage == "calm" else [1, 1, 2]),
            random.randint(2, 3),
        )
        if stage == "renewals":
            writes = random.choice([9, 15]) if clients == 1 else 9
        faults = self.plotted(random.choice(_PLOTS.get(stage, [""])), _OFTEN, random)
        sizes = {"clients": clients, "writes": writes}
        return Schedule(stage, random.randrange(1_000), sizes, faults)

    def setting(self, schedule: Schedule) -> str:
        return plural(schedule.sizes["clients"], "client")  # who also write while a fault lasts

    def history(self, guests: Guests, schedule: Schedule) -> LeasesHistory:
        return LeasesHistory(guests, schedule)

    def tells(self, event: Event) -> bool:
        details = event.details
        if event.kind in ("log", "version"):  # version 1 is mrlab's
            record = details.get("record", details)
            return record.get("version", 0) > 1 and record.get("change") != "reserve_version"
        if event.kind in ("call", "result"):
            return "create" not in event.text
        if event.kind == "message":
            return is_fault(event) and details["label"] not in ("push", "mutate", "apply")
        return is_fault(event) or event.kind in (
            "lease",
            "renewal",
            "lease_end",
            "listing",
            "take_back",
        )
