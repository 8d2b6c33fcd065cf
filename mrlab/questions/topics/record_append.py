"""Lesson 10: record append."""

from collections.abc import Callable
from typing import NamedTuple

from mrlab.gfs import Client, FileSystem
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft, believing, in_any_part
from mrlab.questions.prose import table
from mrlab.questions.question import GfsAndStart
from mrlab.questions.storage import PATH, events, file_of


def record_offsets(dice: Dice) -> Draft | None:
    size = 4 * dice.between(5, 16)
    length = dice.between(size // 3, size - 3) + size * dice.between(0, 2)
    records, unlucky = dice.several(4, 2, size // 4), dice.between(0, 2)

    def told(
        no_padding: bool = False,
        once: bool = False,
        first: bool = False,
        in_chunk: bool = False,
        ends: bool = False,
    ) -> list[int]:
        end, places = length, []
        for n, record in enumerate(records):
            tries = []
            for _ in range(2 if n == unlucky and not once else 1):
                end += -end % size if end % size + record > size and not no_padding else 0
                tries.append((end % size if in_chunk else end) + record * ends)
                end += record
            places.append(tries[0 if first else -1])
        return places

    if told() == told(no_padding=True):
        return None
    fs = FileSystem(chunkservers=3, chunk_size=size)
    client = file_of(fs, length)
    at, offsets = fs.steps, []
    for n, record in enumerate(records):
        if n == unlucky:
            fs.drop(step=7)
        offsets.append(client.append(PATH, b"ABCD"[n : n + 1] * record))
    if sum(order["action"] == "append" for order in events(fs, "order")) != 5:
        return None  # the reply that was lost was about padding, so there is no duplicate
    names = dict(zip(offsets, "ABCD", strict=True))
    extra = f"{'ABCD'[unlucky]}, the first try"
    return Draft(
        text=[
            f"A GFS file has {length} bytes, and its chunks hold {size} bytes each. A client "
            "appends four records with record append, one after the other.",
            table(["Record", *"ABCD"], [["Bytes", *records]]),
            f"Every replica writes record {'ABCD'[unlucky]}, but the primary's reply is lost. The "
            "client tries again, and that works. Nothing else goes wrong.",
            "Which offset in the file is the client given for each record, from A to D?",
        ],
        form="numbers",
        answer=offsets,
        explanation=[
            "The primary puts each try at the end of the chunk. If it does not fit, the primary "
            "pads the chunk, and the record starts the next one. A retry is a new append.",
            table(
                ["From offset", "Bytes", "What is there"],
                [
                    (
                        r.start,
                        r.end - r.start,
                        names.get(r.start, extra if "dup" in r.why else r.why),
                    )
                    for r in fs.regions(PATH)
                    if r.start >= length
                ],
            ),
        ],
        mistakes=believing(
            told,
            {
                "no_padding": "A record never lies across two chunks. The chunk is padded.",
                "once": "The primary cannot tell a retry from a new record, so it writes it again.",
                "first": "The client never hears of the first try. It gets the retry's offset.",
                "in_chunk": "The offset counts from the start of the file, and not of the chunk.",
                "ends": "The client is told where its record starts, and not where it ends.",
            },
        ),
        source=GfsAndStart(fs, at),
    )


def replica_bytes(dice: Dice) -> Draft:
    fs = FileSystem(chunkservers=3, chunk_size=32)
    client = fs.client()
    client.create(PATH)
    first, *records = (letter * dice.between(1, 3) for letter in "ABCD")
    client.append(PATH, first.encode())
    at, primary = fs.steps, fs.chunks(PATH)[0].primary
    asked, other = dice.shuffled(server for server in fs.chunkservers if server != primary)
    mishaps = [(4, primary), (5, other), (7, client.name), (5, asked), (0, None)]
    losses = dice.shuffled([(5, asked), *dice.sample(mishaps, 2)])
    for record, (step, to) in zip(records, losses, strict=True):
        if step:
            fs.drop(step=step, to=to)
        client.append(PATH, record.encode())
    replicas = fs.chunks(PATH)[0].replicas
    lost = {
        0: "Nothing",
        4: "The client's request to the primary (step 4)",
        5: "The primary's order to {} (step 5)",
        7: "The primary's reply to the client (step 7)",
    }

    def held(
        closed: bool = False,
        filled: bool = False,
        once: bool = False,
        eager: bool = False,
        undone: bool = False,
    ) -> str:
        data = first
        for record, (step, to) in zip(records, losses, strict=True):
            if to == asked:
                data += record if filled else "" if closed else "0" * len(record)
            elif (step > 4 or (step and eager)) and not once:
                data += "0" * len(record) if undone else record
            data += record
        return data

    return Draft(
        text=[
            f"A GFS chunk holds `{first}`, and has plenty of room. Its primary is {primary}. A "
            "client appends three records, one after the other. If a message is lost, the client "
            "tries that record again, and the second try works.",
            table(
                ["Record", "Lost in the first try"],
                [
                    (f"`{record}`", lost[step].format(to))
                    for record, (step, to) in zip(records, losses, strict=True)
                ],
            ),
            f"What does the replica on the secondary {asked} hold at the end? Write 0 for each "
            "byte of a hole.",
        ],
        form="letters",
        answer=replicas[asked],
        explanation=[
            "If step 4 is lost, no replica writes anything. If step 5 is lost, all but one write "
            "the first try. If step 7 is lost, they all write it. Nothing is undone, and the "
            "retry goes at the primary's end of the chunk, on every replica.",
            table(
                ["Replica", "Holds"],
                [
                    (
                        name + " (primary)" * (name == primary),
                        f"`{data.decode()}`".replace("\0", "0"),
                    )
                    for name, data in replicas.items()
                ],
            ),
        ],
        mistakes=believing(
            held,
            {
                "closed": "A secondary writes at the primary's offset, so a miss leaves a hole.",
                "filled": "Nobody fills in what a secondary has missed. Replicas can differ.",
                "once": "A replica cannot tell a retry from a new record, so it keeps both.",
                "eager": "Pushed bytes only wait in memory. Without step 4, nobody writes them.",
                "undone": "A failed try is not wiped out. Its bytes stay where they were written.",
            },
        ),
        source=GfsAndStart(fs, at),
    )


class RegionCase(NamedTuple):
    """`play` starts at the end of the file, and returns the offset of the 4 bytes to label."""

    story: str
    play: Callable[[FileSystem, Client, Client, int], int]
    remark: str


def _in_turn(fs: FileSystem, ann: Client, bob: Client, end: int) -> int:
    ann.write(PATH, end, b"AAAA")
    bob.write(PATH, end, b"BBBB")
    return end


def _overlapping(fs: FileSystem, ann: Client, bob: Client, end: int) -> int:
    calls = [ann.write(PATH, end, b"AAA", wait=False), bob.write(PATH, end + 1, b"BBB", wait=False)]
    for call in calls:
        call.result()
    return end


def _side_by_side(fs: FileSystem, ann: Client, bob: Client, end: int) -> int:
    calls = [ann.write(PATH, end, b"AAAA", wait=False), bob.write(PATH, end + 4, b"BB", wait=False)]
    for call in calls:
        call.result()
    return end


def _given_up(fs: FileSystem, ann: Client, bob: Client, end: int) -> int:
    fs.drop(step=5, to="secondary")
    fs.client(retries=0).write(PATH, end, b"AAAA", wait=False)
    fs.run()
    return end


def _write_again(fs: FileSystem, ann: Client, bob: Client, end: int) -> int:
    fs.drop(step=5, to="secondary")
    ann.write(PATH, end, b"AAAA")
    return end


def _append_again(fs: FileSystem, ann: Client, bob: Client, end: int) -> int:
    fs.drop(step=5, to="secondary")
    return ann.append(PATH, b"AAAA")


def _first_try(fs: FileSystem, ann: Client, bob: Client, end: int) -> int:
    _append_again(fs, ann, bob, end)
    return end


def _append_together(fs: FileSystem, ann: Client, bob: Client, end: int) -> int:
    calls = [ann.append(PATH, b"AAAA", wait=False), bob.append(PATH, b"BBBB", wait=False)]
    return min(call.result() for call in calls)


_MISSED = "A secondary misses the first try, and the second try succeeds."
REGION_CASES = [
    RegionCase(
        "Ann writes these bytes, and succeeds. Later, Bob writes over them all, and succeeds.",
        _in_turn,
        "Writes that come one after the other leave all of the last one.",
    ),
    RegionCase(
        "Ann writes the first three bytes while Bob writes the last three. Both succeed.",
        _overlapping,
        "Writes that overlap at the same time get one order on all replicas, but are mixed.",
    ),
    RegionCase(
        "Ann writes these bytes while Bob writes other bytes of the chunk. Both succeed.",
        _side_by_side,
        "Writes to different bytes do not disturb each other.",
    ),
    RegionCase(
        "Ann writes these bytes. A secondary misses the write, and she gives up.",
        _given_up,
        "A failed write is not undone, so some replicas have it and some do not.",
    ),
    RegionCase(
        f"Ann writes these bytes. {_MISSED}",
        _write_again,
        "A repeated write goes to the same offset, so every replica ends up with it.",
    ),
    RegionCase(
        f"Ann appends a record. {_MISSED} These bytes are at the offset that she is given.",
        _append_again,
        "An append that succeeds is whole on every replica, at the offset that is returned.",
    ),
    RegionCase(
        f"Ann appends a record. {_MISSED} These bytes are where the first try went.",
        _first_try,
        "The failed try of an append stays on some replicas, and is a hole on another.",
    ),
    RegionCase(
        "Ann and Bob append at the same time, and both succeed. These bytes are the first record.",
        _append_together,
        "The primary gives each appended record its own offset, so records are never mixed.",
    ),
]


def regions(dice: Dice) -> Draft:
    cases = dice.sample(REGION_CASES, 5)
    fs = FileSystem(chunkservers=3, chunk_size=64)
    ann, bob = file_of(fs, 2), fs.client()
    at, starts = fs.steps, []
    for case in cases:
        starts.append(case.play(fs, ann, bob, fs.regions(PATH)[-1].end))
    found = fs.regions(PATH)
    labels = [next(r.label for r in found if r.start <= start + 1 < r.end) for start in starts]
    answer, spans = [label[0].upper() for label in labels], [f"{s} to {s + 3}" for s in starts]
    reasons = [
        f"Bytes {span} are {label}{', but not defined' * (label == 'consistent')}. {case.remark}"
        for span, label, case in zip(spans, labels, cases, strict=True)
    ]
    return Draft(
        text=[
            "Each row tells all that has happened to four bytes of a GFS file.",
            table(["Bytes", "What happened"], zip(spans, (c.story for c in cases), strict=True)),
            "Label each row, from the top down. Write D for defined, C for consistent but not "
            "defined, and I for inconsistent.",
        ],
        form="list",
        answer=answer,
        explanation=[
            "Bytes are consistent if all replicas agree on them. They are defined if they also "
            "hold all of what one mutation wrote.",
            "\n".join(f"- {reason}" for reason in reasons),
        ],
        mistakes=[
            (wrong, why)
            for wrong, why in in_any_part(answer, *([(x, why) for x in "DCI"] for why in reasons))
            if sum(a != b for a, b in zip(wrong, answer, strict=True)) <= 3
        ],
        source=GfsAndStart(fs, at),
    )
