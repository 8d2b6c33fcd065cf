"""Where a job's output goes when it has no `output=`: a private folder that lives with the run.

It commits as a `PartFolder` does, by rename. Nobody exchanges these files, so they are pickles,
and can hold any value.
"""

import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import cloudpickle

from mrlab.contract import Pair
from mrlab.display import short
from mrlab.errors import JobError
from mrlab.tasks.shipping import can_pickle
from mrlab.tasks.spills import BLOCK_BYTES, weight


class ScratchFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)

    def write(self, attempt_name: str, pairs: Iterable[Pair]) -> None:
        pairs = iter(pairs)
        with self.draft(attempt_name).open("wb") as file:
            for first in pairs:
                block = [first, *islice(pairs, BLOCK_BYTES // weight(first))]
                file.write(_pickled(block))

    def commit(self, attempt_name: str, index: int) -> None:
        os.replace(self.draft(attempt_name), self.part(index))

    def discard(self, attempt_name: str) -> None:
        with suppress(OSError):
            self.draft(attempt_name).unlink()

    def has(self, index: int) -> bool:
        return self.part(index).is_file()

    def read(self, index: int) -> Iterator[Pair]:
        with self.part(index).open("rb") as file:
            while file.peek(1):
                yield from zip(*pickle.load(file), strict=True)

    def draft(self, attempt_name: str) -> Path:
        return Path(self.path, f"{attempt_name}.draft")

    def part(self, index: int) -> Path:
        return Path(self.path, f"part-{index:05d}.pickle")


def _pickled(block: list[Pair]) -> bytes:
    try:  # two flat lists pickle faster than a tuple for each pair
        return cloudpickle.dumps(([key for key, _ in block], [value for _, value in block]))
    except Exception as error:
        raise unsendable(next((p for p in block if not can_pickle(p)), block[0]), error) from None


def unsendable(pair: Pair, error: Exception) -> JobError:
    if isinstance(error, JobError):
        return error
    return JobError(
        f"The pair {short(pair, 120)} cannot leave its worker, because it cannot be pickled "
        f"({error}). Emit plain data, such as text, numbers, tuples, lists and dicts. Turn a "
        "generator or a dict's keys() into a list first."
    )
