"""What a process aside is asked to do, to show the records of a run that has not kept them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from mrlab.job import Job, group_of
from mrlab.shipping import loads
from mrlab.tasks.attempt import perform
from mrlab.tasks.copying import copy_input
from mrlab.tasks.merging import groups
from mrlab.tasks.orders import Envelope, ReduceOrder
from mrlab.tasks.scratch import BlockWriter
from mrlab.tasks.site import Piece, Site, read_pieces
from mrlab.tasks.spills import Entry

TASKS = "tasks"  # the subfolder of a replay's folder that stands for a worker's disk


def rerun(envelope: Envelope, folder: Path) -> bytes:
    return perform(envelope, _site(folder))


def sorted_input(job: Job, order: ReduceOrder, folder: Path) -> Iterator[Iterable[Entry]]:
    """A reducer's groups, from map output that is in `folder`."""
    path, runs = copy_input(order, _site(folder))
    try:
        with path.open("rb") as file:
            yield from groups(job, file, runs, order.spill_bytes)
    finally:
        path.unlink(missing_ok=True)


def write_groups(envelope: Envelope, folder: Path, path: Path) -> bool:
    """Write each entry of a reducer's input, with the number and the key of its group."""
    assert envelope.surroundings
    with suppress(Exception), envelope.surroundings.entered(), envelope.job.opened() as job:
        with BlockWriter(path.open("wb")) as writer:
            for number, group in enumerate(sorted_input(job, loads(envelope.order), folder)):
                for entry in group:
                    writer.add((number, group_of(job, entry[0])), entry)
        return True
    return False


def _site(folder: Path) -> Site:
    return Site(folder / TASKS, partial(_fetch, folder))


def _fetch(folder: Path, holder: str, pieces: list[Piece]) -> bytes:
    return read_pieces(folder, pieces)
