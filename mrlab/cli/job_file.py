"""The job and the input that a command line names."""

import argparse
import ast
import runpy
import sys
import traceback
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from mrlab import mrjob_classes
from mrlab.errors import InputError, JobError, MrlabError
from mrlab.inputs.convert import as_source, by_extension
from mrlab.inputs.finding import absolute
from mrlab.job import Job

_MODULE = "mrlab_job"
_FOR_MRJOB = ("mrjob", "distutils", "pipes")


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("job", metavar="JOB.py", help="a Python file that defines `job`, or an mrjob class")
    add("inputs", metavar="INPUT", nargs="+", help="files, folders, patterns or URLs")
    parser.epilog = "An mrjob class is given the other options, and all that follow `--`."
    parser.set_defaults(words=[], refuse=parser.error)


def job_and_data(
    args: argparse.Namespace, add_options: Callable[[argparse.ArgumentParser], None]
) -> tuple[Any, Any]:
    """`add_options` adds the command's own options. Whatever is left is for the job."""
    own = argparse.ArgumentParser(add_help=False)
    add_options(own)
    _, words = own.parse_known_args(args.words)
    words.remove(args.job)
    if "--" in words:
        words.remove("--")
    job = load_job(args.job)
    if isinstance(job, Job):
        if unknown := [word for word in words if word.startswith("-") and word not in args.inputs]:
            args.refuse(f"unrecognized arguments: {' '.join(unknown)}")
        return job, as_source(words[0]) if len(words) == 1 else by_extension(words)
    job, paths = mrjob_classes.from_command_line(job, words)
    shared = mrjob_classes.options_shared(job, own)
    for word in takewhile("--".__ne__, args.words):
        if (name := word.partition("=")[0]) in shared:
            args.refuse(f"mrlab and the class both have {name}. Put it after `--`, for the class")
    if not paths or "-" in paths:
        args.refuse("name the input files: standard input is not read")
    return job, [_InputPath(absolute(path)) for path in paths]


class _InputPath(str):
    """A list of these is a list of files, not of lines. A `Path` would spoil a URL."""

    def __fspath__(self) -> str:
        return str(self)


def load_job(path: str | Path) -> Any:
    """The Job or mrjob class that the file calls `job`, or else its only one."""
    names = _variables_of(path)
    jobs = {name: value for name, value in names.items() if isinstance(value, Job)}
    if mrjob_classes.is_mrjob(names.get("job")):
        return names["job"]
    if not jobs and (classes := _mrjob_classes_in(names)):
        if len(classes) > 1:
            raise JobError(
                f"{path} defines several mrjob classes ({', '.join(classes)}). Add a line like "
                f"`job = {classes[-1]}` at its top level, to say which one to run."
            )
        return names[classes[0]]
    if "job" not in jobs and len(jobs) != 1:
        found = f"several jobs ({', '.join(jobs)})" if jobs else "no job"
        raise JobError(
            f"{path} defines {found}. Add a line like `job = mrlab.Job(mapper, reducer)` at its "
            "top level, outside any `if __name__ == ...` block."
        )
    return jobs.get("job") or jobs.popitem()[1]


def _mrjob_classes_in(names: dict[str, Any]) -> list[str]:
    """The one that the file would run as a script, or else all that might be meant."""
    classes = {
        name: value
        for name, value in names.items()
        if isinstance(value, type) and mrjob_classes.is_mrjob(value) and name != "MRJob"
    }
    started = [name for name in _run_in(Path(names["__file__"])) if name in classes]
    own = [name for name, cls in classes.items() if cls.__module__ == _MODULE]
    return list(dict.fromkeys(started)) or own


def _run_in(file: Path) -> list[str]:
    """Each `Name` in a call like `Name.run()` or `Name().run()`."""
    calls = (node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call))
    names = []
    for call in calls:
        match call.func:
            case ast.Attribute(ast.Name(name) | ast.Call(ast.Name(name)), "run"):
                names.append(name)
    return names


def _variables_of(path: str | Path) -> dict[str, Any]:
    file = Path(path).absolute()
    if not file.is_file():
        raise InputError(f"There is no file {path}. Name a Python file that defines `job`.")
    sys.path.insert(0, str(file.parent))  # as `python JOB.py` would, for the modules beside it
    try:
        return runpy.run_path(str(file), run_name=_MODULE)
    except MrlabError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(file)]
        lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
        if isinstance(error, ModuleNotFoundError) and error.name in _FOR_MRJOB:
            lines.append("For an mrjob class, install mrlab with its extra: mrlab[mrjob].")
        elif frames and (frames[0].line or "").endswith(".run()"):
            lines.append('Put that line under `if __name__ == "__main__":`.')
        raise JobError(f"{path} could not be loaded:\n{''.join(lines).rstrip()}") from None
