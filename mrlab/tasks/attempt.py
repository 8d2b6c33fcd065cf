"""Carry out an order. Whatever happens comes back as data, and never as an exception."""

from contextlib import ExitStack
from dataclasses import dataclass

from mrlab.counters import counting
from mrlab.job import Job
from mrlab.machine.memories import collecting_the_young
from mrlab.shipping import Surroundings, dumps, loads
from mrlab.shipping.names import named_so_far
from mrlab.tasks.context import AttemptContext, Stopped, attempting, fail_if_told
from mrlab.tasks.mapping import MapAttempt
from mrlab.tasks.orders import Envelope, MapOrder, Order, ReduceOrder, TaskReport, Unfetched
from mrlab.tasks.printing import catching_prints
from mrlab.tasks.problems import Problem, problem_from
from mrlab.tasks.reducing import ReduceAttempt
from mrlab.tasks.scratch import ScratchFolder


@dataclass
class AttemptOutcome:
    result: TaskReport | Problem | Unfetched | None  # None: it was stopped
    printed: str = ""


def perform(envelope: Envelope, context: AttemptContext) -> bytes:
    """Its `AttemptOutcome`, pickled while the names in it still mean this copy of the job."""
    with (envelope.surroundings or Surroundings.now()).entered(), ExitStack() as job_is_open:
        try:
            with context.stoppable():
                outcome = _outcome(envelope, context, job_is_open)
        except Stopped:
            outcome = AttemptOutcome(None)
        return dumps(outcome)


def _outcome(envelope: Envelope, context: AttemptContext, job_is_open: ExitStack) -> AttemptOutcome:
    job = order = None
    try:
        with catching_prints(all_threads=True) as printed, counting() as counts:
            job = job_is_open.enter_context(envelope.job.opened())
            order = loads(envelope.order)
            fail_if_told(order.faults)
            with attempting(order, context), collecting_the_young():
                report = _run(job, order, context)
        report.counts |= counts
        report.uses = named_so_far()
        return AttemptOutcome(report, printed.text())
    except Stopped:
        raise
    except Unfetched as error:
        return AttemptOutcome(error)
    except BaseException as error:  # sys.exit() too
        with catching_prints():  # finding the record may run the mapper again
            return AttemptOutcome(problem_from(error, job, order, context), printed.text())


def _run(job: Job, order: Order, context: AttemptContext) -> TaskReport:
    context.folder.mkdir(parents=True, exist_ok=True)
    own_disk = ScratchFolder(context.folder)
    report: TaskReport
    if isinstance(order, MapOrder):
        report = MapAttempt(job, order, context).run(order.sink or own_disk)
    else:
        assert isinstance(order, ReduceOrder)
        report = ReduceAttempt(job, order, context).run(order.sink or own_disk)
    if (draft := own_disk.draft(order.name)).exists() and not order.sink:
        report.output_file = draft.read_bytes()
        draft.unlink()
    return report
