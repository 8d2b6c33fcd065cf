"""What every machine can do: ask, answer, wait and crash.

A message of class `Read` goes to the receiver's method `on_read(message, packet)`. A handler that
has to wait is a generator, and `yield` means "carry on when this has happened". Between two yields
nothing else runs anywhere, so only a yield can let the world change under a handler.
"""

from collections.abc import Callable
from typing import Any

import simpy

from mrlab.errors import MrlabError
from mrlab.network.messages import Answer, Message, Packet, Refusal, Reply, Request, Work
from mrlab.network.network import Network

TIMEOUT = 1.0  # seconds, for an answer that needs no further messages
Handler = Callable[[Any, Packet], Work[None] | None]


class Refused(Exception):
    """Raised by a handler, to answer with a `Refusal`."""

    def __init__(self, error: str, reason: str, *, retry_at: float = 0.0) -> None:
        super().__init__(reason)
        self.error, self.reason, self.retry_at = error, reason, retry_at


class Node:
    """A machine. It learns of the others only from messages."""

    def __init__(self, name: str, rack: str, network: Network) -> None:
        self.name = name
        self.network = network
        self.clock = network.clock
        self.up = True
        self._running: list[simpy.Process] = []
        network.nodes[name] = self
        network.links.attach(name, rack)

    @property
    def now(self) -> float:
        return self.clock.time

    def note(self, kind: str, happening: str, /, **details: object) -> None:
        """Put a sentence about this machine in the trace."""
        self.clock.note(kind, f"{self.name} {happening}.", node=self.name, **details)

    # Living and dying

    def boot(self) -> None:
        """Set up what the machine keeps in memory. Whatever is set here, a crash loses."""

    def crash(self) -> None:
        self.up = False
        for process in self._running:
            if process.is_alive:
                process.interrupt()

    def restart(self) -> None:
        self.up = True
        self.boot()

    def spawn(self, work: Work[Any]) -> simpy.Process:
        """Do `work` in the background, until it ends or this machine crashes."""

        def mortal() -> Work[Any]:
            try:
                return (yield from work) if self.up else None
            except simpy.Interrupt:
                return None
            except MrlabError as error:  # from a student's class
                return self.clock.stop_with(error)

        process = self.clock.process(mortal())
        self._running = [*(other for other in self._running if other.is_alive), process]
        return process

    def sleep(self, seconds: float) -> simpy.Event:
        return self.clock.timeout(max(0.0, seconds))

    # Asking. `says` is only for the trace, and `options` are fields of `Packet`.

    def tell(self, receiver: str, message: Message, says: str = "", **options: Any) -> Packet:
        packet = Packet(self.name, receiver, message, says, **options)
        self.network.send(packet)
        return packet

    def ask(
        self, receiver: str, request: Request[Reply], says: str = "", **options: Any
    ) -> Answer[Reply]:
        """Send a request. If no reply comes within `timeout=` seconds, the answer is a refusal."""
        answer: Answer[Reply] = Answer(self.clock)
        timeout = options.pop("timeout", TIMEOUT)
        packet = self.tell(receiver, request, says, answer=answer, **options)

        def give_up(_: simpy.Event) -> None:
            if answer.triggered:
                return
            if answer.callbacks and self.up and not packet.routine:
                waited = f"has waited {timeout:.3g} s for {receiver}, and cannot tell why"
                self.note("timeout", waited, peer=receiver)
            answer.succeed(Refusal("timeout", f"{receiver} does not answer"))

        self.sleep(packet.complete - self.now + timeout).callbacks.append(give_up)
        return answer

    def gather(self, answers: list[Answer[Reply]]) -> Work[list[Reply | Refusal]]:
        """Wait for several requests that are under way together."""
        replies = yield self.clock.all_of(answers)
        return [replies[answer] for answer in answers]

    # Answering

    def reply(self, to: Packet, message: Message, says: str = "", **options: Any) -> None:
        self.tell(to.sender, message, says, routine=to.routine, reply_to=to, **options)

    def handler(self, label: str) -> Handler:
        return getattr(self, f"on_{label}")

    def receive(self, packet: Packet) -> None:
        if packet.reply_to:
            answer = packet.reply_to.answer
            if answer and not answer.triggered:  # or else it came too late
                answer.succeed(packet.message)
            return
        try:
            if work := self.handler(packet.message.label)(packet.message, packet):
                self.spawn(self._serve(packet, work))
        except Refused as refused:
            self._refuse(packet, refused)

    def _serve(self, packet: Packet, work: Work[None]) -> Work[None]:
        try:
            yield from work
        except Refused as refused:
            self._refuse(packet, refused)

    def _refuse(self, packet: Packet, refused: Refused) -> None:
        says = f"answers {packet.sender} with an error: {refused.reason.rstrip('.')}"
        self.reply(packet, Refusal(refused.error, refused.reason, refused.retry_at), says)
