"""What the questions on GFS share."""

from collections.abc import Iterable
from itertools import cycle, islice
from string import ascii_lowercase
from typing import Any

from mrlab.gfs import Client, FileSystem

PATH = "/file"
BY_HANDLE = "GFS names a chunk by its handle. Here the chunk at index 0 has the handle 1."


def file_of(fs: FileSystem, length: int) -> Client:
    """Make `PATH`, of this many bytes, and return the client that wrote it."""
    client = fs.client()
    client.create(PATH)
    client.write(PATH, 0, "".join(islice(cycle(ascii_lowercase), length)).encode())
    return client


def events(fs: FileSystem, *kinds: str, after: int = 0) -> list[dict[str, Any]]:
    """The details of the events of these kinds, from the message numbered `after` on."""
    return [e.details for e in fs.trace.events if e.kind in kinds and e.details["at"] >= after]


def numbers_of(servers: Iterable[str]) -> list[int]:
    return [int(server.removeprefix("chunkserver-")) for server in servers]
