"""Raise the version first. An old primary that stores it is harmless, and needs no wait."""

from mrlab.labs.leases import Found, Lease, Message, Send, Store, Timer


class Look(Message):
    version: int


class Fence:
    def __init__(self, log, servers):
        self.log, self.has = log, dict.fromkeys(servers, log.version)
        self.threats = {}  # server, or None for any -> until when it may act as the primary
        self.lease, self.round, self.clients, self.listening = None, None, set(), 0

    def on_restart(self, now):
        self.threats[None], self.listening = now + 60, now + 6

    def replicas(self):
        return [server for server in self.has if self.has[server] >= self.log.version]

    def on_heartbeat(self, server, heartbeat, now):
        self.has[server] = heartbeat.version
        if heartbeat.renew and self.lease and 0 < self.threats.get(server, 0) - now < 40:
            return self.extend(now)
        return None

    def extend(self, now):
        self.threats[self.lease.primary] = now + 60
        return [
            Send(self.lease.primary, Lease(self.lease.version, self.lease.secondaries, now + 60))
        ]

    def on_lookup(self, client, lookup, now):
        lease = self.lease
        if lease and lookup.failed != lease.version and now < self.threats[lease.primary]:
            return Send(client, lease)
        self.lease = None
        self.clients.add(client)
        return None if self.round or now < self.listening else self.offer(self.replicas())

    def offer(self, servers):
        self.round = (self.log.offered + 10, sorted(servers), set()) if servers else None
        if not self.round:
            return []
        return [Timer(1.5, Look(self.round[0])), *(Send(s, Store(self.round[0])) for s in servers)]

    def on_look(self, me, look, now):
        return self.offer(self.round[2]) if self.round and self.round[0] == look.version else None

    def on_stored(self, server, stored, now):
        if not self.round or stored.version != self.round[0]:
            return None
        version, asked, answered = self.round
        answered.add(server)
        self.has[server] = version
        self.threats.pop(server, None)
        if len(answered) < len(asked):
            return None
        self.round = None
        self.log.commit(version)
        if any(now < until for until in self.threats.values()):
            return None
        primary = asked.pop(version // 10 % len(asked))
        self.lease, clients, self.clients = (
            Found(version, primary, tuple(asked)),
            self.clients,
            set(),
        )
        return self.extend(now) + [Send(client, self.lease) for client in clients]
