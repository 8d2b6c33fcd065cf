"""A class's mixed submissions of assignment 1: how long does grading take, and is it right?"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

from nbformat import v4

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.assignments.handing_in import filled_in, mistakes_by_cell, solutions, source_of

NAME = "1-census-and-word-count"
POINTS = 10  # for each test
USUAL = mistakes_by_cell(NAME)
ALL_TESTS = {test for mistakes in USUAL.values() for m in mistakes for test in m["loses"]}
ENDLESS = {
    "cell": "towns",
    "edit": ["sent = {}", "while True: pass"],
    "loses": ["q5-towns", "q5-anywhere"],
}
# What befalls each fifty students, besides their mistakes.
FATES = [
    "metadata lost",
    "used workers",
    "late",
    "kernel died",
    "damaged file",
    "blank",
    "timed out",
]
FATES += ["ok"] * 33 + ["used workers"] * 4 + ["metadata lost", "late"] * 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to leave the grades")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        archive, grades = Path(scratch) / "submissions.zip", args.keep or Path(scratch) / "grades"
        expected = hand_in(archive, args.students)
        command = ["grade", source_of(NAME), archive, "-o", grades, "--jobs", args.jobs]
        seconds = timed(*command, "--fresh")
        again = timed(*command)
        with open(grades / "grades.csv", encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
    got = {row["student"]: outcome(row) for row in rows}
    wrong = [name for name in got | expected if got.get(name) != expected.get(name)]
    for name in wrong:
        print(f"{name}: expected {expected.get(name)}, got {got.get(name)}")
    print(f"{len(expected)} submissions, {args.jobs} at once: {seconds / 60:.1f} minutes")
    print(f"again, from the cache: {again:.1f} s")
    print(f"statuses: {dict(Counter(row['status'] for row in rows))}")
    print(f"scores: {dict(sorted(Counter(int(row['score']) for row in rows).items()))}")
    print(f"graded wrongly: {len(wrong)}")
    sys.exit(bool(wrong))


def hand_in(path: Path, students: int) -> dict[str, tuple[float, set[str], str]]:
    """Write a zip as Canvas would. Gives each student's right score, lost tests and status."""
    expected = {}
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(students):
            name, fate = f"student{number:03}", FATES[number % len(FATES)]
            text, lost = submission(name, fate)
            late = "LATE_" if fate == "late" else ""
            archive.writestr(f"{name}_{late}{1000 + number}_{5000 + number}_{NAME}.ipynb", text)
            status = "ok" if fate in ("used workers", "blank") else fate
            expected[name] = 100 - POINTS * len(lost), lost, status
    return expected


def submission(name: str, fate: str) -> tuple[str, set[str]]:
    chance = random.Random(name)
    made = {cell: chance.choice(USUAL[cell]) for cell in USUAL if chance.random() < 0.3}
    if fate == "timed out":
        made["towns"] = ENDLESS
    code = {} if fate == "blank" else solutions(NAME, made.values())
    notebook = filled_in(NAME, code)
    added = f"author = {name!r}"  # so no two are alike, and none is found in the cache
    if fate == "used workers":
        added += "\nmrlab.run(people_by_state, datasets.census_forms(1_000, seed=0))"
    if fate == "kernel died":
        added += "\nimport os\nos._exit(0)"
    notebook["cells"].insert(5, v4.new_code_cell(added))
    if fate == "metadata lost":
        for part in [notebook, *notebook["cells"]]:
            part["metadata"] = {}
    text = json.dumps(notebook)
    if fate in ("blank", "damaged file"):
        return text if fate == "blank" else text[:2_000] + name, ALL_TESTS
    return text, {test for mistake in made.values() for test in mistake["loses"]}


def timed(*words: object) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "mrlab.cli", *map(str, words)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def outcome(row: dict[str, str]) -> tuple[float, set[str], str]:
    lost = {test for test in ALL_TESTS if not float(row[test] or 0)}
    return float(row["score"]), lost, row["status"]


if __name__ == "__main__":
    main()
