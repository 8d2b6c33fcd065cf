"""Chain replication of a log, with no timers. The tail answers the client."""

from mrlab.labs.backups import Message, Ready, Send, Value


class Baton(Message):
    view: int
    head: str
    log: list
    route: tuple
    client: str
    number: int


class Lap(Message):
    view: int


class Chain:
    def __init__(self, name):
        self.name, self.log, self.log_view = name, [], 0
        self.epoch, self.route = 0, None

    def on_view(self, monitor, view, now):
        if view.number >= self.epoch:
            self.epoch = view.number
            self.route = tuple(view.backups) if view.primary == self.name else None
            if self.route is not None:
                yield from self.start("", 0)

    def start(self, client, number):
        yield from self.forward(Baton(self.epoch, self.name, self.log, self.route, client, number))

    def forward(self, b):
        if b.route:
            yield Send(b.route[0], Baton(b.view, b.head, b.log, b.route[1:], b.client, b.number))
            return
        if b.client:
            yield Send(b.client, Value(b.number, "".join(entry[2] for entry in b.log)))
        if b.head != self.name:
            yield Send(b.head, Lap(b.view))

    def on_add(self, client, add, now):
        if self.route is not None:
            if (client, add.number, add.letter) not in self.log:
                self.log.append((client, add.number, add.letter))
            yield from self.start(client, add.number)

    def on_get(self, client, get, now):
        if self.route is not None:
            yield from self.start(client, get.number)

    def on_baton(self, sender, baton, now):
        if baton.view < self.epoch:
            return
        self.epoch, self.route = baton.view, None
        if (baton.view, len(baton.log)) > (self.log_view, len(self.log)):
            self.log_view, self.log = baton.view, list(baton.log)
        yield from self.forward(baton)

    def on_lap(self, tail, lap, now):
        if self.route is not None and lap.view == self.epoch:
            yield Send("monitor", Ready(lap.view))
