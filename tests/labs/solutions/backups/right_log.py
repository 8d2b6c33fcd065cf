"""Keep a log of requests, reads too. Send each backup what it lacks, and again on a timer."""

from mrlab.labs.backups import Message, Ready, Send, Timer, Value


class Entries(Message):
    view: int
    start: int
    entries: list


class Holding(Message):
    view: int
    length: int


class Resend(Message):
    pass


class LogServer:
    def __init__(self, name):
        self.name, self.log, self.view, self.ticking = name, [], None, False

    def leads(self):
        return self.view.primary == self.name

    def on_view(self, monitor, view, now):
        self.view, self.held, self.open, self.following = view, {}, {}, False
        if self.leads():
            yield from self.spread()

    def on_add(self, client, add, now):
        return self.request(client, add.number, add.letter)

    def on_get(self, client, get, now):
        return self.request(client, get.number, "")

    def request(self, client, number, letter):
        if self.leads():
            again = (client, number, letter) in self.log
            self.log.append((client, number, "" if again else letter))
            self.open[len(self.log)] = client, number
            yield from self.spread()
            yield from self.settle()

    def spread(self):
        behind = [b for b in self.view.backups if self.held.get(b, -1) < len(self.log)]
        for backup in behind:
            start = self.held.get(backup, 0)
            yield Send(backup, Entries(self.view.number, start, self.log[start:]))
        if behind and not self.ticking:
            self.ticking = True
            yield Timer(0.4, Resend())

    def on_resend(self, me, resend, now):
        self.ticking = False
        if self.leads():
            yield from self.spread()

    def on_entries(self, primary, sent, now):
        if sent.view == self.view.number:
            if not self.following:
                self.following, self.log = True, []
            self.log += sent.entries[len(self.log) - sent.start :]
            yield Send(primary, Holding(sent.view, len(self.log)))

    def on_holding(self, backup, holding, now):
        if holding.view == self.view.number:
            is_first = backup not in self.held
            self.held[backup] = max(holding.length, self.held.get(backup, 0))
            if is_first and len(self.held) == len(self.view.backups):
                yield Send("monitor", Ready(holding.view))
            yield from self.settle()

    def settle(self):
        for place in list(self.open):
            if all(self.held.get(backup, 0) >= place for backup in self.view.backups):
                client, number = self.open.pop(place)
                yield Send(client, Value(number, "".join(e[2] for e in self.log[:place])))
