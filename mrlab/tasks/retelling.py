"""What is run again, in a process aside, to show the records of a run too large to keep them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mrlab.contract import Pair, emitted_pair
from mrlab.job import Job
from mrlab.tasks.mapping import MapAttempt
from mrlab.tasks.orders import MapOrder, MapReport, Sink
from mrlab.tasks.scratch import BlockWriter
from mrlab.tasks.site import CLOSING, Site


def told_file(folder: Path, task: str) -> Path:
    return folder / f"{task}.told"


class RetoldMap(MapAttempt):
    """An ordinary attempt, which also writes down each pair with the number of its record."""

    def __init__(self, job: Job, order: MapOrder, site: Site) -> None:
        super().__init__(job, order, site)
        self._told = BlockWriter(told_file(site.folder, order.task).open("wb"))

    def run(self, sink: Sink) -> MapReport:
        with self._told:
            return super().run(sink)

    def _calls(self) -> Iterator[Iterable[Any]]:
        return map(self._written_down, super()._calls())

    def _written_down(self, items: Iterable[Any]) -> Iterator[Pair]:
        number = None if self._site.gasp[0] == CLOSING else self._site.gasp[0]
        for item in items:
            self._told.add(number, emitted_pair(item, "mapper"))
            yield item
