"""Why a job failed, in words: the stage, the record, the user's own lines, and what to do."""

import linecache
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from mrlab.display import plural, short
from mrlab.engine.inspection.replay import Replay
from mrlab.engine.supervisor import Supervisor
from mrlab.errors import InputError, JobError, MrlabError, SourceLine
from mrlab.mapreduce.messages import MAP, JobFailure
from mrlab.mapreduce.tables import Task
from mrlab.tasks.problems import Problem

_CURES = {
    "no_workers": (
        "Every worker is dead. Bring one back with cluster.restart(name), or on a connected "
        "cluster with `dask worker`, and run the job again."
    ),
    "memory": (
        "Look for a loop that never ends, or a list or dict that keeps growing. If the job really "
        "needs more, close other notebooks, or set your own limit for each worker: "
        "`with mrlab.Cluster(memory='8GB'):`."
    ),
    "shuffle": "Workers copy from one another directly: check that no firewall lies between them.",
    "student": "\n\nTry mrlab.labs.check on your class. It finds a short story that shows a bug.",
    "policy": "A policy is given a Phase, and returns the items of phase.running to back up.",
}
_AT_A_SPILL = ("combiner", "partitioner", "sort_key", "group_key")
_SKIP_CRASH = "Or pass skip_bad_records=10, to skip a record that has crashed twice."


def error_for(supervisor: Supervisor, replay: Replay) -> MrlabError:
    tables, failure = supervisor.scheduled.tables, supervisor.scheduled.coordinator.failure
    if failure is None:
        return JobError("The job was cancelled, so it has no output. Run it again.")
    if (attempt := failure.attempt) and failure.kind in ("task", "memory"):
        task, position = tables.tasks[attempt.task], supervisor.positions.get(attempt)
        if failure.kind == "memory":
            found = _record_at(replay, task, position.record) if position else ""
            return JobError(_paragraphs(failure.text, found and f"The {found}", _CURES["memory"]))
        if problem := supervisor.problems.get(attempt):
            return _raised(problem, failure, tables.job.may_skip)
        return JobError(_crashed(replay, task, task.attempts[attempt.number - 1].error or ""))
    if failure.kind == "skips":
        return JobError(_too_many_bad(replay, failure))
    if failure.kind == "coordinator":
        cure = (
            "Run the job again with the same checkpoint=, and it will carry on from there."
            if supervisor.checkpoint
            else "It alone knew which tasks were done, so the job is aborted. Run it again. With "
            "checkpoint='a-folder', a second run carries on where the first one stopped."
        )
        return JobError(f"{failure.text} {cure}")
    kind = InputError if failure.kind == "output" else JobError
    return kind(f"{failure.text} {_CURES.get(failure.kind, '')}".strip())


def _raised(problem: Problem, failure: JobFailure, may_skip: int) -> MrlabError:
    assert failure.attempt
    if problem.kind == "input":
        return InputError(problem.error)
    task = failure.attempt.task
    place = f"in {task}" + (f", at {problem.where}" if problem.where else "")
    evidence = [_aligned(problem.record), "\n".join(map(_frame, problem.frames))]
    if problem.kind == "mistake":
        return JobError(_paragraphs(problem.error, f"It happened {place}.", *evidence))
    ending = failure.text
    if problem.record and problem.role in ("mapper", "reducer"):
        ending += f" {_skip_advice(may_skip)}"
    role = "" if problem.role in ("job", "worker", "shuffle", "spill", "sort") else problem.role
    headline = f"The {role or 'job'} raised {problem.error}"
    return JobError(_paragraphs(headline, f"It happened {place}.", *evidence, ending))


def _skip_advice(may_skip: int) -> str:
    if may_skip:
        return f"That is more than skip_bad_records={may_skip} allows. Raise it, or fix the code."
    return "Fix the code or, if only a few records are bad, pass skip_bad_records=10 to skip them."


def _crashed(replay: Replay, task: Task, why: str) -> str:
    headline = (
        f"{task.name} failed {plural(len(task.failures), 'time')}. The last time its worker died "
        f"under it: {why}."
    )
    if "memory" in why:
        cure = "Keep less in memory at once, lower spill_limit=, or raise the cluster's memory=."
    else:
        cure = "Look for os._exit(), a crash in a C library, or memory that grows without bound."
    gasps = [failed.gasp for failed in task.failures if failed.gasp is not None]
    if gasps and (found := _record_at(replay, task, gasps[-1])):
        return _paragraphs(
            headline, f"Its last gasp says that the {found}", f"{cure} {_SKIP_CRASH}"
        )
    job = replay.execution.job
    others = " or ".join(f"the {role}" for role in _AT_A_SPILL if getattr(job, role))
    if task.kind == MAP and job.reducer and others and not gasps:
        cure = f"Its last gasp names no record, so the cause may be in {others}. {cure}"
    return _paragraphs(headline, cure)


def _record_at(replay: Replay, task: Task, number: int) -> str:
    """Which record of a task has this number, as the end of a sentence; or nothing."""
    with suppress(MrlabError, StopIteration), replay.looking():
        if task.kind != MAP:
            _, entries = next(islice(replay.groups(task.index), number, None))
            return f"reducer was at the key {short(next(iter(entries))[0], 200)}."
        key, value = next(islice(replay.inputs(task.index), number, None))
        where = replay.execution.splits[task.index].where(key)
        record = _aligned([("key", short(key, 200)), ("value", short(value, 200))])
        return _paragraphs(f"mapper was at {where}.", record)
    return ""


def _too_many_bad(replay: Replay, failure: JobFailure) -> str:
    execution = replay.execution
    examples = "\n".join(f"    {bad.where}: {bad.error}" for bad in execution.skipped[:3])
    may_skip = execution.scheduled.tables.job.may_skip
    headline = f"{failure.text} That is more than skip_bad_records={may_skip} allows."
    return _paragraphs(headline, examples, "Raise that number, or fix the code or the data.")


def _frame(frame: SourceLine) -> str:
    file, line, function = frame
    in_cell = "ipykernel_" in file or file.startswith("<ipython")
    source = linecache.getline(file, line).strip()
    place = f"  {'Your cell' if in_cell else os.path.basename(file)}, line {line}, in {function}"
    return f"{place}:\n    {source}" if source else place


def _aligned(record: Sequence[tuple[str, str]]) -> str:
    width = max((len(label) for label, _ in record), default=0) + 1
    return "\n".join(f"    {label + ':':{width}} {shown}" for label, shown in record)


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
