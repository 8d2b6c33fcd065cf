"""Lesson 13: build a coordinator. Its versions watch only the maps, and the rest is homework 6."""

from itertools import product

from mrlab import MrlabError, labs
from mrlab.labs import Work

from .checker import Mistake, exercise, require

WHY = {
    "barrier": "A reduce reads just the sources that it is given. It adds up what it has read, and "
    "reports success. Nothing crashes, and the counts are too low.",
    "death": "A dead worker says nothing. No method is called, so the task stays given out.",
    "twice": "The first worker was alive all along. Both attempts finish, and both report. For a "
    "map that does no harm, since both disks hold the same output.",
}


class Tiny:
    def __init__(self, maps, reduces):
        self.maps, self.reduces, self.todo, self.finished = maps, reduces, maps + reduces, {}

    def on_ready(self, worker, now):
        sources = {task: self.finished[task] for task in self.maps if task in self.finished}
        if self.todo and (self.todo[0] in self.maps or len(sources) == len(self.maps)):
            return Work(self.todo.pop(0), sources)
        return None

    def on_heartbeat(self, worker, now):
        pass

    def on_finished(self, worker, task, now):
        self.finished[task] = worker
        return True

    def done(self):
        return all(task in self.finished for task in self.reduces)


class Version2(Tiny):
    def on_failed(self, worker, task, now):
        self.todo.insert(0, task)


class Version3(Version2):
    def __init__(self, maps, reduces):
        super().__init__(maps, reduces)
        self.given = {}

    def on_ready(self, worker, now):
        for task, when in list(self.given.items()):
            if task not in self.finished and now - when > 10:
                del self.given[task]
                self.todo.insert(0, task)
        work = super().on_ready(worker, now)
        if work and work.task in self.maps:
            self.given[work.task] = now
        return work


class Version4(Version3):
    def on_fetch_failed(self, worker, task, source, now):
        self.todo.append(task)
        for lost in self.maps:
            if self.finished.get(lost) == source:
                del self.finished[lost]
                self.given.pop(lost, None)
                self.todo.insert(0, lost)


def survives(cls, stage, faults):
    """Small jobs first, so that the first history to fail is a short one."""
    for maps, reduces, workers, fault in product([1, 2, 4], [1, 3], [1, 3], faults):
        sizes = f"maps={maps} reduces={reduces} workers={workers}"
        schedule = f"{stage} seed={maps + workers} {sizes} {fault}".strip()
        report = labs.replay(cls, schedule)
        see = f'\nTo watch it: `labs.replay({cls.__name__}, "{schedule}")`'
        require(report.ok, f"{report.trace.events[-1].text}{see}")
        attempts = report.trace.attempts
        lost = sum(
            a.outcome in ("failed", "worker_lost", "output_lost", "fetch_failed") for a in attempts
        )
        needed = maps + reduces + lost
        require(
            len(attempts) <= needed,
            f"It used {len(attempts)} attempts, and {needed} are enough.{see}",
        )


@exercise(
    hints=[
        "`on_ready` takes its work from `self.todo`. The failed task must get back there.",
        "Where in the list? `on_ready` looks only at the first task, and a reduce there must wait.",
    ],
    solution="""
        class Retrying(Tiny):
            def on_failed(self, worker, task, now):
                self.todo.insert(0, task)
    """,
    mistakes=[
        Mistake(
            "A failed map is now behind the reduces, and they wait for it. Nothing can move.",
            swap=("insert(0, task)", "append(task)"),
        ),
        Mistake(
            "A failed attempt leaves no output, so the task is not finished.",
            swap=("self.todo.insert(0, task)", "self.finished[task] = worker"),
        ),
    ],
    praise="That is the whole cure for an error: run the task again.",
)
def errors(Retrying):
    faults = ["", "error@map-end#1", "error@reduce-end#1", "error@map-end#1 error@map-end#2"]
    survives(Retrying, "errors", faults)


@exercise(
    hints=[
        "A map is overdue if it has not finished, and it was given out long ago.",
        "A healthy attempt takes up to 4 seconds. `now - when` is how long this one has taken.",
    ],
    solution="""
        class Watchful(Version2):
            def __init__(self, maps, reduces):
                super().__init__(maps, reduces)
                self.given = {}

            def on_ready(self, worker, now):
                for task, when in list(self.given.items()):
                    if task not in self.finished and now - when > 10:
                        del self.given[task]
                        self.todo.insert(0, task)
                work = super().on_ready(worker, now)
                if work and work.task in self.maps:
                    self.given[work.task] = now
                return work
    """,
    mistakes=[
        Mistake(
            "A map that has finished is not overdue, however long ago it started.",
            swap=("task not in self.finished and ", ""),
        ),
        Mistake(
            "A healthy attempt can take 4 seconds, so this gives up on attempts that are fine.",
            swap=("> 10", "> 1"),
        ),
    ],
    praise="It never learns that the worker died. It only stops waiting.",
)
def time_outs(Watchful):
    faults = ["", "crash@map-start#1", "crash@map-start#1 crash@map-start#2"]
    survives(Watchful, "crashes", faults)


@exercise(
    hints=[
        "Two kinds of work are lost: the reduce attempt, and every map that `source` had finished.",
        "A lost map leaves `self.finished` and `self.given`, and goes to the front of `self.todo`.",
    ],
    solution="""
        class Recovering(Version3):
            def on_fetch_failed(self, worker, task, source, now):
                self.todo.append(task)
                for lost in self.maps:
                    if self.finished.get(lost) == source:
                        del self.finished[lost]
                        self.given.pop(lost, None)
                        self.todo.insert(0, lost)
    """,
    mistakes=[
        Mistake(
            "The reduce attempt has ended too, so it needs another.",
            swap=("self.todo.append(task)", "pass"),
        ),
        Mistake(
            "If a second reduce fails too, it gets in front of the lost maps, and waits for them.",
            swap=("self.todo.append(task)", "self.todo.insert(0, task)"),
        ),
        Mistake(
            "`worker` ran the reduce, and it is fine. The disk that is gone is `source`'s.",
            swap=("== source", "== worker"),
        ),
    ],
    praise="A completed map can become idle again. That is the surprise in section 3.3.",
)
def lost_output(Recovering):
    faults = ["crash@map-report#1", "crash@map-report#2"]
    survives(Recovering, "crashes", faults)


@exercise(
    hints=[
        "`Version4` watches the maps. What does it not watch?",
        "The moments of a reduce are `reduce-start`, `reduce-end` and `reduce-report`.",
    ],
    solution="""
        history = "crashes seed=1 maps=2 reduces=1 workers=2 crash@reduce-start#1"
    """,
    mistakes=[
        Mistake(
            "It has a time-out for that. Aim at a kind of task that has none.",
            swap=("reduce-start", "map-start"),
        ),
    ],
    praise="You have found a bug as `check` does: by aiming a fault at the right moment.",
)
def attack(history):
    try:
        report = labs.replay(Version4, history)
    except MrlabError:
        report = None
    require(report is not None, "That is not a history. Change only the fault in the given one.")
    require(len(report.faults) == 1, "Use exactly one fault.")
    require(not report.ok, "`Version4` survives that history.")
