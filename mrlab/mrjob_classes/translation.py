"""From an mrjob class and its data to a chain of ordinary Jobs, one for each step."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from mrlab.contract import Pair
from mrlab.errors import JobError
from mrlab.inputs.source import Source
from mrlab.job import Job
from mrlab.mrjob_classes import refusals
from mrlab.mrjob_classes.outline import ClassOrigin, StepOutline, explaining, outline
from mrlab.mrjob_classes.protocols import as_compared
from mrlab.mrjob_classes.reading import StepInput, first_input
from mrlab.mrjob_classes.roles import StepCombiner, StepMapper, StepReducer
from mrlab.mrjob_classes.writing import ProtocolFolder, output_lines
from mrlab.shipping import Surroundings, pack
from mrlab.shipping.modules import importing


@dataclass(frozen=True)
class Translation:
    name: str
    jobs: list[Job]  # each reads the output of the one before
    source: Source  # which the first one reads
    _last: StepOutline

    def folder(self, path: Any) -> ProtocolFolder:
        """For the last job's `output=`."""
        return ProtocolFolder(path, self._last)

    def run_here(self, run: Callable[..., list[Pair]], splits: int) -> list[Pair]:
        """The output, if `run` does each step in this process, which stays as it was."""
        pairs = list(self.source)
        with Surroundings.now().entered(), importing({}, fresh=False):
            for job in self.jobs:
                pairs = run(job, pairs, splits=splits)
        return pairs

    def lines(self, output: Iterable[Pair]) -> Iterator[bytes]:
        return output_lines(self._last, output)


def translate(job: Any, data: Any, *, after_a_job: bool = False) -> Translation:
    """`job` is a class, or an instance that holds its options."""
    cls, args = _class_and_args(job)
    # On a copy of the class, since its __init__ and its steps() are the user's code too.
    [steps] = pack(cls).call_here(outline, [ClassOrigin.of(cls, args)])
    source, first = first_input(data, whole_files=steps[0].reads_files)
    inputs = [StepInput() if after_a_job else first] + [StepInput()] * (len(steps) - 1)
    jobs = [_job(step, input, len(steps)) for step, input in zip(steps, inputs, strict=True)]
    return Translation(cls.__name__, jobs, source, steps[-1])


def from_command_line(job: Any, words: list[str]) -> tuple[Any, list[str]]:
    """An instance with the options among these words, and the other words, which name its input."""
    cls, args = _class_and_args(job)
    refusals.check_class(cls)
    with explaining(cls):
        job = cls([*args, *words])
    paths, job.options.args = job.options.args, []
    return job, paths


def options_shared(job: Any, parser: ArgumentParser) -> set[str]:
    """The options that the class has added, and that `parser` has too."""
    added = job._passthru_arg_dests | job._file_arg_dests
    actions = (action for action in job.arg_parser._actions if action.dest in added)
    names = {name for action in actions for name in action.option_strings}
    return names & parser._option_string_actions.keys()


def _class_and_args(job: Any) -> tuple[Any, list[str]]:
    if isinstance(job, type):
        return job, []
    if paths := job.options.args:
        raise JobError(
            f"The options of {type(job).__name__} name the input {paths[0]}. Give it only options, "
            "and pass the input as the data: mrlab.run(job, data)."
        )
    return type(job), list(job._cl_args)


def _job(step: StepOutline, input: StepInput, steps: int) -> Job:
    mapper = partial(StepMapper, step, input)
    name = step.cls.__name__ + (f", step {step.number + 1} of {steps}" if steps > 1 else "")
    if step.shuffle is None:
        return Job(mapper, name=name)
    return Job(
        mapper,
        partial(StepReducer, step),
        combiner=partial(StepCombiner, step) if step.combines else None,
        partitions=step.partitions,
        sort_key=step.shuffle,
        group_key=as_compared,
        name=name,
    )
