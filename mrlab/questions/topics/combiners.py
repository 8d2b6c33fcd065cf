"""Lesson 4: combiners and skew."""

from dataclasses import replace
from typing import NamedTuple

from mrlab.questions import jobs
from mrlab.questions.answers import written
from mrlab.questions.dice import WORDS, Dice
from mrlab.questions.draft import Draft, in_any_part
from mrlab.questions.prose import added, python, table

CANDIDATE = """
def mapper(key, number):
    yield "x", number

def combiner(key, values):
    v = list(values)
    for number in {combiner}:
        yield key, number

def reducer(key, values):
    v = list(values)
    yield key, {reducer}
"""
MEAN = """
def mapper(number, reading):
    station, degrees = reading
    yield station, degrees

def reducer(station, values):
    values = list(values)
    yield station, sum(values) // len(values)

combiner = reducer
"""
SALTED = """
def mapper(key, count):
    for n in range(count):
        salt = n % {salts} if key == {hot} else 0
        yield (key, salt), 1

def partitioner(salted, partitions):
    key, salt = salted
    return (key + salt) % partitions

def reducer(salted, ones):
    yield salted, sum(ones)
"""


class CombinerCase(NamedTuple):
    """Whether it is safe is not written here. A run decides that."""

    combiner: str
    reducer: str
    remark: str


CASES = [
    CombinerCase("[sum(v)]", "sum(v)", "A sum of sums is the whole sum."),
    CombinerCase("[max(v)]", "max(v)", "The largest of the largest is the largest of all."),
    CombinerCase("[min(v)]", "min(v) + 1", "The smallest survives, and 1 is added only once."),
    CombinerCase("[sum(v)]", "sum(v) * 2", "The sum is kept, and it is doubled only once."),
    CombinerCase("[sum(v) % 10]", "sum(v) % 10", "Only last digits affect a sum's last digit."),
    CombinerCase("[min(v), max(v)]", "max(v) - min(v)", "Both ends survive."),
    CombinerCase("set(v)", "len(set(v))", "Only repeats are dropped, and they do not count."),
    CombinerCase("set(v)", "max(v)", "Dropping repeats does not change the largest."),
    CombinerCase("sorted(v)[-2:]", "sum(sorted(v)[-2:])", "The two largest always survive."),
    CombinerCase("[len(v)]", "len(v)", "The reducer counts the counts."),
    CombinerCase("[sum(v)]", "len(v)", "The reducer counts the sums."),
    CombinerCase("[sum(v) / len(v)]", "sum(v) / len(v)", "A mean of means is not the mean."),
    CombinerCase("[sum(v) * 2]", "sum(v) * 2", "Each pass doubles the sum again."),
    CombinerCase("[max(v) - min(v)]", "max(v) - min(v)", "The two ends themselves are lost."),
    CombinerCase("[len(set(v))]", "len(set(v))", "The reducer cannot tell which values it had."),
    CombinerCase("set(v)", "sum(v)", "A repeated value is added only once."),
    CombinerCase("[max(v)]", "sum(sorted(v)[-2:])", "The two largest can be in one map task."),
    CombinerCase("[len(v)]", "sum(v)", "With the combiner it counts, and without it, it adds."),
]
TRIAL = [[(1, 2), (2, 2)], [(3, 5), (4, 6), (5, 10)]]  # two splits, on which each unsafe case fails


def pairs_shuffled(dice: Dice) -> Draft:
    code = jobs.WORD_COUNT + "\ncombiner = reducer"
    words, partitions = dice.sample(WORDS, dice.between(4, 7)), dice.between(2, 3)
    splits = jobs.some_lines(dice, words, maps=dice.between(2, 4), each=2, longest=5)
    steps = jobs.run(jobs.job_from(code, partitions), splits)
    answer, emitted = sum(map(len, steps.sent)), sum(map(len, steps.emitted))
    return Draft(
        text=[
            f"This job has {partitions} reduce tasks. The combiner runs once in each map task, "
            "on all that the task emitted.",
            python(code),
            jobs.lines_table(splits),
            "How many pairs cross the shuffle, from all map tasks to all reduce tasks?",
        ],
        form="number",
        answer=answer,
        explanation=[
            "After the combiner, a map task has one pair for each different word in its split.",
            table(
                ["Map task", "Pairs emitted", "Pairs sent"],
                [
                    (f"map-{m}", len(steps.emitted[m]), [f"({w}, {n})" for w, n in sorted(sent)])
                    for m, sent in enumerate(steps.sent)
                ],
            ),
            f"Each pair goes to one reducer, so {added(map(len, steps.sent))} pairs cross.",
        ],
        mistakes=[
            (emitted, "That many are emitted. The combiner merges some before they cross."),
            (
                len(steps.output),
                "A combiner sees only its own map task. Two tasks can each send the same word.",
            ),
            (
                sum(len(set(line.split())) for split in splits for _, line in split),
                "The combiner works on a whole map task, and not on one line at a time.",
            ),
            (answer * partitions, "A pair goes to one reducer, and not to all of them."),
            (
                len(splits) * partitions,
                "That is M x R, the number of regions. A region can hold many pairs, or none.",
            ),
            (emitted - answer, "That is how many pairs the combiner saves."),
        ],
        source=steps.source,
    )


def safe_combiner(dice: Dice) -> Draft | None:
    cases = dict(zip("ABCDE", dice.sample(CASES, 5), strict=True))
    trials = {name: _without_and_with(case) for name, case in cases.items()}
    safe = [plain.output == combined.output for plain, combined in trials.values()]
    if all(safe) or not any(safe):
        return None

    def named(verdicts: list[bool]) -> set[str]:
        return {name for name, verdict in zip(cases, verdicts, strict=True) if verdict}

    reasons = [
        f"{name} is {'safe' if is_safe else 'not safe'}. {case.remark}"
        for (name, case), is_safe in zip(cases.items(), safe, strict=True)
    ]
    slips = [[(not is_safe, why)] for is_safe, why in zip(safe, reasons, strict=True)]
    shown = min(set(cases) - named(safe))
    return Draft(
        text=[
            "In each of these jobs, the mapper emits whole numbers. `v` is the list of values "
            "that one call gets for a key. The combiner emits each number in its list or set, "
            "and the reducer emits one result.",
            table(
                ["Job", "The combiner emits", "The reducer emits"],
                [(name, f"`{c.combiner}`", f"`{c.reducer}`") for name, c in cases.items()],
            ),
            "A combiner is safe if, for any input, the job gives the same result as with no "
            "combiner. In which of the jobs is the combiner safe?",
        ],
        form="set",
        answer=named(safe),
        explanation=[
            "A combiner may run any number of times, on any part of a key's values. Try one map "
            "task with the values {}, and another with {}.".format(
                *(written(jobs.values_of(split)) for split in TRIAL)
            ),
            table(
                ["Job", "No combiner", "With it", "Why"],
                [
                    (name, *(jobs.values_of(steps.output) for steps in trials[name]), why)
                    for name, why in zip(cases, reasons, strict=True)
                ],
            ),
            f"One example is enough to show that a combiner is not safe, as for job {shown}.",
        ],
        mistakes=[(named(wrong), why) for wrong, why in in_any_part(safe, *slips) if any(wrong)],
        source=trials[shown][1].source,
        caption=f"This is job {shown}, with its combiner.",
    )


def _without_and_with(case: CombinerCase) -> tuple[jobs.JobSteps, jobs.JobSteps]:
    job = jobs.job_from(CANDIDATE.format(**case._asdict()), 1)
    return jobs.run(replace(job, combiner=None), TRIAL), jobs.run(job, TRIAL)


def combiner_result(dice: Dice) -> Draft | None:
    station, other = dice.sample(["EWR", "JFK", "LGA"], 2)
    names = [dice.shuffled([station] * n + [other] * (4 - n)) for n in dice.sample([1, 2, 3, 4], 3)]
    readings = [(name, dice.between(1, 40)) for split in names for name in split]
    splits, job = jobs.numbered(readings, 3), jobs.job_from(MEAN, 1)
    steps = jobs.run(job, splits)
    answer = dict(steps.output)[station]
    true_mean = dict(jobs.run(replace(job, combiner=None), splits).output)[station]
    if abs(answer - true_mean) < 2:
        return None
    held = [[degrees for name, degrees in task if name == station] for task in steps.emitted]
    means = [dict(sent)[station] for sent in steps.sent]
    mixed = [sum(jobs.values_of(task)) // len(task) for task in steps.emitted]
    return Draft(
        text=[
            "This job is meant to find each station's mean temperature, rounded down. The "
            "combiner runs once in each map task, on all that the task emitted.",
            python(MEAN),
            table(
                ["Map task", "Readings"],
                [
                    (f"map-{m}", [f"{name} {degrees}" for name, degrees in task])
                    for m, task in enumerate(steps.emitted)
                ],
            ),
            f"Which number does the job write for {station}?",
        ],
        form="number",
        answer=answer,
        explanation=[
            table(
                ["Map task", f"Its values for {station}", "The combiner sends"],
                [(f"map-{m}", held[m], mean) for m, mean in enumerate(means)],
            ),
            f"The reducer gets three values: {added(means)}, and {sum(means)} // 3 = {answer}. "
            f"The true mean is {true_mean}. To get that, send a sum and a count, and divide only "
            "in the reducer.",
        ],
        mistakes=[
            (true_mean, "That is the true mean. But the reducer sees only the tasks' means."),
            (
                sum(means) // sum(map(len, held)),
                "The reducer gets 3 values, so it divides by 3. It never sees the readings.",
            ),
            (sum(map(sum, held)) // 3, "The combiner sends a mean, and not a sum."),
            (sum(means), "The reducer divides too. It does not only add up the means."),
            (sum(mixed) // 3, f"The combiner takes one key at a time, so {other} is left out."),
            (means[-1], "That is the mean of the last map task. The reducer gets all three."),
            (means[0], "That is the mean of the first map task. The reducer gets all three."),
        ],
        source=steps.source,
    )


def salted_load(dice: Dice) -> Draft:
    partitions, hot = dice.between(3, 4), dice.between(0, 5)
    salts = dice.between(2, partitions)
    counts = dice.several(6, 2, 15)
    counts[hot] = 12 * dice.between(3, 8)
    splits = [list(enumerate(counts))[:3], list(enumerate(counts))[3:]]
    runs = [
        jobs.run(jobs.job_from(SALTED.format(salts=n, hot=hot), partitions), splits)
        for n in (1, salts)
    ]
    before, after = ([jobs.values_of(part) for part in steps.parts] for steps in runs)
    answer = [max(map(sum, loads)) for loads in (before, after)]
    even, share = sum(counts) // partitions, counts[hot] // salts
    return Draft(
        text=[
            f"A job has {partitions} reduce tasks, and no combiner. A pair goes to the reducer "
            f"`key % {partitions}`. The mappers emit this many pairs for each key.",
            table(["Key", *range(6)], [["Pairs", *counts]]),
            f"Then we salt the hot key. Its pairs are shared equally among {salts} salts, numbered "
            f"from 0, and each goes to the reducer `(key + salt) % {partitions}`. The other keys "
            "go where they did before.",
            "How many pairs does the busiest reducer get without salt, and how many with salt?",
        ],
        form="numbers",
        answer=answer,
        explanation=[
            f"Each salt takes {counts[hot]} / {salts} = {share} pairs of key {hot}.",
            table(
                ["Reducer", "Without salt", "With salt"],
                [(f"reduce-{r}", added(before[r]), added(after[r])) for r in range(partitions)],
            ),
        ],
        mistakes=in_any_part(
            answer,
            [
                (counts[hot], "The hot key's reducer gets its other keys too."),
                (even, "Without salt, all the pairs of one key go to one reducer."),
                (sum(counts), "The other reducers take some of the keys."),
            ],
            [
                (share, "A reducer that gets one salt still gets its other keys."),
                (even, "Salt spreads only the hot key, so the loads are still not equal."),
                (sum(after[hot % partitions]), "With salt, another reducer is the busiest."),
                (answer[0], "Each salt goes to a different reducer."),
            ],
        ),
        source=runs[1].source,
        caption="This is the job with salt. A key is now (key, salt).",
    )
