"""Chain replication: a request goes from each server to the next, and the last one answers."""

from mrlab.labs.backups import Message, Ready, Send, Value


class Pass(Message):
    view: int
    adds: tuple
    client: str | None
    number: int


class Through(Message):
    view: int


class Link:
    def __init__(self, name):
        self.name, self.adds, self.adds_view = name, (), 0

    def on_view(self, monitor, view, now):
        self.view, self.chain = view.number, [view.primary, *view.backups]
        return self.enter(None, 0)

    def on_add(self, client, add, now):
        entry = (client, add.number, add.letter)
        if self.chain[0] == self.name and entry not in self.adds:
            self.adds += (entry,)
        return self.enter(client, add.number)

    def on_get(self, client, get, now):
        return self.enter(client, get.number)

    def enter(self, client, number):
        if self.chain[0] != self.name:
            return []
        return self.onward(Pass(self.view, self.adds, client, number))

    def on_pass(self, earlier, passed, now):
        if passed.view != self.view:
            return []
        if (passed.view, len(passed.adds)) > (self.adds_view, len(self.adds)):
            self.adds_view, self.adds = passed.view, passed.adds
        return self.onward(passed)

    def onward(self, passed):
        if self.name != self.chain[-1]:
            return [Send(self.chain[self.chain.index(self.name) + 1], passed)]
        text = "".join(letter for _, _, letter in passed.adds)
        answer = [Send(passed.client, Value(passed.number, text))] if passed.client else []
        return answer + [Send(self.chain[0], Through(self.view))] * (len(self.chain) > 1)

    def on_through(self, tail, through, now):
        return Send("monitor", Ready(through.view))
