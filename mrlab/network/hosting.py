"""A student's plain object on a machine. It is told of each message, and returns what to send.

A message of class `Copy` goes to the method `on_copy(sender, message, now)`. The object never
waits, and never sees the network or the clock, so it can also be called by hand.
"""

import copy
import weakref
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from mrlab.display import short
from mrlab.errors import did_you_mean
from mrlab.machine.watchdog import Watchdog
from mrlab.network.messages import Message
from mrlab.network.node import Node
from mrlab.student import PATIENCE, Broken, Methods, Student

SHORTEST_TIMER = 0.01
MOST_TIMERS = 1000  # running at once, for one object
MOST_ECHOES = 1000  # messages between the student's objects, with nothing else in between

WELL_FORMED = "A method returns None, a Send, a Timer, or a list of those."
WELL_ADDRESSED = "Each message makes sense to the machine that it is sent to."
DIES_DOWN = "Messages and timers do not multiply without end."


class Handlers(dict[str, str]):
    """The methods of a contract. Any other is for one of the student's own messages."""

    def __missing__(self, method: str) -> str:
        return "sender, message, now"


@dataclass(frozen=True)
class Send:
    """Return this to have `message` sent to the machine named `to`."""

    to: str
    message: Message


@dataclass(frozen=True)
class Timer:
    """Return this to be sent `message` yourself, `seconds` from now. It cannot be cancelled."""

    seconds: float
    message: Message


class Mail(Message):
    """Carries one of the student's messages, under that message's own label."""

    letter: Message
    handle: int | None = None  # of the chunk that it is about, in GFS
    step: int | None = None  # of a GFS write

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", type(self.letter).label)


class Guests:
    """All the objects of one student's class."""

    def __init__(self, student: Student) -> None:
        self.student, self.name = student, student.cls.__name__
        self.echoes = 0
        self.last_step = 0  # the number of the last call that could send something

    @classmethod
    def outside_a_lab(cls, students_class: type, methods: Methods) -> "Guests":
        watchdog = Watchdog(PATIENCE)
        watchdog.start()
        guests = cls(Student(students_class, methods, watchdog))
        weakref.finalize(guests, watchdog.close)
        return guests


class Host:
    """Passes messages to and from one object. A subclass says where each kind may go."""

    optional: Collection[type[Message]] = ()  # messages for which the object needs no method

    def __init__(
        self, node: Node, guests: Guests, *arguments: object, handle: int | None = None
    ) -> None:
        self.node, self.guests = node, guests
        self.closed = False
        self.timers = 0
        self.instance = guests.student.make(node.name, node.now, *arguments, handle=handle)

    def alive(self) -> bool:
        return not self.closed and self.node.up

    def post(self, to: str, message: Message) -> None:
        """Send what the object has returned, or raise `Broken`."""
        raise NotImplementedError

    def stepped(self) -> None:
        """Called after each of the object's steps."""

    def give(self, sender: str, message: Message, *, routine: bool = False) -> None:
        method = f"on_{type(message).label}"
        if type(message) not in self.optional or hasattr(self.guests.student.cls, method):
            self.run(method, sender, message, routine=routine)

    def run(self, method: str, *arguments: object, routine: bool = False) -> None:
        student, now = self.guests.student, self.node.now
        self.guests.last_step = student.calls + 1
        returned = student.call(
            self.instance, now, method, *arguments, now, routine=routine, may_yield=True
        )
        outputs = _outputs(returned, method)
        # By receiver, so that a loop over a set of names gives one history on every computer.
        for send in sorted((o for o in outputs if isinstance(o, Send)), key=attrgetter("to")):
            self.post(send.to, send.message)
        for timer in (output for output in outputs if isinstance(output, Timer)):
            self._start(timer)
        self.stepped()

    def _start(self, timer: Timer) -> None:
        def ring(_: object) -> None:
            self.timers -= 1
            if self.alive():
                self.guests.echoes = 0
                self.give(self.node.name, timer.message, routine=True)

        self.timers += 1
        if self.timers > MOST_TIMERS:
            raise Broken(
                DIES_DOWN,
                f"{self.node.name} has more than {MOST_TIMERS:,} timers running. Does each timer "
                "that rings start several more? Let it start one at most.",
            )
        self.node.sleep(max(timer.seconds, SHORTEST_TIMER)).callbacks.append(ring)

    # For subclasses

    def sealed(self, message: Message) -> Message:
        """A message as it is now, for another of the student's objects: they share no memory."""
        self.guests.echoes += 1
        if self.guests.echoes > MOST_ECHOES:
            raise Broken(
                DIES_DOWN,
                f"Your objects have sent each other {MOST_ECHOES:,} messages in a row, the last "
                f"being {short(message)}. Does each of two messages call for the other, for ever? "
                "To try something again, wait for a Timer.",
            )
        try:
            return _copied(message)
        except Exception as error:
            raise Broken(
                WELL_FORMED,
                f"{short(message)} cannot be sent, because it cannot be copied: {error}. "
                "Put only plain data in a message, such as numbers, text, lists and dicts.",
            ) from None

    def require_receiver(self, to: str, message: Message, known: Collection[str], who: str) -> None:
        if to not in known:
            hint = "" if to in self.node.network.nodes else did_you_mean(to, sorted(known))
            to_whom = "itself" if to == self.node.name else short(to)
            raise Broken(
                WELL_ADDRESSED,
                f"{self.node.name} sent {short(message, 120)} to {to_whom}, but that message has "
                f"to go to {who}.{hint}",
            )


def _outputs(returned: Any, method: str) -> list[Send | Timer]:
    if returned is None:
        return []
    outputs = returned if isinstance(returned, list | tuple) else [returned]
    for output in outputs:
        if problem := _problem_with(output):
            raise Broken(
                WELL_FORMED,
                f"{method} returned {short(returned, 120)}. {problem} Return None, "
                "Send(to, message), Timer(seconds, message), or a list of those.",
            )
    return list(outputs)


def _problem_with(output: object) -> str:
    if isinstance(output, Message):
        return f"That does not say where the {type(output).__name__} is to go."
    if isinstance(output, list):
        return "That has a list inside a list: join lists with +."
    if not isinstance(output, Send | Timer):
        return f"mrlab cannot act on {short(output)}."
    if isinstance(output, Send) and not isinstance(output.to, str):
        return f"A Send begins with one machine's name, not with {short(output.to)}."
    if isinstance(output, Timer) and not (_fits(output.seconds, float) and output.seconds >= 0):
        return f"A Timer begins with its seconds, 0 or more, not with {short(output.seconds)}."
    if isinstance(output.message, type):
        return f"{output.message.__name__} is a class: make a message of it, with brackets."
    if not isinstance(output.message, Message):
        return f"{short(output.message)} is not a message: its class must be a subclass of Message."
    return ""


_NAMES = tuple[str, ...]
_WANTED: Mapping[object, str] = {
    int: "a whole number",
    float: "a number",
    str: "a str",
    bool: "True or False",
    _NAMES: "a tuple or list of names",
}


def check_fields(message: Message) -> None:
    """For a message that mrlab has to read. The student's own may hold anything."""
    fields = message.__dataclass_fields__  # type: ignore[attr-defined]
    for name, field in fields.items():
        if field.type in _WANTED and not _fits(value := getattr(message, name), field.type):
            raise Broken(
                WELL_ADDRESSED,
                f"In {short(message, 120)}, {name} must be {_WANTED[field.type]}, but it is "
                f"{short(value)}. The fields are, in order: {', '.join(fields)}.",
            )


def _fits(value: Any, kind: Any) -> bool:
    if kind == _NAMES:
        is_several = isinstance(value, tuple | list | set | frozenset)
        return is_several and all(isinstance(name, str) for name in value)
    if kind is float:
        return isinstance(value, int | float) and abs(value) < float("inf")
    return isinstance(value, kind)


def _copied(message: Message) -> Message:
    if all(type(value) in (int, float, str, bool, bytes) for value in vars(message).values()):
        return message  # it is frozen, and so is all that it holds
    return copy.deepcopy(message)
