"""One mutation at a time from a queue, with own messages and a high-water mark."""

from mrlab.labs.mutations import Change, Full, Message, Retry, Send, Timer, Written


class Do(Message):
    version: int
    serial: int
    push: str
    offset: int
    padding: bool


class Did(Message):
    serial: int
    version: int
    ok: bool


class GiveUp(Message):
    serial: int


class OneAtATime:
    def __init__(self, name, disk):
        self.disk, self.lease, self.queue, self.job = disk, None, [], None
        self.serial, self.mark = 0, (0, 0)

    def on_lease(self, master, lease, now):
        if self.lease is None or lease.version >= self.lease.version:
            self.lease = lease

    def leading(self, now):
        return self.lease and now < self.lease.expires and self.lease.version == self.disk.version

    def on_write(self, client, write, now):
        yield from self.take(client, write.push, write.offset, write.length, now)

    def on_append(self, client, append, now):
        yield from self.take(client, append.push, None, append.length, now)

    def take(self, client, push, offset, length, now):
        if not self.leading(now):
            yield Send(client, Retry(push))
            return
        self.queue.append((client, push, offset, length))
        yield from self.work(now)

    def work(self, now):
        while self.queue and self.job is None:
            client, push, offset, length = self.queue.pop(0)
            if not self.leading(now):  # again: time has passed
                yield Send(client, Retry(push))
                continue
            padding = offset is None and self.disk.length + length > self.disk.chunk_size
            offset = self.disk.length if offset is None else offset
            self.serial += 1
            fields = self.lease.version, self.serial, push, offset, padding
            answer = Full(push) if padding else Written(push, offset)
            if not self.disk.apply(Change(*fields)):
                yield Send(client, Retry(push))
            elif not self.lease.secondaries:
                yield Send(client, answer)
            else:
                self.job = client, answer, list(self.lease.secondaries), self.lease.version
                for secondary in self.lease.secondaries:
                    yield Send(secondary, Do(*fields))
                yield Timer(0.6, GiveUp(self.serial))

    def finish(self, ok, now):
        client, answer = self.job[:2]
        self.job = None
        yield Send(client, answer if ok else Retry(answer.push))
        yield from self.work(now)

    def on_did(self, secondary, did, now):
        if self.job and (did.version, did.serial) == (self.job[3], self.serial):
            self.job[2].remove(secondary)
            if not did.ok or not self.job[2]:
                yield from self.finish(did.ok, now)

    def on_give_up(self, sender, timer, now):
        if self.job and timer.serial == self.serial:
            yield from self.finish(False, now)

    def on_do(self, primary, do, now):
        ok = do.version == self.disk.version and (do.version, do.serial) > self.mark
        if ok:
            self.mark = do.version, do.serial
            ok = not (do.padding and do.offset < self.disk.length)
        if ok:
            ok = self.disk.apply(Change(do.version, do.serial, do.push, do.offset, do.padding))
        yield Send(primary, Did(do.serial, do.version, ok))
