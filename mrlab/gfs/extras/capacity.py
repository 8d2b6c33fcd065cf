"""After GFS: how far one master goes, and what sharding its metadata buys."""

import math
import numbers
from collections.abc import Iterable
from typing import NamedTuple

from mrlab.display import short
from mrlab.errors import MrlabError, whole_number
from mrlab.gfs.settings import CHUNK_SIZE
from mrlab.gfs.system.rows import Rows

METADATA_BYTES = 64  # the paper's bound, for each file name and for each chunk (§2.6.1)


class Limit(NamedTuple):
    masters: int
    files: int
    petabytes: float
    reading_gb_a_second: float


def master_limits(
    *,
    file_size: float = 1e9,
    memory: float = 16e9,
    requests_a_second: float = 10_000,
    masters: int | Iterable[int] = (1, 10, 100),
) -> Rows[Limit]:
    """The most files and data that masters can track, and the reading that they can direct.

    Sizes are in bytes; `memory` and `requests_a_second` are one master's. Metadata is spread
    evenly over the masters, and a reader asks once for each chunk. Each row has `masters`,
    `files`, `petabytes` and `reading_gb_a_second`.

    >>> master_limits(file_size=1e6, memory=1.28e9, masters=1)[0].files
    10000000
    """
    given = {"file_size": file_size, "memory": memory, "requests_a_second": requests_a_second}
    for name, value in given.items():
        if not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
            raise MrlabError(f"{name} must be a number above 0, but it is {short(value)}.")
    chunks = math.ceil(file_size / CHUNK_SIZE)
    files = int(memory // (METADATA_BYTES * (1 + chunks)))
    reading = requests_a_second * file_size / chunks
    counts = masters if isinstance(masters, Iterable) else [masters]
    limits = (
        Limit(n, n * files, n * files * file_size / 1e15, n * reading / 1e9)
        for n in (whole_number("masters", count, least=1) for count in counts)
    )
    return Rows(limits, f"Limits with files of {file_size / 1e6:,g} MB")
