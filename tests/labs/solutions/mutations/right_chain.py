"""One mutation at a time, down a chain of the secondaries. The primary writes its own disk last."""

from mrlab.labs.mutations import Append, Change, Full, Message, Retry, Send, Timer, Written


class Hop(Message):
    change: Change
    route: list


class Overdue(Message):
    serial: int


class OneAtATime:
    def __init__(self, name, disk):
        self.name, self.disk = name, disk
        self.lease, self.queue, self.current = None, [], None
        self.serial, self.newest = 0, (0, 0)

    def on_lease(self, master, lease, now):
        self.lease = lease

    def leads(self, now):
        return self.lease and now < self.lease.expires and self.lease.version == self.disk.version

    def on_write(self, client, request, now):
        if not self.leads(now):
            return Send(client, Retry(request.push))
        self.queue.append((client, request))
        return self.take_next(now)

    on_append = on_write

    def take_next(self, now):
        if self.current or not self.queue:
            return []
        client, request = self.queue.pop(0)
        if not self.leads(now):
            return [Send(client, Retry(request.push)), *self.take_next(now)]
        self.serial += 1
        offset = self.disk.length if isinstance(request, Append) else request.offset
        overflows = offset + request.length > self.disk.chunk_size
        change = Change(self.lease.version, self.serial, request.push, offset, overflows)
        self.current = client, change
        if not self.lease.secondaries:
            return self.finish(self.write(change), now)
        first, *rest = self.lease.secondaries
        return [Send(first, Hop(change, [*rest, self.name])), Timer(0.7, Overdue(self.serial))]

    def write(self, change):
        if change.version != self.disk.version or (change.version, change.serial) <= self.newest:
            return False
        self.newest = change.version, change.serial
        return self.disk.apply(change)

    def on_hop(self, sender, hop, now):
        if hop.route:
            return [Send(hop.route[0], Hop(hop.change, hop.route[1:]))] * self.write(hop.change)
        is_awaited = self.current and self.current[1] == hop.change
        return self.finish(self.write(hop.change), now) if is_awaited else []

    def on_overdue(self, me, overdue, now):
        is_stuck = self.current and self.serial == overdue.serial
        return self.finish(False, now) if is_stuck else []

    def finish(self, ok, now):
        (client, change), self.current = self.current, None
        done = Full(change.push) if change.padding else Written(change.push, change.offset)
        return [Send(client, done if ok else Retry(change.push)), *self.take_next(now)]
