"""Small jobs for questions. The code that a question shows is the code that runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mrlab import reference
from mrlab.contract import Pair
from mrlab.job import Job
from mrlab.questions.dice import Dice
from mrlab.questions.prose import table
from mrlab.questions.question import JobAndInput

WORD_COUNT = """
def mapper(key, line):
    for word in line.split():
        yield word, 1

def reducer(word, counts):
    yield word, sum(counts)
"""


class JobSteps(NamedTuple):
    """What each stage gave. Two lists with an item for each map task, then two for reducers."""

    emitted: list[list[Pair]]
    sent: list[list[Pair]]
    groups: list[list[reference.Group]]
    parts: list[list[Pair]]
    source: JobAndInput

    @property
    def output(self) -> list[Pair]:
        return [pair for part in self.parts for pair in part]


def defined_by(code: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "question"}
    exec(code, names)  # only text from this package, and never a student's
    return names


def job_from(code: str, partitions: int = 2) -> Job:
    names = defined_by(code)
    roles = ("mapper", "reducer", "combiner", "partitioner", "sort_key", "group_key")
    return Job(**{role: names[role] for role in roles if role in names}, partitions=partitions)


def run(job: Job, splits: Sequence[Sequence[Pair]]) -> JobSteps:
    """`reference.run`, with each stage kept."""
    emitted = [reference.map_task(job, split) for split in splits]
    regions = [[reference.combine(job, r) for r in reference.partition(job, e)] for e in emitted]
    sent = [[pair for region in task for pair in region] for task in regions]
    groups = [reference.sort(job, received) for received in reference.shuffle(regions)]
    parts = [reference.reduce_task(job, mine) for mine in groups]
    records = [record for split in splits for record in split]
    return JobSteps(emitted, sent, groups, parts, JobAndInput(job, records, len(splits)))


def some_lines(
    dice: Dice, words: Sequence[str], *, maps: int, each: int, longest: int = 4
) -> list[list[Pair]]:
    """A split of `each` numbered lines for each map task."""
    lines = [
        " ".join(dice.pick(words) for _ in range(dice.between(2, longest)))
        for _ in range(maps * each)
    ]
    return numbered(lines, maps)


def lines_table(splits: Sequence[Sequence[Pair]]) -> str:
    rows = [(f"map-{m}", line) for m, split in enumerate(splits) for _, line in split]
    return table(["Map task", "Line"], rows)


def numbered(rows: Sequence[Any], maps: int) -> list[list[Pair]]:
    return reference.split(enumerate(rows, start=1), maps)


def values_of(pairs: Sequence[Pair]) -> list[Any]:
    return [value for _, value in pairs]


def keys_of(pairs: Sequence[Pair]) -> list[Any]:
    """Each key once, in the order in which they first appear."""
    return list(dict.fromkeys(key for key, _ in pairs))
