"""Lesson 3: the shuffle."""

from mrlab import reference
from mrlab.keys import hash_key
from mrlab.questions import jobs
from mrlab.questions.dice import WORDS, Dice
from mrlab.questions.draft import Draft, believing
from mrlab.questions.prose import python, table

BY_LENGTH = """
def partitioner(word, partitions):
    return len(word) % partitions
"""


def which_reducer(dice: Dice) -> Draft:
    partitions, different = dice.between(4, 5), dice.sample(WORDS, 4)
    words = dice.shuffled([*different, different[0]])
    splits = jobs.numbered(words, 2)
    job = jobs.job_from(jobs.WORD_COUNT, partitions)
    steps = jobs.run(job, splits)
    reducer_of = {word: r for r, part in enumerate(steps.parts) for word, _ in part}
    tasks = [m for m, split in enumerate(splits) for _ in split]
    in_turn = [n % partitions for n in range(len(words))]
    ranges = reference.split(enumerate(sorted(different)), partitions)
    range_of = {word: r for r, share in enumerate(ranges) for _, word in share}

    def reducers(from_one: bool = False, by_maps: bool = False, digit: bool = False) -> list[int]:
        hashes = [int(str(hash_key(word))[0]) if digit else hash_key(word) for word in words]
        return [n % (len(splits) if by_maps else partitions) + from_one for n in hashes]

    return Draft(
        text=[
            f"A job has 2 map tasks, and {partitions} reduce tasks that are numbered from 0. It "
            "uses the default partitioner, which works from the hash of the key. The map tasks "
            "emit these five pairs.",
            table(
                ["Map task", "Key", "Value", "Hash of the key"],
                [(f"map-{m}", w, 1, hash_key(w)) for m, w in zip(tasks, words, strict=True)],
            ),
            "What is the number of the reduce task that gets each pair, from the top row down?",
        ],
        form="numbers",
        answer=[reducer_of[word] for word in words],
        explanation=[
            f"A pair goes to the reducer `hash % {partitions}`. As {partitions} divides 100, the "
            "last two digits of the hash are enough.",
            table(
                ["Key", "Reducer"],
                [
                    (word, f"{hash_key(word) % 100} % {partitions} = {reducer_of[word]}")
                    for word in dict.fromkeys(words)
                ],
            ),
            f"Both pairs for {different[0]} meet at one reducer, whichever task emitted them.",
        ],
        mistakes=[
            (in_turn, "Pairs are not dealt out in turn. Equal keys must meet at one reducer."),
            (tasks, "A map task has no reducer of its own. Only the key decides."),
            (
                [range_of[word] for word in words],
                "The default partitioner hashes the keys. It does not keep them in order.",
            ),
            *believing(
                reducers,
                {
                    "from_one": "The remainder is the reducer's number. Reducers count from 0.",
                    "by_maps": "Divide by the number of reduce tasks, and not of map tasks.",
                    "digit": "Take the remainder of the whole hash, and not of its first digit.",
                },
            ),
        ],
        source=steps.source,
    )


def part_file(dice: Dice) -> Draft | None:
    partitions = dice.between(2, 3)
    r = dice.between(0, partitions - 1)
    splits = jobs.some_lines(dice, dice.sample(WORDS, 9), maps=3, each=1, longest=5)
    steps = jobs.run(jobs.job_from(jobs.WORD_COUNT + BY_LENGTH, partitions), splits)
    answer = jobs.keys_of(steps.parts[r])
    if not 3 <= len(answer) <= 5:
        return None
    emitted = [word for task in steps.emitted for word, _ in task]

    def words(
        unsorted: bool = False, repeats: bool = False, own_map: bool = False, other: bool = False
    ) -> list[str]:
        seen = [word for word, _ in steps.emitted[r]] if own_map else emitted
        mine = [word for word in seen if (len(word) + other) % partitions == r]
        mine = mine if repeats else list(dict.fromkeys(mine))
        return mine if unsorted else sorted(mine)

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
        mistakes=believing(
            words,
            {
                "unsorted": "A reducer sorts its keys. It does not keep the order of arrival.",
                "repeats": "`reducer` is called once for each word, not once for each pair.",
                "own_map": f"A reducer gets pairs from every map task, and not only map-{r}.",
                "other": f"Reducers count from 0, so reduce-{r} gets the remainder {r}.",
            },
        ),
        source=steps.source,
    )
