"""Chance that comes out the same on every machine, and in every version of Python."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")

WORDS = (
    *("ant", "bee", "cat", "cow", "dog", "elk", "fox", "hen", "owl", "pig", "rat", "yak"),
    *("bear", "crab", "deer", "frog", "goat", "lion", "wolf"),
    *("camel", "horse", "mouse", "otter", "sheep", "tiger", "zebra"),
    *("badger", "monkey", "rabbit", "turtle"),
)


class Dice:
    """Python promises only that `random()` will never change, so all the rest is built on it."""

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed.encode("utf-8", "surrogatepass")).random

    def between(self, low: int, high: int) -> int:
        """Both ends can come up."""
        return low + int(self._random() * (high - low + 1))

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def pick(self, items: Sequence[T]) -> T:
        return items[self.between(0, len(items) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def sample(self, items: Iterable[T], count: int) -> list[T]:
        return self.shuffled(items)[:count]
