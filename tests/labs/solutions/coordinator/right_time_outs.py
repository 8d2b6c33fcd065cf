"""Time-outs alone. It is lazy: it learns of lost map output only from a failed fetch."""

from mrlab.labs import Work


class TimeOuts:
    def __init__(self, maps, reduces):
        self.maps, self.reduces = maps, reduces
        self.given = {}
        self.finished = {}

    def on_ready(self, worker, now):
        left = [task for task in self.maps if task not in self.finished]
        for task in left or [task for task in self.reduces if task not in self.finished]:
            if task not in self.given or now - self.given[task] > 10:
                self.given[task] = now
                return Work(task, {} if left else {m: self.finished[m] for m in self.maps})
        return None

    def on_heartbeat(self, worker, now):
        pass

    def on_finished(self, worker, task, now):
        first = task not in self.finished
        self.finished.setdefault(task, worker)
        return first

    def on_failed(self, worker, task, now):
        self.given.pop(task, None)

    def on_fetch_failed(self, worker, task, source, now):
        self.given.pop(task, None)
        for lost in [m for m in self.maps if self.finished.get(m) == source]:
            del self.finished[lost]
            self.given.pop(lost, None)

    def done(self):
        return all(task in self.finished for task in self.reduces)
