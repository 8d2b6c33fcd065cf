"""The job and the input that a command line names."""

import runpy
import sys
import traceback
from pathlib import Path

from mrlab.errors import InputError, JobError, MrlabError
from mrlab.inputs import Source
from mrlab.inputs.convert import as_source, by_extension
from mrlab.job import Job


def load_job(path: str | Path) -> Job:
    """The Job that the file calls `job`, or else its only one."""
    file = Path(path).absolute()
    if not file.is_file():
        raise InputError(f"There is no file {path}. Name a Python file that defines `job`.")
    sys.path.insert(0, str(file.parent))  # as `python JOB.py` would, for the modules beside it
    try:
        names = runpy.run_path(str(file), run_name="mrlab_job")
    except MrlabError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(file)]
        lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
        raise JobError(f"{path} could not be loaded:\n{''.join(lines).rstrip()}") from None
    jobs = {name: value for name, value in names.items() if isinstance(value, Job)}
    if "job" not in jobs and len(jobs) != 1:
        found = f"several jobs ({', '.join(jobs)})" if jobs else "no job"
        raise JobError(
            f"{path} defines {found}. Add a line like `job = mrlab.Job(mapper, reducer)` at its "
            "top level, outside any `if __name__ == ...` block."
        )
    return jobs.get("job") or jobs.popitem()[1]


def input_from(paths: list[str]) -> Source:
    return as_source(paths[0]) if len(paths) == 1 else by_extension(paths)
