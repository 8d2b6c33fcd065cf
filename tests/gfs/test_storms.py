"""Clusters of every shape under a hail of faults, judged only by what clients can see."""

import random

import pytest

from mrlab import MrlabError, gfs


def fault(fs, chance):
    node = chance.choice([*fs.chunkservers, *fs.racks, "master"])
    chance.choice(
        [
            lambda: fs.crash(node),
            lambda: fs.restart(node),
            lambda: fs.restart(node),
            lambda: fs.isolate(node, only_from=chance.choice([None, "master", "client-0"])),
            lambda: fs.heal(),
            lambda: fs.drop(times=chance.randint(1, 3)),
            lambda: fs.delay(chance.choice([0.3, 2, 9, 70]), times=chance.randint(1, 3)),
            lambda: fs.delay(chance.choice([6, 30]), label="heartbeat", times=3),
            lambda: fs.add_chunkserver(),
        ]
    )()


def storm(seed):
    chance = random.Random(seed)
    servers = chance.randint(1, 7)
    fs = gfs.FileSystem(
        chunkservers=servers,
        racks=chance.randint(1, 3),
        replicas=chance.randint(1, min(4, servers)),
        chunk_size=16,
        seed=seed,
    )
    clients = [fs.client(chain=chain) for chain in (True, True, False)]
    clients[0].create("/log")
    appends = []
    for n in range(20):
        record, client = bytes([65 + n]) * chance.randint(1, 4), chance.choice(clients)
        appends.append((record, client.append("/log", record, wait=False)))
        if chance.random() < 0.15:
            client.snapshot("/log", f"/copy/{n}", wait=False)
        for _ in range(chance.randrange(25)):
            fs.step() if not all(op.done for op in fs.operations) else fs.advance(1)
        if chance.random() < 0.7:
            fault(fs, chance)
    fs.heal()
    for node in ["master", *fs.chunkservers]:
        fs.restart(node)
    fs.run()
    fs.advance(200)
    return fs, appends


@pytest.mark.parametrize("seed", range(20))
def test_with_every_disk_back_each_acknowledged_record_is_at_its_offset(seed):
    fs, appends = storm(seed)
    views = [fs.client().read("/log", replica=n) for n in range(4)]
    for record, append in appends:
        try:
            offset = append.result()
        except MrlabError:
            continue
        assert {view[offset : offset + len(record)] for view in views} == {record}
    assert fs.violations() == []
