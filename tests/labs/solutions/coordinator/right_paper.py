"""The paper's way: a state for each task, pings, and one backup of each task left at the end.

It ignores a report from an attempt that it has given up on.
"""

import random
from dataclasses import dataclass, field
from enum import Enum

from mrlab.labs import Work


class State(Enum):
    IDLE = 0
    RUNNING = 1
    COMPLETE = 2


@dataclass
class Task:
    name: str
    state: State = State.IDLE
    workers: set = field(default_factory=set)
    holder: str | None = None


class Paper:
    def __init__(self, maps, reduces):
        self.maps = [Task(name) for name in maps]
        self.reduces = [Task(name) for name in reduces]
        self.tasks = {task.name: task for task in self.maps + self.reduces}
        self.seen = {}

    def on_ready(self, worker, now):
        self.on_heartbeat(worker, now)
        mapping = any(task.state != State.COMPLETE for task in self.maps)
        phase = self.maps if mapping else self.reduces
        idle = [task for task in phase if task.state == State.IDLE]
        alone = [task for task in phase if task.state == State.RUNNING and len(task.workers) == 1]
        if not idle and not alone:
            return None
        task = random.choice(idle or alone)
        task.state = State.RUNNING
        task.workers.add(worker)
        return Work(task.name, sources=None if mapping else {m.name: m.holder for m in self.maps})

    def on_heartbeat(self, worker, now):
        self.seen[worker] = now
        for silent in [name for name, when in self.seen.items() if now - when > 3]:
            del self.seen[silent]
            for task in self.tasks.values():
                self.drop(task, silent)
            self.lose_disk(silent)

    def drop(self, task, worker):
        task.workers.discard(worker)
        if task.state == State.RUNNING and not task.workers:
            task.state = State.IDLE

    def lose_disk(self, worker):
        for task in self.maps:
            if task.holder == worker:
                task.state, task.holder = State.IDLE, None

    def on_finished(self, worker, name, now):
        self.seen[worker] = now
        task = self.tasks[name]
        if worker not in task.workers:
            return False
        task.state, task.holder = State.COMPLETE, worker
        task.workers.clear()
        return True

    def on_failed(self, worker, name, now):
        self.drop(self.tasks[name], worker)

    def on_fetch_failed(self, worker, name, source, now):
        self.drop(self.tasks[name], worker)
        self.lose_disk(source)

    def done(self):
        return all(task.state == State.COMPLETE for task in self.reduces)
