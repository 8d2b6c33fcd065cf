"""The primary sends its whole state to all backups for every request, and waits for all."""

from mrlab.labs.backups import Message, Ready, Send, Timer, Value


class Sync(Message):
    view: int
    seq: int
    text: str
    done: dict


class Ack(Message):
    view: int
    seq: int


class Tick(Message):
    view: int


class Server:
    def __init__(self, name):
        self.name, self.text, self.done = name, "", {}
        self.known, self.view, self.stamp = 0, None, (0, 0)
        self.seq, self.acked, self.waiting, self.ready = 0, {}, [], False

    def leading(self):
        return self.view and self.view.number == self.known and self.view.primary == self.name

    def on_view(self, monitor, view, now):
        if view.number < self.known:
            return
        self.known, self.view = view.number, view
        self.waiting, self.ready, self.seq = [], False, 1
        if self.leading():
            self.acked = {backup: 0 for backup in view.backups}
            return self.sync() + self.settle() + [Timer(0.7, Tick(view.number))]

    def sync(self):
        message = Sync(self.known, self.seq, self.text, self.done)
        return [Send(b, message) for b, seq in self.acked.items() if seq < self.seq]

    def settle(self):
        safe = min(self.acked.values(), default=self.seq)
        out = [send for seq, send in self.waiting if seq <= safe]
        self.waiting = [(seq, send) for seq, send in self.waiting if seq > safe]
        if safe >= 1 and not self.ready:
            self.ready = True
            out.append(Send("monitor", Ready(self.known)))
        return out

    def on_tick(self, sender, tick, now):
        if self.leading() and tick.view == self.known and not self.ready:
            return self.sync() + [Timer(0.7, tick)]

    def serve(self, client, number):
        self.seq += 1
        self.waiting.append((self.seq, Send(client, Value(number, self.text))))
        return self.sync() + self.settle()

    def on_add(self, client, add, now):
        if not self.leading():
            return
        if add.number > self.done.get(client, 0):
            self.done[client] = add.number
            self.text += add.letter
        return self.serve(client, add.number)

    def on_get(self, client, get, now):
        if self.leading():
            return self.serve(client, get.number)

    def on_sync(self, primary, sync, now):
        if sync.view < self.known:
            return
        self.known = sync.view
        if (sync.view, sync.seq) > self.stamp:
            self.stamp = (sync.view, sync.seq)
            self.text, self.done = sync.text, dict(sync.done)
        return Send(primary, Ack(sync.view, sync.seq))

    def on_ack(self, backup, ack, now):
        if self.leading() and ack.view == self.known:
            self.acked[backup] = max(self.acked[backup], ack.seq)
            return self.settle()
