"""Write a file of each format, as users would keep it: `python -m tests.stored.store FOLDER`.

Run it once for each new version of a format, into a new folder here. Never change an old one.
"""

import datetime
import json
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import mrlab
from mrlab import gfs
from mrlab.faults import Kill
from tests.grading.helpers import answered, write, write_source
from tests.grading.helpers import mrlab as command
from tests.jobs import LINES, WORD_COUNT, identity

PAIRS = [
    (None, [1, 2.5, None, True]),
    (7, {"a": (1, 2), "$b": {3}}),
    (0.5, {(1, 2): frozenset("x")}),
    ("tab\tand é", "two\nlines"),
    (b"\x00\xff", Decimal("1.10")),
    (datetime.date(2004, 12, 6), datetime.timedelta(days=1, seconds=2)),
    (("a", 1), float("inf")),
]
WRONG_MEAN = "def mean(values):\n    return 0"


def store_traces(folder):
    mrlab.run(WORD_COUNT, LINES, faults=[Kill(after="map-2")]).trace.save(folder / "job.json")
    mrlab.simulate(mrlab.Workload(4, 2), machines=3).save(folder / "simulation.json")
    gfs.scenario("duplicate").trace.save(folder / "gfs.json")


def store_homework(folder):
    source, handout = write_source(folder / "source"), folder / "handout" / "hw1.ipynb"
    command("release", source, "-o", handout, check=True)
    blank = json.loads(handout.read_bytes())
    write(folder / "submissions" / "right.ipynb", answered(blank))
    write(folder / "submissions" / "wrong.ipynb", answered(blank, mean=WRONG_MEAN))
    command("grade", source, folder / "submissions", "-o", folder / "grades", check=True)
    shutil.rmtree(folder / "grades" / "feedback")  # mrlab writes pages, and never reads them
    for page in (folder / "grades").glob("*.html"):
        page.unlink()


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    store_traces(folder)
    mrlab.run(mrlab.Job(identity), PAIRS, splits=2, output=folder / "parts")
    store_homework(folder)
