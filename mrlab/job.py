"""A job: the few functions that a programmer writes. MapReduce does all the rest."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from mrlab import keys
from mrlab.contract import Function, checked_partition, class_of
from mrlab.display import plural, short
from mrlab.errors import JobError, whole_number

MOST_PARTITIONS = 10_000

_PARAMETERS = {
    "mapper": ("key", "value"),
    "reducer": ("key", "values"),
    "combiner": ("key", "values"),
    "partitioner": ("key", "partitions"),
    "sort_key": ("key",),
    "group_key": ("key",),
}


@dataclass(frozen=True, repr=False)
class Job:
    """A MapReduce program. `mrlab.run(job, data)` runs it.

    - `mapper(key, value)` yields (key, value) pairs for one input record.
    - `reducer(key, values)` yields pairs for one key. With no reducer the job is map-only.
    - `combiner(key, values)` shrinks one map task's values for a key before they are shuffled.
    - `partitioner(key, partitions)` picks a key's reducer. The default hashes the whole key.
    - `partitions` is the number of reduce tasks, and of output files.
    - `sort_key(key)` orders the keys within a partition.
    - `group_key(key)` lets neighbouring keys share one call of the reducer, which is given the
      first of them. Partition on the same part of the key, or the group is torn apart.

    A mapper or reducer may be a class, or a `functools.partial` of one. It is made once for each
    attempt and called for each record, and its `close()`, if any, yields last pairs.
    """

    mapper: Function
    reducer: Function | None = None
    _: KW_ONLY
    combiner: Function | None = None
    partitioner: Callable[[Any, int], int] | None = None
    partitions: int = 4
    sort_key: Callable[[Any], Any] | None = None
    group_key: Callable[[Any], Any] | None = None
    name: str = "job"

    def __post_init__(self) -> None:
        for role in _PARAMETERS:
            if role == "mapper" or getattr(self, role) is not None:
                _check_function(role, getattr(self, role))
        if whole_number("partitions", self.partitions, least=1, error=JobError) > MOST_PARTITIONS:
            raise JobError(
                f"partitions is {self.partitions:,}, and the most is {MOST_PARTITIONS:,}. Each "
                "one is a task and a file, so a few for each worker is plenty."
            )
        if self.combiner and hasattr(class_of(self.combiner), "close"):
            raise JobError(
                "The combiner is a class with a close() method, but a combiner may run any "
                "number of times, so it cannot save pairs for the end. Use a plain function."
            )
        for role in ("combiner", "partitioner", "sort_key", "group_key"):
            if self.reducer is None and getattr(self, role) is not None:
                raise JobError(
                    f"The job has a {role} but no reducer. A map-only job has no shuffle, so the "
                    f"{role} would never run. Add a reducer, or leave the {role} out."
                )

    def __repr__(self) -> str:
        roles = [role for role in _PARAMETERS if getattr(self, role) is not None]
        shape = plural(self.partitions, "partition") if self.reducer else "map-only"
        return f"<Job {self.name!r}: {', '.join(roles)}; {shape}>"


def partition_of(job: Job, key: Any) -> int:
    """The reducer that `key` goes to."""
    if job.partitioner is None:
        return keys.hash_partition(key, job.partitions)
    keys.encode(key)  # refuses what cannot be a key
    return checked_partition(job.partitioner, key, job.partitions)


def sort_order(job: Job) -> Callable[[Any], Any]:
    """The function that a partition's keys are sorted by."""
    first = job.sort_key or job.group_key
    if first is None:
        return keys.order
    # Ties fall back on the key itself, so that equal keys always end up side by side.
    return lambda key: (keys.order(first(key)), keys.order(key))


def group_of(job: Job, key: Any) -> Any:
    return job.group_key(key) if job.group_key else key


def _check_function(role: str, function: Any) -> None:
    parameters = _PARAMETERS[role]
    wanted = f"{role}({', '.join(parameters)})"
    if inspect.isgenerator(function):
        raise JobError(
            f"The {role} was called instead of being passed. Leave out the brackets: write "
            f"Job({function.__name__}, ...), not Job({function.__name__}(...), ...)."
        )
    if role == "partitioner" and isinstance(function, Job):
        raise JobError(
            "The partitioner is a whole Job. partitioners.sampled gives back a copy of your job "
            "with the partitioner already in it: write job = partitioners.sampled(job, data)."
        )
    if not callable(function):
        raise JobError(
            f"The {role} must be a function, {wanted}, but it is {short(function)}. "
            "Pass the function's name, with no brackets after it."
        )
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise JobError(f"The {role} is an `async def`. Make it a plain `def {wanted}:`.")
    _check_last_step(role, function)
    if cls := class_of(function):
        if role in ("mapper", "reducer", "combiner"):
            _check_class(role, function, cls)
    elif not _accepts(function, len(parameters)):
        raise JobError(
            f"The {role} takes ({', '.join(inspect.signature(function).parameters)}), but mrlab "
            f"calls it with {plural(len(parameters), 'argument')}. Begin it `def {wanted}:`."
        )


def _check_last_step(role: str, function: Any) -> None:
    """Other frameworks call a method at the end of a task. Left out, its pairs would be lost."""
    owner = function
    while isinstance(owner, functools.partial):
        owner = owner.func
    is_method = inspect.ismethod(owner)
    owner = owner.__self__ if is_method else owner
    if role not in ("mapper", "reducer", "combiner") or (hasattr(owner, "close") and not is_method):
        return
    for name in (f"{role}_final", "close", "cleanup"):
        last = inspect.getattr_static(owner, name, None)
        is_own = inspect.isfunction(last) and not last.__module__.startswith("mrjob")
        if is_own and (name.endswith("_final") or inspect.isgeneratorfunction(last)):
            raise JobError(
                f"The {role} belongs to an object with a {name}() method, which mrlab would never "
                f"call, so its pairs would be lost. Pass a class as the {role}: handle each record "
                "in __call__(), and yield the last pairs from close(). An mrjob class runs "
                "unchanged if you pass it whole: mrlab.run(MyJob, data)."
            )


def _check_class(role: str, make: Function, cls: type) -> None:
    if any(base.__module__ == "mrjob.job" for base in cls.__mro__):
        raise JobError(
            f"{cls.__name__} is an mrjob class, which is a whole job already. Leave out Job(): "
            f"write mrlab.run({cls.__name__}, data)."
        )
    if not _accepts(make, 0):
        raise JobError(
            f"mrlab makes the {role} by calling {cls.__name__}(), but that needs arguments. "
            f"Supply them with functools.partial({cls.__name__}, ...)."
        )
    call = next((vars(base)["__call__"] for base in cls.__mro__ if "__call__" in vars(base)), None)
    if call is None or (inspect.isfunction(call) and not _accepts(call, 3)):
        raise JobError(
            f"The {role} {cls.__name__} needs a method that takes one record: "
            f"`def __call__(self, {', '.join(_PARAMETERS[role])}):`."
        )


def _accepts(function: Function, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    except ValueError:  # some built-in functions do not say what they take
        pass
    return True
