"""Lesson 11's exercises: keeping data alive."""

from itertools import combinations, product
from zlib import crc32

from .cases import for_all, generated, near
from .checker import Mistake, exercise, expect, require

# What each prediction says afterwards. In the notebook it would give the answer away.
WHY = {
    "one_by_one": "Every chunk is back to three replicas before the next server dies.",
    "unread_rot": "A checksum tells you nothing until you read the block and compare. The master "
    "believes that it has three good replicas, and it has two.",
    "restart": "There is one thing that the log doesn't hold.",
    "shadow": "The first client has cached a primary whose lease still runs. The reader gets "
    "locations from the shadow. Only the master can name a primary or change the metadata.",
    "append_limit": "Every record goes to the file's last chunk, so every byte must enter the "
    "same three servers, each through its one link.",
}


def _servers(chance, size):
    racks = chance.choice([["A", "B", "C"], ["A", "B"], ["A"], ["A", "B", "C", "D"], [0, 1, 2]])
    disks = chance.choice([range(0, 100, 10), [0, 0.1, 0.15, 0.5, 0.9], [0, 70, 900, 10**7]])
    names = chance.sample("pqrstuvw", chance.randint(3, 4 + size // 3))
    return [(name, chance.choice(racks), chance.choice(disks)) for name in names]


def _best_placements(servers):
    """Of all sets of three, those on the most racks, and then on the emptiest disks."""

    def cost(three):
        return -len({rack for _, rack, _ in three}), sorted(used for _, _, used in three)

    least = min(map(cost, combinations(servers, 3)))
    best = (three for three in combinations(servers, 3) if cost(three) == least)
    return sorted(sorted(name for name, _, _ in three) for three in best)


@exercise(
    hints=[
        "Change what `min` compares. A tuple lets one thing matter first, and another break ties.",
        "`racks = [rack_of[server] for server in chosen]` lists the racks used so far, and "
        "`racks.count(rack_of[server])` is how many replicas a server's rack has.",
    ],
    solution="""
        def place(rack_of, used):
            chosen = []
            for _ in range(3):
                racks = [rack_of[server] for server in chosen]
                others = [server for server in rack_of if server not in chosen]
                chosen.append(min(others, key=lambda s: (racks.count(rack_of[s]), used[s])))
            return chosen
    """,
    mistakes=[
        Mistake(
            "Replicas share a rack when they need not, so one power cut takes both. Racks come "
            "first.",
            swap=("(racks.count(rack_of[s]), used[s])", "used[s]"),
        ),
        Mistake(
            "The racks are right. Within them, take the emptiest disk.",
            swap=("(racks.count(rack_of[s]), used[s])", "racks.count(rack_of[s])"),
        ),
        Mistake(
            "With fewer than three racks, one has to take a second replica. Prefer an unused "
            "rack, but don't "
            "insist on one.",
            swap=("server not in chosen", "rack_of[server] not in racks"),
        ),
        Mistake(
            "One server has two replicas, and they would die together.",
            swap=(" if server not in chosen", ""),
        ),
    ],
    praise="The master chooses in much the same way when it replaces a lost replica.",
)
def place(place):
    @for_all(generated(_servers, 200), note="Each server is `(name, rack, used)`.")
    def _(servers):
        if len(servers) < 3:
            return
        rack_of = {name: rack for name, rack, _ in servers}
        used = {name: full for name, _, full in reversed(servers)}
        right, got = _best_placements(servers), sorted(place(rack_of, used))
        expect("The choice", got, got if got in right else right[0])


def _writes(chance, size):
    block = chance.choice([b"Ann is owed 100.", b"Ann is owed 100.", b"Ann, Ann and Ann owe 9."])
    data = chance.choice([b"Bob", b"7", b"Ann", b"", b"Z" * len(block)][: 1 + size // 2])
    room = len(block) - len(data)
    return block, chance.choice([0, room, chance.randint(0, room)]), data


@exercise(
    hints=[
        "Suppose that a byte of the block has rotted, outside the part that is being written. Who "
        "could tell, once the block has its new checksum?",
        "Before you change anything, compare `crc32(block)` with `checksum`.",
    ],
    solution="""
        def overwrite(block, checksum, offset, data):
            if crc32(block) != checksum:
                return None
            new = block[:offset] + data + block[offset + len(data) :]
            return new, crc32(new)
    """,
    mistakes=[
        Mistake(
            "The damaged block now has a checksum that matches it, so no read or scan will ever "
            "object.",
            swap=("crc32(block) != checksum", "False"),
        ),
        Mistake(
            "That refuses a healthy block. The old checksum belongs to the old bytes, so compare "
            "it with those, and refuse only if they differ.",
            swap=("!=", "=="),
        ),
        Mistake(
            "The bytes have changed, so they need a new checksum.",
            swap=("new, crc32(new)", "new, checksum"),
        ),
    ],
    praise="GFS verifies the first and last blocks that a write touches. Those in between are "
    "replaced whole, so their old bytes don't matter.",
)
def overwrite(overwrite):
    def written(block, offset, data):
        new = bytearray(block)
        new[offset : offset + len(data)] = data
        return bytes(new), crc32(new)

    cases = list(generated(_writes))

    @for_all(cases)
    def _(block, offset, data):
        got = overwrite(block, crc32(block), offset, data)
        got = tuple(got) if isinstance(got, list) else got
        expect("The block is healthy, so the answer", got, written(block, offset, data))

    @for_all((*case, rot_at) for case in cases for rot_at in (0, 5, 12, len(case[0]) - 1))
    def _(block, offset, data, rot_at):
        rotten = block[:rot_at] + b"#" + block[rot_at + 1 :]
        got = overwrite(rotten, crc32(block), offset, data)
        is_harmless = len(data) == len(block) and got == written(block, offset, data)
        require(
            got is None or is_harmless,
            f"The block has rotted to `{rotten}`, so the answer should be `None`. It is `{got}`.",
        )


@exercise(
    hints=[
        "A byte leaves its client once, and crosses between the switches once. The chain does the "
        "rest, on the servers' side.",
        "The servers can take in `12.5 * servers` in all, and each byte of a file uses that up "
        "`replicas` times.",
    ],
    solution="""
        def write_limit(clients, servers, replicas):
            return min(12.5 * clients, 125, 12.5 * servers / replicas)
    """,
    mistakes=[
        Mistake(
            "That is the limit for reads. A byte that is written must enter several servers.",
            swap=(" / replicas", ""),
        ),
        Mistake(
            "Thanks to the chain, a client sends each byte only once.",
            swap=("12.5 * clients", "12.5 * clients / replicas"),
        ),
        Mistake(
            "A byte crosses between the switches only once. The chain copies it on the far side.",
            swap=(" 125,", " 125 / replicas,"),
        ),
        Mistake(
            "With this many machines, the link between the switches is the narrowest.",
            swap=(" 125,", ""),
        ),
    ],
    praise="For the paper's cluster that is 67 MB a second. Three replicas cost you in speed as "
    "well as in disks.",
)
def write_limit(write_limit):
    cases = product([16, 1, 4, 9, 10, 11, 50], [16, 3, 4, 7, 30, 90], [3, 2, 1, 5])

    @for_all(case for case in cases if case[1] >= case[2])
    def _(clients, servers, replicas):
        # The seconds for which one MB of a file keeps each kind of link busy.
        busiest = max(1 / clients / 12.5, 1 / 125, replicas / servers / 12.5)
        wanted = round(1 / busiest, 10)
        expect("The limit", near(write_limit(clients, servers, replicas), wanted), wanted)
