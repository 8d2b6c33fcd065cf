"""Lesson 7's exercises: failures."""

import builtins
import random  # noqa: F401 (the solutions use it)
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from mrlab import Job, reference

from .checker import Mistake, exercise, expect, require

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
    cases = [(kind, state) for kind in ("map", "reduce") for state in ("in progress", "completed")]
    for case, wanted in zip(cases, [True, True, True, False], strict=True):
        expect(f"`runs_again{case}`", runs_again(*case), wanted)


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
            swap=("{number}", "{line}"),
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
    lines = ["the apple", "is an apple", "the apple"]

    def attempt(folder):
        for number, line in enumerate(lines, 1):
            save_line(folder, number, line)
        texts = [file.read_text() for file in folder.iterdir()]
        return sorted(line for text in texts for line in text.splitlines())

    with TemporaryDirectory() as name:
        folder, wanted = Path(name), sorted(lines)
        expect(f"After one attempt at `{lines}`, the text in the folder", attempt(folder), wanted)
        expect("After a second attempt, the text in the folder", attempt(folder), wanted)
        for file in folder.iterdir():
            file.write_text(file.read_text()[:3])
        cut_off = "After an attempt that died while writing, and then a whole one, the text"
        expect(cut_off, attempt(folder), wanted)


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
        ),
        Mistake(
            "With one seed for everybody, the coin always falls the same way. Seed it with "
            "something that differs from player to player.",
            swap=("Random(player)", "Random(0)"),
        ),
        Mistake(
            "Python salts `hash` of a string differently in each process, so two workers "
            "disagree. Seed `random.Random` with the string itself, or use `zlib.crc32`.",
            swap=("random.Random(player).choice([0, 1])", "hash(player) % 2"),
        ),
    ],
    praise="It looks random, yet every attempt agrees. This is how to take a random sample with "
    "MapReduce, too.",
)
def repeatable(pick_team_again):
    players = [f"player {n}" for n in range(1, 201)]

    def attempt():
        return reference.map_task(Job(pick_team_again), enumerate(players, 1))

    first = attempt()
    require(
        [player for _, player in first] == players and all(team in (0, 1) for team, _ in first),
        "For each record, the mapper should yield one pair: the team (0 or 1), then the player.",
    )
    require(attempt() == first, "A second attempt put some players on different teams.")
    # Another process has another salt, and that is imitated here to save starting one.
    usual = builtins.hash
    with patch("builtins.hash", lambda value: usual((value, "salt"))):
        elsewhere = attempt()
    require(elsewhere == first, "An attempt on another worker would pick different teams.")
    require(
        70 <= sum(team for team, _ in first) <= 130,
        "Of 200 players, each team should get between 70 and 130.",
    )
