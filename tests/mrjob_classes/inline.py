"""The oracle: what mrjob's own inline runner makes of a class."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from mrlab.counters import BUILT_IN


class Inline(NamedTuple):
    text: bytes  # its part files, in order
    counters: dict
    job: object

    @property
    def pairs(self):
        read = self.job.output_protocol().read
        return [read(line) for line in self.text.split(b"\n")[:-1]]


def inline(cls, paths, args=(), *, one_task=False):
    """With `one_task`, each file has one mapper and each step one reducer, so hooks run once."""
    job = cls(["--no-conf", "--num-cores", "2", *args, *map(str, paths)])
    with job.make_runner() as runner:
        if one_task:
            runner._pick_mapper_split_size = lambda paths, step: 10**9
            runner._num_reducers = lambda step: 0.25  # it cuts the input into twice this many
        runner.run()
        parts = sorted(Path(runner.get_output_dir()).glob("part-*"))
        counters = Counter()
        for step in runner.counters():
            for group, counts in step.items():
                counters.update({f"{group}.{name}": n for name, n in counts.items()})
        return Inline(b"".join(part.read_bytes() for part in parts), dict(counters), job)


def own_counters(run):
    return {name: n for name, n in run.counters.items() if name not in BUILT_IN}


def written(folder):
    return b"".join(part.read_bytes() for part in sorted(Path(folder).glob("part-*")))
