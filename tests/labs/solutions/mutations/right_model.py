"""Relay each change at once. A secondary refuses one that comes after a later one."""

from mrlab.labs.mutations import Applied, Change, Full, Retry, Send, Written


class ChunkReplica:
    def __init__(self, name, disk):
        self.disk = disk
        self.lease = None
        self.serial = 0  # as primary: the last that was given out
        self.waiting = {}  # (version, serial) -> client, change, and who has yet to apply it
        self.last = (0, 0)  # as secondary: the newest (version, serial) that has come

    def on_lease(self, master, lease, now):
        self.lease = lease

    def on_write(self, client, write, now):
        return self.start(client, write.push, write.offset, False, now)

    def on_append(self, client, append, now):
        padding = self.disk.length + append.length > self.disk.chunk_size
        return self.start(client, append.push, self.disk.length, padding, now)

    def start(self, client, push, offset, padding, now):
        lease = self.lease
        if lease is None or now >= lease.expires or lease.version != self.disk.version:
            return Send(client, Retry(push))
        self.serial += 1
        change = Change(lease.version, self.serial, push, offset, padding)
        if not self.disk.apply(change):
            return Send(client, Retry(push))
        if not lease.secondaries:
            return self.success(client, change)
        self.waiting[change.version, change.serial] = client, change, set(lease.secondaries)
        return [Send(secondary, change) for secondary in lease.secondaries]

    def on_change(self, primary, change, now):
        number = (change.version, change.serial)
        ok = change.version == self.disk.version and number > self.last
        if ok:
            self.last = number
            ok = self.disk.apply(change)
        return Send(primary, Applied(change.version, change.serial, ok))

    def on_applied(self, secondary, applied, now):
        number = (applied.version, applied.serial)
        if number not in self.waiting:
            return None
        client, change, missing = self.waiting[number]
        missing.discard(secondary)
        if applied.ok and missing:
            return None
        del self.waiting[number]
        return self.success(client, change) if applied.ok else Send(client, Retry(change.push))

    def success(self, client, change):
        answer = Full(change.push) if change.padding else Written(change.push, change.offset)
        return Send(client, answer)
