"""No timers, and no lease is ever asked back. Leases are short, and a bad one just runs out."""

from mrlab.labs.leases import Found, Lease, Send, Store

TERM = 25


class Patient:
    def __init__(self, log, servers):
        self.log, self.good = log, set(servers)
        self.state, self.until = "idle", 0

    def on_restart(self, now):
        self.state, self.until = "waiting", now + TERM

    def replicas(self):
        return self.good

    def on_heartbeat(self, server, heartbeat, now):
        if heartbeat.version >= self.log.version:
            self.good.add(server)
        if heartbeat.renew and self.state == "leased" and now < self.until:
            self.until = now + TERM
            yield Send(self.group[0], Lease(self.log.version, self.group[1:], self.until))

    def on_lookup(self, client, lookup, now):
        if now >= self.until:
            answered = self.state == "storing" and self.stored
            self.group = sorted(answered or self.good, reverse=True)
            self.state, self.until, self.stored = "storing", now + 1, set()
            self.version, self.clients = self.log.offered + 1, []
            yield from (Send(server, Store(self.version)) for server in self.group)
        if self.state in ("storing", "granting"):
            self.clients.append(client)
        elif self.state == "leased" and lookup.failed == self.version:
            self.state = "waiting"
        elif self.state == "leased":
            yield Send(client, Found(self.version, self.group[0], self.group[1:]))

    def on_stored(self, server, stored, now):
        if self.state == "storing" and stored.version == self.version:
            self.stored.add(server)
            if len(self.stored) == len(self.group):
                self.log.commit(self.version)
                self.good, self.state, self.until = set(self.group), "granting", now + TERM
                yield Send(self.group[0], Lease(self.version, self.group[1:], self.until))

    def on_accepted(self, server, accepted, now):
        if self.state == "granting" and accepted.version == self.version:
            self.state = "leased"
            for client in self.clients:
                yield Send(client, Found(self.version, server, self.group[1:]))
