"""As in the paper: ask for the lease back or wait it out, raise the version, and then grant."""

from mrlab.labs.leases import Found, Lease, Message, Release, Send, Store, Timer


class RoundOver(Message):
    version: int


class ChunkLeases:
    def __init__(self, log, servers):
        self.log = log
        self.versions = dict.fromkeys(servers, log.version)
        self.found = None  # the newest lease, while it is of use to clients
        self.primary = None
        self.expires = 0  # until then, somebody may hold a lease
        self.offer = None  # the version that is being stored
        self.asked = []

    def on_restart(self, now):
        self.expires = now + 60

    def replicas(self):
        return sorted(s for s, version in self.versions.items() if version >= self.log.version)

    def on_lookup(self, client, lookup, now):
        if now >= self.expires:
            return None if self.offer else self.begin_round(self.replicas())
        if self.found and lookup.failed != self.found.version:
            return Send(client, self.found)
        self.found = None
        return Send(self.primary, Release(self.log.version)) if self.primary else None

    def on_released(self, server, released, now):
        if released.version == self.log.version:
            self.expires = now

    def begin_round(self, servers):
        self.found = self.offer = None
        if not servers:
            return None
        self.offer, self.asked = self.log.offered + 1, servers
        stores = [Send(server, Store(self.offer)) for server in servers]
        return [*stores, Timer(1, RoundOver(self.offer))]

    def stored(self):
        return [server for server in self.asked if self.versions[server] == self.offer]

    def on_stored(self, server, stored, now):
        self.versions[server] = max(self.versions.get(server, 0), stored.version)
        if not self.offer or self.stored() != self.asked:
            return None
        self.log.commit(self.offer)
        self.primary, *secondaries = self.asked
        self.found, self.offer = Found(self.offer, self.primary, secondaries), None
        return self.grant(now)

    def on_round_over(self, me, over, now):
        # A silent server may have stored the version, so go round again without it.
        return self.begin_round(self.stored()) if over.version == self.offer else None

    def grant(self, now):
        self.expires = now + 60
        return Send(self.primary, Lease(self.found.version, self.found.secondaries, self.expires))

    def on_heartbeat(self, server, heartbeat, now):
        self.versions[server] = heartbeat.version
        is_running = self.found and server == self.primary and now < self.expires
        return self.grant(now) if heartbeat.renew and is_running else None
