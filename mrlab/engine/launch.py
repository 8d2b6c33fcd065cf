"""`run` and `start`: check all that can be checked up front, then hand the job to a cluster."""

import os
from collections.abc import Iterable
from typing import Any

from mrlab import faults as injected
from mrlab import mrjob_classes
from mrlab.cluster import Cluster, on_worker
from mrlab.cluster.automatic import cluster_for, make_ready
from mrlab.cluster.cluster import control_of, size_in_bytes
from mrlab.display import short
from mrlab.engine import collecting
from mrlab.engine.checkpoint import Checkpoint
from mrlab.engine.execution import Execution
from mrlab.engine.interrupts import briefly_interrupted
from mrlab.engine.runs import Run, checked_pause
from mrlab.engine.supervisor import Supervisor
from mrlab.errors import InputError, JobError, whole_number
from mrlab.faults import Fault, Freeze, Kill, KillCoordinator
from mrlab.inputs.convert import as_source
from mrlab.job import Job
from mrlab.mapreduce.messages import JobSpec
from mrlab.policies import as_policy
from mrlab.scheduling.scheduler import ScheduledJob
from mrlab.student import checked_class
from mrlab.trace import Trace

MOST_COPIES = 5_000_000  # map tasks times partitions; the coordinator has an entry for each


def run(
    job: Job | Any,
    data: Any,
    *,
    cluster: Cluster | None = None,
    splits: int | None = None,
    output: Any = None,
    faults: Iterable[Fault] = (),
    backups: Any = None,
    skip_bad_records: int = 0,
    checkpoint: str | os.PathLike[str] | None = None,
    spill_limit: int | str = "128MB",
    record_limit: int | str = "1GB",
    coordinator: type | None = None,
) -> Run:
    """Run `job` over `data` on worker processes, and return the finished `Run`.

    - `job`: a `Job`; or an mrjob class, or an instance of one that holds its options.
    - `data`: a path, a reader such as `read_csv(...)`, a list of lines or of pairs, a dict, a
      DataFrame, an earlier run, a GFS file, or several of these in `named(...)`.
    - `cluster`: where to run. By default two local workers start, and more for a large job.
    - `splits`: the number of map tasks. The default is four, or one for each 16 MB.
    - `output`: a new folder for part files, on disk or in GFS (`fs.file(path)`).
    - `faults`: things to go wrong, from `mrlab.faults`.
    - `backups`: when to duplicate a slow task: one of `mrlab.policies`, or your own.
    - `skip_bad_records`: how many records may be skipped because they raise or crash.
    - `checkpoint`: a folder in which to note finished tasks, so that the job can be resumed.
    - `spill_limit`: about how much memory a task may fill with pairs before it uses the disk.
    - `record_limit`: how much disk one record's pairs may fill. It stops a mapper that never ends.
    - `coordinator`: your own class from the coordinator lab, in the place of the built-in one.

    >>> import mrlab
    >>> def mapper(key, line):
    ...     for word in line.split():
    ...         yield word, 1
    >>> def reducer(word, counts):
    ...     yield word, sum(counts)
    >>> mrlab.run(mrlab.Job(mapper, reducer), ["to be", "or not to be"]).to_dict()["be"]
    2
    """
    return start(**locals()).wait()


@briefly_interrupted()
def start(
    job: Job | Any,
    data: Any,
    *,
    pause_after: str | None = None,
    cluster: Cluster | None = None,
    splits: int | None = None,
    output: Any = None,
    faults: Iterable[Fault] = (),
    backups: Any = None,
    skip_bad_records: int = 0,
    checkpoint: str | os.PathLike[str] | None = None,
    spill_limit: int | str = "128MB",
    record_limit: int | str = "1GB",
    coordinator: type | None = None,
) -> Run:
    """Like `run`, but return at once, while the job goes on in the background.

    `pause_after` is a stage, such as "map", or a task, such as "map-1". `run.wait()` returns at
    that pause, and `run.resume()` carries on. A job whose `Run` you drop is cancelled, unless it
    is writing to `output`. For an mrjob class, it first waits for all steps but the last.
    """
    if mrjob_classes.is_mrjob(job):
        options = {name: value for name, value in locals().items() if name not in ("job", "data")}
        from mrlab.engine.steps import start_steps  # it needs mrjob

        return start_steps(start, mrjob_classes.translate(job, data), options)
    _check_types(job, cluster)
    spill_bytes = size_in_bytes("spill_limit", spill_limit, least=1)
    record_bytes = size_in_bytes("record_limit", record_limit, least=1)
    execution = Execution(job, as_source(data), splits, spill_bytes, record_bytes)
    maps, reduces = len(execution.splits), execution.reduces
    if maps * reduces > MOST_COPIES:
        raise JobError(
            f"{maps:,} map tasks and {reduces:,} partitions make {maps * reduces:,} copies in the "
            f"shuffle, and the most is {MOST_COPIES:,}. Lower splits= or partitions=."
        )
    fitted = injected.fit(faults, maps, reduces)
    spec = JobSpec(
        execution.id,
        [split.replicas for split in execution.splits],
        reduces,
        racks=[split.racks for split in execution.splits],
        may_skip=whole_number("skip_bad_records", skip_bad_records, least=0, error=JobError),
    )
    if coordinator is not None:
        checked_class(coordinator, "coordinator=MyCoordinator")
        options = {"backups": backups, "checkpoint": checkpoint, "pause_after": pause_after}
        _check_needs_no_built_in(spec, fitted, options)
    scheduled = execution.scheduled = ScheduledJob(
        spec,
        job.name,
        Trace("job"),
        as_policy(backups),
        faults=fitted,
        students=coordinator,
        repeatable=bool(fitted) and not coordinator,  # a student's coordinator picks its own order
    )
    scheduled.script.pause_at(checked_pause(pause_after, scheduled.tables))
    saved = Checkpoint(checkpoint) if checkpoint else None
    cluster = cluster_for(cluster)
    if not control_of(cluster).workers.is_local and any(
        isinstance(fault, Kill | Freeze) for fault in fitted
    ):
        raise JobError(
            "Kill and Freeze would stop a worker of a cluster that is somebody else's. "
            "Leave out cluster= to try them on local workers."
        )
    return _submit(execution, cluster, output, saved)


def _submit(
    execution: Execution, cluster: Cluster, output: Any, checkpoint: Checkpoint | None
) -> Run:
    control = control_of(cluster)
    supervisor = Supervisor(execution, control)
    started = Run(supervisor, cluster, keep_going=output is not None)
    try:
        supervisor.prepare(output, checkpoint)
        collecting.begin(execution)
        make_ready(cluster, supervisor)
        if not control.workers.is_local:
            _check_reachable(execution, cluster)
        if checkpoint:
            supervisor.restored = list(checkpoint.restore(execution, control))
        control.call(control.driver.submit, supervisor)
    except BaseException:
        control.cancel_soon(execution.id)
        supervisor.abandon()
        raise
    return started


def _check_types(job: Any, cluster: Any) -> None:
    if not isinstance(job, Job):
        raise JobError(
            f"The first argument must be a Job, but it is {short(job)}. "
            "Write mrlab.run(mrlab.Job(mapper, reducer), data)."
        )
    if cluster is not None and not isinstance(cluster, Cluster):
        raise JobError(
            f"cluster= takes an mrlab Cluster, but it is {short(cluster)}. For a Dask client or "
            "address, pass cluster=mrlab.Cluster.connect(client_or_address)."
        )


def _check_needs_no_built_in(spec: JobSpec, faults: list[Fault], given: dict[str, object]) -> None:
    needs = [f"{name}=" for name, value in given.items() if value is not None]
    needs += ["skip_bad_records="] * bool(spec.may_skip)
    needs += ["KillCoordinator"] * any(isinstance(fault, KillCoordinator) for fault in faults)
    needs += ["a job with no reducer"] * (not spec.reduces)
    if needs:
        raise JobError(
            f"Only the built-in coordinator can work with {' and '.join(needs)}. "
            "Leave that out, or leave out coordinator=."
        )


def _check_reachable(execution: Execution, cluster: Cluster) -> None:
    paths = execution.shared_paths()
    answers = control_of(cluster).ask_each(on_worker.unreachable, paths) if paths else {}
    for worker, missing in answers.items():
        if missing:
            raise InputError(
                f"The worker {worker} cannot see {missing[0]}. On a connected cluster, input files "
                "and the output folder must be at the same path on every machine. Put them on a "
                "shared disk, or pass the data as a list and leave out output=."
            )
