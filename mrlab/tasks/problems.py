"""An exception on a worker, turned into plain data that says where it happened and on what."""

import errno
import traceback
from dataclasses import dataclass, replace

from mrlab.contract import Pair
from mrlab.display import clip, short
from mrlab.errors import InputError, JobError, MrlabError, is_mrlabs
from mrlab.job import Job
from mrlab.shipping.modules import is_installed
from mrlab.tasks.mapping import first_to_emit
from mrlab.tasks.orders import MapOrder, Order
from mrlab.tasks.site import Site

_MOST_FRAMES = 6


@dataclass(frozen=True)
class Problem:
    """`kind` is "raised" (worth another attempt), "mistake" (a rule was broken) or "input"."""

    kind: str
    role: str
    error: str
    where: str = ""
    record: tuple[tuple[str, str], ...] = ()  # labels and what they show: key, value
    frames: tuple[tuple[str, int, str], ...] = ()  # the user's own: file, line and function

    def __str__(self) -> str:
        return clip(self.error, 200)


def problem_from(error: BaseException, job: Job | None, order: Order | None, site: Site) -> Problem:
    kind, text = _explain(error, site)
    problem = Problem(kind, site.role, text, frames=_own_frames(error))
    if kind == "input":
        return problem
    if isinstance(order, MapOrder) and job and site.role == "partitioner":
        return _trace_back(problem, error, job, order, site)
    if site.record is None or site.role not in ("mapper", "combiner", "reducer"):
        return problem
    key, value = site.record
    if isinstance(order, MapOrder) and site.role == "mapper":
        return _on_record(problem, order, site.record)
    return replace(problem, record=(("key", short(key, 200)), ("values", short(value, 200))))


def _explain(error: BaseException, site: Site) -> tuple[str, str]:
    if isinstance(error, SystemExit):
        return "mistake", (
            f"The {site.role} called sys.exit(), which would end the worker and not just your "
            "job. To drop a record, `return`. To stop the job, raise an exception."
        )
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "input", (
            f"The disk is full under {site.folder}, where workers keep their files. Free some "
            "space, or set the environment variable TMPDIR to a larger disk and start Python again."
        )
    if isinstance(error, MrlabError):
        return "input" if isinstance(error, InputError) else "mistake", str(error)
    text = clip(f"{type(error).__name__}: {error}".removesuffix(": "), 1000)
    if "'Values'" in text:
        text += "\nThe values are an iterator. To use them as a list: values = list(values)."
    return "raised", text


def _trace_back(
    problem: Problem, error: BaseException, job: Job, order: MapOrder, site: Site
) -> Problem:
    """By the time of a spill the record is long gone, so run the mapper again to find it."""
    key = repr(site.record)  # NaN is not equal to itself, but it prints the same
    found = first_to_emit(job, order, lambda pair: repr(pair[0]) == key)
    if isinstance(error, JobError) and not problem.error.startswith("The partitioner"):
        problem = replace(problem, role="mapper")
    if not found:
        return problem
    problem = _on_record(problem, order, found[0])
    return replace(problem, record=(*problem.record, ("emitted", short(found[1], 200))))


def _on_record(problem: Problem, order: MapOrder, record: Pair) -> Problem:
    key, value = record
    shown = (("key", short(key, 200)), ("value", short(value, 200)))
    return replace(problem, where=order.split.where(key), record=shown)


def _own_frames(error: BaseException) -> tuple[tuple[str, int, str], ...]:
    frames = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    own = [frame for frame in frames if not is_mrlabs(frame[0])]
    return tuple([frame for frame in own if not is_installed(frame[0])] or own[:1])[-_MOST_FRAMES:]
