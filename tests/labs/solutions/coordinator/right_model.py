"""Heartbeats, eager about lost map output, and a backup for an attempt that takes too long."""

from mrlab.labs import Work

DEAD_AFTER = 5  # seconds of silence
SLOW_AFTER = 8  # seconds for one attempt


class MyCoordinator:
    def __init__(self, maps, reduces):
        self.maps, self.reduces = maps, reduces
        self.heard = {}  # worker -> when
        self.running = {}  # worker -> (task, since)
        self.location = {}  # map -> the worker that has its output
        self.published = set()

    def on_ready(self, worker, now):
        self.on_heartbeat(worker, now)
        if len(self.location) < len(self.maps):
            wanted = [task for task in self.maps if task not in self.location]
        else:
            wanted = [task for task in self.reduces if task not in self.published]
        for task in wanted:
            starts = [since for other, since in self.running.values() if other == task]
            if not starts or now - max(starts) > SLOW_AFTER:
                self.running[worker] = (task, now)
                return Work(task, sources=self.location) if task in self.reduces else Work(task)
        return None

    def on_heartbeat(self, worker, now):
        self.heard[worker] = now
        for other, when in list(self.heard.items()):
            if now - when > DEAD_AFTER:
                del self.heard[other]
                self.running.pop(other, None)
                self.forget_disk(other)

    def forget_disk(self, worker):
        self.location = {task: at for task, at in self.location.items() if at != worker}

    def on_finished(self, worker, task, now):
        self.running.pop(worker, None)
        if task in self.maps:
            self.location.setdefault(task, worker)
            return False
        if task in self.published:
            return False
        self.published.add(task)
        return True

    def on_failed(self, worker, task, now):
        self.running.pop(worker, None)

    def on_fetch_failed(self, worker, task, source, now):
        self.running.pop(worker, None)
        self.forget_disk(source)

    def done(self):
        return len(self.published) == len(self.reduces)
