"""The machines of the backups and bank labs: the student's servers, a monitor and clients."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Protocol

from mrlab.display import short
from mrlab.labs.replication.contract import Balance, Ready, Value, View
from mrlab.labs.replication.lab import ANSWERED
from mrlab.labs.replication.saboteur import Saboteur
from mrlab.labs.schedule import Schedule
from mrlab.network.hosting import WELL_ADDRESSED, Guests, Host, Mail, check_fields
from mrlab.network.messages import Message, Packet, Work
from mrlab.network.network import Network
from mrlab.network.node import Node
from mrlab.student import Broken

CLUSTER = "the monitor and the other servers"  # their rack, as a partition names it
PING = 0.5  # seconds between the monitor's looks
MISSED_PINGS = 2  # then it leaves a server out
RETRY = 1.0  # how long a client waits before it asks again
TIME_LIMIT = 20.0  # for an answer or a Ready, once the faults are over
PAUSES = (0, 0, 0, 0.3, 1, 2.5)  # between a client's requests


class Service(Protocol):
    """What clients ask for, and the judge of what they are told."""

    answer: type[Message]

    def request(self, number: int, random: Random) -> Message: ...
    def read(self, number: int) -> Message: ...
    def asked(self, client: str, request: Message) -> None: ...
    def answered(self, client: str, server: str, answer: Message, now: float) -> None: ...


def spelled(message: Message) -> str:
    """Without the names of the fields, to fit on an arrow."""
    return f"{type(message).__name__}({', '.join(short(v, 40) for v in vars(message).values())})"


class LabMachine(Node):
    def __init__(self, name: str, rack: str, history: "ServersHistory") -> None:
        super().__init__(name, rack, history.network)
        self.history = history

    def mail(self, to: str, letter: Message) -> Packet:
        says = f"sends {short(letter, 120)} to {to}" if self.history.is_shown else ""
        return self.tell(to, Mail(letter), says)

    def receive(self, packet: Packet) -> None:
        assert isinstance(packet.message, Mail)
        self.read(packet.sender, packet.message.letter)

    def read(self, sender: str, letter: Message) -> None:
        raise NotImplementedError


class ServerHost(Host):
    def __init__(self, server: "StudentServer") -> None:
        super().__init__(server, server.history.guests, server.name)
        self.server, self.history = server, server.history

    def post(self, to: str, message: Message) -> None:
        history, server = self.history, self.server
        if isinstance(message, Value | Balance):
            self._check_answer(to, message)
        elif isinstance(message, Ready):
            check_fields(message)
            self.require_receiver(to, message, ["monitor"], '"monitor"')
            server.ready = max(server.ready, message.view)
        else:
            self.require_receiver(
                to, message, history.servers.keys() - {server.name}, "another server"
            )
            message = self.sealed(message)
        server.mail(to, message)

    def _check_answer(self, to: str, answer: Value | Balance) -> None:
        check_fields(answer)
        self.require_receiver(to, answer, self.history.clients, "a client")
        if not isinstance(answer, wanted := self.history.service.answer):
            raise Broken(
                WELL_ADDRESSED, f"In this lab, answer with {wanted.__name__}, not {answer}."
            )
        if answer.number > self.history.clients[to].number:
            raise Broken(
                WELL_ADDRESSED,
                f"{self.server.name} sent {answer} to {to}, which has made no request with that "
                "number. An answer carries the `number` of the client's own request.",
            )


class StudentServer(LabMachine):
    def __init__(self, name: str, history: "ServersHistory") -> None:
        super().__init__(name, CLUSTER, history)
        self.view = 0  # the newest that it has heard of
        self.ready = 0  # the newest for which it has said Ready
        self.host = ServerHost(self)

    def read(self, sender: str, letter: Message) -> None:
        if sender == "monitor" and isinstance(letter, View):
            if letter.number <= self.view:
                return
            self.view = letter.number
        if sender not in self.history.servers:
            self.history.guests.echoes = 0
        self.host.give(sender, letter)


class Monitor(LabMachine):
    """It never fails. It promotes only a server that it knows to have everything."""

    def __init__(self, history: "ServersHistory") -> None:
        super().__init__("monitor", CLUSTER, history)
        self.servers = history.servers
        self.view = View(0, "", ())
        self.since = 0.0
        self.trusted: set[str] = set()  # in every view since the last one that was ready
        self.missed: dict[str, int] = {}
        self.told: dict[str, Packet] = {}

    @property
    def members(self) -> list[str]:
        return [self.view.primary, *self.view.backups]

    @property
    def ready(self) -> bool:
        return len(self.trusted) == len(self.members)

    def start(self) -> None:
        self.trusted = set(self.servers)  # they are all empty, and so all alike
        self.decide(list(self.servers), "The servers start")
        for server in self.servers.values():
            server.read(self.name, self.view)
        self.spawn(self.watch())

    def watch(self) -> Work[None]:
        """Pings are not played one by one: the monitor asks the network who would answer."""
        while True:
            yield self.sleep(PING)
            self.history.replace_the_dead()
            heard = [name for name in self.servers if self.network.reaches(self.name, name)]
            self.missed = {s: self.missed.get(s, 0) + 1 for s in self.servers if s not in heard}
            if self.view.primary in heard:  # its pings repeat a Ready that was lost
                self.read(self.view.primary, Ready(self.servers[self.view.primary].ready))
            self.review(heard)
            for name in heard:
                on_its_way = self.told.get(name) in self.network.in_flight
                if self.servers[name].view < self.view.number and not on_its_way:
                    self.told[name] = self.mail(name, self.view)

    def review(self, heard: list[str]) -> None:
        silent = [name for name in self.members if self.missed.get(name, 0) >= MISSED_PINGS]
        kept = [name for name in self.members if name not in silent]
        spare = [name for name in heard if name not in kept] if self.history.recruits else []
        joining = spare[: self.history.size - len(kept)]
        heirs = [name for name in kept if name in self.trusted]
        if self.view.primary not in kept:
            self.network.random.shuffle(heirs)
        if (silent or joining) and heirs and heirs[0] in heard:
            news = [f"{name} is silent" for name in silent] + [f"{name} joins" for name in joining]
            self.trusted = set(heirs)
            others = [name for name in kept if name != heirs[0]]
            self.decide([heirs[0], *others, *joining], " and ".join(news))

    def decide(self, members: list[str], why: str) -> None:
        primary, *backups = members
        self.view, self.since = View(self.view.number + 1, primary, tuple(backups)), self.now
        has = (
            f"backup{'s' * (len(backups) > 1)} {' and '.join(backups)}" if backups else "no backup"
        )
        text = f"{why}. View {self.view.number} has primary {primary}, and {has}."
        view = vars(self.view) | {"backups": backups, "shown": f"view {self.view.number}"}
        self.network.note("view", text, node=self.name, **view)

    def read(self, sender: str, letter: Message) -> None:
        if (sender, letter) == (self.view.primary, Ready(self.view.number)) and not self.ready:
            self.trusted = set(self.members)
            says = (
                f"hears that view {self.view.number} is ready, so any of its backups may take over"
            )
            self.note("ready", says, shown="trusts the backups")
            self.history.saboteur.strike("ready", sender)


class LabClient(LabMachine):
    """It has one request under way at a time, and repeats it until there is an answer."""

    def __init__(self, name: str, history: "ServersHistory") -> None:
        super().__init__(name, "office", history)
        self.primary = ""  # as the monitor last told it
        self.number = 0
        self.waiting = self.clock.event().succeed()

    def work(self, requests: int, random: Random) -> Work[None]:
        for _ in range(requests):
            yield self.sleep(random.choice(PAUSES))
            if random.random() < 0.4:  # it asks the monitor, though nothing has gone wrong
                self.primary = ""
            yield from self.call(self.history.service.request(self.number + 1, random))

    def watch(self, requests: int) -> Work[None]:
        """Only read, and stay with one primary for as long as it answers."""
        for _ in range(requests):
            yield from self.call(self.history.service.read(self.number + 1))
            yield self.sleep(1.3)

    def call(self, request: Message) -> Work[None]:
        history, begun = self.history, self.now
        self.number, self.waiting = self.number + 1, self.clock.event()
        history.service.asked(self.name, request)
        self.note("call", f"wants {spelled(request)}", shown=spelled(request))
        while not self.waiting.triggered:
            if self.now > max(begun, history.saboteur.calm_from) + TIME_LIMIT:
                raise Broken(
                    ANSWERED,
                    f"{self.name} has sent {request} once a second for {self.now - begun:.0f} s, "
                    f"and has had no answer. Nothing has been broken for {TIME_LIMIT:g} s, and "
                    f"{self.primary} is the primary. What is it waiting for?",
                )
            self.primary = self.primary or history.monitor.view.primary
            self.mail(self.primary, request)
            yield self.waiting | self.sleep(RETRY)
            if not self.waiting.triggered:
                self.primary = history.monitor.view.primary

    def read(self, sender: str, letter: Message) -> None:
        assert isinstance(letter, Value | Balance)
        if letter.number == self.number and not self.waiting.triggered:
            self.waiting.succeed()
            self.history.service.answered(self.name, sender, letter, self.now)


class ServersHistory:
    def __init__(self, guests: Guests, schedule: Schedule, service: Service) -> None:
        self.guests, self.schedule, self.service = guests, schedule, service
        self.size, self.recruits = (
            1 + schedule.sizes.get("backups", 1),
            schedule.stage == "recruits",
        )
        self.is_shown = guests.student.after_call is not None  # or else no words are needed
        self.network = Network(schedule.seed, _describe if self.is_shown else lambda _: {})
        self.saboteur = Saboteur(self.network, schedule, self.moments, "monitor")
        self.saboteur.may_crash = self.can_spare
        self.network.on_sent = self.saboteur.see
        names = [f"client-{n}" for n in range(schedule.sizes["clients"])]
        self.clients = {name: LabClient(name, self) for name in names}
        self.servers: dict[str, StudentServer] = {}
        self.monitor = Monitor(self)

    def about(self) -> dict[str, object]:
        names = [*self.clients, *self.servers, "monitor"]
        nodes = {name: self.network.links.racks[name] for name in names}
        return {"nodes": nodes, "now": self.network.clock.time}

    def play(self) -> None:
        for _ in range(self.size):
            self.add_server()
        self.monitor.start()
        first = self.clients["client-0"]
        self.network.clock.run(first.spawn(self.script(first, list(self.clients.values()))))

    def script(self, first: LabClient, clients: Sequence[LabClient]) -> Work[None]:
        seed, requests = self.schedule.seed, self.schedule.sizes["requests"]
        watcher = clients[1] if len(clients) > 1 and self.schedule.stage == "partitions" else None
        working = [
            c.spawn(c.watch(requests) if c is watcher else c.work(requests, Random(seed * 10 + n)))
            for n, c in enumerate(clients)
        ]
        yield self.network.clock.all_of(working)
        # Whatever the faults have done must have its chance to show, so one client reads on.
        while True:
            calm_from = self.saboteur.calm_from
            settled = max(calm_from, self.monitor.since) + 2 * MISSED_PINGS * PING
            yield first.sleep(settled - first.now if calm_from or not self.monitor.ready else 0)
            first.primary = ""
            yield from first.call(self.service.read(first.number + 1))
            if not self.monitor.ready:
                yield first.sleep(RETRY)
                self.require_ready_in_time()
            elif self.saboteur.calm_from == calm_from:
                return

    def require_ready_in_time(self) -> None:
        monitor = self.monitor
        waited = monitor.now - max(monitor.since, self.saboteur.calm_from)
        if waited > TIME_LIMIT and not monitor.ready:
            new = " and ".join(name for name in monitor.members if name not in monitor.trusted)
            raise Broken(
                "The primary brings new backups up to date, and says Ready.",
                f"Nothing has been broken for {TIME_LIMIT:g} s, but {monitor.view.primary} has not "
                f'sent Ready({monitor.view.number}) to "monitor". '
                f"Until it does, {new} cannot take over.",
            )

    def add_server(self) -> str:
        name = f"server-{len(self.servers)}"
        self.servers[name] = StudentServer(name, self)
        return name

    def replace_the_dead(self) -> None:
        if self.recruits and len(self.servers) < self.size + len(self.saboteur.crashed):
            name = f"server-{len(self.servers)}"
            self.network.note("added", f"{name} is switched on, empty.", node=name)
            self.servers[self.add_server()].read("monitor", self.monitor.view)

    def can_spare(self, server: str) -> bool:
        """Nobody can keep the promises if the last server that has everything dies."""
        return any(self.servers[other].up for other in self.monitor.trusted - {server})

    def moments(self, packet: Packet) -> Iterator[tuple[str, str]]:
        sender, receiver, view = packet.sender, packet.receiver, self.monitor.view
        if sender in self.clients:
            yield "request", receiver
        elif sender == "monitor":
            yield "view", receiver
        elif receiver in self.clients:
            yield "answer", sender
        elif receiver in self.servers:
            yield "copy" if sender == view.primary else "reply", sender
            if sender == view.primary and view.number > 1:
                yield "handover", sender


def _describe(packet: Packet) -> dict[str, object]:
    assert isinstance(packet.message, Mail)
    return {"shown": spelled(packet.message.letter), "reply": packet.receiver.startswith("client")}
