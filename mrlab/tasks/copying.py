"""The shuffle, as a reducer sees it: copy my region of every map task's output to my own disk."""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from mrlab.tasks.orders import ReduceOrder, Region, Segment
from mrlab.tasks.site import Piece, Site

_BATCH_BYTES = 8 * 2**20  # one request to one worker


def copy_input(order: ReduceOrder, site: Site) -> tuple[Path, list[Segment]]:
    """A local file with all of this reducer's input, and its runs in map-task order."""
    path = site.folder / f"{order.task}.input"
    index = path.with_suffix(".index")
    if index.exists():  # copied before a pause
        return path, pickle.loads(index.read_bytes())
    runs, wanted = _lay_out(order.regions)
    total = sum(run.size for run in runs) or 1
    copied = 0
    site.progress = lambda: copied / total / 3  # Hadoop's score: a third each to copy, sort, reduce
    with path.open("wb") as file:
        for holder, pieces in wanted.items():
            for batch in _batches(pieces):
                data = memoryview(site.fetch(holder, [piece for piece, _ in batch]))
                copied += len(data)
                for (_, _, size), place in batch:
                    file.seek(place)
                    file.write(data[:size])
                    data = data[size:]
    if order.copy_only:
        index.write_bytes(pickle.dumps(runs))
    return path, runs


def _lay_out(regions: list[Region]) -> tuple[list[Segment], dict[str, list[tuple[Piece, int]]]]:
    """Where each run will lie in the copy; and for each worker, its pieces and their places."""
    runs, wanted, place = [], defaultdict(list), 0
    for region in regions:
        for segment in region.segments:
            runs.append(segment._replace(offset=place))
            for start in range(0, segment.size, _BATCH_BYTES):
                piece = (
                    region.file,
                    segment.offset + start,
                    min(_BATCH_BYTES, segment.size - start),
                )
                wanted[region.holder].append((piece, place + start))
            place += segment.size
    return runs, wanted


def _batches(pieces: list[tuple[Piece, int]]) -> Iterator[list[tuple[Piece, int]]]:
    batch, size = [], 0
    for piece, place in pieces:
        batch.append((piece, place))
        size += piece[2]
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
