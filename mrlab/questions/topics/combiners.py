"""Lesson 4: combiners and skew."""

from mrlab.questions import jobs
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft
from mrlab.questions.prose import added, python, table


def pairs_shuffled(dice: Dice) -> Draft:
    code = jobs.WORD_COUNT + "\ncombiner = reducer"
    words, partitions = dice.sample(jobs.WORDS, dice.between(4, 7)), dice.between(2, 3)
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
