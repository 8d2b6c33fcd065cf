"""The records that an attempt keeps for people to look at: all in a small run, else a sample."""

from contextlib import suppress
from typing import Any

from mrlab.display import short
from mrlab.errors import JobError
from mrlab.shipping.copying import as_emitted

KEPT_PER_TASK = 5_000  # records and pairs; past this, even a small run keeps only their start
SAMPLED_PER_TASK = 30
VALUES_SHOWN = 12
HEAVIEST_KEYS = 3


class Brief(str):
    """Stands in for a value in a sample, and prints as the value did."""

    def __repr__(self) -> str:
        return str(self)


def snapshot(value: Any, keep: bool) -> Any:
    """The value as it is now. A combiner or the mapper itself may change it later."""
    if keep:
        with suppress(JobError):  # a mapper may have put something odd in its record
            return as_emitted(value)
    return Brief(short(value, 200, in_order=True))
