"""The bank lab of lesson 14: like the backups lab, but with one backup and one depositor."""

from random import Random
from typing import ClassVar

from mrlab.labs.lab import LabStage
from mrlab.labs.replication.backups import ANY, NEXT, ServersLab
from mrlab.labs.replication.contract import Balance, Deposit, Enquiry
from mrlab.labs.replication.servers import ServersHistory
from mrlab.labs.schedule import Schedule
from mrlab.network.hosting import Guests, Handlers
from mrlab.network.messages import Message
from mrlab.student import Broken

AMOUNTS = (10, 20, 50, 50)  # two equal deposits in a row are no retry
ONCE = "Each deposit counts once."
KEPT = "Money that a client has been told of stays in the account."


class BankJudge:
    answer: type[Message] = Balance

    def __init__(self) -> None:
        self.balances = [0]  # after each deposit that has been asked for
        self.highest = 0, ""  # that any client has been told, and how
        self.open: dict[str, tuple[Message, tuple[int, str]]] = {}

    def request(self, number: int, random: Random) -> Message:
        return Deposit(number, AMOUNTS[number % len(AMOUNTS)])

    def read(self, number: int) -> Message:
        return Enquiry(number)

    def asked(self, client: str, request: Message) -> None:
        if isinstance(request, Deposit):
            self.balances.append(self.balances[-1] + request.amount)
        self.open[client] = request, self.highest

    def answered(self, client: str, server: str, answer: Message, now: float) -> None:
        assert isinstance(answer, Balance)
        request, (known, how) = self.open.pop(client)
        amount, paid = answer.amount, self.balances[-1]
        told = f"{server} told {client} that the balance is {amount}"
        if amount < known:
            raise Broken(KEPT, f"{how}. Then {client} asked, and {told}.")
        if amount not in (self.balances[-1:] if isinstance(request, Deposit) else self.balances):
            raise Broken(ONCE, f"{told}, but the deposits come to {paid}.")
        if amount > self.highest[0]:
            self.highest = amount, f"At {now:.1f} s, {told}"


class BankLab(ServersLab):
    name = "bank"
    methods = Handlers(
        __init__="name",
        on_view="monitor, view, now",
        on_deposit="client, deposit, now",
        on_enquiry="client, enquiry, now",
    )
    stages = (
        LabStage("calm", "nothing goes wrong", 20),
        LabStage("retries", "messages are lost, and clients ask again", 60),
        LabStage("failover", "a server dies", 120),
        LabStage("delays", "messages come late", 250),
        LabStage("partitions", "a server is cut off, and a second client reads", 200),
    )
    sizes: ClassVar = {"clients": range(1, 3), "requests": range(1, 9)}

    plots: ClassVar = {
        "calm": [""],
        "retries": [f"drop@{ANY}", f"drop@{ANY} drop@{NEXT}"],
        "failover": [f"crash@{ANY}", "drop@copy crash@next-answer", f"drop@{ANY} crash@{NEXT}"],
        "delays": [f"delay@{ANY}", "delay@copy crash@late", f"delay@{ANY} crash@{NEXT}#3"],
        "partitions": ["hide@request|answer#2", f"cut|hide@{ANY} drop|delay@{NEXT}|view#2"],
    }

    def draw(self, stage: str, random: Random) -> Schedule:
        if stage == "partitions":
            return self.schedule(stage, {"clients": 2, "requests": random.randint(3, 5)}, random)
        return self.schedule(stage, {"clients": 1, "requests": random.randint(1, 4)}, random)

    def history(self, guests: Guests, schedule: Schedule) -> ServersHistory:
        return ServersHistory(guests, schedule, BankJudge())
