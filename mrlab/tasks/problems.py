"""An exception on a worker, turned into plain data that says where it happened and on what."""

import errno
from contextlib import suppress
from dataclasses import dataclass, replace

from mrlab.contract import Pair, pairs_from, set_up
from mrlab.display import clip, short
from mrlab.errors import (
    InputError,
    JobError,
    MrlabError,
    SourceLine,
    lines_outside_mrlab,
)
from mrlab.inputs.source import ignore
from mrlab.job import Job, partition_of
from mrlab.shipping.modules import is_installed
from mrlab.tasks.context import AttemptContext
from mrlab.tasks.orders import MapOrder, Order

_MOST_FRAMES = 6


@dataclass(frozen=True)
class Problem:
    """`kind` is "raised" (worth another attempt), "mistake" (a rule was broken) or "input"."""

    kind: str
    role: str
    error: str
    where: str = ""
    record: tuple[tuple[str, str], ...] = ()  # labels and what they show: key, value
    frames: tuple[SourceLine, ...] = ()  # the user's own

    def __str__(self) -> str:
        return clip(self.error, 200)


def problem_from(
    error: BaseException, job: Job | None, order: Order | None, context: AttemptContext
) -> Problem:
    kind, text = _explain(error, context)
    problem = Problem(kind, context.role, text, frames=_own_frames(error))
    if kind == "input":
        return problem
    if isinstance(order, MapOrder) and job and context.role == "spill":
        return _trace_back(problem, error, job, order)
    if context.record is None or context.role not in ("mapper", "combiner", "reducer"):
        return problem
    key, value = context.record
    if isinstance(order, MapOrder) and context.role == "mapper":
        return _on_record(problem, order, context.record)
    return replace(problem, record=(("key", short(key, 200)), ("values", short(value, 200))))


def _explain(error: BaseException, context: AttemptContext) -> tuple[str, str]:
    if isinstance(error, SystemExit):
        return "mistake", (
            f"The {context.role} called sys.exit(), which would end the worker and not just your "
            "job. To drop a record, `return`. To stop the job, raise an exception."
        )
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "input", (
            f"The disk is full under {context.folder}, where workers keep their files. Free some "
            "space, or set the environment variable TMPDIR to a larger disk and start Python again."
        )
    if isinstance(error, MrlabError):
        return "input" if isinstance(error, InputError) else "mistake", str(error)
    text = clip(f"{type(error).__name__}: {error}".removesuffix(": "), 1000)
    if "'Values'" in text:
        text += "\nThe values are an iterator. To use them as a list: values = list(values)."
    return "raised", text


def _trace_back(problem: Problem, error: BaseException, job: Job, order: MapOrder) -> Problem:
    """By the time of a spill the record is long gone, so run the mapper again to find it."""
    if not (found := _first_without_a_partition(job, order)):
        return problem
    is_bad_key = isinstance(error, JobError) and not problem.error.startswith("The partitioner")
    problem = replace(problem, role="mapper" if is_bad_key else "partitioner")
    problem = _on_record(problem, order, found[0])
    return replace(problem, record=(*problem.record, ("emitted", short(found[1], 200))))


def _first_without_a_partition(job: Job, order: MapOrder) -> tuple[Pair, Pair] | None:
    with suppress(Exception):
        mapper = set_up(job.mapper)
        for record in order.split.read(ignore):
            for pair in pairs_from(mapper(*record), "mapper"):
                try:
                    partition_of(job, pair[0])
                except Exception:
                    return record, pair
    return None


def _on_record(problem: Problem, order: MapOrder, record: Pair) -> Problem:
    key, value = record
    shown = (("key", short(key, 200)), ("value", short(value, 200)))
    return replace(problem, where=order.split.where(key), record=shown)


def _own_frames(error: BaseException) -> tuple[SourceLine, ...]:
    lines = lines_outside_mrlab(error)
    own = [line for line in lines if not is_installed(line.file)]
    return tuple(own[-_MOST_FRAMES:] or lines[:1])
