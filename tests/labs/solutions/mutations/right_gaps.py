"""A secondary holds back a change that comes early, and gives up on a gap after half a second."""

from collections import Counter

from mrlab.labs.mutations import Applied, Change, Full, Message, Retry, Send, Timer, Written


class GiveUp(Message):
    version: int
    serial: int


class Patient:
    def __init__(self, name, disk):
        self.disk, self.lease, self.version = disk, None, None

    def refresh(self):
        if self.version != self.disk.version:
            self.version, self.next = self.disk.version, 1
            self.early, self.asked, self.votes = {}, {}, Counter()

    def on_lease(self, master, lease, now):
        self.lease = lease

    def on_write(self, client, write, now):
        yield from self.number(client, now, write.push, write.offset)

    def on_append(self, client, append, now):
        room = self.disk.chunk_size - self.disk.length
        yield from self.number(client, now, append.push, self.disk.length, append.length > room)

    def number(self, client, now, *what):
        self.refresh()
        change, lease = Change(self.version, self.next, *what), self.lease
        leads = lease and lease.version == self.version and now < lease.expires
        if not leads or not self.disk.apply(change):
            yield Send(client, Retry(change.push))
            return
        self.next += 1
        self.asked[change.serial] = client, change
        for secondary in lease.secondaries:
            yield Send(secondary, change)
        yield from self.count(change.serial)

    def on_applied(self, secondary, applied, now):
        if applied.version == self.version and applied.ok:
            self.votes[applied.serial] += 1
            yield from self.count(applied.serial)

    def count(self, serial):
        if self.votes[serial] == len(self.lease.secondaries) and self.lease.version == self.version:
            client, change = self.asked.pop(serial)
            done = Written(change.push, change.offset)
            yield Send(client, Full(change.push) if change.padding else done)

    def on_change(self, primary, change, now):
        self.refresh()
        if change.version == self.version and change.serial >= self.next:
            self.early[change.serial] = primary, change
            if change.serial > self.next:
                yield Timer(0.5, GiveUp(change.version, change.serial))
            yield from self.catch_up(0)

    def on_give_up(self, me, give_up, now):
        self.refresh()
        if give_up.version == self.version:
            yield from self.catch_up(give_up.serial)

    def catch_up(self, at_least):
        while self.next in self.early or self.next <= at_least:
            if self.next in self.early:
                primary, change = self.early.pop(self.next)
                yield Send(primary, Applied(change.version, change.serial, self.disk.apply(change)))
            self.next += 1
