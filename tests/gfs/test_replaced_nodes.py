"""Another chunkserver or lease class is judged by what it does, whatever it says of itself."""

from dataclasses import replace

import pytest

from mrlab import gfs
from mrlab.gfs import messages
from mrlab.gfs.chunkserver import Chunkserver
from mrlab.gfs.extras.explorer import random_faults
from mrlab.gfs.master.leases import Leases
from mrlab.gfs.master.master import Master
from mrlab.gfs.system.world import NodeClasses
from mrlab.network.messages import Done
from mrlab.network.node import Refused
from tests.gfs.helpers import PATH, cluster, contents, events, secondaries


@pytest.fixture
def use(monkeypatch):
    return lambda **classes: monkeypatch.setattr(gfs.FileSystem, "_classes", NodeClasses(**classes))


def broken(fs):
    return {violation.invariant for violation in fs.violations()}


class SaysNothing(Chunkserver):
    def note(self, *_, **__):
        pass

    def tell(self, receiver, message, says="", **options):
        return super().tell(receiver, message, **options)


class TalksNonsense(Chunkserver):
    def note(self, kind, happening, /, **details):
        wrong = {"serial": 1, "offset": 99, "version": 7, "expires": 1e9}
        super().note(kind, happening, **details | wrong)


class RelaysFirst(SaysNothing):
    """Also right: the secondaries are told before the primary's own disk is written."""

    def on_mutate(self, request, packet):
        lease = self.lease_on(request.handle)
        if not lease or lease.version != request.version:
            raise Refused("not_primary", "no")
        self.used.add(request.handle)
        replica = self.replica(request.handle, request.version)
        mutation = self.order(request, replica, packet.sender)
        relayed = [self.relay(mutation, secondary) for secondary in lease.secondaries]
        self.apply(replica, mutation)
        if set((yield from self.gather(relayed))) - {Done()}:
            raise Refused("replica_failed", "no")
        self.reply(packet, messages.Mutated(mutation))


@pytest.mark.parametrize("chunkserver", [SaysNothing, TalksNonsense, RelaysFirst])
def test_a_right_chunkserver_is_not_accused(use, chunkserver):
    use(chunkserver=chunkserver)
    for seed in range(8):
        assert gfs.play(random_faults(seed, 200), seed=seed).violations() == [], f"seed {seed}"


def test_a_chunkserver_that_says_nothing_can_be_looked_at_broken_and_forked(use):
    use(chunkserver=SaysNothing)
    fs, client = cluster(b"data")
    fs.inject([gfs.Fault("crash", "secondary")])
    fs.run()
    assert events(fs, "crash")
    assert contents(fs) == [b"data"] * 3
    fs.anomalies()
    twin = fs.fork()
    twin.client().append(PATH, b"more")
    assert contents(twin) == [b"datamore"] * 3
    assert not events(twin, "order")
    assert client.read(PATH) == b"data"


class NeverRelays(Chunkserver):
    """Its notes, and its word to the client, are those of a right primary."""

    def relay(self, mutation, secondary):
        return self.clock.event().succeed(Done())


class ReportsAnotherOffset(Chunkserver):
    def reply(self, to, message, says="", **options):
        if isinstance(message, messages.Mutated):
            mutation = message.mutation
            message = messages.Mutated(replace(mutation, offset=mutation.offset + 1))
        super().reply(to, message, says, **options)


class LosesTheLastByte(Chunkserver):
    def on_push(self, push, packet):
        yield from super().on_push(push, packet)
        self.pushed[push.push] = push.data[:-1]


class OnlyPretendsToWrite(Chunkserver):
    def apply(self, replica, mutation):
        replica.serial = mutation.serial
        self.note("apply", "writes it", handle=mutation.handle, push=mutation.push)


@pytest.mark.parametrize(
    "liar", [NeverRelays, ReportsAnotherOffset, LosesTheLastByte, OnlyPretendsToWrite]
)
def test_a_lying_primary_is_caught(use, liar):
    use(chunkserver=liar)
    fs, client = cluster()
    client.append(PATH, b"AAAA")
    assert 6 in broken(fs)
    client.write(PATH, 8, b"BBBB")
    assert 5 in broken(fs)


def test_a_primary_that_passes_off_a_write_as_padding_is_caught(use):
    class Pads(Chunkserver):
        def order(self, *arguments):
            return replace(super().order(*arguments), action="padding")

    use(chunkserver=Pads)
    fs, _ = cluster(b"data")
    assert broken(fs) == {5}


def test_a_primary_that_extends_its_own_lease_is_caught(use):
    class Clings(Chunkserver):
        def hold(self, lease, kind, news):
            super().hold(replace(lease, expires=lease.expires + 1000), kind, news)

    use(chunkserver=Clings)
    fs, _ = cluster(b"data")
    fs.isolate(fs.chunks(PATH)[0].primary, only_from="master")
    fs.advance(10)
    late = fs.client()
    late.write(PATH, 0, b"soon")
    assert broken(fs) == set()
    fs.advance(55)  # the lease is over, and the client still has it in its cache
    late.write(PATH, 0, b"late")
    assert 1 in broken(fs)


def test_another_lease_class_is_used_after_a_restart_too(use):
    class NeverWaits(Leases):
        def end(self, handle):
            yield from self.revoke(handle)

    class Hasty(Master):
        leases_class = NeverWaits

    use(master=Hasty)
    fs, _ = cluster(b"data")
    fs.isolate(fs.chunks(PATH)[0].primary)
    others = secondaries(fs)
    fs.restart("master")
    fs.client().write(PATH, 0, b"new!")
    assert fs.chunks(PATH)[0].primary in others
    assert broken(fs) == {1}
