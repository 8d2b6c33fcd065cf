"""Ten faulty jobs and ten correct ones, written without reading `check`'s source."""

import heapq
import itertools
import math
import random
import statistics
import time
import uuid
from collections import Counter

import mrlab
from mrlab import Job

chance = random.Random(7)
SHOPS = ["north", "south", "east", "west", "harbour"]
ITEMS = ["tea", "jam", "rye", "oil", "figs", "salt", "rice", "cod"]
SALES = [
    (n, (chance.choice(SHOPS), chance.choice(ITEMS), chance.randrange(1, 60))) for n in range(300)
]
JOBS: dict[str, dict[str, Job]] = {"faulty": {}, "correct": {}}


def by_shop(key, sale):
    yield sale[0], sale[2]


def items_by_shop(key, sale):
    yield sale[0], sale[1]


def total(key, amounts):
    yield key, sum(amounts)


def median(key, amounts):
    yield key, statistics.median(amounts)


def spread(key, amounts):
    amounts = list(amounts)
    yield key, max(amounts) - min(amounts)


def with_fee(key, amounts):
    yield key, sum(amounts) + 5


def best_seller(shop, items):
    yield shop, Counter(items).most_common(1)[0][0]


def best_seller_by_name(shop, items):
    counts = Counter(items)
    yield shop, min(counts, key=lambda item: (-counts[item], item))


def stock_list(shop, items):
    yield shop, ",".join(set(items))


def sorted_stock_list(shop, items):
    yield shop, ",".join(sorted(set(items)))


def receipt(key, sale):
    yield uuid.uuid4().hex, sale[2]


def sampled_by_key(key, sale):
    if random.Random(key).random() < 0.5:
        yield sale[0], sale[2]


class FirstSight:
    def __init__(self):
        self.seen = set()

    def __call__(self, key, sale):
        if sale[:2] not in self.seen:
            self.seen.add(sale[:2])
            yield sale[0], 1


class Tally:
    def __init__(self):
        self.totals = Counter()

    def __call__(self, key, sale):
        self.totals[sale[0]] += sale[2]

    def close(self):
        yield from self.totals.items()


class Numbering:
    def __init__(self):
        self.numbers = itertools.count()

    def __call__(self, item, amounts):
        yield item, next(self.numbers)


class BestShopOnly(Tally):
    def close(self):
        yield from self.totals.most_common(1)


def by_shop_and_amount(key, sale):
    yield (sale[0], sale[2]), sale[2]


def cheapest(key, amounts):
    yield key[0], next(iter(amounts))


def top_three(key, amounts):
    for amount in heapq.nlargest(3, amounts):
        yield key, amount


def sorted_top_three(key, amounts):
    yield key, heapq.nlargest(3, amounts)


def moments(key, sale):
    yield sale[0], (1, sale[2] / 7, (sale[2] / 7) ** 2)


def add_moments(key, triples):
    yield key, tuple(map(sum, zip(*triples, strict=True)))


def deviation(key, triples):
    [(_, (n, first, second))] = add_moments(key, triples)
    yield key, math.sqrt(max(0, second / n - (first / n) ** 2) + 1)


def basket(key, sale):
    yield sale[0], {sale[1]}


def union(key, sets):
    yield key, set().union(*sets)


def shop_of(key):
    return key[0]


def on_shop(key, partitions):
    return SHOPS.index(key[0]) % partitions


JOBS["faulty"] = {
    "a median of medians": Job(by_shop, median, combiner=median),
    "a range of ranges": Job(by_shop, spread, combiner=spread),
    "a fee added in the combiner too": Job(by_shop, with_fee, combiner=with_fee),
    "ties broken by arrival": Job(items_by_shop, best_seller),
    "a set joined into text": Job(items_by_shop, stock_list),
    "random receipt numbers": Job(receipt, total),
    "duplicates dropped in the mapper": Job(FirstSight, total),
    "ids numbered by each reducer": Job(by_shop, Numbering),
    "only each mapper's best shop sent": Job(BestShopOnly, total),
    "grouped by shop, hashed on the whole key": Job(
        by_shop_and_amount, cheapest, group_key=shop_of
    ),
}
JOBS["correct"] = {
    "a median": Job(by_shop, median),
    "a fee added once": Job(by_shop, with_fee, combiner=total),
    "ties broken by name": Job(items_by_shop, best_seller_by_name),
    "a sorted set joined into text": Job(items_by_shop, sorted_stock_list),
    "a sample seeded by the key": Job(sampled_by_key, total, combiner=total),
    "totals kept in the mapper": Job(Tally, total),
    "the top three, combined": Job(by_shop, sorted_top_three, combiner=top_three),
    "a deviation from float moments": Job(moments, deviation, combiner=add_moments),
    "a union of sets": Job(basket, union, combiner=union),
    "a secondary sort": Job(by_shop_and_amount, cheapest, group_key=shop_of, partitioner=on_shop),
}

if __name__ == "__main__":
    for truth, jobs in JOBS.items():
        for name, job in jobs.items():
            began = time.perf_counter()
            report = mrlab.check(job, SALES)
            faults = [f"{each.kind} ({len(each.example)} records)" for each in report.findings]
            found = ", ".join(faults + [f"only a note: {note.kind}" for note in report.notes])
            print(f"{truth:<8}{name:<42}{time.perf_counter() - began:4.1f} s  {found or 'ok'}")
