"""Lesson 1: the census."""

from collections import defaultdict

from mrlab.questions import jobs, timing
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft, believing
from mrlab.questions.prose import added, table

CITIES = (
    ("Austin", "Boston", "Chicago", "Denver", "Fresno", "Houston"),
    ("Miami", "Omaha", "Phoenix", "Reno", "Seattle", "Tulsa"),
)
OFFICE = """
def mapper(number, form):
    yield form

def partitioner(city, desks):
    return 0 if city < "M" else 1

def reducer(city, people):
    yield city, sum(people)
"""


def desk_total(dice: Dice) -> Draft:
    desk = dice.between(0, 1)
    cities = dice.sample(CITIES[desk], 3) + dice.sample(CITIES[1 - desk], 2)
    more = [dice.pick(cities[:4]) for _ in range(4)]
    forms = [(city, dice.between(1, 9)) for city in dice.shuffled(cities + cities[:3] + more)]
    stacks = jobs.numbered(forms, 3)
    steps = jobs.run(jobs.job_from(OFFICE), stacks)

    def totals(
        count: bool = False, unsorted: bool = False, one_drawer: bool = False, every: bool = False
    ) -> list[int]:
        slips: dict[str, list[int]] = defaultdict(list)
        for city, people in steps.emitted[desk] if one_drawer else forms:
            if every or city in CITIES[desk]:
                slips[city].append(1 if count else people)
        return [sum(slips[city]) for city in (slips if unsorted else sorted(slips))]

    return Draft(
        text=[
            "Three clerks read census forms. For each form, a clerk writes a slip with the city "
            "and its number of people. Desk 0 collects the slips for cities from A to L. "
            "Desk 1 collects those from M to Z.",
            table(
                ["Clerk", "Forms"],
                [
                    (n, [f"{city} {people}" for _, (city, people) in stack])
                    for n, stack in enumerate(stacks)
                ],
            ),
            f"Desk {desk} sorts its slips by city, from A to Z. Then it writes down the number of "
            "people in each city. Which numbers does it write, in order?",
        ],
        form="numbers",
        answer=jobs.values_of(steps.parts[desk]),
        explanation=[
            f"Desk {desk} collects its slips from every clerk, and adds up each city.",
            table(["City", "People"], [(city, added(ns)) for city, ns in steps.groups[desk]]),
        ],
        mistakes=believing(
            totals,
            {
                "count": "The desk adds up the people on the slips. It does not count the slips.",
                "unsorted": "The cities come from A to Z, and not in the order of the forms.",
                "one_drawer": f"A desk visits every clerk, and not only clerk {desk}.",
                "every": f"Desk {desk} gets only its own cities. The rest go to the other desk.",
            },
        ),
        source=steps.source._replace(labels="census"),
    )


def clerks_finish(dice: Dice) -> Draft:
    clerks = dice.between(3, 4)
    stacks, desks = dice.several(clerks + dice.between(3, 4), 2, 15), dice.sample(range(2, 12), 2)
    trace = timing.play(timing.workload(stacks, desks), [1] * clerks)
    end, adding = timing.end_of(trace), max(desks)
    read = end - adding
    rounds = [stacks[n : n + clerks] for n in range(0, len(stacks), clerks)]
    return Draft(
        text=[
            f"A census office has {clerks} clerks, who are equally quick. The supervisor gives out "
            "the stacks in order, each to the first clerk who is free.",
            table(["Stack", *range(len(stacks))], [["Minutes to read", *stacks]]),
            "When every stack is read, two clerks go to the two desks, and add up the slips. "
            f"Desk 0 takes {desks[0]} minutes, and desk 1 takes {desks[1]} minutes. "
            "Nothing else takes any time.",
            "How many minutes does the whole census take?",
        ],
        form="number",
        answer=end,
        explanation=[
            "In MapReduce's words, a clerk is a worker, a stack is a map task, and a desk is a "
            "reduce task.",
            timing.timetable(trace),
            f"The last stack is read at {read}. The desks then work side by side, so the slower "
            f"one decides: {added([read, adding])}.",
        ],
        mistakes=[
            (read, "That is when the last stack is read. The desks only start then."),
            (read + sum(desks), "The two desks work at the same time."),
            (read + min(desks), "The census is done only when the slower desk is done."),
            (
                round(sum(stacks) / clerks) + adding,
                "A stack cannot be shared, so the clerks do not all finish together.",
            ),
            (max(stacks) + adding, "There are more stacks than clerks, so some stacks must wait."),
            (
                sum(map(max, rounds)) + adding,
                "A free clerk takes the next stack at once. She does not wait for the others.",
            ),
            (
                max(sum(stacks[n::clerks]) for n in range(clerks)) + adding,
                "Stacks are not dealt out in turn. Each goes to the first clerk who is free.",
            ),
            (sum(stacks) + adding, "The clerks read at the same time."),
        ],
        source=trace,
        caption="Here a minute of the census is shown as a second.",
    )
