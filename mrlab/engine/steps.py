"""An mrjob class, run a step at a time. Each step is an ordinary job on the output of the last."""

import os
from collections.abc import Callable
from typing import Any

from mrlab import faults as injected
from mrlab.engine.runs import Run
from mrlab.inputs.convert import is_gfs_file
from mrlab.inputs.source import FEWEST_SPLITS
from mrlab.mrjob_classes.translation import Translation


def start_steps(start: Callable[..., Run], program: Translation, options: dict[str, Any]) -> Run:
    """Start the last step, once those before it have finished."""
    output, pause_after = options.pop("output"), options.pop("pause_after")
    if output is not None and not is_gfs_file(output):
        output = program.folder(output)
        if program.jobs[1:] and not options["checkpoint"]:
            output.open()  # to refuse it now, and not after the last step but one
            output.abandon()
    faults = _fitted(options["faults"], program, options["splits"])
    runs: list[Run] = []
    for number, job in enumerate(program.jobs, 1):
        source = runs[-1].as_source() if runs else program.source
        own = dict(options)
        if program.jobs[1:]:
            maps = len(source.split(options["splits"])) if faults else 0
            own["faults"] = injected.within(faults, maps, job.partitions if job.reducer else 0)
            if isinstance(options["checkpoint"], str | os.PathLike):
                own["checkpoint"] = os.path.join(options["checkpoint"], f"step-{number}")
        if number == len(program.jobs):
            own |= {"output": output, "pause_after": pause_after}
        run = start(job, source, **own)
        if program.jobs[1:]:
            run._follow(runs)
        runs.append(run)
    return runs[-1]


def _fitted(faults: Any, program: Translation, splits: int | None) -> list[injected.Fault]:
    """A fault happens in every step that has its task. One that none can have is an error."""
    if not faults or not program.jobs[1:]:
        return []
    maps = max(len(program.source.split(splits)), splits or FEWEST_SPLITS)
    reduces = max(job.partitions if job.reducer else 0 for job in program.jobs)
    return injected.fit(faults, maps, reduces)
