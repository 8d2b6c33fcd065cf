"""No framework: mrlab's mappers and reducers in one process, with a dict for the shuffle."""

from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from peers.with_mrlab import JOBS


def run(job, path):
    groups = defaultdict(list)
    for file in sorted(Path(path).iterdir()):
        with file.open(encoding="utf-8") as lines:
            for number, line in enumerate(lines):
                for key, value in job.mapper(number, line.rstrip("\n")):
                    groups[key].append(value)
    return {k: v for key, values in groups.items() for k, v in job.reducer(key, values)}


@contextmanager
def started(folder):
    yield {name: partial(run, job) for name, job in JOBS.items()}
