"""Each kind of question, worked out from its text alone, as a student would. It uses no mrlab."""

import re
import zlib
from collections import Counter
from itertools import product
from math import inf


def rows(text):
    """The cells of a question's table, without its head."""
    return cells(text)[1:]


def cells(text):
    lines = [line for line in text.splitlines() if line.startswith("| ") and "---" not in line]
    return [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]


def numbers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def given(pattern, text):
    """What stands for each # (a number) and each @ (a word) in the pattern."""
    pattern = re.escape(pattern).replace(r"\#", r"(\d+)").replace("@", r"([\w-]+)")
    found = [int(x) if x.isdigit() else x for x in re.search(pattern, text).groups()]
    return found if len(found) > 1 else found[0]


def items(cell):
    return [] if cell == "none" else cell.split(", ")


def code(text):
    names = {}
    exec(re.search(r"(?s)```python(.*?)```", text)[1], names)
    return names


def grouped(pairs):
    keys = sorted({key for key, _ in pairs})
    return {key: [value for other, value in pairs if other == key] for key in keys}


def mapped(text, records):
    return [pair for record in records for pair in code(text)["mapper"](*record)]


def reduced(text, pairs, role="reducer"):
    return [pair for group in grouped(pairs).items() for pair in code(text)[role](*group)]


def desk_total(text):
    forms = [form.split() for _, stack in rows(text) for form in items(stack)]
    desk = given("Desk # sorts", text)
    mine = [(city, int(people)) for city, people in forms if (city[0] > "L") == desk]
    return [sum(people) for people in grouped(mine).values()]


def clerks_finish(text):
    free = [0] * given("has # clerks", text)
    for minutes in rows(text)[0][1:]:
        free[free.index(min(free))] += int(minutes)
    return max(free) + max(given("Desk 0 takes # minutes, and desk 1 takes #", text))


def job_output(text):
    sales = [(0, (shop, item, int(price))) for shop, item, price in rows(text)]
    return [value for _, value in reduced(text, mapped(text, sales))]


def calls_and_pairs(text):
    pairs = mapped(text, rows(text))
    return [len(rows(text)), len(pairs), len(grouped(pairs))]


def which_reducer(text):
    assert all(int(row[3]) == zlib.crc32(row[1].encode()) for row in rows(text))
    return [int(row[3]) % given("and # reduce", text) for row in rows(text)]


def part_file(text):
    partitions, wanted = given("has # reduce", text), given("file of reduce-#", text)
    words = grouped(mapped(text, rows(text)))
    return [word for word in words if code(text)["partitioner"](word, partitions) == wanted]


def pairs_shuffled(text):
    return len({(task, word) for task, line in rows(text) for word in line.split()})


def safe_combiner(text):
    def is_safe(combiner, reducer):
        combine, reduce = eval(f"lambda v: list({combiner})"), eval(f"lambda v: {reducer}")
        for values in map(list, product([-3, 1, 7, 14], repeat=4)):
            for cut in (1, 2):
                a, b = values[:cut], values[cut:]
                both = combine(a) + combine(b)
                if any(reduce(v) != reduce(values) for v in (both, combine(both), a + combine(b))):
                    return False
        return True

    return {name for name, *job in rows(text) if is_safe(*job)}


def combiner_result(text):
    sent = []
    for _, split in rows(text):
        readings = [(0, (reading[:3], int(reading[4:]))) for reading in items(split)]
        sent += reduced(text, mapped(text, readings), "combiner")
    return dict(reduced(text, sent))[given("write for @?", text)]


def salted_load(text):
    partitions, salts = given("has # reduce", text), given("among # salts", text)
    counts, before, after = numbers(" ".join(rows(text)[0])), Counter(), Counter()
    for key, count in enumerate(counts):
        before[key % partitions] += count
        shares = salts if count == max(counts) else 1
        for salt in range(shares):
            after[(key + salt) % partitions] += count // shares
    return [max(before.values()), max(after.values())]


def secondary_sort(text):
    pairs = mapped(text, [(0, (name, int(day), int(t))) for name, day, t in rows(text)])
    assert len(grouped(pairs)) == len(pairs)  # or else the order would be open
    return [day for key, day in sorted(pairs) if key[0] == given("write for @,", text)]


def join_rows(text):
    records = [
        (name, row) for name, held in rows(text) for row in re.findall(r"(\w+), (\w+)", held)
    ]
    pairs = mapped(text, records)
    return [len(pairs), len(reduced(text, pairs))]


def pairs_and_stripes(text):
    pairs, stripes = mapped(text, rows(text)), mapped(text.split("emits stripes")[1], rows(text))
    return [len(pairs), len(grouped(pairs)), len(stripes)]


def shortest_paths(text):
    edges = {node: [edge.split() for edge in items(cell)] for node, cell in rows(text)}

    def cheapest(node, goal, hops):
        onward = [int(cost) + cheapest(to, goal, hops - 1) for to, cost in edges[node] if hops]
        return 0 if node == goal else min(onward, default=inf)

    return [cheapest("A", goal, given("after # rounds", text)) for goal in "BCDEF"]


def pagerank_round(text):
    senders = [(int(rank), items(to) or list("ABCD")) for _, rank, to in rows(text)]
    return [sum(rank / len(to) for rank, to in senders if node in to) for node in "ABCD"]


def tasks_rerun(text):
    [(finished, running)] = [row[1:] for row in rows(text) if row[0] == given("Now @ dies", text)]
    on_its_disk = [task for task in items(finished) if "map" in task and "map-only" not in text]
    return {*on_its_disk, *items(running)}


def end_after_failure(text):
    waiting, seconds = given("has # map tasks of # s", text)
    death, timeout = given("At # s,", text), given("notices # s later", text)
    noticed, free = death + timeout, [0, 0]
    lost = death // seconds + 1
    assert waiting >= 3 * lost  # so the dead worker was given every one of those
    for ready in [0] * (waiting - lost) + [noticed] * lost:
        free = sorted([max(free[0], ready) + seconds, free[1]])
    return max(free) + given("reduce tasks of # s", text)


def backup_tasks(text):
    takes, after = [int(row[1]) for row in rows(text)], given("has run for # s", text)

    def end(backups):
        waiting, free, running, now = list(range(given("has # equal", text))), [0, 1, 2], {}, 0
        while True:
            done = [task for w, (task, start) in running.items() if now == start + takes[w]]
            for worker in [w for w in running if running[w][0] in done]:
                del running[worker]
                free.append(worker)
            while waiting and free:
                running[free.pop(0)] = waiting.pop(0), now
            for task, start in list(running.values()):
                alone = [other for other, _ in running.values()].count(task) == 1
                if backups and free and alone and now - start >= after:
                    running[free.pop(0)] = task, now
            if not running:
                return now
            now += 1

    return [end(False), end(True)]


def fair_shares(text):
    jobs = {user: list(map(int, row)) for user, *row in rows(text)}

    def bobs_end(fair):
        left, running, now = {user: job[1] for user, job in jobs.items()}, [], 0
        while left["Bob"]:
            running = [(user, end) for user, end in running if end > now]
            while len(running) < 4 and (
                ready := [u for u in jobs if left[u] and jobs[u][0] <= now]
            ):
                held = Counter(user for user, _ in running)
                user = min(ready, key=held.__getitem__) if fair else ready[0]
                running.append((user, now + jobs[user][2]))
                left[user] -= 1
            now += 1
        return max(end for user, end in running if user == "Bob")

    return [bobs_end(False), bobs_end(True)]


def chunks_read(text):
    size, (length, offset) = given("chunks of #", text), given("reads # bytes, from offset #", text)
    assert offset + length <= given("file has # bytes", text)
    chunks = Counter(byte // size for byte in range(offset, offset + length))
    return [min(chunks), offset % size, len(chunks), chunks[max(chunks)]]


def replica_read(text):
    dead, rack = given("chunkserver-# has just", text), given("client in rack-#", text)
    rot = given("chunk # has rotted on chunkserver-#", text)
    chosen = []
    for index, holders, _ in rows(text):
        good = [s for s in numbers(holders) if s != dead and [int(index), s] != rot]
        [server] = [s for s in good if s % 2 == rack] or good
        chosen.append(server)
    return chosen


def lease_wait(text):
    promises = [
        int(time) for time, what in rows(text) if re.search("grants|extends|restarts", what)
    ]
    assert max(promises) + 60 > int(rows(text)[-1][0])
    return max(promises) + given("runs for # s", text)


def record_offsets(text):
    end, size = given("has # bytes, and its chunks hold #", text)
    offsets = {}
    for name, length in list(zip(*cells(text), strict=True))[1:]:
        for _ in range(1 + (name == given("writes record @,", text))):
            while end // size != (end + int(length) - 1) // size:
                end += 1
            offsets[name], end = end, end + int(length)
    return list(offsets.values())


def replica_bytes(text):
    data, asked = given("holds `@`", text), given("the secondary @ hold", text)
    for record, lost in rows(text):
        if asked in lost:
            data += "0" * len(record)
        elif "step 5" in lost or "step 7" in lost:
            data += record
        data += record
    return data


def regions(text):
    def table_1(story):
        if "gives up" in story or "where the first try went" in story:
            return "I"
        return "C" if "while" in story and "other bytes" not in story else "D"

    return [table_1(story) for _, story in rows(text)]


def repair_order(text):
    dead, deleted = given("chunkservers # and # are", text), given("chunk # was deleted", text)
    copies = [
        (int(chunk) == deleted, have, int(chunk))
        for chunk, holders in rows(text)
        for have in range(len(set(numbers(holders)) - set(dead)), 3)
    ]
    return [chunk for *_, chunk in sorted(copies)]


def checksum_blocks(text):
    block = given("block of # bytes", text)
    bad = {offset // block for offset in given("offsets # and #", text)}
    reads = {name: range(int(start), int(start) + int(n)) for name, start, n in rows(text)}
    return {name for name, read in reads.items() if any(byte // block in bad for byte in read)}


def snapshot_copies(text):
    chunks, size, replicas = given("has # full chunks of # bytes, with #", text)
    writes = [range(int(start), int(start) + int(n)) for _, start, n in rows(text)]
    assert all(write.stop <= chunks * size for write in writes)
    return (chunks + len({byte // size for write in writes for byte in write})) * size * replicas


def split_lines(text):
    counts, offset = [0] * given("file's # chunks", text), 0
    for length in rows(text)[0][1:]:
        counts[offset // given("hold # bytes", text)] += 1
        offset += int(length)
    return counts


def streaming_bug(text):
    lines = sorted(f"{word}\t{count}\n" for word, count in list(zip(*cells(text), strict=True))[1:])
    return [total for _, total in code(text)["total_up"](lines)]
