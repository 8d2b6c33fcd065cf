"""The backups lab: its stages, and the judge of what clients are told."""

from collections.abc import Mapping, Sequence
from random import Random
from string import ascii_letters
from typing import ClassVar, NamedTuple

from mrlab.display import short
from mrlab.labs.lab import LabStage
from mrlab.labs.replication.contract import Add, Get, Value
from mrlab.labs.replication.lab import ReplicationLab, is_fault
from mrlab.labs.replication.saboteur import with_followers
from mrlab.labs.replication.servers import ServersHistory
from mrlab.labs.schedule import Schedule
from mrlab.network.hosting import Guests, Handlers
from mrlab.network.messages import Message
from mrlab.student import Broken
from mrlab.trace import Event

ONCE = "The text has each added letter once, and nothing else."
KEPT = "What a client has been told stays true: the text only grows."
ANY = "request|copy|reply|answer"
NEXT = "next-request|next-copy|next-reply|next-answer"
LOSS = f"drop|delay@{ANY}"
_SENT = with_followers(*ANY.split("|"), "view", "handover")


class Told(NamedTuple):
    client: str
    server: str
    text: str
    time: float

    def __str__(self) -> str:
        return f"{self.server} told {self.client} {short(self.text)}"


class TextJudge:
    """The answers must be those that one server, which never fails, could have given."""

    answer: type[Message] = Value

    def __init__(self) -> None:
        self.letters = ""  # that clients have asked to add
        self.longest: Told | None = None
        self.open: dict[str, tuple[Message, Told | None]] = {}  # and what was known when it began

    def request(self, number: int, random: Random) -> Message:
        if random.random() < 0.2:
            return Get(number)
        return Add(number, ascii_letters[len(self.letters)])

    def read(self, number: int) -> Message:
        return Get(number)

    def asked(self, client: str, request: Message) -> None:
        self.letters += request.letter if isinstance(request, Add) else ""
        self.open[client] = request, self.longest

    def answered(self, client: str, server: str, answer: Message, now: float) -> None:
        assert isinstance(answer, Value)
        (request, known), text = self.open.pop(client), answer.text
        told = Told(client, server, text, now)
        for letter in text:
            if letter not in self.letters:
                raise Broken(ONCE, f"{told}, but no client has added {letter!r}.")
            if text.count(letter) > 1:
                raise Broken(
                    ONCE, f"{told}, but {letter!r} was added only once. A retry is no new request."
                )
        if isinstance(request, Add) and request.letter not in text:
            raise Broken(
                ONCE, f"{told} in answer to {request}, but that has no {request.letter!r}."
            )
        longest = self.longest
        if known and not text.startswith(known.text):
            raise Broken(KEPT, _contradiction(known, told, f"Then {client} asked, and"))
        if longest and not (text.startswith(longest.text) or longest.text.startswith(text)):
            raise Broken(KEPT, _contradiction(longest, told, "Then"))
        if not longest or len(text) > len(longest.text):
            self.longest = told


def _contradiction(first: Told, second: Told, then: str) -> str:
    missing = "".join(letter for letter in first.text if letter not in second.text)
    wrong = f"That lacks {missing!r}." if missing else "The letters have changed places."
    return f"At {first.time:.1f} s, {first}. {then} {second}. {wrong}"


class ServersLab(ReplicationLab):
    plots: ClassVar[Mapping[str, Sequence[str]]]  # for each stage
    faults: ClassVar = dict.fromkeys(("drop", "delay"), _SENT) | dict.fromkeys(
        ("crash", "cut", "hide", "strand"), (*_SENT, "ready", "late")
    )
    lengths: ClassVar = {"delay": (1, 2, 3, 5), "cut": (2, 3, 6), "hide": (4, 8), "strand": (2, 4)}

    def schedule(self, stage: str, sizes: dict[str, int], random: Random) -> Schedule:
        requests = sizes["clients"] * sizes["requests"]
        often = dict.fromkeys(("request", "answer"), requests)
        often |= dict.fromkeys(("copy", "reply"), (requests + 1) * sizes.get("backups", 1))
        faults = self.plotted(random.choice(self.plots[stage]), often, random)
        return Schedule(stage, random.randrange(1_000), sizes, faults)

    def tells(self, event: Event) -> bool:
        if event.kind == "message" and not is_fault(event):
            return event.details["reply"]
        return is_fault(event) or event.kind in ("call", "view", "ready", "added")


class BackupsLab(ServersLab):
    name = "backups"
    methods = Handlers(
        __init__="name",
        on_view="monitor, view, now",
        on_add="client, add, now",
        on_get="client, get, now",
    )
    stages = (
        LabStage("calm", "nothing goes wrong", 30),
        LabStage("retries", "messages are lost or late, and clients ask again", 130),
        LabStage("failover", "servers die", 550),
        LabStage("partitions", "servers are cut off, and run on", 300),
        LabStage("recruits", "new and returning servers become backups", 550),
    )
    sizes: ClassVar = {"clients": range(1, 4), "requests": range(1, 9), "backups": range(1, 3)}

    plots: ClassVar = {
        "calm": [""],
        "retries": [LOSS, "delay@request#2/3", f"{LOSS} {LOSS}", f"{LOSS} drop|delay@{NEXT}#2"],
        "failover": [
            f"crash@{ANY}",
            f"crash@{ANY} crash|drop|delay@{NEXT}|view#2",
            "drop|delay@copy crash@next-answer#2",
            "drop|delay@copy drop@next-copy#2 crash@next-answer",
            "delay@copy|reply|request crash@late",
            "crash@copy crash@handover#2",
            "drop@copy crash@next-request|next-copy#2 crash@handover#2",
            f"{LOSS} crash@{NEXT}#2 crash@{NEXT}#4",
            "crash@copy|answer drop|delay@handover|view#2 crash@next-answer|next-reply#2",
        ],
        "partitions": [
            f"hide@{ANY}",
            "hide|strand@request|answer#2",
            "hide|strand@request|answer#2",
            f"cut|hide@{ANY} drop|delay@view#3",
            f"cut|hide|strand@{ANY} drop|delay|crash|cut|hide@{NEXT}|view#3",
            f"{LOSS} cut|hide@{NEXT}#2 crash|cut|hide@{NEXT}|handover#3",
        ],
        "recruits": [
            f"crash|cut|hide@{ANY} crash@ready#2",
            f"crash|cut|hide@{ANY} drop|delay@handover|view#3 crash@ready",
            f"crash@{ANY} crash@ready crash@ready#2",
            "strand@request#2 crash@ready",
            "strand@request#2 crash@ready",
            f"crash@{ANY} drop@handover#2 crash@ready",
            f"crash@{ANY} crash@next-request|view drop|delay@handover#3",
            f"crash|cut|hide@{ANY} crash|cut|hide@{NEXT}|handover|ready#2 drop|delay@{NEXT}#6",
        ],
    }

    def draw(self, stage: str, random: Random) -> Schedule:
        sizes = {
            "clients": random.choice([1, 2, 2, 3]),
            "requests": random.choice([1, 2, 2, 3]) + (stage == "partitions"),
            "backups": random.choice([1, 2] if stage == "recruits" else [1, 2, 2]),
        }
        return self.schedule(stage, sizes, random)

    def history(self, guests: Guests, schedule: Schedule) -> ServersHistory:
        return ServersHistory(guests, schedule, TextJudge())
