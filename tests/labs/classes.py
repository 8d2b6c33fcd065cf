"""The solutions in solutions/LAB/, for the tests and for benchmarks/labs.py. A model wrote them.

- `right_*.py` are right, each by a different design. `right_model.py` is the model solution.
- `wrong_*.py` have a bug each. So has each entry of `bugs.toml`, which swaps text in a right one.
- A name with `blind` in it was written from the lab's text alone, with no sight of the judge.

The solution is the last class in its file.
"""

import contextlib
import inspect
import linecache
import math
import tomllib
from dataclasses import replace
from pathlib import Path

from mrlab.labs.checking import lab_of
from mrlab.labs.search import Trials
from mrlab.machine.watchdog import Watchdog
from mrlab.student import PATIENCE

FOLDER = Path(__file__).parent / "solutions"
LABS = sorted(folder.name for folder in FOLDER.iterdir() if folder.is_dir())


def define(source):
    """Run `source` as a notebook would run a cell."""
    file, names = f"<cell {len(linecache.cache)}>", {"__name__": "__main__"}
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), names)
    return [it for it in names.values() if inspect.isclass(it) and it.__module__ == "__main__"][-1]


def source_of(lab, name):
    return (FOLDER / lab / f"{name}.py").read_text("utf-8")


def swapped(source, *texts):
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def _sources(lab, pattern):
    return {file.stem: source_of(lab, file.stem) for file in sorted((FOLDER / lab).glob(pattern))}


def right(lab):
    return _sources(lab, "right_*.py")


def bugs(lab):
    """Each bug's `swap`, the right solution that it is `of`, and what the judge should say.

    `trap` says that a stage's traps must catch it, with no help from the random schedules.
    """
    return tomllib.loads((FOLDER / lab / "bugs.toml").read_text("utf-8"))


def wrong(lab):
    made = {
        name: swapped(source_of(lab, bug.get("of", "right_model")), *bug["swap"])
        for name, bug in bugs(lab).items()
    }
    return made | _sources(lab, "wrong_*.py")


def first_alarm(cls, *, schedules, seed=1):
    """What goes wrong first in this many schedules, shared among the stages as `check` does."""
    lab = lab_of(cls)
    total = sum(stage.schedules for stage in lab.stages)
    with Watchdog(PATIENCE) as watchdog, contextlib.redirect_stdout(None):
        trials = Trials(lab, cls, watchdog)
        for stage in lab.stages:
            draws = math.ceil(schedules * stage.draws / total)
            share = replace(stage, draws=draws, traps=stage.traps * round(schedules / total))
            if failure := trials.search(share, seed):
                return f"{failure.schedule}: {failure.broken}"
    return None
