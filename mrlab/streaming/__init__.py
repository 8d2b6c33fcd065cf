"""Hadoop Streaming: mappers and reducers that are programs, reading lines and writing lines."""

from typing import TYPE_CHECKING

from mrlab.lazy import loader

if TYPE_CHECKING:
    from mrlab.streaming.jobs import job, run

__all__ = ["job", "run"]
# They load Dask, which a homework test does without.
__getattr__, __dir__ = loader(__name__, dict.fromkeys(__all__, "jobs")), __all__.copy
