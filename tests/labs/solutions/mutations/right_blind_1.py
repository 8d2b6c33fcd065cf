"""Pipelined. Secondaries hold changes back for order, and skip a gap after 0.5 s."""

from mrlab.labs.mutations import Applied, Change, Full, Message, Retry, Send, Timer, Written


class Gap(Message):
    version: int
    serial: int


class ChunkReplica:
    def __init__(self, name, disk):
        self.name, self.disk = name, disk
        self.lease, self.serial, self.pending = None, 0, {}
        self.version, self.next, self.held = 0, 1, {}

    def on_lease(self, master, lease, now):
        if self.lease is None or lease.version > self.lease.version:
            self.serial = 0
        if self.lease is None or lease.version >= self.lease.version:
            self.lease = lease

    def leading(self, now):
        return self.lease and now < self.lease.expires and self.lease.version == self.disk.version

    def on_write(self, client, write, now):
        return self.start(client, write.push, write.offset, False, now)

    def on_append(self, client, append, now):
        padding = self.disk.length + append.length > self.disk.chunk_size
        return self.start(client, append.push, self.disk.length, padding, now)

    def start(self, client, push, offset, padding, now):
        if not self.leading(now):
            return Send(client, Retry(push))
        change = Change(self.lease.version, self.serial + 1, push, offset, padding)
        if not self.disk.apply(change):
            return Send(client, Retry(push))
        self.serial += 1
        answer = Full(push) if padding else Written(push, offset)
        if not self.lease.secondaries:
            return Send(client, answer)
        self.pending[change.version, change.serial] = client, answer, set(self.lease.secondaries)
        return [Send(secondary, change) for secondary in self.lease.secondaries]

    def on_applied(self, secondary, applied, now):
        key = applied.version, applied.serial
        if key not in self.pending:
            return
        client, answer, missing = self.pending[key]
        if not applied.ok:
            del self.pending[key]
            return Send(client, Retry(answer.push))
        missing.discard(secondary)
        if not missing:
            del self.pending[key]
            return Send(client, answer)

    def on_change(self, primary, change, now):
        if change.version != self.disk.version:
            return Send(primary, Applied(change.version, change.serial, False))
        if change.version != self.version:
            self.version, self.next, self.held = change.version, 1, {}
        if change.serial < self.next:
            return Send(primary, Applied(change.version, change.serial, False))
        self.held[change.serial] = primary, change
        out = self.drain()
        if change.serial in self.held:
            out.append(Timer(0.5, Gap(change.version, change.serial)))
        return out

    def drain(self):
        out = []
        while self.next in self.held:
            primary, change = self.held.pop(self.next)
            self.next += 1
            harmful = change.padding and change.offset < self.disk.length
            ok = change.version == self.disk.version and not harmful and self.disk.apply(change)
            out.append(Send(primary, Applied(change.version, change.serial, ok)))
        return out

    def on_gap(self, sender, gap, now):
        out = []
        while gap.version == self.version and gap.serial in self.held:
            self.next = min(self.held)
            out += self.drain()
        return out
