"""Timers. Waits every lease out. Commits a version only if all who were asked stored it."""

from mrlab.labs.leases import Found, Lease, Message, Send, Store, Timer


class RoundOver(Message):
    version: int


class WaitsItOut:
    def __init__(self, log, servers):
        self.log, self.current = log, sorted(servers)
        self.group, self.expires, self.doomed = None, 0, False
        self.round, self.asked, self.got, self.waiting = None, [], [], []

    def replicas(self):
        return list(self.current)

    def on_restart(self, now):
        self.expires = now + 60

    def found(self):
        return Found(self.log.version, self.group[0], tuple(self.group[1:]))

    def on_lookup(self, client, lookup, now):
        if self.group and lookup.failed == self.log.version:
            self.doomed = True
        if now < self.expires:
            if self.group and not self.doomed:
                return Send(client, self.found())
            return
        if client not in self.waiting:
            self.waiting.append(client)
        if self.round is None and self.current:
            return self.begin(self.current)

    def begin(self, servers):
        self.group = None
        self.round = self.log.offered + 1
        self.asked, self.got = list(servers), []
        return [Send(s, Store(self.round)) for s in servers] + [Timer(1, RoundOver(self.round))]

    def on_round_over(self, me, over, now):
        if over.version == self.round:
            self.round = None
            if self.got:
                return self.begin(self.got)

    def on_stored(self, server, stored, now):
        if stored.version != self.round:
            return
        self.got.append(server)
        if len(self.got) == len(self.asked):
            return self.grant(now)

    def grant(self, now):
        self.log.commit(self.round)
        self.group, self.current = sorted(self.got), sorted(self.got)
        self.round, self.doomed = None, False
        self.expires = now + 60
        out = [Send(self.group[0], Lease(self.log.version, tuple(self.group[1:]), self.expires))]
        out += [Send(c, self.found()) for c in self.waiting]
        self.waiting = []
        return out

    def on_heartbeat(self, server, beat, now):
        if beat.version >= self.log.version and server not in self.current:
            self.current.append(server)
        if (
            beat.renew
            and self.group
            and server == self.group[0]
            and not self.doomed
            and now < self.expires
        ):
            self.expires = now + 60
            return Send(server, Lease(self.log.version, tuple(self.group[1:]), self.expires))
