"""Lesson 1's exercises: the census."""

from mrlab import Job, reference
from mrlab.widgets import Census

from .checker import Mistake, exercise, expect, require, uses

_CITIES = [
    "Boston",
    "Austin",
    "Denver",
    "Miami",
    "Chicago",
    "Seattle",
    "Omaha",
    "New York",
    "Tulsa",
]


def _add_up(city, slips):
    yield city, sum(slips)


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
            sign="go to the desks",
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
        ),
    ],
    praise="Any rule will do, if it looks only at the city. Lesson 3 finds one that is fair, too.",
)
def desks(desk_for):
    # Within one process `hash` looks sound, so its name is the only quick sign of it.
    require(not uses(desk_for, "hash"), "Two clerks would disagree about Python's `hash`.")
    used = set()
    for city in _CITIES:
        picks = [desk_for(number, city) for number in range(1, 31)]
        for pick in picks:
            require(pick in (0, 1, 2), f"{city} goes to `{pick!r}`, and there is no such desk.")
        require(len(set(picks)) == 1, f"{city}'s slips go to the desks `{sorted(set(picks))}`.")
        used.add(picks[0])
    idle = sorted({0, 1, 2} - used)
    require(not idle, f"With the cities {', '.join(_CITIES)}, the desks `{idle}` have no work.")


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
    answers = [("Boston", 2), ("Austin", "lots"), ("Boston", 3), ("Austin", 4), ("Boston", "?")]
    forms = [{"city": city, "people": people} for city, people in answers]
    got = reference.run(Job(careful_slip, _add_up, partitions=1), enumerate(forms, start=1))
    wanted = [("Austin", 4), ("Boston", 5), ("unreadable", 2)]
    expect(f"For the forms `{answers}`, the report", got, wanted)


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
            "Two clerks finished the same stack. It is still only one stack.",
            code="""
                def stacks_ready(entries):
                    return sum(what == "finished" for what, clerk, stack in entries)
            """,
        ),
        Mistake(
            "Ada has gone home, and all the slips that she wrote are locked in her drawer.",
            swap=("owner != clerk", "True"),
        ),
        Mistake(
            "Bo finished second, so his slips went in the bin. Ada's are the ones that count.",
            swap=("elif stack not in drawer_of", "else"),
        ),
    ],
    praise="So progress can go backwards. A real coordinator keeps just such a table.",
)
def progress(stacks_ready):
    ada_1, ada_2 = ("finished", "Ada", 1), ("finished", "Ada", 2)
    bo_1, bo_3, ada_sick = ("finished", "Bo", 1), ("finished", "Bo", 3), ("sick", "Ada", None)
    for entries, ready in [
        ([ada_1, bo_3], 2),
        ([ada_1, bo_1], 1),
        ([ada_1, ada_2, bo_3, ada_sick], 1),
        ([ada_1, bo_1, ada_sick], 0),
        ([ada_1, ada_sick, bo_1], 1),
    ]:
        expect(f"For `{entries}`, the answer", stacks_ready(entries), ready)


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
    census = Census(clerks=50, slow=0.1, forms=20_000, **plan)
    took = f"The census takes {census.hours:.1f} hours."
    require(census.hours < 2, f"{took} {_what_held_it_up(census)}")
