"""Carry out an order. Whatever happens comes back as data, and never as an exception."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mrlab.counters import counting
from mrlab.job import Job
from mrlab.tasks.mapping import MapAttempt
from mrlab.tasks.orders import MapOrder, Order, ReduceOrder, Report, Unfetched
from mrlab.tasks.printing import catching_prints
from mrlab.tasks.problems import Problem, problem_from
from mrlab.tasks.reducing import ReduceAttempt
from mrlab.tasks.scratch import ScratchFolder
from mrlab.tasks.shipping import unpack
from mrlab.tasks.site import Site, Stopped, attempting, fail_if_told


@dataclass
class Outcome:
    result: Report | Problem | Unfetched | None  # None: it was stopped
    printed: str = ""


def perform(order: Order, site: Site) -> Outcome:
    job = None
    try:
        with catching_prints() as printed, counting() as counts, collecting_rarely():
            fail_if_told(order.faults)
            job = unpack(order.job)
            with attempting(order, site):
                report = _run(job, order, site)
        report.counts |= counts
        return Outcome(report, printed.text())
    except Stopped:
        return Outcome(None)
    except Unfetched as error:
        return Outcome(Unfetched(error.holder))
    except BaseException as error:  # sys.exit() too
        if isinstance(error, KeyboardInterrupt) and not site.on_worker:
            raise
        with catching_prints():  # finding the record may run the mapper again
            return Outcome(problem_from(error, job, order, site), printed.text())


def _run(job: Job, order: Order, site: Site) -> Report:
    site.folder.mkdir(parents=True, exist_ok=True)
    parcel = ScratchFolder(site.folder)
    report: Report
    if isinstance(order, MapOrder):
        report = MapAttempt(job, order, site).run(order.sink or parcel)
    else:
        assert isinstance(order, ReduceOrder)
        report = ReduceAttempt(job, order, site).run(order.sink or parcel)
    if (draft := parcel.draft(order.name)).exists():
        report.parcel = draft.read_bytes()
        draft.unlink()
    return report


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """A buffer is millions of live objects, which Python would search for cycles over and over."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        if thresholds[0] != 1_000_000:
            gc.set_threshold(*thresholds)
