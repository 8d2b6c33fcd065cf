"""Which records to try the job on, when there are too many to run it dozens of times."""

import math
import random
from dataclasses import dataclass
from itertools import islice
from typing import Any

from mrlab.checking.plans import Record
from mrlab.inputs import Source
from mrlab.shipping import dumps

_PLACES = 8  # how many parts of the input a sample is drawn from
_MOST_RECORDS = 40_000
_MOST_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Pool:
    """As much of the input as is worth reading, split by split."""

    splits: list[list[Record]]
    total: int  # records in the whole input
    uses: list[Any]  # the user's classes that the records name

    def __len__(self) -> int:
        return sum(map(len, self.splits))

    def sample(self, size: int, seed: int) -> list[Record]:
        """About `size` records, in order. A small split, such as one side of a join, gives all."""
        chance, shares, left = random.Random(seed), {}, size
        by_length = sorted(range(len(self.splits)), key=lambda i: len(self.splits[i]))
        for done, i in enumerate(by_length):
            shares[i] = min(len(self.splits[i]), math.ceil(left / (len(by_length) - done)))
            left -= shares[i]
        return [r for i, split in enumerate(self.splits) for r in _draw(split, shares[i], chance)]


def read_pool(source: Source) -> Pool:
    splits = source.split(_PLACES)
    total, size = sum(split.records for split in splits), sum(split.size for split in splits)
    share = min(1, _MOST_RECORDS / max(total, 1), _MOST_BYTES / max(size, 1))
    pool, everything, uses = [], True, dict[Any, None]()
    for split in splits:
        most = None if share == 1 else max(1, int(split.records * share))
        pool.append([dumps(pair, uses) for pair in islice(split.read(), most)])
        everything = everything and (most is None or len(pool[-1]) < most)
    return Pool(pool, sum(map(len, pool)) if everything else total, list(uses))


def _draw(records: list[Record], size: int, chance: random.Random) -> list[Record]:
    # A bug needs records that meet in one reducer call. In sorted data those are neighbours, and
    # in other data they are anywhere, so half of the sample is a run and half is scattered.
    run = (size + 1) // 2
    scattered = sorted(chance.sample(range(run, len(records)), size - run))
    return records[:run] + [records[i] for i in scattered]
