"""Lesson 14: build replication. It keeps to the small bank lab. The other labs are homework 7."""

from mrlab import labs
from mrlab.labs.bank import Balance, Deposit, Enquiry, Message, Send, View  # noqa: F401

from .checker import Mistake, exercise, require

WHY = {
    "retry": "The client cannot tell a lost answer from a lost request, so it asks again. To the "
    "primary, that looks like a second deposit.",
    "failover": "The primary made a promise while it was the only one who knew of the deposit.",
    "late": "The backup believes whichever update comes last, and that is the oldest one.",
}


class Copy(Message):
    balance: int


class Update(Message):
    client: str
    number: int
    balance: int


class Tiny:
    def __init__(self, name):
        self.name, self.balance = name, 0

    def on_view(self, monitor, view, now):
        self.view = view

    def on_deposit(self, client, deposit, now):
        self.balance += deposit.amount
        copies = [Send(backup, Copy(self.balance)) for backup in self.view.backups]
        return [*copies, Send(client, Balance(deposit.number, self.balance))]

    def on_copy(self, primary, copy, now):
        self.balance = copy.balance

    def on_enquiry(self, client, enquiry, now):
        return Send(client, Balance(enquiry.number, self.balance))


class Version2(Tiny):
    def __init__(self, name):
        super().__init__(name)
        self.last = 0

    def on_deposit(self, client, deposit, now):
        if deposit.number <= self.last:
            return Send(client, Balance(deposit.number, self.balance))
        self.last = deposit.number
        return super().on_deposit(client, deposit, now)


class Relaying(Version2):
    def on_deposit(self, client, deposit, now):
        if self.view.primary != self.name:
            return None
        if deposit.number > self.last:
            self.last, self.balance = deposit.number, self.balance + deposit.amount
        if not self.view.backups:
            return Send(client, Balance(self.last, self.balance))
        return Send(self.view.backups[0], Update(client, self.last, self.balance))


class Version3(Relaying):
    def on_update(self, primary, update, now):
        self.last, self.balance = update.number, update.balance
        return Send(update.client, Balance(update.number, update.balance))


class Version4(Relaying):
    def on_update(self, primary, update, now):
        if update.number > self.last:
            self.last, self.balance = update.number, update.balance
        return Send(update.client, Balance(update.number, update.balance))


def answers_in(report):
    """The balances that reached a client in a replay, in order."""
    arrived = [e.details for e in report.trace.events if e.kind == "message"]
    shown = [m["shown"] for m in arrived if m["label"] == "balance" and not m["dropped"]]
    return [int(text.rstrip(")").split()[-1]) for text in shown]


def passes(cls, *stages):
    report = labs.check(cls, stages=stages)
    if not report.ok:
        what = report.trace.events[-1].text if report.trace else report.promise
        see = f"\nTo watch it: `labs.check({cls.__name__})`"
        require(False, f"It breaks this promise: {report.promise}\n{what}{see}")


@exercise(
    hints=[
        "The client numbers its requests 1, 2, 3, and a retry has the number of the first try.",
        "A client asks again because it has had no answer. So a retry needs one.",
    ],
    solution="""
        class Once(Tiny):
            def __init__(self, name):
                super().__init__(name)
                self.last = 0

            def on_deposit(self, client, deposit, now):
                if deposit.number <= self.last:
                    return Send(client, Balance(deposit.number, self.balance))
                self.last = deposit.number
                return super().on_deposit(client, deposit, now)
    """,
    mistakes=[
        Mistake(
            "The deposit counts once, but the client is still waiting to hear so.",
            swap=("return Send(client, Balance(deposit.number, self.balance))", "return None"),
            sign="has had no answer",
        ),
        Mistake(
            "A retry has the same number as the last deposit, not a lower one.",
            swap=("<=", "<"),
        ),
    ],
    praise="The client sends at least once, and the server applies at most once.",
)
def retries(Once):
    passes(Once, "calm", "retries")


@exercise(
    hints=[
        "The backup has two jobs: to be ready to take over, and to answer `update.client`.",
        "If it takes over, the client may send the same deposit again. How would it know?",
    ],
    solution="""
        class Careful(Relaying):
            def on_update(self, primary, update, now):
                self.last, self.balance = update.number, update.balance
                return Send(update.client, Balance(update.number, update.balance))
    """,
    mistakes=[
        Mistake(
            "The backup has the money, but not the number. When it takes over, it takes a retry "
            "for a new deposit. `self.last` is part of the state too.",
            swap=("self.last, self.balance = update.number, ", "self.balance = "),
        ),
        Mistake(
            "The primary is not waiting for anything. The answer goes to `update.client`.",
            swap=("Send(update.client,", "Send(primary,"),
            sign="has to go to a client",
        ),
        Mistake(
            "The backup answers, but keeps nothing for the day when it takes over.",
            swap=("self.last, self.balance = update.number, update.balance", "pass"),
        ),
    ],
    praise="Whatever the primary needs in order to answer, the backup needs too.",
)
def failover(Careful):
    passes(Careful, "calm", "retries", "failover")


@exercise(
    hints=[
        "Each update has a number. Which updates have nothing new to say?",
        "An update can come twice, because the first answer was lost. It must be answered again.",
    ],
    solution="""
        class Ordered(Relaying):
            def on_update(self, primary, update, now):
                if update.number > self.last:
                    self.last, self.balance = update.number, update.balance
                return Send(update.client, Balance(update.number, update.balance))
    """,
    mistakes=[
        Mistake(
            "An old update still takes the balance back in time.",
            swap=("update.number > self.last", "True"),
        ),
        Mistake(
            "A repeated update changes nothing, but its client still needs an answer.",
            swap=("    return Send", "        return Send"),
            sign="has had no answer",
        ),
    ],
    praise="GFS's serial numbers do the same job for its secondaries.",
)
def delays(Ordered):
    passes(Ordered, "calm", "retries", "failover", "delays")


@exercise(
    hints=[
        "The monitor cannot reach `old`. So which server hears of view 2?",
        "Give `new` the view `View(2, 'server-1', ())` and a deposit. Then ask `old`.",
    ],
    solution="""
        def stale_answer(old, new):
            new.on_view("monitor", View(2, "server-1", ()), now=1)
            new.on_deposit("client-0", Deposit(1, 50), now=2)
            return old.on_enquiry("client-1", Enquiry(1), now=3)
    """,
    mistakes=[
        Mistake(
            "A backup ignores deposits. First the monitor has to make it the primary.",
            swap=('new.on_view("monitor", View(2, "server-1", ()), now=1)', "pass"),
        ),
        Mistake(
            "The new primary knows of the deposit. Ask the server that does not.",
            swap=("old.on_enquiry", "new.on_enquiry"),
        ),
    ],
    praise="No server has crashed, and each did as it was told. That is split brain.",
)
def split_brain(stale_answer):
    told = []  # each balance that a server gives to a client

    class Overheard(Version4):
        def on_deposit(self, *arguments, **named):
            return self.overhear(super().on_deposit(*arguments, **named))

        def on_update(self, *arguments, **named):
            return self.overhear(super().on_update(*arguments, **named))

        def on_enquiry(self, *arguments, **named):
            return self.overhear(super().on_enquiry(*arguments, **named))

        def overhear(self, sent):
            if sent and isinstance(sent.message, Balance):
                told.append(sent.message.amount)
            return sent

    old, new = Overheard("server-0"), Overheard("server-1")
    for server in (old, new):
        server.on_view("monitor", View(1, "server-0", ("server-1",)), 0)
    stale_answer(old, new)
    require(any(told), "No client has been told of any deposit yet.")
    require(
        told[-1] < max(told),
        f"Clients were told the balances `{told}`. The last must be lower than one before it.",
    )
