"""Lesson 3: the shuffle."""

from mrlab.questions import jobs
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft
from mrlab.questions.prose import python, table

BY_LENGTH = """
def partitioner(word, partitions):
    return len(word) % partitions
"""


def part_file(dice: Dice) -> Draft | None:
    partitions = dice.between(2, 3)
    r = dice.between(0, partitions - 1)
    splits = jobs.some_lines(dice, dice.sample(jobs.WORDS, 9), maps=3, each=1, longest=5)
    steps = jobs.run(jobs.job_from(jobs.WORD_COUNT + BY_LENGTH, partitions), splits)
    answer = jobs.keys_of(steps.parts[r])
    if not 3 <= len(answer) <= 5:
        return None
    arrived = [word for task in steps.sent for word, _ in task if word in answer]
    words = sorted(jobs.keys_of(steps.output))
    return Draft(
        text=[
            f"This job has {partitions} reduce tasks, numbered from 0, and no combiner.",
            python(jobs.WORD_COUNT + BY_LENGTH),
            jobs.lines_table(splits),
            f"Which words are in the output file of reduce-{r}, from its first line to its last?",
        ],
        form="list",
        answer=answer,
        explanation=[
            f"The partitioner sends a word to the reducer `len(word) % {partitions}`.",
            table(
                ["Reducer", "Its words, sorted"],
                [(f"reduce-{n}", jobs.keys_of(part)) for n, part in enumerate(steps.parts)],
            ),
            "A reducer sorts its pairs by key. Then it calls `reducer` once for each word.",
        ],
        mistakes=[
            (list(dict.fromkeys(arrived)), "That is the order of arrival. A reducer sorts first."),
            (sorted(arrived), "The reducer is called once for each word, not once for each pair."),
            (
                sorted(jobs.keys_of(steps.emitted[r])),
                f"Those are the words of map-{r}. A reducer gets pairs from every map task.",
            ),
            (
                jobs.keys_of(steps.parts[r - 1]),
                f"Those are the words of reduce-{(r - 1) % partitions}. Reducers count from 0.",
            ),
            (
                words[r * len(words) // partitions : (r + 1) * len(words) // partitions],
                "The partitioner chooses the reducer. The sorted words are not cut in equal shares.",
            ),
            (
                sorted(answer, key=lambda word: -arrived.count(word)),
                "The output is sorted by key, and not by count.",
            ),
        ],
        source=steps.source,
    )
