"""The mutations lab: its stages, what its clients do, and the moments that faults aim at."""

from collections.abc import Iterator
from random import Random
from typing import ClassVar

from mrlab.gfs import Client, Operation
from mrlab.gfs import messages as m
from mrlab.gfs.hosted.mutations import METHODS, RelayedChange
from mrlab.gfs.system.world import NodeClasses
from mrlab.labs.lab import LabStage
from mrlab.labs.replication.bytes_judge import BytesJudge
from mrlab.labs.replication.gfs_history import PATH, GfsHistory, Script
from mrlab.labs.replication.lab import ReplicationLab, is_fault
from mrlab.labs.replication.saboteur import with_followers
from mrlab.labs.schedule import Schedule
from mrlab.network.hosting import Guests, Mail
from mrlab.network.messages import Packet
from mrlab.trace import Event

_MOMENTS = (*with_followers("request", "change", "applied", "answer"), "secondary", "late")
_ANY = "request|change|change|applied|answer"
_NEXT = "next-request|next-change|next-change|next-applied|next-answer"
_PLOTS = {
    "losses": [
        "drop|delay@change",
        "delay@change|applied#2/1 drop@next-change#2",  # a late reply, while another is awaited
        f"drop|delay@{_ANY} drop|delay@{_ANY}",
        f"drop|delay@{_ANY} drop|delay@{_NEXT}#2 drop|delay@{_NEXT}#4",
    ],
    "leases": [
        "",
        f"reboot|cut|hide@{_ANY}",
        "delay@request#1/1 reboot@secondary#1/1",  # it is back, without the pushed bytes
        "delay@request#1/8 reboot@next-request/1",  # the next primary may lack them
        "delay@request#1/8 reboot@next-request/1",
        "drop@change#1 recall@next-request",
        "drop@change#2 recall@next-request",  # with other requests under way
        "recall@request|change",
        "delay@request/70",  # it arrives when the lease has run out
        "delay@change#2/8 reboot@next-request/1",  # it arrives under the next version
        "delay@change#2/8 reboot@change#2/1",
        "delay@applied|request#2 reboot@next-request|next-applied",
        f"drop|delay@{_ANY} reboot|cut|hide@{_NEXT}#2 drop|delay|reboot@{_NEXT}#4",
    ],
}
_PAUSES = {"losses": (0, 0, 0, 0.3, 2), "leases": (0, 0, 0, 0, 2, 6, 6, 25, 50)}


class MutationsHistory(GfsHistory):
    def __init__(self, guests: Guests, schedule: Schedule) -> None:
        servers = schedule.sizes["replicas"]
        super().__init__(schedule, servers, NodeClasses().hosting(guests, None))
        self.promises = BytesJudge(self.world)
        self.network.on_received = self._received
        self.saboteur.recall = self._recall
        self.pauses = _PAUSES.get(schedule.stage, (0,)) if schedule.seed % 2 else (0,)
        self.records = {"calm": 0, "records": 1}.get(schedule.stage, (0, 1, 0.5)[schedule.seed % 3])

    def script(self, client: Client, random: Random) -> Script:
        for _ in range(self.schedule.sizes["calls"]):
            yield random.choice(self.pauses)
            yield self._call(client, random)

    def last_call(self, client: Client) -> Operation:
        return self._call(client, Random(self.schedule.seed))

    def _call(self, client: Client, random: Random) -> Operation:
        data = next(self.letters) * random.choice([2, 3, 4, 4])
        if random.random() < self.records:
            return client.append(PATH, data, wait=False)
        return client.write(PATH, random.randrange(5), data, wait=False)

    def moments(self, packet: Packet) -> Iterator[tuple[str, str]]:
        if isinstance(packet.subject, m.Mutate):
            yield ("answer", packet.sender) if packet.reply_to else ("request", packet.receiver)
        elif isinstance(message := packet.message, RelayedChange | Mail):
            leads = self.promises.leads(packet.sender, message.handle or 0)
            yield "change" if leads else "applied", packet.sender
        if isinstance(packet.message, m.Mutate):
            yield (
                "secondary",
                next(s for s in [*self.world.servers, "master"] if s != packet.receiver),
            )

    def _recall(self) -> None:
        master = self.world.master
        if master.up:
            text = "The master wants its leases back, as it would for a snapshot."
            self.network.note("fault", text, node="master", shown="recalls leases")
            for handle in master.leases.granted:
                master.spawn(master.leases.revoke(handle))

    def see(self, packet: Packet) -> None:
        self.promises.sent(packet)

    def _received(self, packet: Packet) -> None:
        self.witness.received(packet)
        self.promises.received(packet)

    def judge(self) -> None:
        self.promises.look()


class MutationsLab(ReplicationLab):
    name = "mutations"
    methods = METHODS
    stages = (
        LabStage("calm", "one client writes", 10),
        LabStage("records", "one client appends, until chunks are full", 20),
        LabStage("crowd", "clients write and append at once", 70),
        LabStage("losses", "messages are lost or late", 130),
        LabStage("leases", "leases are renewed, run out and move, and servers restart", 220),
    )
    sizes: ClassVar = {"clients": range(1, 4), "calls": range(1, 9), "replicas": range(1, 4)}
    faults: ClassVar = dict.fromkeys(("drop", "delay", "reboot", "cut", "hide", "recall"), _MOMENTS)
    lengths: ClassVar = {
        "delay": (1, 3, 3, 8, 8),
        "reboot": (1, 1, 10),
        "cut": (8, 30),
        "hide": (30, 70),
    }

    def draw(self, stage: str, random: Random) -> Schedule:
        clients = 1 if stage in ("calm", "records") else random.choice([1, 2, 2, 3])
        clients = max(clients, 2) if stage == "crowd" else clients
        calls = (
            random.randint(4, 7)
            if stage == "records"
            else random.randint(1, (6, 3, 2)[clients - 1] + 1)
        )
        sizes = {
            "clients": clients,
            "calls": calls,
            "replicas": random.choice([1, 2, 2, 2, *[3] * 6]),
        }
        often = dict.fromkeys(("request", "answer"), clients * calls)
        often |= dict.fromkeys(("change", "applied"), clients * calls * (sizes["replicas"] - 1))
        faults = self.plotted(random.choice(_PLOTS.get(stage, [""])), often, random)
        return Schedule(stage, random.randrange(1_000), sizes, faults)

    def history(self, guests: Guests, schedule: Schedule) -> MutationsHistory:
        return MutationsHistory(guests, schedule)

    def tells(self, event: Event) -> bool:
        if event.kind == "message" and not is_fault(event):
            return event.details["step"] == 7
        if event.kind == "call":
            return event.details["action"] != "create"
        kinds = ("lease", "renewal", "lease_end", "order", "apply", "apply_failed")
        return is_fault(event) or event.kind in kinds
