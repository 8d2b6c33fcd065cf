"""60 s leases. Rounds of Store shrink to those that answer. It waits out a silent primary."""

from mrlab.labs.leases import Found, Lease, Message, Send, Store, Timer


class RoundOver(Message):
    version: int


class ChunkLeases:
    def __init__(self, log, servers):
        self.log, self.current = log, set(servers)
        self.found, self.holder, self.until = None, None, 0.0
        self.offer, self.asked, self.stored = None, set(), set()
        self.hold, self.clients = False, set()

    def replicas(self):
        return sorted(self.current)

    def on_restart(self, now):
        self.until, self.hold = now + 60, True

    def on_lookup(self, client, lookup, now):
        if self.found and now < self.until and lookup.failed != self.found.version:
            return Send(client, self.found)
        self.found = None
        self.clients.add(client)
        if self.offer is None and self.current and not (self.hold and now < self.until):
            return self.round(self.current)

    def round(self, servers):
        self.offer = self.log.offered + 1
        self.asked, self.stored = set(servers), set()
        stores = [Send(server, Store(self.offer)) for server in sorted(servers)]
        return stores + [Timer(1.5, RoundOver(self.offer))]

    def on_round_over(self, sender, over, now):
        if over.version == self.offer:
            if self.stored:
                return self.round(self.stored)
            self.offer = None

    def on_stored(self, server, stored, now):
        if stored.version != self.offer:
            return
        if server == self.holder:
            self.until = 0.0
        self.stored.add(server)
        if self.stored == self.asked:
            return self.grant(now)

    def grant(self, now):
        version, self.offer = self.offer, None
        self.hold = now < self.until
        if self.hold:
            return
        self.log.commit(version)
        self.current = set(self.stored)
        self.holder, *rest = sorted(self.stored)
        self.found, self.until = Found(version, self.holder, tuple(rest)), now + 60
        clients, self.clients = sorted(self.clients), set()
        lease = Send(self.holder, Lease(version, tuple(rest), self.until))
        return [lease] + [Send(client, self.found) for client in clients]

    def on_heartbeat(self, server, heartbeat, now):
        if heartbeat.version >= self.log.version:
            self.current.add(server)
        found = self.found
        if found and heartbeat.renew and server == self.holder:
            if heartbeat.version == found.version:
                self.until = now + 60
                return Send(server, Lease(found.version, found.secondaries, now + 60))
