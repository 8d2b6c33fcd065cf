"""Hadoop Streaming from Python: as an ordinary Job, or as an ordinary Run."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, cast

from mrlab import engine
from mrlab.cluster import Cluster
from mrlab.cluster.cluster import control_of
from mrlab.engine.inspection.stages import ShuffleStage
from mrlab.errors import JobError
from mrlab.faults import Fault
from mrlab.job import Job
from mrlab.streaming import properties as names
from mrlab.streaming.building import Command, Files, prepare
from mrlab.streaming.madoop_rules import LineOutput
from mrlab.streaming.speculation import backup_policy
from mrlab.streaming.text_input import local_path


def job(
    *,
    mapper: Command | None = None,
    reducer: Command | None = None,
    combiner: Command | None = None,
    partitioner: Command | None = None,
    partitions: int | None = None,
    files: Files = (),
    env: Mapping[str, object] | None = None,
    properties: Mapping[str, object] | None = None,
    madoop: bool = False,
) -> Job:
    """A `Job` made of programs, for `mrlab.start` or anything else that takes a job.

    The options are those of `streaming.run`. Keys are partitioned and sorted as on Hadoop, but
    reading the input and writing the output are left to whatever runs the job.
    """
    if name := names.first_given(names.FOR_FILES, properties):
        raise JobError(f"{name} is about files, which a job does not see. Use streaming.run.")
    if name := names.first_given(names.SPECULATIVE.values(), properties):
        raise JobError(f"{name} is about how a job is run. Use streaming.run, or backups=.")
    return prepare(
        data=(),
        mapper=mapper,
        reducer=reducer,
        combiner=combiner,
        partitioner=partitioner,
        partitions=partitions,
        files=files,
        env=env,
        properties=properties,
        madoop=madoop,
    ).job


def run(
    data: Any,
    *,
    mapper: Command | None = None,
    reducer: Command | None = None,
    combiner: Command | None = None,
    partitioner: Command | None = None,
    partitions: int | None = None,
    output: str | os.PathLike[str] | None = None,
    files: Files = (),
    env: Mapping[str, object] | None = None,
    properties: Mapping[str, object] | None = None,
    input_format: str = "TextInputFormat",
    lazy_output: bool = False,
    madoop: bool = False,
    cluster: Cluster | None = None,
    splits: int | None = None,
    faults: Iterable[Fault] = (),
    backups: Any = None,
) -> engine.Run:
    """Run a Hadoop Streaming job, and return the finished `Run`. Keys and values are text.

    - `data`: a path, a pattern or a list of `Path`s, read as Hadoop reads them; or any other
      data that `mrlab.run` takes, such as a list of lines.
    - `mapper`, `reducer`, `combiner`: commands, run with no shell. A missing mapper or reducer
      passes its input on. The reducer may also be "aggregate", or "NONE" for a map-only job.
    - `partitioner`: "KeyFieldBasedPartitioner", or a command as in madoop.
    - `partitions`: `-numReduceTasks`, 1 by default.
    - `madoop`: follow madoop's rules, and not Hadoop's. A partitioner that is a command implies it.
    - `output`: a new folder for Hadoop's part files. `lazy_output` leaves out the empty ones.
    - `files`, `env`, `properties`, `input_format`: `-files`, `-cmdenv`, `-D`, `-inputformat`.
    - `cluster`, `faults`, `backups`: as in `mrlab.run`. For files, `splits` is only a hint.

    >>> run(["to", "be", "to"], reducer="uniq").output
    [('be', ''), ('to', '')]
    """
    if output is not None:
        output = os.path.abspath(local_path(output))
    ready = prepare(
        data,
        mapper=mapper,
        reducer=reducer,
        combiner=combiner,
        partitioner=partitioner,
        partitions=partitions,
        files=files,
        env=env,
        properties=properties,
        input_format=input_format,
        madoop=madoop,
        splits=splits,
        output=output,
        runs_here=cluster is None or control_of(cluster).workers.is_local,
    )
    folder = None if output is None else ready.folder(output, lazy=lazy_output)
    finished = engine.run(
        ready.job,
        ready.data,
        cluster=cluster,
        splits=splits,
        output=folder,
        faults=faults,
        backups=backup_policy(backups, ready.settings),
    )
    if isinstance(folder, LineOutput):
        matrix = cast(ShuffleStage, finished.shuffle).matrix
        folder.close_gaps([sum(column) for column in zip(*matrix, strict=True)])
    return finished
