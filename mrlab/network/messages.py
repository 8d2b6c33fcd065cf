"""What nodes say to each other, and the packet that carries it."""

import re
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar, dataclass_transform

import simpy

T = TypeVar("T")
Reply = TypeVar("Reply", bound="Message")
Work = Generator[simpy.Event, Any, T]  # something that takes simulated time, and gives a T


@dataclass_transform(frozen_default=True)
class Message:
    """Subclass it, and list the fields. Each subclass is a frozen dataclass.

    A message of class `NewVersion` arrives at the receiver's method `on_new_version`.
    """

    label: ClassVar[str]

    def __init_subclass__(cls, label: str = "") -> None:
        super().__init_subclass__()
        cls.label = (
            label or re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\B(?=[A-Z][a-z])", "_", cls.__name__).lower()
        )
        dataclass(frozen=True)(cls)


class Request(Message, Generic[Reply]):
    """A `Request[Done]` is answered by a `Done`, or else by a `Refusal`."""


class Done(Message):
    """The reply that has nothing to add."""


class Refusal(Message):
    error: str  # "timeout" if no reply came at all
    reason: str
    retry_at: float = 0.0  # when asking again may help


class Answer(simpy.Event, Generic[Reply]):
    """A reply that is still to come. `reply = yield from answer` waits for it."""

    def __iter__(self) -> Work[Reply | Refusal]:
        return (yield self)


@dataclass(slots=True, eq=False)
class Packet:
    """A message on its way. `says` is for the trace: it follows the sender's name in a sentence."""

    sender: str
    receiver: str
    message: Message
    says: str
    routine: bool = False  # background talk, which is left out of the trace
    complete: float = 0.0  # when its last byte arrives
    streamed: bool = False  # handed over at its first byte, so that it can be passed on at once
    answer: Answer[Any] | None = None  # for a request: what the asker is waiting on
    reply_to: "Packet | None" = None
    sent: float = 0.0
    delayed: float = 0.0

    @property
    def subject(self) -> Message:
        """Its message; or, for a reply, the request that it answers."""
        return (self.reply_to or self).message

    @property
    def size(self) -> int:
        """Only a field named `data` takes time on a link. All else is small, and travels free."""
        return len(getattr(self.message, "data", b""))
