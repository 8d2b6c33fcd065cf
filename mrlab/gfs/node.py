"""What every machine can do: ask, answer, wait and crash.

A request of kind "read" is handled by the receiver's method `on_read`. A handler that has to
wait is a generator, and `yield` means "carry on when this has happened". Between two yields
nothing else runs anywhere, so only a yield can let the world change under a handler.
"""

from collections.abc import Generator
from typing import Any, TypeVar

import simpy

from mrlab.gfs.network import Message, Network
from mrlab.gfs.settings import TIMEOUT

T = TypeVar("T")
Work = Generator[simpy.Event, Any, T]
ANSWERING_STEP = {1: 2, 3: 3, 4: 7, 5: 6}  # a request's step in a write -> its reply's (§3.1)


class Refused(Exception):
    """Raised by a handler to answer with an error. `retry_at` says when asking again may help."""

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
        network.attach(self, rack)

    @property
    def now(self) -> float:
        return self.clock.time

    def note(self, kind: str, happening: str, /, **details: Any) -> None:
        """Put a sentence about this machine in the trace."""
        self.clock.note(kind, f"{self.name} {happening}.", node=self.name, **details)

    def role(self, message: Message) -> str:
        return self.name.partition("-")[0]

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

        process = self.clock.process(mortal())
        self._running = [*(other for other in self._running if other.is_alive), process]
        return process

    def sleep(self, seconds: float) -> simpy.Event:
        return self.clock.timeout(max(0.0, seconds))

    # Asking

    def tell(self, receiver: str, kind: str, says: str, **fields: Any) -> Message:
        """Send a message. Fields that `Message` does not name make up its body."""
        message = Message(self.name, receiver, kind, says, fields)
        for name in fields.keys() & Message.__dataclass_fields__.keys():
            setattr(message, name, fields.pop(name))
        self.network.send(message)
        return message

    def ask(
        self, receiver: str, kind: str, says: str, *, timeout: float = TIMEOUT, **fields: Any
    ) -> simpy.Event:
        """Send a request. Yield the result to get the reply, or a stand-in if none comes."""
        answer = self.clock.event()
        request = self.tell(receiver, kind, says, answer=answer, **fields)

        def give_up(_: simpy.Event) -> None:
            if answer.triggered:
                return
            if answer.callbacks and self.up and not request.routine:
                waited = f"has waited {timeout:.3g} s for {receiver}, and cannot tell why"
                self.note("timeout", waited, peer=receiver)
            silence = {"reason": f"{receiver} does not answer", "retry_at": 0.0}
            answer.succeed(Message(receiver, self.name, kind, "", silence, error="timeout"))

        self.sleep(request.complete - self.now + timeout).callbacks.append(give_up)
        return answer

    def gather(self, answers: list[simpy.Event]) -> Work[list[Message]]:
        """Wait for several requests that are under way together."""
        replies = yield self.clock.all_of(answers)
        return [replies[answer] for answer in answers]

    # Answering

    def reply(self, request: Message, says: str, **fields: Any) -> None:
        step = ANSWERING_STEP.get(request.step or 0)
        fields = {"handle": request.handle, "routine": request.routine, "step": step} | fields
        self.tell(
            request.sender, request.kind, says, is_reply=True, answer=request.answer, **fields
        )

    def handler(self, kind: str) -> Any:
        return getattr(self, f"on_{kind}")

    def receive(self, message: Message) -> None:
        if message.is_reply:
            if message.answer and not message.answer.triggered:  # or else it came too late
                message.answer.succeed(message)
            return
        try:
            work = self.handler(message.kind)(message)
        except Refused as refusal:
            self._refuse(message, refusal)
        else:
            if work:
                self.spawn(self._serve(message, work))

    def _serve(self, request: Message, work: Work[None]) -> Work[None]:
        try:
            yield from work
        except Refused as refusal:
            self._refuse(request, refusal)

    def _refuse(self, request: Message, refusal: Refused) -> None:
        says = f"answers {request.sender} with an error: {refusal.reason.rstrip('.')}"
        self.reply(request, says, **vars(refusal))
