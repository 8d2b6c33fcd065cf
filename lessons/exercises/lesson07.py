"""Lesson 7's exercises: failures."""

import random  # noqa: F401 (the solutions use it)
from collections import Counter
from itertools import pairwise, product
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from mrlab import Job, reference

from .cases import BY_CHANCE, OTHER_HASH, for_all, generated, on_a_worker, require_repeatable
from .checker import Mistake, exercise, expect, require
from .crashes import files_in, moments_of, restore

# What each prediction says afterwards. In the notebook it would give the answer away.
WHY = {
    "quiet_day": "Each gets through with a chance of 0.999, and all must: 0.999 to the power "
    "1,800.",
    "frozen": "A disk that nobody can reach is no better than a disk that is gone.",
    "side_effect": "Three maps run twice. The counter keeps one attempt of each, and the file "
    "keeps both.",
    "attempts": "One crash could be the machine's fault. Two on the same record point to the "
    "record.",
    "checkpoint": "The checkpoint says where the output of four maps is, and those disks are "
    "still there.",
}


@exercise(
    hints=[
        "For each of the four cases, ask where the task's output is at this moment.",
        "Only one case has its output somewhere safe: a reduce task that has completed.",
    ],
    solution="""
        def runs_again(kind, state):
            return state == "in progress" or kind == "map"
    """,
    mistakes=[
        Mistake(
            "A completed map's output was on the dead worker's own disk. Where would a reducer "
            "fetch it from?",
            swap=(' or kind == "map"', ""),
        ),
        Mistake(
            "A completed reduce has put its output in the shared file system, so nothing is lost.",
            swap=('state == "in progress" or kind == "map"', "True"),
        ),
        Mistake(
            "A reduce in progress has committed nothing yet. All its work died with the worker.",
            swap=('state == "in progress" or ', ""),
        ),
    ],
    praise="That one line is the whole of the master's recovery plan.",
)
def recovery(runs_again):
    output_is_on = {("map", "completed"): "its own disk", ("reduce", "completed"): "GFS"}

    @for_all(product(["map", "reduce"], ["in progress", "completed"]))
    def _(kind, state):
        got = runs_again(kind.encode().decode(), state.encode().decode())  # so `is` cannot work
        expect("The answer", got, output_is_on.get((kind, state)) != "GFS")


_LINES = ["apples are red", "kiwis are green", "figs and/or dates", "Plums? Yes."]
_DIED = "an attempt that died while it was writing"


def _records(chance, size):
    numbers = chance.sample([1, 2, 3, 11, 21, 101, 1_001][: 2 + size], 2 + size // 4)
    return [(number, chance.choice(_LINES[: 1 + size // 2])) for number in numbers]


def _require_once(when, records, files):
    """The text may be in any files, in any form."""
    text = b"\n".join(files.values()).decode(errors="replace")
    for line, times in Counter(line for _, line in records).items():
        found = text.count(line)
        require(
            found == times,
            f"{when}, the count of `{line!r}` in the folder is {found}, not {times}.",
        )
        require(
            line[:3] not in text.replace(line, ""), f"{when}, a piece of `{line!r}` is left over."
        )


@exercise(
    hints=[
        "Adding to a file is not idempotent. Replacing a file is.",
        "Give each record a file of its own, named after `number`, and replace it with "
        "`write_text`.",
    ],
    solution="""
        def save_line(folder, number, line):
            (folder / f"{number}.txt").write_text(line)
    """,
    mistakes=[
        Mistake(
            "The second attempt adds to what the first one left. Make it write the same file "
            "again, from the start.",
            code="""
                def save_line(folder, number, line):
                    with open(folder / "lines.txt", "a") as file:
                        print(line, file=file)
            """,
        ),
        Mistake(
            "Each record replaces the one before. Give each a file of its own.",
            swap=('f"{number}.txt"', '"lines.txt"'),
        ),
        Mistake(
            "Two records can have the same text. Name the file after `number`, which is unique.",
            swap=("{number}", "{line[:4]}"),
        ),
        Mistake(
            "That a file exists does not prove that it is whole. Write it again anyway.",
            code="""
                def save_line(folder, number, line):
                    if not (folder / f"{number}.txt").exists():
                        (folder / f"{number}.txt").write_text(line)
            """,
        ),
    ],
    praise="If others may read the folder while the job runs, make the write atomic too: write "
    "under a temporary name, then rename.",
)
def idempotent(save_line):
    def attempt(folder, records):
        with on_a_worker(save_line) as save:
            for number, line in records:
                save(folder, number, line)

    @for_all([[(1, _LINES[0])]])
    def _(records):
        with TemporaryDirectory() as name:
            attempt(Path(name), records)

    @for_all(generated(_records, 12), timeout=5)
    def _(records):
        with TemporaryDirectory() as name:
            attempt(folder := Path(name), records)
            _require_once("After one attempt", records, files_in(folder))
            attempt(folder, records)
            _require_once("After a second attempt", records, files_in(folder))
            attempt(folder, records[:1])
            _require_once("After the first record's task ran again", records, files_in(folder))

    @for_all([[(1, _LINES[0]), (2, _LINES[1])]], timeout=5)
    def _(records):
        *earlier, last = records  # the earlier ones were another task's, which has finished
        with TemporaryDirectory() as name:
            attempt(folder := Path(name), earlier)
            with on_a_worker(save_line) as save:
                moments = moments_of(folder, lambda: save(folder, *last))
            for left in moments:
                restore(folder, left)
                attempt(folder, [last])
                # A temporary file that the dead attempt left behind is no part of the output.
                files = files_in(folder).items()
                kept = {
                    path: text for path, text in files if path in moments[-1] or path not in left
                }
                _require_once(f"After {_DIED}, and then a whole one", records, kept)


_ONE_TEAM = "are on the same team"


def _alike(chance, size):
    return [(2 * n, "".join(chance.choices(ascii_lowercase, k=8))) for n in range(300)]


@exercise(
    hints=[
        "The coin must fall the same way whenever it is tossed for the same player.",
        "`random.Random(seed)` makes a generator whose numbers depend only on `seed`, which may "
        "be a string. What could serve as the seed?",
    ],
    solution="""
        def pick_team_again(key, player):
            yield random.Random(player).choice([0, 1]), player
    """,
    mistakes=[
        Mistake(
            "The coin is still tossed afresh on each attempt. Tie it to the record.",
            swap=("random.Random(player)", "random"),
            sign=BY_CHANCE,
        ),
        Mistake(
            "With one seed for everybody, the coin always falls the same way. Seed it with "
            "something that differs from player to player.",
            swap=("Random(player)", "Random(0)"),
            sign=_ONE_TEAM,
        ),
        Mistake(
            "Python salts `hash` of a string differently in each process, so two workers "
            "disagree. Seed `random.Random` with the string itself, or use `zlib.crc32`.",
            swap=("random.Random(player).choice([0, 1])", "hash(player) % 2"),
            sign=OTHER_HASH,
        ),
    ],
    praise="It looks random, yet every attempt agrees. This is how to take a random sample with "
    "MapReduce, too.",
)
def repeatable(pick_team_again):
    def teams_of(records):
        pairs = reference.map_task(Job(pick_team_again), records)
        return [team for team, _ in pairs], [player for _, player in pairs]

    numbered = [(n, f"player {n}") for n in range(1, 301)]
    require_repeatable(pick_team_again, numbered[:100])

    @for_all([(1, "player 1"), (2, "Ann"), (3, "Zoë")])
    def _(key, player):
        teams, players = teams_of([(key, player)])
        require(
            players == [player] and teams[0] in (0, 1),
            "The mapper should yield one pair: the team (0 or 1), then the player.",
        )

    [alike] = generated(_alike, 1)
    squads = {
        "numbered as in the lesson": numbered,
        "with names of one length, and even keys": alike,
    }

    @for_all(squads)
    def _(players):
        teams, _ = teams_of(squads[players])
        require(len(set(teams)) > 1, f"All {len(teams)} players {_ONE_TEAM}.")
        sizes = [teams.count(0), teams.count(1)]
        require(min(sizes) > 0.35 * len(teams), f"The teams have `{sizes}` players.")
        changes = sum(a != b for a, b in pairwise(teams)) / len(teams)
        pattern = "".join(str(int(team)) for team in teams[:30])
        require(0.12 < changes < 0.88, f"The teams do not look random: `{pattern}...`")
