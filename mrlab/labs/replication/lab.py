"""What the replication labs share: how faults are drawn, and how a history is kept and shown."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import ClassVar, Protocol

from mrlab.display import clip
from mrlab.labs.lab import Lab
from mrlab.labs.schedule import AimedFault, Schedule
from mrlab.network.hosting import Guests
from mrlab.network.network import Network
from mrlab.student import Broken, Student
from mrlab.trace import Event, Trace

ANSWERED = "Once the faults are over, clients get their answers."
_PLOTTED = re.compile(r"([a-z|]+)@([a-z|-]+)#?(\d*)/?(\d*)")


class NetworkHistory(Protocol):
    network: Network

    def play(self) -> None: ...
    def about(self) -> dict[str, object]: ...


class ReplicationLab(Lab):
    trace_kind = "gfs"
    most_tries, redraws = 400, 8  # each of these histories takes far longer than a coordinator's
    lengths: ClassVar[Mapping[str, Sequence[int]]]  # the seconds that each kind of fault may last

    @abstractmethod
    def history(self, guests: Guests, schedule: Schedule) -> NetworkHistory: ...

    def play(self, student: Student, schedule: Schedule, trace: Trace) -> None:
        guests = Guests(student)
        history = self.history(guests, schedule)
        clock = history.network.clock
        clock.events = trace.events  # where the student's steps go too
        try:
            history.play()
        except Broken as broken:
            broken.time = clock.time
            # A judge speaks after the step that is to blame, and an exception in the midst of it.
            broken.call = broken.call or guests.last_step
            if "\n  line " not in broken.text:
                broken.text += _last_calls(trace.events, 3 if broken.promise == ANSWERED else 1)
            raise
        finally:
            if student.after_call:
                trace.about |= history.about()
                trace.events[:] = list(_clarified(trace.events))

    def plotted(
        self, plot: str, often: Mapping[str, int], random: Random
    ) -> tuple[AimedFault, ...]:
        """The faults of a plot such as "drop|delay@copy cut@next-answer#2/9", with a choice made
        at each bar.

        A fault comes at one of the first so many such moments: as many as follow the #, or else as
        `often` says, or else 1. It lasts the seconds after the /, or else one of its `lengths`.
        """
        faults = []
        for kinds, moments, most, seconds in _PLOTTED.findall(plot):
            kind, moment = random.choice(kinds.split("|")), random.choice(moments.split("|"))
            nth = random.randint(1, int(most or often.get(moment) or 1))
            seconds = seconds or random.choice(self.lengths.get(kind, [0]))
            faults.append(AimedFault(kind, moment, nth, int(seconds)))
        return tuple(faults)

    def widget(self, trace: Trace) -> object:
        from mrlab.widgets import Gfs

        return Gfs(trace)


def is_fault(event: Event) -> bool:
    """A fault itself, and not each message that is then lost to it."""
    if event.kind == "message":
        is_aimed = "drops it" in event.text or "while sending it" in event.text
        return bool(event.details["delayed"] or (event.details["dropped"] and is_aimed))
    return event.kind in ("crash", "restart", "isolate", "heal", "fault")


def _last_calls(events: Sequence[Event], count: int) -> str:
    steps = [event for event in events if event.kind == "step" and "method" in event.details]
    lines = [f"\n  {step.details['node']}: {clip(step.text, 260)}" for step in steps[-count:]]
    return (
        f"\nThe last call{'s' * (len(lines) > 1)} of your class:" + "".join(lines) if lines else ""
    )


def _clarified(events: Sequence[Event]) -> Iterator[Event]:
    """Mark the faults, and say how a message can come from a machine that has crashed."""
    down: set[str] = set()
    for event in events:
        text, details = event.text, event.details
        if event.kind in ("crash", "restart"):
            down ^= {details["node"]}
            if details["node"].startswith("server"):  # which has no disk
                text = f"{details['node']} crashes, for good."
        elif event.kind == "message" and details["sender"] in down and not details["dropped"]:
            text += " It left before the crash."
        begins = is_fault(event) and event.kind not in ("restart", "heal")
        yield replace(event, text=f"Fault: {text}" if begins else text)
