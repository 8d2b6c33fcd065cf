"""Time-outs alone, with exponential back-off: each attempt at a task gets twice as long."""

from mrlab.labs import Work


class BacksOff:
    def __init__(self, maps, reduces):
        self.maps, self.reduces = maps, reduces
        self.attempts = dict.fromkeys(maps + reduces, 0)
        self.not_before = dict.fromkeys(maps + reduces, 0)
        self.finished = {}  # task -> worker

    def on_ready(self, worker, now):
        maps = [task for task in self.maps if task not in self.finished]
        for task in maps or [task for task in self.reduces if task not in self.finished]:
            if now >= self.not_before[task]:
                self.not_before[task] = now + 6 * 2 ** self.attempts[task]
                self.attempts[task] += 1
                return Work(task, {} if maps else {m: self.finished[m] for m in self.maps})
        return None

    def on_heartbeat(self, worker, now):
        pass

    def on_finished(self, worker, task, now):
        first = task not in self.finished
        self.finished.setdefault(task, worker)
        return first

    def on_failed(self, worker, task, now):
        pass

    def on_fetch_failed(self, worker, task, source, now):
        for lost in [m for m in self.maps if self.finished.get(m) == source]:
            del self.finished[lost]

    def done(self):
        return all(task in self.finished for task in self.reduces)
