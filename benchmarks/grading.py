"""A class's mixed submissions of assignment 1: how long does grading take, and is it right?

With --nbgrader, `nbgrader autograde` then grades the same files. Each has its defaults, so mrlab
confines the notebooks and uses every core, and nbgrader does neither.
"""

import argparse
import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from itertools import cycle
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

from nbformat import v4

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.assignments.handing_in import filled_in, mistakes_by_cell, solutions, source_of

NAME = "1-census-and-word-count"
POINTS, PERSONAL = 9, 10  # for each test, and for the personal questions together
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
    "endless loop",
    "classmate's name",
    "name unclear",
]
FATES += ["ok"] * 31 + ["used workers"] * 4 + ["metadata lost", "late"] * 3
NO_PERSONAL_POINTS = ("blank", "damaged file", "classmate's name", "name unclear")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--students", type=int, help="200, or 40 with --nbgrader")
    add("--jobs", type=int, help="in place of mrlab's default")
    add("--keep", type=Path, metavar="DIR", help="where to leave the grades")
    add("--nbgrader", action="store_true", help="compare with nbgrader, from the peers extra")
    add("--same-cells", action="store_true", help="remove NBVAL_SKIP cells, which nbgrader runs")
    add("--ordinary", action="store_true", help="mistakes only: no endless loop, crash or damage")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    count = args.students or (40 if args.nbgrader else 200)
    fates = cycle(["ok"] if args.ordinary else FATES)
    students = [Enrolled(number, next(fates), args.same_cells) for number in range(count)]
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch)
        source = write_source(course / "source" / "hw", args.same_cells)
        seconds, wrong = with_mrlab(course, source, students, args)
        if args.nbgrader:
            theirs = with_nbgrader(course, students)
            print(f"mrlab is {theirs / seconds:.1f} times as fast")
    sys.exit(bool(wrong))


class Enrolled:
    def __init__(self, number: int, fate: str, same_cells: bool) -> None:
        self.name = f"student{number:03}"
        self.text, lost = submission(self.name, fate, same_cells)
        late = "LATE_" if fate == "late" else ""
        self.canvas_file = f"{self.name}_{late}{1000 + number}_{5000 + number}_{NAME}.ipynb"
        self.tested = 100 - PERSONAL - POINTS * len(lost)
        self.score = self.tested + PERSONAL * (fate not in NO_PERSONAL_POINTS)
        # Each test stops an endless loop itself, long before the grader's time-out.
        unremarked = fate in ("used workers", "blank", "endless loop")
        self.outcome = self.score, lost, "ok" if unremarked else fate


def with_mrlab(
    course: Path, source: Path, students: list[Enrolled], args: argparse.Namespace
) -> tuple[float, list[str]]:
    """The seconds that it took, and the students whose score, lost tests or status is wrong."""
    archive, grades = course / "submissions.zip", args.keep or course / "grades"
    with zipfile.ZipFile(archive, "w") as zipped:
        for student in students:
            zipped.writestr(student.canvas_file, student.text)
    command = ["mrlab.cli", "grade", source, archive, "-o", grades]
    command += ["--jobs", args.jobs] if args.jobs else []
    seconds = timed(*command, "--fresh", check=True)
    again = timed(*command, check=True)
    rows = read_rows(grades / "grades.csv")
    expected = {student.name: student.outcome for student in students}
    got = {row["student"]: outcome(row) for row in rows}
    wrong = [name for name in got | expected if got.get(name) != expected.get(name)]
    for name in wrong:
        print(f"{name}: expected {expected.get(name)}, got {got.get(name)}")
    print(f"mrlab, confined: {len(students)} submissions in {duration(seconds)}")
    print(f"again, from the cache: {again:.1f} s")
    print(f"statuses: {dict(Counter(row['status'] for row in rows))}")
    print(f"scores: {dict(sorted(Counter(int(row['score']) for row in rows).items()))}")
    print(f"graded wrongly: {len(wrong)}", flush=True)
    return seconds, wrong


def with_nbgrader(course: Path, students: list[Enrolled]) -> float:
    for student in students:
        folder = course / "submitted" / student.name / "hw"
        folder.mkdir(parents=True)
        (folder / f"{NAME}.ipynb").write_text(student.text, encoding="utf-8")
    # Without this variable, the assignment's last cell would start mrlab's grader as well.
    options = {"cwd": course, "env": os.environ | {"MRLAB_GRADING": "1"}, "stderr": DEVNULL}
    timed("nbgrader", "generate_assignment", "hw", check=True, **options)
    seconds = timed("nbgrader", "autograde", "hw", **options)  # it fails for a damaged file
    timed("nbgrader", "export", check=True, **options)
    scores = {row["student_id"]: float(row["score"]) for row in read_rows(course / "grades.csv")}
    right = sum(scores.get(student.name, 0) == student.tested for student in students)
    print(f"nbgrader: {duration(seconds)}, with {right} of {len(students)} scores as expected")
    return seconds


def write_source(folder: Path, same_cells: bool) -> Path:
    source = shutil.copytree(source_of(NAME).parent, folder) / f"{NAME}.ipynb"
    if same_cells:
        source.write_text(json.dumps(without_skipped(json.loads(source.read_bytes()))))
    return source


def without_skipped(notebook: dict) -> dict:
    def is_skipped(cell: dict) -> bool:
        tags = cell["metadata"].get("tags", [])
        return "nbval-skip" in tags or "NBVAL_SKIP" in "".join(cell["source"])

    return notebook | {"cells": [cell for cell in notebook["cells"] if not is_skipped(cell)]}


def submission(name: str, fate: str, same_cells: bool) -> tuple[str, set[str]]:
    chance = random.Random(name)
    made = {cell: chance.choice(USUAL[cell]) for cell in USUAL if chance.random() < 0.3}
    if fate == "endless loop":
        made["towns"] = ENDLESS
    code = {} if fate == "blank" else solutions(NAME, made.values())
    me = {"blank": None, "classmate's name": "student000", "name unclear": f"{name}x"}
    notebook = filled_in(NAME, code, me.get(fate, name))
    if same_cells:
        notebook = without_skipped(notebook)
    added = f"author = {name!r}"  # so no two are alike, and none is found in the cache
    if fate == "used workers":
        added += "\nmrlab.run(people_by_state, datasets.census_forms(1_000, seed=0))"
    if fate == "timed out":  # the tests stop an endless answer themselves, before the grader does
        added += "\nwhile True: pass"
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


def timed(module: str, *words: object, **options: Any) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", module, *map(str, words)], stdout=DEVNULL, **options)
    return time.perf_counter() - began


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s ({seconds / 60:.1f} minutes)"


def read_rows(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def outcome(row: dict[str, str]) -> tuple[float, set[str], str]:
    lost = {test for test in ALL_TESTS if not float(row[test] or 0)}
    return float(row["score"]), lost, row["status"]


if __name__ == "__main__":
    main()
