"""Hadoop Streaming: mappers and reducers that are programs, reading lines and writing lines."""

from mrlab.streaming.jobs import job, run

__all__ = ["job", "run"]
