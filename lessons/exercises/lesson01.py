"""Lesson 1's exercises: the census."""

import math
from numbers import Integral

from mrlab.widgets import Census

from .cases import (
    BY_ORDER,
    OTHER_HASH,
    for_all,
    generated,
    require_repeatable,
    some,
    totals_by,
)
from .checker import Mistake, exercise, expect, require

_CITIES = [
    "Boston", "Austin", "Denver", "Miami", "Chicago", "Seattle", "Omaha", "New York", "Tulsa",
    "Reno", "El Paso", "Fargo", "Gary", "Houston", "Irvine", "Juneau", "Kansas City",
    "Los Angeles", "Phoenix", "Quincy", "Utica", "Virginia Beach", "Waco", "Xenia", "Yuma",
    "Zion", "St. Louis", "Winston-Salem", "O'Fallon", "Ada", "La Cañada Flintridge",
    "San Francisco",
]  # fmt: skip


@exercise(
    hints=[
        "Two clerks each hold a slip for Boston. What do their slips have in common?",
        "Work out 0, 1 or 2 from the city's name alone. You could use its length, or its first "
        "letter. `% 3` turns any whole number into 0, 1 or 2.",
    ],
    solution="""
        def desk_for(number, city):
            return len(city) % 3
    """,
    mistakes=[
        Mistake(
            "Each of those desks would announce a different total for the city. The rule must "
            "depend on the city, and on nothing else.",
            swap=("len(city)", "number"),
            sign="go to different desks",
        ),
        Mistake(
            "The totals would be right, but the other desks could be helping.",
            swap=("len(city) % 3", "0"),
            sign="no work",
        ),
        Mistake(
            "Every city needs one of the three desks. `% 3` turns a whole number into 0, 1 or 2.",
            swap=(" % 3", ""),
            sign="no such desk",
        ),
        Mistake(
            "The idea is right, but each Python process hashes text in its own way. Use something "
            "that anyone can work out from the name.",
            swap=("len(city)", "hash(city)"),
            sign=OTHER_HASH,
        ),
        Mistake(
            "Each clerk meets the cities in another order, and they share no list. Work the desk "
            "out from the name.",
            code="""
                def desk_for(number, city, desks={}):
                    return desks.setdefault(city, len(desks) % 3)
            """,
            sign=BY_ORDER,
        ),
    ],
    praise="Any rule will do, if it looks only at the city. Lesson 3 finds one that is fair, too.",
)
def desks(desk_for):
    require_repeatable(desk_for, [(1, city) for city in _CITIES])
    numbers, used = [*range(1, 8), 99, 100, 1_000, 1_001, 123_456], set()

    @for_all(_CITIES)
    def _(city):
        picks = [desk_for(number, city) for number in numbers]
        for pick in picks:
            is_number = isinstance(pick, Integral)
            require(is_number, f"A desk's number is 0, 1 or 2, but the answer is `{pick!r}`.")
        if len(set(picks)) > 1:
            other = next(n for n, pick in zip(numbers, picks, strict=True) if pick != picks[0])
            require(False, f"Forms 1 and {other} are both from there, and go to different desks.")
        require(picks[0] in (0, 1, 2), f"It goes to desk `{picks[0]}`, and there is no such desk.")
        used.add(picks[0])

    idle = sorted({0, 1, 2} - used)
    require(not idle, f"With {len(_CITIES)} cities, the desks `{idle}` have no work.")


def _forms(chance, size):
    answers = [2, 3, 1, 0, 7, 12, "lots", "?", "", "3 or 4", None, 2.5]
    cities = some(chance, ["Boston", "Austin", "New York"], size)
    return [{"city": city, "people": chance.choice(answers)} for city in cities]


@exercise(
    hints=[
        "The desks add up whatever has the same name on it. They don't mind if it isn't a city.",
        'A good form gives `form["city"], form["people"]`. A bad one adds 1 to `"unreadable"`.',
    ],
    solution="""
        def careful_slip(number, form):
            if isinstance(form["people"], int):
                yield form["city"], form["people"]
            else:
                yield "unreadable", 1
    """,
    mistakes=[
        Mistake(
            "A desk cannot add up what is written on a bad form. Count the form itself, as 1.",
            swap=('"unreadable", 1', '"unreadable", form["people"]'),
        ),
        Mistake(
            "The bad forms have vanished without trace. Each should add 1 to `unreadable`.",
            swap=('yield "unreadable", 1', "pass"),
        ),
        Mistake(
            "A bad form now passes for an empty house. It should add 1 to `unreadable`.",
            swap=('"unreadable", 1', 'form["city"], 0'),
        ),
        Mistake("Each bad form should add 1.", swap=('"unreadable", 1', '"unreadable", 0')),
        Mistake(
            "That counts households. A good form's slip should say how many people.",
            swap=('form["city"], form["people"]', 'form["city"], 1'),
        ),
    ],
    praise="The census goes on, and its report says how much is missing.",
)
def bad_forms(careful_slip):
    @for_all(generated(_forms))
    def _(forms):
        good = [form for form in forms if type(form["people"]) is int]
        cities = sorted({form["city"] for form in good})
        wanted = {city: sum(f["people"] for f in good if f["city"] == city) for city in cities}
        if len(good) < len(forms):
            wanted["unreadable"] = len(forms) - len(good)
        expect("The report", totals_by(careful_slip, enumerate(forms, 1)), wanted)


def _entries(chance, size):
    at_work, entries = ["Ada", "Bo", "Cy", "Di"][: 2 + size // 5], []
    while at_work and len(entries) <= size:
        clerk = chance.choice(at_work)
        if chance.random() < 0.25:
            entries.append(("sick", clerk, None))
            at_work.remove(clerk)
        else:
            entries.append(("finished", clerk, chance.randrange(2 + size // 4)))
    return entries


def _is_ready(stack, entries):
    """Follow one stack. If its first finisher falls sick, it all begins again from there."""
    first = next((n for n, entry in enumerate(entries) if entry[2] == stack), None)
    if first is None:
        return False
    later, her_sickness = entries[first:], ("sick", entries[first][1], None)
    return her_sickness not in later or _is_ready(stack, later[later.index(her_sickness) :])


@exercise(
    hints=[
        "Keep a dictionary that says, for each finished stack, whose drawer has its slips.",
        "When a stack is finished, add it unless it is there already. When a clerk is sick, remove "
        "all of her stacks. The answer is the size of the dictionary.",
    ],
    solution="""
        def stacks_ready(entries):
            drawer_of = {}
            for what, clerk, stack in entries:
                if what == "sick":
                    drawer_of = {s: owner for s, owner in drawer_of.items() if owner != clerk}
                elif stack not in drawer_of:
                    drawer_of[stack] = clerk
            return len(drawer_of)
    """,
    mistakes=[
        Mistake(
            "That counts entries. Two clerks may finish the same stack, and a sick clerk's "
            "stacks no longer count.",
            code="""
                def stacks_ready(entries):
                    return sum(what == "finished" for what, clerk, stack in entries)
            """,
        ),
        Mistake(
            "A clerk has gone home, and all the slips that she wrote are locked in her drawer.",
            swap=("owner != clerk", "True"),
        ),
        Mistake(
            "Whoever finishes a stack second puts the slips in the bin. The first clerk's count.",
            swap=("elif stack not in drawer_of", "else"),
        ),
    ],
    praise="So progress can go backwards. A real coordinator keeps just such a table.",
)
def progress(stacks_ready):
    @for_all(generated(_entries, 300))
    def _(entries):
        stacks = {stack for what, _, stack in entries if what == "finished"}
        wanted = sum(_is_ready(stack, entries) for stack in stacks)
        expect("The answer", stacks_ready(entries), wanted)


def _what_held_it_up(census):
    settings, attempts = census.settings, census.trace.attempts
    stacks = {attempt.task for attempt in attempts if attempt.task.startswith("map")}
    if len(stacks) <= settings["clerks"]:
        return f"There are only {len(stacks)} stacks."
    if len(stacks) > 5 * settings["clerks"]:
        return f"The clerks fetch {len(stacks):,} stacks."
    if not settings["backups"]:
        return "Nobody helps the slow clerks."
    if settings["desks"] < settings["clerks"] / 3:
        return f"Only {settings['desks']} of the clerks can sit at a desk."
    return "You are close: try other sizes of stack, and other numbers of desks."


@exercise(
    hints=[
        "All three settings matter. Change one at a time, and watch who is standing idle.",
        "Try two stacks for each clerk, desks for about half of them, and backups.",
    ],
    solution="""
        plan = {"stack": 200, "desks": 25, "backups": True}
    """,
    mistakes=[
        Mistake(
            "With 50 clerks, you need enough stacks for the quick ones to come back for more.",
            swap=("200", "1000"),
            sign="There are only",
        ),
        Mistake(
            "Each trip to the supervisor costs five minutes. Make the stacks bigger.",
            swap=("200", "20"),
            sign="The clerks fetch",
        ),
        Mistake(
            "A slow clerk takes hours over one stack. Let a free clerk start on a copy.",
            swap=("True", "False"),
            sign="Nobody helps",
        ),
        Mistake(
            "The adding up can be shared out too. Open more desks.",
            swap=("25", "4"),
            sign="can sit at a desk",
        ),
    ],
    praise="Those three settings are M, R and backup tasks. Lesson 8 tunes them on 1,800 machines.",
)
def in_time(plan):
    require(
        isinstance(plan, dict) and set(plan) == {"stack", "desks", "backups"},
        "The plan must set `stack`, `desks` and `backups`, and nothing else.",
    )
    if plan["stack"] in range(1, 17):  # so many stacks are slow to simulate, and cannot be in time
        stacks = math.ceil(20_000 / plan["stack"])
        require(False, f"The clerks fetch {stacks:,} stacks, and that alone takes over 2 h.")
    census = Census(clerks=50, slow=0.1, forms=20_000, **plan)
    hours, minutes = divmod(math.ceil(census.hours * 60), 60)  # up, or a miss could look like a hit
    took = f"The census takes {hours} h {minutes:02} min, and must take under 2 h."
    require(census.hours < 2, f"{took} {_what_held_it_up(census)}")
