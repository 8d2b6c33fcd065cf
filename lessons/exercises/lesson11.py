"""Lesson 11's exercises: keeping data alive."""

from zlib import crc32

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
            "All three are in one rack, so one power cut takes them all. Racks come first.",
            swap=("(racks.count(rack_of[s]), used[s])", "used[s]"),
        ),
        Mistake(
            "The racks are right. Within them, take the emptiest disk.",
            swap=("(racks.count(rack_of[s]), used[s])", "racks.count(rack_of[s])"),
        ),
        Mistake(
            "With two racks, one has to take a second replica. Prefer an unused rack, but don't "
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
    used = {"a1": 10, "a2": 20, "a3": 30, "b1": 70, "b2": 40, "c1": 90, "c2": 80}
    for racks, wanted in [("abc", ["a1", "b2", "c2"]), ("ab", ["a1", "a2", "b2"])]:
        rack_of = {server: server[0] for server in used if server[0] in racks}
        disks = {server: used[server] for server in rack_of}
        what = f"For the disks `{disks}`, where the letter is the rack, the choice"
        expect(what, sorted(place(rack_of, disks)), wanted)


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
    good, rotten, changed = b"Ann is owed 100.", b"Ann is owed #00.", b"Bob is owed 100."
    got = overwrite(good, crc32(good), 0, b"Bob")
    expect(f"Writing `b'Bob'` over the healthy `{good}`", got, (changed, crc32(changed)))
    got = overwrite(rotten, crc32(good), 0, b"Bob")
    require(
        got is None,
        f"The block `{good}` has rotted to `{rotten}`. Writing `b'Bob'` over it gives `{got}`.",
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
    cases = {(1, 16, 3): 12.5, (16, 16, 3): 66.7, (16, 16, 2): 100, (50, 90, 3): 125}
    for case, wanted in cases.items():
        expect(f"`write_limit{case}`, to one decimal place,", round(write_limit(*case), 1), wanted)
