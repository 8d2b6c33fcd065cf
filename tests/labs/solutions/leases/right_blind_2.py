"""18 s leases, always renewed. No timers. Heartbeats pick the group, and Release ends a lease."""

from mrlab.labs.leases import Found, Lease, Release, Send, Store

TERM = 18


class ShortLeases:
    def __init__(self, log, servers):
        self.log, self.heard = log, dict.fromkeys(servers)
        self.state, self.until, self.since = "idle", 0.0, 0.0
        self.version, self.group, self.missing, self.clients = None, [], [], []

    def replicas(self):
        return sorted(self.heard)

    def on_restart(self, now):
        self.until = now + TERM

    def lease(self, now):
        self.until = now + TERM
        return Send(self.group[0], Lease(self.version, tuple(self.group[1:]), self.until))

    def answer(self):
        while self.clients:
            yield Send(self.clients.pop(), Found(self.version, self.group[0], self.group[1:]))

    def on_lookup(self, client, lookup, now):
        if client not in self.clients:
            self.clients.append(client)
        if self.state == "running" and now < self.until and lookup.failed != self.version:
            yield from self.answer()
        elif self.state in ("storing", "granting") and now < self.since + 1.5:
            return
        elif now >= self.until:
            yield from self.begin(now)
        elif self.group:
            self.state = "releasing"
            yield Send(self.group[0], Release(self.version))

    def begin(self, now):
        self.heard = {s: now if at is None else at for s, at in self.heard.items()}
        self.group = tuple(sorted(s for s, at in self.heard.items() if now - at < 7))
        self.state, self.since = "storing", now
        self.version, self.missing = self.log.offered + 1, list(self.group)
        for server in self.group:
            yield Send(server, Store(self.version))

    def on_released(self, server, released, now):
        if self.state == "releasing" and released.version == self.version:
            self.until = 0.0
            yield from self.begin(now)

    def on_stored(self, server, stored, now):
        if self.state == "storing" and stored.version == self.version and server in self.missing:
            self.missing.remove(server)
            if not self.missing:
                self.log.commit(self.version)
                self.heard = dict.fromkeys(self.group, now)
                self.state, self.since = "granting", now
                yield self.lease(now)

    def on_accepted(self, server, accepted, now):
        if self.state == "granting" and accepted.version == self.version:
            self.state = "running"
            yield from self.answer()

    def on_heartbeat(self, server, heartbeat, now):
        if heartbeat.version >= self.log.version:
            self.heard[server] = now
        if self.state == "running" and server == self.group[0]:
            yield self.lease(now)
