"""Lesson 13: build a coordinator. Its versions watch only the maps, and the rest is homework 6."""

from itertools import product

from mrlab import labs
from mrlab.labs import Work

from .cases import for_all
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
            if task in self.finished:
                del self.given[task]
            elif now - when > 10:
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
                self.todo.insert(0, lost)


_SIZES = [(1, 1, 1), (2, 1, 2), (2, 3, 3), (4, 2, 2)]
_LOST = ("failed", "worker_lost", "output_lost", "fetch_failed")


def survives(cls, stage, faults):
    histories = [
        f"{stage} seed={seed} maps={maps} reduces={reduces} workers={workers} {fault}".strip()
        for seed, (fault, (maps, reduces, workers)) in enumerate(product(faults, _SIZES))
    ]

    @for_all(
        histories, note="To watch it, pass your class and that text to `labs.replay`.", timeout=1
    )
    def _(history):
        report = labs.replay(cls, history)
        require(report.ok, report.trace.events[-1].text)
        for task in dict.fromkeys(attempt.task for attempt in report.trace.attempts):
            kept = [a for a in report.trace.attempts if a.task == task and a.outcome not in _LOST]
            require(len(kept) == 1, f"The job is right, but {task} ran again with no need.")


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
        "A lost map leaves `self.finished`, and goes to the front of `self.todo`.",
    ],
    solution="""
        class Recovering(Version3):
            def on_fetch_failed(self, worker, task, source, now):
                self.todo.append(task)
                for lost in self.maps:
                    if self.finished.get(lost) == source:
                        del self.finished[lost]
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
    report = labs.replay(Version4, history)
    happened = all(event.kind != "no_fault" for event in report.trace.events)
    require(happened, "That moment never comes. Use a lower number after the `#`.")
    require(len(report.faults) == 1, "Use exactly one fault.")
    require(not report.ok, f"`Version4` survives a fault at `{report.faults[0].at}`.")
