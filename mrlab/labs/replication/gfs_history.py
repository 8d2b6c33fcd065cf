"""One history of a whole GFS, with a student's class in it: clients call, and faults strike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from random import Random

from mrlab.gfs import Client, Operation
from mrlab.gfs.settings import GfsSettings
from mrlab.gfs.system.world import GfsWorld, NodeClasses
from mrlab.labs.replication.lab import ANSWERED
from mrlab.labs.replication.saboteur import Saboteur
from mrlab.labs.schedule import Schedule
from mrlab.network.messages import Packet
from mrlab.student import Broken

PATH = "/file"
CHUNK_SIZE = 16
RETRIES = 20  # more than usual, so that a design may refuse what it cannot do at once
MOST_MESSAGES = 2_000  # with no call ending
Script = Iterator[float | Operation]  # what one client waits for: so many seconds, or its call


class GfsHistory(ABC):
    saboteur_class = Saboteur

    def __init__(self, schedule: Schedule, servers: int, classes: NodeClasses) -> None:
        self.schedule = schedule
        settings = GfsSettings(servers, 1, CHUNK_SIZE, servers, schedule.seed, (), 0, False)
        self.world = GfsWorld(settings, classes)
        self.network, self.witness = self.world.network, self.world.witness
        self.saboteur = self.saboteur_class(self.network, schedule, self.moments, "master")
        self.network.on_sent = self._sent
        self.letters = (chr(ord("A") + n % 26).encode() for n in range(10_000))

    @abstractmethod
    def script(self, client: Client, random: Random) -> Script:
        """One client's calls."""

    @abstractmethod
    def last_call(self, client: Client) -> Operation:
        """A call that has to succeed, once the faults are over."""

    @abstractmethod
    def moments(self, packet: Packet) -> Iterable[tuple[str, str]]: ...

    @abstractmethod
    def see(self, packet: Packet) -> None:
        """The judge's look at a packet, as it is sent."""

    @abstractmethod
    def judge(self) -> None:
        """The judge's look at the disks, after each moment in which something happened."""

    def is_hopeless(self) -> bool:
        """Whether the faults have left no way for any class to serve a client."""
        return False

    def about(self) -> dict[str, object]:
        return self.world.trace().about

    def play(self) -> None:
        world, seed = self.world, self.schedule.seed
        clients = [self._client(n) for n in range(self.schedule.sizes["clients"])]
        clients[0].create(PATH)
        self.run([self.script(client, Random(seed * 10 + n)) for n, client in enumerate(clients)])
        if self.schedule.faults:
            self.saboteur.stop()
            self.run([self._afterwards(clients[0])])
            if not self.is_hopeless():
                self._require_success(world.calls[-1].number, "Every fault is over, yet")

    def _afterwards(self, client: Client) -> Script:
        yield max(0.0, self.saboteur.calm_from - self.network.clock.time) + 0.1
        yield self.last_call(client)
        if self.world.calls[-1].refusal:  # it may have used up its patience on a lease
            yield self.last_call(client)

    def _client(self, number: int) -> Client:
        self.world.add_client(f"client-{number}", "office", RETRIES, chain=True)
        return Client(self.world, f"client-{number}")

    def run(self, scripts: list[Script]) -> None:
        clock = self.network.clock
        waits = dict.fromkeys(scripts, lambda: True)
        limit, seen = clock.steps + MOST_MESSAGES, 0
        while True:
            for script, is_over in list(waits.items()):
                if is_over():
                    self._require_calm_calls_succeed()
                    limit = clock.steps + MOST_MESSAGES
                    if (wait := next(script, None)) is None:
                        del waits[script]
                    else:
                        waits[script] = self._end_of(wait)
            if not waits:
                return
            self.world.next_moment()
            if seen != (seen := len(clock.events)):
                self.judge()
            if clock.steps > limit:
                raise Broken(ANSWERED, self._going_round())

    def _end_of(self, wait: float | Operation) -> Callable[[], bool]:
        if isinstance(wait, Operation):
            return lambda: wait.done
        alarm = self.world.alarm(wait)
        return lambda: alarm.processed

    def _going_round(self) -> str:
        events = reversed(self.network.clock.events)
        why = next((f" Last, {event.text}" for event in events if event.kind == "retry"), "")
        return f"{MOST_MESSAGES:,} messages have gone by, and no client's call has ended.{why}"

    def _require_calm_calls_succeed(self) -> None:
        if not self.schedule.faults:
            for call in self.world.calls:
                self._require_success(call.number, "Nothing is broken, yet")

    def _require_success(self, number: int, although: str) -> None:
        call = self.world.calls[number]
        if call.refusal and call.ended:
            raise Broken(
                ANSWERED,
                f"{although} {call.client} could not {call.summary}. It gave up after "
                f"{call.ended - call.started:.0f} s, because {call.refusal.reason}.",
            )

    def _sent(self, packet: Packet) -> None:
        self.witness.sent(packet)
        self.see(packet)
        self.saboteur.see(packet)
