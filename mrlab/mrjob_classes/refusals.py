"""What an mrjob class may ask for that mrlab cannot do. Each is refused by name, never ignored."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mrjob.job import MRJob
from mrjob.options import _RUNNER_OPTS
from mrjob.step import MRStep

from mrlab.display import short
from mrlab.errors import JobError

_NO_JAVA = "mrlab runs no Java. Leave it out."
_HOOKS = "Put that code in a step's own functions, such as mapper_init or reducer_final."
_DRIVER = "Put that code before or after your call of mrlab.run."

_ATTRIBUTES = {
    "HADOOP_INPUT_FORMAT": _NO_JAVA,
    "HADOOP_OUTPUT_FORMAT": _NO_JAVA,
    "PARTITIONER": f"{_NO_JAVA} For a secondary sort, set SORT_VALUES = True.",
    "LIBJARS": _NO_JAVA,
    "ARCHIVES": "Unpack the archive, and name its folder in DIRS.",
}
_METHODS = {
    **dict.fromkeys(["run_mapper", "run_combiner", "run_reducer"], _HOOKS),
    **dict.fromkeys(["map_pairs", "combine_pairs", "reduce_pairs"], _HOOKS),
    **dict.fromkeys(["execute", "run_job"], _DRIVER),
}
_RENAMED = {"configure_options": "configure_args", "load_options": "load_args"}
_UNDERSTOOD_OPTIONS = {"jobconf", "cmdenv", "upload_files", "upload_dirs", "num_cores"}
_OPTIONS = {
    **{name: "Leave it out." for name in _RUNNER_OPTS if name not in _UNDERSTOOD_OPTIONS},
    **dict.fromkeys(["run_mapper", "run_combiner", "run_reducer", "run_spark"], "Leave it out."),
    "conf_paths": "mrlab reads no mrjob.conf. Give its settings as options.",
    "output_dir": "Use -o, or output= in Python.",
    "step_output_dir": "Each step's output is in run.steps.",
    "max_output_files": "Leave it out.",
}
# On Hadoop these change how lines are read, grouped, ordered or written.
_CHANGES_THE_ANSWER = re.compile(
    r"^(mapred|map\.|num\.key|key\.value|textinputformat)"
    r".*(comparator|partition|separator|delimiter|format\.class|\.lines?permap)"
    r"|^stream\.(num|map|reduce)\."
)


def check_class(cls: type) -> None:
    """What can be seen without making an instance."""
    for name, new in _RENAMED.items():
        if hasattr(cls, name) and getattr(cls, new) is getattr(MRJob, new):
            raise JobError(
                f"{cls.__name__} has {name}(), which mrjob has not called since version 0.6. "
                f"Rename it to {new}. Options are now added with add_passthru_arg and add_file_arg."
            )
    for name, cure in _METHODS.items():
        if getattr(cls, name) is not getattr(MRJob, name):
            raise _refusal(cls, f"its own {name}()", cure)


def check_job(job: Any) -> None:
    for name, cure in _ATTRIBUTES.items():
        if value := getattr(job, name.lower())():
            raise _refusal(type(job), f"{name} = {short(getattr(job, name) or value)}", cure)
    if job.options.runner not in (None, "inline", "local"):
        cure = "mrlab is the runner. Leave it out."
        raise _refusal(type(job), f"the option -r {job.options.runner}", cure)
    for flag, cure in _options_given(job):
        raise _refusal(type(job), f"the option {flag}", cure)


def check_step(cls: type, number: int, step: Any) -> None:
    if not isinstance(step, MRStep):
        if type(step).__module__ != MRStep.__module__:
            raise JobError(
                f"Step {number + 1} of {cls.__name__} is {short(step)}. Each must be an MRStep, "
                "as in MRStep(mapper=self.mapper, reducer=self.reducer)."
            )
        cure = "mrlab runs no Java and no Spark. Write that step as an MRStep."
        raise _refusal(cls, f"a {type(step).__name__}", cure)
    for role in ("mapper", "combiner", "reducer"):
        for name in (f"{role}_cmd", f"{role}_pre_filter"):
            if step[name]:
                cure = f"Do that work in the {role}, or run the command with `mrlab streaming`."
                raise _refusal(cls, name, cure)
    if number and step["mapper_raw"]:
        raise JobError(
            f"Step {number + 1} of {cls.__name__} has a mapper_raw, but only the first step reads "
            "files. Give it a mapper."
        )


def check_jobconf(cls: type, jobconf: Mapping[str, str]) -> None:
    for name in filter(_CHANGES_THE_ANSWER.search, jobconf):
        cure = (
            "It would change the answer on Hadoop, and mrjob's inline runner ignores it. Leave it "
            "out. To order a key's values, set SORT_VALUES = True."
        )
        raise _refusal(cls, f"the jobconf {name}", cure)


def _options_given(job: Any) -> Iterator[tuple[str, str]]:
    for action in job.arg_parser._actions:
        value = getattr(job.options, action.dest, None)
        is_own = action.dest in job._passthru_arg_dests | job._file_arg_dests
        if action.dest in _OPTIONS and value and not is_own:
            yield action.option_strings[-1], _OPTIONS[action.dest]


def _refusal(cls: type, what: str, cure: str) -> JobError:
    return JobError(f"{cls.__name__} uses {what}, which mrlab does not support. {cure}")
