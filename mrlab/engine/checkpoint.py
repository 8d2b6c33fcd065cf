"""The coordinator's tables on disk, so that a new coordinator can carry on (the paper's 3.3).

A checkpoint is a folder: `checkpoint.json` says which job it is for, and each completed task has
a file with its report. Those are pickles, so a checkpoint is for its maker and not for sharing.
"""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

from mrlab import encoding
from mrlab.cluster import on_worker
from mrlab.cluster.control import Control
from mrlab.display import short
from mrlab.engine.execution import Execution
from mrlab.errors import InputError, JobError
from mrlab.machine.folders import write_whole
from mrlab.mapreduce.messages import MAP, Restored
from mrlab.mapreduce.tables import Task
from mrlab.outputs.folder import OutputFolder
from mrlab.shipping import dumps, loads, names, pack
from mrlab.shipping.fingerprint import fingerprint
from mrlab.tasks.orders import MapReport, TaskReport
from mrlab.tasks.scratch import ScratchFolder

FORMAT = "mrlab-checkpoint"
VERSION = 2

_DIFFERENCES = {
    "software": "another version of mrlab or Python",
    "input": "other input",
    "partitions": "another number of partitions",
    "splits": "another number of splits",
    "functions": "other functions, or these before they were edited",
    "spill_limit": "another spill_limit",
    "output": "another output=",
}


class _Manifest(TypedDict):
    job: dict[str, object]  # for each of the _DIFFERENCES
    runs: list[str]
    names: list[list[list[str]]]


class Checkpoint:
    def __init__(self, path: Any) -> None:
        if not isinstance(path, str | os.PathLike):
            raise JobError(f"checkpoint= takes the path of a folder, but it is {short(path)}.")
        self.folder = Path(path).expanduser().absolute()
        self.runs: list[str] = []  # whose folders on the workers may hold its map output
        self._names: list[list[names.Name]] = []  # by which each of those runs knew the user's code
        self._manifest = self.folder / "checkpoint.json"
        self._job: dict[str, object] = {}

    def matches(self, execution: Execution, destination: OutputFolder) -> bool:
        """Whether there is a checkpoint here already. One for another job is refused."""
        job = execution.job
        self._job = {
            "software": on_worker.versions(),
            "input": execution.source.fingerprint(),
            "partitions": execution.reduces,
            "splits": len(execution.splits),
            "functions": fingerprint(
                [v for k, v in vars(job).items() if k not in ("name", "partitions")],
                execution.splits,
            ),
            "spill_limit": execution.spill_bytes,
            "output": destination.name,
        }
        if not self.folder.exists() or (self.folder.is_dir() and not any(self.folder.iterdir())):
            return False
        saved = self._read_manifest()
        for field, difference in _DIFFERENCES.items():
            if saved["job"].get(field) != self._job[field]:
                raise JobError(
                    f"The checkpoint {self.folder} was made with {difference}, so its results "
                    "would be wrong for this job. Give checkpoint= a new name, or delete it."
                )
        self.runs = saved["runs"]
        self._names = [[names.Name(*name) for name in run] for run in saved["names"]]
        for earlier in self._names:
            names.adopt(earlier, execution.shipment.originals)
        execution.shipment = pack(job, execution.splits)  # so that attempts know those names too
        return True

    def begin(self, execution: Execution) -> None:
        self.runs.append(execution.id)
        self._names.append(names.own_names(execution.shipment.originals))
        manifest = {"format": FORMAT, "version": VERSION, "job": self._job}
        manifest |= {"runs": self.runs, "names": self._names}
        self._write(self._manifest, json.dumps(manifest).encode())

    def note(self, execution: Execution, task: Task, report: TaskReport, holder: str) -> None:
        destination = execution.destination
        if isinstance(destination, ScratchFolder) and (task.kind != MAP or not execution.reduces):
            part = destination.part(task.index)
            shutil.copyfile(part, self.folder / part.name)
        self._write(self.folder / f"{task.name}.report", dumps((report, holder, task.skip), {}))

    def restore(self, execution: Execution, control: Control) -> Iterator[Restored]:
        """What is known of each task. It is complete if its output has survived."""
        paths = {
            task: self.folder / f"{task.name}.report"
            for task in execution.scheduled.tables.tasks.values()
        }
        noted = {task: loads(path.read_bytes()) for task, path in paths.items() if path.exists()}
        files = [report.file for report, _, _ in noted.values() if getattr(report, "file", "")]
        held = control.ask_each(on_worker.held, files) if files else {}
        workers = {file: worker for worker, its_files in held.items() for file in its_files}
        for task, (report, holder, skip) in noted.items():
            if isinstance(report, MapReport) and execution.reduces:
                # Its counters stand even if its output is gone, for no reducer may need it again.
                found = control.workers.connections.get(workers.get(report.file, ""))
                execution.accept(task.index, report, found.holder if found else holder)
                yield Restored(
                    task.name, frozenset(skip), bool(found), found.name if found else None
                )
            else:
                if survived := self._bring_back(execution.destination, task.index, report):
                    execution.accept(task.index, report, holder)
                yield Restored(task.name, frozenset(skip), survived)

    def _bring_back(self, destination: OutputFolder, index: int, report: TaskReport) -> bool:
        part = destination.part(index)
        if isinstance(destination, ScratchFolder) and (self.folder / part.name).exists():
            shutil.copyfile(self.folder / part.name, part)
        try:
            next(destination.read(index, report.checksum), None)
        except (InputError, OSError):  # it is gone, or another job has written over it
            return False
        return True

    def _read_manifest(self) -> _Manifest:
        try:
            saved = json.loads(self._manifest.read_bytes())
        except (OSError, ValueError):
            raise InputError(
                f"{self.folder} exists, but it is not an mrlab checkpoint. Give checkpoint= the "
                "name of a new folder."
            ) from None
        encoding.check_format(saved, FORMAT, VERSION, self._manifest)
        return saved

    def _write(self, path: Path, content: bytes) -> None:
        try:
            write_whole(path, content)
        except OSError as error:
            raise InputError(
                f"The checkpoint cannot be written in {self.folder}: {error.strerror}. "
                "Choose another folder."
            ) from None
