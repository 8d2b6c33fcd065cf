"""`check` and `replay`: one way of working for every lab."""

import io
import logging
import pdb
import random
import sys
from bdb import BdbQuit
from collections.abc import Callable, Iterable, Iterator
from contextlib import (
    ExitStack,
    contextmanager,
    nullcontext,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from typing import Any

from mrlab.display import short
from mrlab.errors import MrlabError, did_you_mean, whole_number
from mrlab.labs import outside
from mrlab.labs.coordinator.lab import CoordinatorLab
from mrlab.labs.lab import Lab, LabStage
from mrlab.labs.replication.backups import BackupsLab
from mrlab.labs.replication.bank import BankLab
from mrlab.labs.replication.leases import LeasesLab
from mrlab.labs.replication.mutations import MutationsLab
from mrlab.labs.report import FAILED, NOT_TRIED, PASSED, LabReport
from mrlab.labs.schedule import Schedule, not_a_schedule
from mrlab.labs.search import SHARED, Failure, Trials
from mrlab.labs.steps import StepWriter
from mrlab.machine.watchdog import Watchdog
from mrlab.student import PATIENCE, Broken, MethodCall, checked_class
from mrlab.trace import Event, Trace

LABS: list[Lab] = [CoordinatorLab(), BackupsLab(), BankLab(), MutationsLab(), LeasesLab()]


def check(cls: type, *, stages: Iterable[str] | None = None, seed: int = 0) -> LabReport:
    """Look for a history in which your class fails, and return a `LabReport`.

    The names of its methods say which lab it is for. The stages go from calm to harsh, and the
    search stops at the first that fails. `stages` picks some of them, and another `seed` gives
    other histories. What the class prints is hidden here: `replay` shows it.

    >>> import mrlab
    >>> class Lazy:
    ...     def __init__(self, maps, reduces): ...
    ...     def on_ready(self, worker, now): ...
    ...     def on_heartbeat(self, worker, now): ...
    ...     def done(self):
    ...         return True
    >>> report = mrlab.labs.check(Lazy, stages=["calm", "errors"])
    >>> report.ok, report.stages
    (False, {'calm': 'failed', 'errors': 'not tried'})
    """
    lab = lab_of(checked_class(cls, "mrlab.labs.check(MyCoordinator)"))
    chosen, seed = _stages(lab, stages), whole_number("seed", seed, least=0)
    results = {stage.name: NOT_TRIED for stage in chosen}
    if waits := _waits(cls):
        return LabReport(lab, cls.__name__, results | {chosen[0].name: FAILED}, _broken=waits)
    with _trials(lab, cls) as trials, _silence():
        for stage in chosen:
            failure = trials.search(stage, seed)
            results[stage.name] = FAILED if failure else PASSED
            if failure:
                return _report_failure(trials, failure, results)
        return LabReport(lab, cls.__name__, results)


def replay(cls: type, schedule: str, *, debug: bool = False) -> LabReport:
    """Play one history, and return a `LabReport`. A report gives the line to copy.

    What your class prints is shown, and `breakpoint()` in it works. With `debug=True`, Python's
    debugger starts by itself in the call that decided the failure.
    """
    lab = lab_of(checked_class(cls, "mrlab.labs.replay(MyCoordinator, ...)"))
    parsed = _fitted(lab, schedule)
    if waits := _waits(cls):
        return LabReport(lab, cls.__name__, {parsed.stage: FAILED}, _broken=waits, _replayed=True)
    with _trials(lab, cls) as trials:
        with _silence() if debug else nullcontext():
            trace, broken = _record(trials, parsed)
        if debug and broken and broken.call:
            _debug(trials, parsed, broken.call)
        notes = _notes(trials) if broken else ["Nothing fails, so no debugger starts."] * debug
    results = {parsed.stage: FAILED if broken else PASSED}
    return LabReport(lab, cls.__name__, results, trace, parsed, broken, notes, True)


def _report_failure(trials: Trials, failure: Failure, results: dict[str, str]) -> LabReport:
    lab, name = trials.lab, trials.cls.__name__
    if failure.broken.promise == SHARED:
        return LabReport(lab, name, results, _broken=failure.broken)
    smallest, notes = trials.shrink(failure), _notes(trials)
    trace, broken = _record(trials, smallest.schedule)
    if not broken:
        notes += [
            "Your class failed this history once, and passed it when it was played again. It must "
            "act only on what it is told. Look for the real clock, uuid, or random.Random()."
        ]
        return LabReport(lab, name, results, None, smallest.schedule, smallest.broken, notes)
    return LabReport(lab, name, results, trace, smallest.schedule, broken, notes)


def _record(trials: Trials, schedule: Schedule) -> tuple[Trace, Broken | None]:
    """A job that is stuck plays on long after its deciding moment. That part is left untold."""
    with _silence(), trials.shared.as_at_first():
        first = trials.play(schedule)
    trace = Trace(trials.lab.trace_kind)
    write, is_told = StepWriter(trace), True

    def after_call(call: MethodCall) -> None:
        nonlocal is_told
        if is_told and first and first.time is not None and call.now > first.time:
            is_told = False
            afterwards.enter_context(_silence())
        if is_told:
            write(call)

    with ExitStack() as afterwards:
        broken = trials.play(schedule, trials.student(after_call), trace)
    if broken:
        time = max(broken.time or 0.0, trace.duration)
        details = {"promise": broken.promise}
        trace.events.append(Event(time, "broken", broken.text.split("\n")[0], details))
    return trace, broken


def _debug(trials: Trials, schedule: Schedule, call: int) -> None:
    def step_through(function: Callable[..., Any], *arguments: Any) -> None:
        pdb.Pdb().runcall(function, *arguments)
        raise BdbQuit

    student = trials.student()
    student.debug = call, step_through
    with suppress(BdbQuit):
        trials.play(schedule, student)


def _notes(trials: Trials) -> list[str]:
    notes = []
    if clock := outside.first_use(trials.cls, outside.CLOCKS):
        notes += [
            f"Your class reads the real clock: {clock}. That is fine for a log. But time is "
            "simulated here, so every time-out must use the parameter `now`."
        ]
    if shared := trials.shared.changed():
        notes += [
            f"Your class changed {' and '.join(shared)}, which all its objects share. That is fine "
            "for a log. Any other state belongs in __init__, as an attribute of self."
        ]
    return notes


def _waits(cls: type) -> Broken | None:
    if not (where := outside.first_use(cls, outside.WAITS)):
        return None
    return Broken(
        "The class does not wait by the real clock.",
        f"Your class uses {where}. Time is simulated here, and nothing else runs until your method "
        "returns. Keep a deadline in an attribute, and compare it with `now` in a later call.",
    )


@contextmanager
def _trials(lab: Lab, cls: type) -> Iterator[Trials]:
    users_random = random.getstate()
    try:
        with Watchdog(PATIENCE) as watchdog:
            yield Trials(lab, cls, watchdog)
    finally:
        random.setstate(users_random)


class _Nowhere(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def _silence() -> Iterator[None]:
    """One print in a student's method would come a hundred thousand times."""
    hook, level = sys.breakpointhook, logging.root.manager.disable
    sys.breakpointhook = lambda *_, **__: None
    logging.disable()
    try:
        with redirect_stdout(_Nowhere()), redirect_stderr(_Nowhere()):
            yield
    finally:
        sys.breakpointhook = hook
        logging.disable(level)


def lab_of(cls: type) -> Lab:
    def shared_methods(lab: Lab) -> int:
        return sum(hasattr(cls, name) for name in lab.methods if name != "__init__")

    if shared_methods(nearest := max(LABS, key=shared_methods)):
        return nearest
    lists = "".join(f"\n  {lab.name}: {', '.join(list(lab.methods)[1:])}" for lab in LABS)
    raise MrlabError(
        f"{cls.__name__} has no method of any lab. Check that its methods are indented under the "
        f"class, and have these names:{lists}"
    )


def _stages(lab: Lab, wanted: Any) -> list[LabStage]:
    known = [stage.name for stage in lab.stages]
    if wanted is None:
        return list(lab.stages)
    is_list = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    names = list(wanted) if is_list else [wanted]
    for name in names or [names]:
        if name not in known:
            raise MrlabError(
                f"{short(name)} is not a stage of the {lab.name} lab.{did_you_mean(name, known)} "
                f"Choose from stages={known}."
            )
    return [stage for stage in lab.stages if stage.name in names]


def _fitted(lab: Lab, text: str) -> Schedule:
    schedule = Schedule.parse(text)
    if problem := next(_misfits(lab, schedule), None):
        raise not_a_schedule(text, problem)
    return schedule


def _misfits(lab: Lab, schedule: Schedule) -> Iterator[str]:
    if schedule.stage not in (stages := [stage.name for stage in lab.stages]):
        yield f"It must begin with a stage: {', '.join(stages)}."
    if schedule.sizes.keys() != lab.sizes.keys():
        yield f"It must give these sizes: {' '.join(f'{name}=N' for name in lab.sizes)}."
    for name, allowed in lab.sizes.items():
        if schedule.sizes[name] not in allowed:
            yield f"{name} must be from {allowed[0]} to {allowed[-1]}."
    for fault in schedule.faults:
        if fault.kind not in lab.faults:
            yield f"The kinds of fault are: {', '.join(lab.faults)}."
        if fault.at not in lab.faults[fault.kind]:
            yield f"The moments for {fault.kind} are: {', '.join(lab.faults[fault.kind])}."
