"""Lesson 2: map and reduce."""

from collections import defaultdict
from collections.abc import Callable

from mrlab.questions import jobs
from mrlab.questions.dice import WORDS, Dice
from mrlab.questions.draft import Draft, believing, in_any_part
from mrlab.questions.prose import python, table

SALES = """
def mapper(number, sale):
    shop, item, price = sale
    if price > {above}:
        yield {key}, price

def reducer(key, prices):
    yield key, {fold}(prices)
"""
LONG_WORDS = """
def mapper(key, line):
    for word in line.split():
        if len(word) > 3:
            yield word, 1

def reducer(word, counts):
    yield word, sum(counts)
"""


def job_output(dice: Dice) -> Draft | None:
    column, above = dice.between(0, 1), dice.between(2, 5)
    fold: Callable[[list[int]], int] = min if dice.between(1, 3) == 1 else sum
    shops, items = ("east", "north", "west"), ("jam", "rice", "tea")
    sales = [(dice.pick(shops), dice.pick(items), dice.between(1, 15)) for _ in range(8)]
    code = SALES.format(above=above, key=("shop", "item")[column], fold=fold.__name__)
    steps = jobs.run(jobs.job_from(code, 1), jobs.numbered(sales, 2))
    if len(steps.output) < 3:
        return None

    def output(
        unfiltered: bool = False, other: bool = False, last: bool = False, unsorted: bool = False
    ) -> list[int]:
        prices: dict[object, list[int]] = defaultdict(list)
        for *names, price in sales:
            if unfiltered or price > above:
                key = names[column ^ other]
                prices[key] = [price] if last else [*prices[key], price]
        return [fold(prices[key]) for key in (prices if unsorted else sorted(prices, key=str))]

    return Draft(
        text=[
            "This job has one reduce task. Each row of the table is one record.",
            python(code),
            table(["Shop", "Item", "Price"], sales),
            "The job writes one pair for each key. What are their values, in the order in which "
            "they are written?",
        ],
        form="numbers",
        answer=jobs.values_of(steps.output),
        explanation=[
            f"The mapper drops each price of {above} or less. The other prices are grouped by key, "
            "and the keys are sorted.",
            table(
                ["Key", "The reducer gets", "It writes"],
                [(*group, dict(steps.output)[group[0]]) for group in steps.groups[0]],
            ),
        ],
        mistakes=believing(
            output,
            {
                "unfiltered": f"The mapper emits nothing for a price of {above} or less.",
                "other": f"The key is the {('shop', 'item')[column]}, so that makes the groups.",
                "last": "Pairs are not a dict. The reducer gets all of a key's values.",
                "unsorted": "A reducer takes its keys in sorted order, not as they first appear.",
            },
        ),
        source=steps.source,
    )


def calls_and_pairs(dice: Dice) -> Draft | None:
    maps, partitions = dice.between(2, 3), dice.between(2, 4)
    words = dice.sample(WORDS, dice.between(6, 12))
    splits = jobs.some_lines(dice, words, maps=maps, each=dice.between(2, 5 - maps), longest=5)
    steps = jobs.run(jobs.job_from(LONG_WORDS, partitions), splits)
    lines = [line for split in splits for _, line in split]
    every = " ".join(lines).split()
    pairs, keys = sum(map(len, steps.emitted)), sum(map(len, steps.groups))
    if not 2 < keys < pairs < len(every):
        return None
    return Draft(
        text=[
            f"This job has {maps} map tasks and {partitions} reduce tasks. Each line is one "
            "record. Nothing fails.",
            python(LONG_WORDS),
            jobs.lines_table(splits),
            "Give three numbers, for the whole job. How many times is `mapper` called? How many "
            "pairs does it emit? How many times is `reducer` called?",
        ],
        form="numbers",
        answer=[len(lines), pairs, keys],
        explanation=[
            f"`mapper` is called once for each of the {len(lines)} lines. It emits a pair for each "
            f"word of more than three letters, which makes {pairs} pairs. `reducer` is called once "
            f"for each of the {keys} different keys.",
            table(["Key", "Its values"], sorted(g for groups in steps.groups for g in groups)),
        ],
        mistakes=in_any_part(
            [len(lines), pairs, keys],
            [
                (maps, "`mapper` is called once for each record, not once for each map task."),
                (len(every), "`mapper` is called once for each line, not once for each word."),
            ],
            [
                (len(every), "A word of three letters gives no pair."),
                (keys, "A word gives a pair each time that it appears."),
            ],
            [
                (partitions, "`reducer` is called once for each key, not for each reduce task."),
                (pairs, "`reducer` is called once for each key, not once for each pair."),
            ],
        ),
        source=steps.source,
    )
