"""Carry out an order. Whatever happens comes back as data, and never as an exception."""

from contextlib import ExitStack
from dataclasses import dataclass

from mrlab.counters import counting
from mrlab.job import Job
from mrlab.shipping import Surroundings, dumps, loads
from mrlab.shipping.names import named_so_far
from mrlab.tasks.mapping import MapAttempt
from mrlab.tasks.orders import Envelope, MapOrder, Order, ReduceOrder, Report, Unfetched
from mrlab.tasks.printing import catching_prints
from mrlab.tasks.problems import Problem, problem_from
from mrlab.tasks.reducing import ReduceAttempt
from mrlab.tasks.retelling import RetoldMap
from mrlab.tasks.scratch import ScratchFolder
from mrlab.tasks.site import Site, Stopped, attempting, fail_if_told


@dataclass
class Outcome:
    result: Report | Problem | Unfetched | None  # None: it was stopped
    printed: str = ""


def perform(envelope: Envelope, site: Site) -> bytes:
    """The attempt's `Outcome`, pickled while the names in it still mean this copy of the job."""
    with (envelope.surroundings or Surroundings.now()).entered(), ExitStack() as job_is_open:
        try:
            with site.stoppable():
                outcome = _outcome(envelope, site, job_is_open)
        except Stopped:
            outcome = Outcome(None)
        return dumps(outcome)


def _outcome(envelope: Envelope, site: Site, job_is_open: ExitStack) -> Outcome:
    job = order = None
    try:
        with catching_prints(all_threads=True) as printed, counting() as counts:
            job = job_is_open.enter_context(envelope.job.opened())
            order = loads(envelope.order)
            fail_if_told(order.faults)
            with attempting(order, site):
                report = _run(job, order, site)
        report.counts |= counts
        report.uses = named_so_far()
        return Outcome(report, printed.text())
    except Stopped:
        raise
    except Unfetched as error:
        return Outcome(Unfetched(error.holder))
    except BaseException as error:  # sys.exit() too
        with catching_prints():  # finding the record may run the mapper again
            return Outcome(problem_from(error, job, order, site), printed.text())


def _run(job: Job, order: Order, site: Site) -> Report:
    site.folder.mkdir(parents=True, exist_ok=True)
    parcel = ScratchFolder(site.folder)
    report: Report
    if isinstance(order, MapOrder):
        kind = RetoldMap if order.retold else MapAttempt
        report = kind(job, order, site).run(order.sink or parcel)
    else:
        assert isinstance(order, ReduceOrder)
        report = ReduceAttempt(job, order, site).run(order.sink or parcel)
    if (draft := parcel.draft(order.name)).exists() and not order.sink:
        report.parcel = draft.read_bytes()
        draft.unlink()
    return report
