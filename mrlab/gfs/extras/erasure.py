"""After GFS: Reed-Solomon stripes, which outlast three copies in half the space."""

import math
import random
from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

from reedsolo import RSCodec

from mrlab.display import plural
from mrlab.errors import MrlabError, whole_number
from mrlab.gfs.system.checks import checked_data
from mrlab.gfs.system.rows import Rows

MOST_BYTES = 100_000  # the arithmetic is pure Python
MOST_FRAGMENTS = 32
MOST_PATTERNS = 300


class Stripe:
    """`data` cut into `pieces`, plus `parity` more fragments. Any `pieces` of them give it back.

    With one piece, the fragments are plain copies.

    >>> stripe = Stripe(b"any six of nine will do", pieces=6, parity=3)
    >>> stripe.lose(0, 4, 7)
    >>> stripe.read()
    b'any six of nine will do'
    """

    def __init__(self, data: bytes, *, pieces: int = 6, parity: int = 3) -> None:
        self._pieces = whole_number("pieces", pieces, least=1)
        self._parity = whole_number("parity", parity, least=1)
        self._length = len(checked_data(data))
        if not 0 < self._length <= MOST_BYTES or pieces + parity > MOST_FRAGMENTS:
            raise MrlabError(
                f"A stripe takes 1 to {MOST_BYTES:,} bytes in at most {MOST_FRAGMENTS} fragments, "
                f"not {self._length:,} in {pieces + parity}. Use a sample, or fewer fragments."
            )
        size = -(-self._length // pieces)
        padded = bytes(data).ljust(size * pieces, b"\0")
        fragments = [padded[n * size : (n + 1) * size] for n in range(pieces)]
        if pieces == 1:
            fragments *= 1 + parity
        else:  # one codeword runs across all fragments, a byte in each
            fragments = _transpose(map(RSCodec(parity).encode, _transpose(fragments)))
        self._fragments: list[bytes | None] = list(fragments)

    @property
    def fragments(self) -> list[bytes | None]:
        """What each server holds: the pieces, then the parity. A lost fragment is None."""
        return list(self._fragments)

    def lose(self, *numbers: int) -> None:
        """Destroy these fragments."""
        last = len(self._fragments) - 1
        for number in numbers:
            if whole_number("A fragment's number", number, least=0) > last:
                raise MrlabError(f"There is no fragment {number}. Choose from 0 to {last}.")
        self._fragments = [None if n in numbers else f for n, f in enumerate(self._fragments)]

    def read(self) -> bytes:
        """The data, decoded from the fragments that are left."""
        return b"".join(self._rebuild(self._fetch())[: self._pieces])[: self._length]

    def repair(self) -> int:
        """Rebuild the lost fragments. Returns how many bytes had to be fetched for it."""
        if None not in self._fragments:
            return 0
        fetched = self._fetch()
        self._fragments = list(self._rebuild(fetched))
        return sum(map(len, fetched.values()))

    def _fetch(self) -> dict[int, bytes]:
        left = [(n, fragment) for n, fragment in enumerate(self._fragments) if fragment]
        if len(left) < self._pieces:
            raise MrlabError(
                f"The data is lost: it takes {plural(self._pieces, 'fragment')}, and there are "
                f"only {len(left)}. More parity, or repairing sooner, would have saved it."
            )
        return dict(left[: self._pieces])

    def _rebuild(self, fetched: dict[int, bytes]) -> list[bytes]:
        numbers, sample = range(len(self._fragments)), next(iter(fetched.values()))
        if self._pieces == 1:
            return [sample for _ in numbers]
        codec, missing = RSCodec(self._parity), [n for n in numbers if n not in fetched]
        words = _transpose(fetched.get(n, bytes(len(sample))) for n in numbers)
        return _transpose(codec.decode(word, erase_pos=list(missing))[1] for word in words)

    def __repr__(self) -> str:
        lost = self._fragments.count(None)
        return f"<Stripe: {plural(self._pieces, 'piece')} and {self._parity} parity, {lost} lost>"


def _transpose(rows: Iterable[bytes]) -> list[bytes]:
    return [bytes(column) for column in zip(*rows, strict=True)]


class Scheme(NamedTuple):
    scheme: str
    space: float
    losses_survived: int
    read_per_byte_repaired: float


def compare_storage(*, codes: Iterable[tuple[int, int]] = ((6, 3), (10, 4))) -> Rows[Scheme]:
    """Three copies beside each (pieces, parity) code, measured by storing, losing and repairing."""
    try:
        pairs = [(1, 2), *((pieces, parity) for pieces, parity in codes)]
    except (TypeError, ValueError):
        raise MrlabError("codes is a list of (pieces, parity), such as [(6, 3)].") from None
    return Rows((_measure(*pair) for pair in pairs), "Copies and codes")


def _measure(pieces: int, parity: int) -> Scheme:
    data = random.Random(0).randbytes(2 * whole_number("pieces", pieces, least=1))
    stripe = Stripe(data, pieces=pieces, parity=parity)
    sizes = [len(fragment or b"") for fragment in stripe.fragments]

    def survives(lost: Iterable[int]) -> bool:
        damaged = Stripe(data, pieces=pieces, parity=parity)
        damaged.lose(*lost)
        try:
            return damaged.read() == data
        except MrlabError:
            return False

    losses = 0
    while all(map(survives, _patterns(len(sizes), losses + 1))):
        losses += 1
    stripe.lose(0)
    name = f"{len(sizes)} copies" if pieces == 1 else f"Reed-Solomon ({pieces}, {parity})"
    return Scheme(name, sum(sizes) / len(data), losses, stripe.repair() / sizes[0])


def _patterns(fragments: int, losses: int) -> Iterable[Iterable[int]]:
    """Every way to lose so many fragments; a sample, if there are too many ways."""
    if math.comb(fragments, losses) <= MOST_PATTERNS:
        return combinations(range(fragments), losses)
    chance = random.Random(losses)
    return (chance.sample(range(fragments), losses) for _ in range(MOST_PATTERNS))
