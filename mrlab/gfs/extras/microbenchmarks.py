"""The paper's three micro-benchmarks (§6.1), played through the protocol with sizes only.

As in the paper, 16 chunkservers share one switch and the clients another, with 1 Gbps between.
"""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from mrlab.display import short
from mrlab.errors import MrlabError, whole_number
from mrlab.gfs.replica import Blank
from mrlab.gfs.settings import CHUNK_SIZE, MB
from mrlab.gfs.system.calls import Client, Operation
from mrlab.gfs.system.checks import one_of
from mrlab.gfs.system.filesystem import SizesOnly
from mrlab.gfs.system.rows import Rows
from mrlab.network.links import LINK_RATE, SWITCH_RATE

CHUNKSERVERS = 16
REPLICAS = 3
CHUNKS_TO_READ = 64
MOST_CLIENTS = 32
ONE_MB: Any = Blank(2**20)
LIMITS = {
    "read": SWITCH_RATE,  # all bytes cross the link between the switches
    "write": CHUNKSERVERS * LINK_RATE / REPLICAS,  # each byte enters three chunkservers
    "append": LINK_RATE,  # each byte enters the servers of the last chunk
}


class Rate(NamedTuple):
    clients: int
    mb_a_second: float
    network_limit: float


def throughput(
    test: str,
    *,
    clients: int | Iterable[int] = (1, 2, 4, 8, 16),
    megabytes: int = 64,
    congestion: bool = True,
    seed: int = 0,
) -> Rows[Rate]:
    """The total rate at which clients "read", "write" or "append", `megabytes` each.

    They read 4 MB at random places, write 1 MB at a time to files of their own, or append 1 MB
    records to one file. Each row has `clients`, `mb_a_second` and `network_limit`.
    A link loses speed when transfers meet on it. With `congestion=False` they only take turns.
    """
    one_of("a test", test, LIMITS)
    whole_number("megabytes", megabytes, least=4)
    seed = whole_number("seed", seed, least=0)
    if congestion not in (True, False):
        raise MrlabError(f"congestion must be True or False, but it is {short(congestion)}.")
    counts = list(clients) if isinstance(clients, Iterable) else [clients]
    if not counts:
        raise MrlabError("clients is empty, so there is nothing to measure. Try clients=[1, 16].")
    if any(whole_number("clients", count, least=1) > MOST_CLIENTS for count in counts):
        raise MrlabError(f"The test bed takes up to {MOST_CLIENTS} clients. Ask for fewer.")
    rates = []
    for n in counts:
        limit = min(n * LINK_RATE, LIMITS[test])
        rates.append(Rate(n, _rate(test, n, megabytes, congestion, seed) / MB, limit / MB))
    return Rows(rates, f"Throughput of {test}s{'' if congestion else ', with no congestion'}")


def _rate(test: str, clients: int, megabytes: int, congestion: bool, seed: int) -> float:
    fs = SizesOnly(chunkservers=CHUNKSERVERS, racks=1, seed=seed)
    loader = fs.client()
    loader.create("/shared")
    for chunk in range(CHUNKS_TO_READ if test == "read" else 0):
        loader.write("/shared", (chunk + 1) * CHUNK_SIZE - 1, b"!")  # its last byte makes it full
    team = [fs.client() for _ in range(clients)]
    for client in team:
        client.create(f"/{client.name}")
    if congestion:
        fs._world.network.links.allow_congestion()
    chance, started = random.Random(seed), fs.now
    programs = [_program(test, client, megabytes, chance) for client in team]
    running = {program: next(program) for program in programs}
    moved = 0
    while running:
        fs._world.next_moment()
        for program, operation in list(running.items()):
            if operation.done:
                with suppress(MrlabError):  # in a great crowd, a call may give up and move nothing
                    result = operation.result()
                    moved += len(result) if test == "read" else len(ONE_MB)
                if following := next(program, None):
                    running[program] = following
                else:
                    del running[program]
    return moved / (fs.now - started)


def _program(
    test: str, client: Client, megabytes: int, chance: random.Random
) -> Iterator[Operation]:
    """One client's calls. Each is made when the last has ended."""
    if test == "read":
        region = 4 * len(ONE_MB)
        for _ in range(megabytes // 4):
            offset = region * chance.randrange(CHUNKS_TO_READ * CHUNK_SIZE // region)
            yield client.read("/shared", offset, region, wait=False)
    elif test == "write":
        for n in range(megabytes):
            yield client.write(f"/{client.name}", n * len(ONE_MB), ONE_MB, wait=False)
    else:
        for _ in range(megabytes):
            yield client.append("/shared", ONE_MB, wait=False)
