"""What an mrjob class asks for, found as mrjob's own runners find it: from a first instance."""

import inspect
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from mrjob.compat import jobconf_from_dict, translate_jobconf_dict
from mrjob.conf import combine_jobconfs

from mrlab.display import short
from mrlab.errors import JobError, MrlabError, lines_outside_mrlab
from mrlab.mrjob_classes import refusals
from mrlab.mrjob_classes.protocols import LineCodec, ShuffleCodec
from mrlab.mrjob_classes.side_files import Contents, SideFiles
from mrlab.shipping.modules import is_installed

REDUCES = "mapreduce.job.reduces"

Place = tuple[int, str]  # a step's number, from 0, and "mapper" or "reducer"


@dataclass(frozen=True)
class ClassOrigin:
    """Where the user wrote the class, and the options that it was given."""

    args: list[str]
    script: str  # paths in FILES and DIRS start from its folder
    module: str | None  # its module's name, if that is a notebook's or a script's

    @classmethod
    def of(cls, job_class: type, args: list[str]) -> "ClassOrigin":
        name = job_class.__module__
        if name != "__main__" and name in sys.modules:
            file = getattr(sys.modules[name], "__file__", None)
            return cls(args, os.path.abspath(file or "notebook"), None)
        own = [thing for thing in vars(job_class).values() if inspect.isfunction(thing)]
        script = own[0].__globals__.get("__file__") if own else None
        return cls(args, os.path.abspath(script or "notebook"), name)

    def codec(self, write: Any, read: Any) -> LineCodec:
        protocol = type(getattr(write, "__self__", write))
        never_pickles = protocol.__module__ == "mrjob.protocol" and "Pickle" not in str(protocol)
        return LineCodec(write, read, None if never_pickles else self.module)


@dataclass(frozen=True)
class StepOutline:
    """All that a task needs to play its part in one step."""

    cls: Any
    origin: ClassOrigin
    number: int
    args: list[str]  # the options that mrjob passes on to tasks
    files: Contents
    environment: dict[str, str]  # from jobconf and --cmdenv
    places: list[Place]  # every mapper and reducer of the job, in order
    reads_files: bool  # it has a mapper_raw
    combines: bool
    shuffle: ShuffleCodec | None
    partitions: int


def outline(cls: Any, origin: ClassOrigin) -> list[StepOutline]:
    refusals.check_class(cls)
    with explaining(cls):
        job = cls(list(origin.args))
        job.mr_job_script = lambda: origin.script  # mrjob cannot find a cell's file
        refusals.check_job(job)
        steps = _steps_of(job)
        wishes, files = job._job_kwargs(), SideFiles()
        files.add_listed(wishes["upload_files"], "file")
        files.add_listed(wishes["upload_dirs"], "dir")
        args = [
            files.add(arg["path"], arg["name"]) if isinstance(arg, dict) else arg
            for arg in job._non_option_kwargs()["extra_args"]
        ]
        parts = [step.description(number) for number, step in enumerate(steps)]
        places = [(n, r) for n, has in enumerate(parts) for r in ("mapper", "reducer") if r in has]
        outlines = []
        for number, has in enumerate(parts):
            jobconf = combine_jobconfs(wishes["jobconf"], has.get("jobconf"))
            refusals.check_jobconf(cls, jobconf)
            shuffle = _shuffle(job, origin, places, number, has)
            outlines.append(
                StepOutline(
                    cls,
                    origin,
                    number,
                    args,
                    files.contents,
                    as_environment(jobconf) | (job.options.cmdenv or {}),
                    places,
                    reads_files="input_manifest" in has,
                    combines="combiner" in has,
                    shuffle=shuffle,
                    partitions=_partitions(jobconf) if "reducer" in has else 1,
                )
            )
    return outlines


def as_environment(jobconf: dict[str, str]) -> dict[str, str]:
    """As `jobconf_from_env` looks for them, under their old names and their new."""
    return {name.replace(".", "_"): text for name, text in translate_jobconf_dict(jobconf).items()}


@contextmanager
def explaining(cls: type) -> Iterator[None]:
    """Report an error in the class's options or steps with only the user's own lines."""
    try:
        yield
    except MrlabError:
        raise
    except (Exception, SystemExit) as error:
        lines = lines_outside_mrlab(error)
        if isinstance(error, SystemExit) and is_installed(lines[-1].file) and not error.code:
            raise  # mrjob has printed its --help
        is_parsing = any(line.function in ("parse_args", "parse_known_args") for line in lines)
        if is_parsing or (lines and lines[-1].function == "error"):
            raise JobError(
                f"The options do not suit {cls.__name__}: {str(error).rstrip('.')}. Give them as a "
                f"list of words, as in {cls.__name__}(['--name', 'value']), or after the input "
                "on the command line."
            ) from None
        own = [(*line, None) for line in lines if not is_installed(line.file)]
        text = "".join([*traceback.format_list(own), *traceback.format_exception_only(error)])
        if "no attribute 'mr'" in text:
            text += "mrjob no longer has self.mr(...). Write MRStep(...), from mrjob.step."
        raise JobError(f"{cls.__name__} could not be set up:\n{text.rstrip()}") from None


def _steps_of(job: Any) -> list[Any]:
    name, steps = type(job).__name__, job.steps()
    if not isinstance(steps, list | tuple):
        raise JobError(
            f"{name}.steps() returned {short(steps)}. It must return a list, as in "
            "`return [MRStep(mapper=self.mapper, reducer=self.reducer)]`."
        )
    if not steps:
        raise JobError(
            f"{name} has no steps. Give it a method called mapper or reducer, or one called steps "
            "that returns a list of MRSteps."
        )
    for number, step in enumerate(steps):
        refusals.check_step(type(job), number, step)
    return list(steps)


def _shuffle(
    job: Any, origin: ClassOrigin, places: list[Place], number: int, has: dict[str, Any]
) -> ShuffleCodec | None:
    if "reducer" in has:
        _, write = job.pick_protocols(*places[places.index((number, "reducer")) - 1])
        read, _ = job.pick_protocols(number, "reducer")
    elif "combiner" in has:
        read, write = job.pick_protocols(number, "combiner")
    else:
        return None
    return ShuffleCodec(origin.codec(write, read), bool(job.sort_values()))


def _partitions(jobconf: dict[str, str]) -> int:
    """One, as on Hadoop. The whole output is then in key order, as the inline runner's is."""
    text = str(jobconf_from_dict(jobconf, REDUCES, "1")).strip()
    if not text.isdecimal() or int(text) < 1:
        raise JobError(
            f"The jobconf {REDUCES} is {short(text)}, but a step with a reducer needs a whole "
            "number, 1 or more. For a map-only step, leave out the reducer."
        )
    return int(text)
