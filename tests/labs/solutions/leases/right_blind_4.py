"""No timers. 25 s leases, Release and Accepted. Fresh heartbeats pick the group."""

from mrlab.labs.leases import Found, Lease, Release, Send, Store

TERM = 25


class StateMachine:
    def __init__(self, log, servers):
        self.log = log
        self.has = {s: log.version for s in servers}
        self.heard = {}
        self.state, self.v, self.members, self.until, self.since = "idle", None, [], 0, 0
        self.clients = []

    def replicas(self):
        return sorted(s for s, v in self.has.items() if v >= self.log.version)

    def on_restart(self, now):
        self.until = now + TERM

    def lease(self, now):
        self.until = now + TERM
        return Send(self.members[0], Lease(self.v, tuple(self.members[1:]), self.until))

    def step(self, now):
        for s in self.has:
            self.heard.setdefault(s, now)
        if self.state in ("offered", "live", "revoking") and now >= self.until:
            self.state = "idle"
        if self.state == "storing" and now > self.since + 3:
            self.state = "idle"
        if self.state == "idle" and self.clients and now >= self.until:
            members = [s for s in self.replicas() if now - self.heard[s] < 8]
            if members:
                self.state, self.v, self.members, self.since = (
                    "storing",
                    self.log.offered + 1,
                    members,
                    now,
                )
                for s in members:
                    yield Send(s, Store(self.v))
        elif self.state == "storing" and all(self.has[s] == self.v for s in self.members):
            self.log.commit(self.v)
            self.state = "offered"
            yield self.lease(now)
        elif self.state == "live":
            clients, self.clients = self.clients, []
            for c in clients:
                yield Send(c, Found(self.v, self.members[0], tuple(self.members[1:])))

    def on_lookup(self, client, lookup, now):
        if client not in self.clients:
            self.clients.append(client)
        if self.state in ("live", "revoking") and lookup.failed == self.v:
            self.state = "revoking"
            yield Send(self.members[0], Release(self.v))
        yield from self.step(now)

    def on_stored(self, server, stored, now):
        self.has[server] = max(self.has.get(server, 0), stored.version)
        yield from self.step(now)

    def on_accepted(self, server, accepted, now):
        if self.state == "offered" and accepted.version == self.v:
            self.state = "live"
        yield from self.step(now)

    def on_released(self, server, released, now):
        if self.state == "revoking" and released.version == self.v:
            self.state, self.until = "idle", now
        yield from self.step(now)

    def on_heartbeat(self, server, beat, now):
        self.has[server], self.heard[server] = beat.version, now
        if self.state == "live" and beat.renew and server == self.members[0] and now < self.until:
            yield self.lease(now)
        yield from self.step(now)
