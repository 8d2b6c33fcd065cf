"""What a process aside is asked to do, to show the records of a run that has not kept them."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path

from mrlab.job import Job, group_of
from mrlab.mapreduce import shuffle
from mrlab.mapreduce.spills import Entry
from mrlab.shipping import loads
from mrlab.tasks.attempt import perform
from mrlab.tasks.context import AttemptContext, read_pieces
from mrlab.tasks.orders import Envelope, ReduceOrder
from mrlab.tasks.scratch import BlockWriter

TASKS = "tasks"  # the subfolder of a replay's folder that stands for a worker's disk


def rerun(envelope: Envelope, folder: Path) -> bytes:
    return perform(envelope, AttemptContext(folder / TASKS, partial(_fetch, folder)))


def sorted_input(job: Job, order: ReduceOrder, folder: Path) -> Iterator[Iterable[Entry]]:
    """A reducer's groups, from map output that is in `folder`."""
    with tempfile.TemporaryDirectory(dir=folder) as here, Path(here, "input").open("w+b") as file:
        shuffle.copy(order.regions, partial(_fetch, folder), file)
        file.flush()
        runs = shuffle.runs_in_copy(order.regions)
        for first, rest in shuffle.merge(job, file, runs, order.spill_bytes):
            yield chain([first], rest)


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


def _fetch(folder: Path, holder: str, pieces: list[shuffle.Piece]) -> bytes:
    return read_pieces(folder, pieces)
