"""The user's class as one task has it: a new instance, in a folder of its own, with its jobconf."""

import io
import os
import sys
import tempfile
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from types import TracebackType
from typing import Any, NoReturn, Self

from mrjob.parse import parse_mr_job_stderr

from mrlab.contract import Pair, as_pair, items_from
from mrlab.counters import count
from mrlab.errors import JobError
from mrlab.machine.folders import new_folder, remove
from mrlab.mrjob_classes.outline import StepOutline, as_environment
from mrlab.mrjob_classes.protocols import LineCodec
from mrlab.mrjob_classes.side_files import unpack
from mrlab.tasks.context import current_context, current_order

Send = Callable[[Any, Any], list[Pair]]


class TaskInstance:
    """Call the user's code only after `enter()`, or in a `with` block.

    Entering costs more than most calls do, so a task stays inside from one record to the next.
    """

    def __init__(self, step: StepOutline, role: str, jobconf: dict[str, str] | None = None) -> None:
        self._step, self._role, context = step, role, current_context.get()
        self._folder = Path(tempfile.mkdtemp(dir=context.folder)) if context else new_folder("task")
        weakref.finalize(self, remove, self._folder)
        unpack(step.files, self._folder)
        self._environment = step.environment | as_environment(self._about() | (jobconf or {}))
        self._before: tuple[str, dict[str, str | None]] | None = None
        with self:
            self.job = step.cls([f"--step-num={step.number}", f"--{role}", *step.args])
            self.job.sandbox(stdout=_NoOutput(), stderr=_Reporter())
            self._functions = self.job.steps()[step.number]

    def enter(self) -> None:
        if self._before is None:
            self._before = os.getcwd(), {name: os.environ.get(name) for name in self._environment}
            os.environ.update(self._environment)
            os.chdir(self._folder)
            sys.path.insert(0, str(self._folder))  # a side file may be a module

    def leave(self, error: BaseException | None = None) -> None:
        if self._before is not None:
            (folder, environment), self._before = self._before, None
            for name, text in environment.items():
                if text is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = text
            os.chdir(folder)
            sys.path[:] = [entry for entry in sys.path if entry != str(self._folder)]
            sys.path_importer_cache.pop(str(self._folder), None)
        if isinstance(error, FileNotFoundError):
            self._explain_missing(error)

    def __enter__(self) -> Self:
        self.enter()
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.leave(error)

    def has(self, name: str) -> bool:
        return self._functions[name] is not None

    def call(self, name: str, send: Send, *arguments: Any) -> Iterator[Pair]:
        """What `send` makes of each pair from a function of the step, such as "mapper_init"."""
        if not (function := self._functions[name]):
            return
        result = function(*arguments) or None
        for item in items_from(result, name):
            try:
                sent = send(*as_pair(item, name))
            except JobError as error:
                if frame := getattr(result, "gi_frame", None):  # show the line with the `yield`
                    error.__traceback__ = TracebackType(None, frame, frame.f_lasti, frame.f_lineno)
                raise error
            yield from sent

    def outlet(self, role: str) -> LineCodec:
        """How the step's mapper or reducer writes, and how the next one, or the user, reads."""
        places = self._step.places
        _, write = self.job.pick_protocols(self._step.number, role)
        if later := places[places.index((self._step.number, role)) + 1 :]:
            read, _ = self.job.pick_protocols(*later[0])
        else:
            read = getattr(getattr(write, "__self__", None), "read", _no_reader)
        return self._step.origin.codec(write, read)

    def _about(self) -> dict[str, str]:
        """The jobconf that Hadoop gives every task."""
        order, is_map = current_order.get(), self._role != "reducer"
        index = int(order.task.partition("-")[2]) if order else 0
        job = f"{self._step.cls.__name__}_{self._step.number + 1:04d}"
        task = f"{job}_{'m' if is_map else 'r'}_{index:06d}"
        earlier = max(0, order.number - 1) if order else 0  # Hadoop counts attempts from 0
        return {
            "mapreduce.job.id": f"job_{job}",
            "mapreduce.job.local.dir": str(self._folder),
            "mapreduce.task.id": f"task_{task}",
            "mapreduce.task.attempt.id": f"attempt_{task}_{earlier}",
            "mapreduce.task.ismap": str(is_map).lower(),
            "mapreduce.task.partition": str(index),
        }

    def _explain_missing(self, error: FileNotFoundError) -> None:
        name = error.filename
        if not isinstance(name, str) or os.path.isabs(name) or not Path(name).parts:
            return
        top, *inside = Path(name).parts
        if top not in self._step.files:
            line = f"{'DIRS' if inside else 'FILES'} = [{top!r}]"
            cure = "Open it by its full path" if top == os.pardir else f"Add `{line}` to the class"
            raise JobError(
                f"The task cannot find {name}. As in mrjob, each task runs in a folder of its own, "
                f"which holds only the side files. {cure}."
            ).with_traceback(error.__traceback__) from None


def _no_reader(line: bytes) -> NoReturn:
    raise NotImplementedError("this protocol only writes")


class _Reporter(io.RawIOBase):
    """`self.stderr`, to which mrjob writes counters and statuses as Hadoop Streaming reads them."""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        found = parse_mr_job_stderr(data.encode() if isinstance(data, str) else bytes(data))
        for group, counters in found["counters"].items():
            for name, amount in counters.items():
                count(f"{group}.{name}", amount)
        print(*found["other"], sep="", end="")
        return len(data)


class _NoOutput(io.RawIOBase):
    def write(self, data: Any) -> NoReturn:
        raise JobError(
            "The job writes to self.stdout, which mrlab does not support. Yield each pair. To "
            "choose how it is written, set OUTPUT_PROTOCOL."
        )
