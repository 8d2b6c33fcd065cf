"""No heartbeats. A due time for each task, with back-off. Lazy re-runs. All copies are kept."""

from mrlab.labs import Work


class DueTimes:
    def __init__(self, maps, reduces):
        self.maps, self.reduces = maps, reduces
        self.due = {t: 0 for t in maps + reduces}
        self.tries = {t: 0 for t in maps + reduces}
        self.copies = {m: [] for m in maps}
        self.left = list(reduces)

    def on_heartbeat(self, worker, now):
        pass

    def on_ready(self, worker, now):
        for task in [m for m in self.maps if not self.copies[m]] or self.left:
            if now >= self.due[task]:
                self.tries[task] += 1
                self.due[task] = now + min(5 + 2 * self.tries[task], 30)
                if task in self.maps:
                    return Work(task)
                return Work(task, {m: c[-1] for m, c in self.copies.items()})

    def on_finished(self, worker, task, now):
        if task in self.maps:
            self.copies[task].append(worker)
            self.due[task] = 0
        elif task in self.left:
            self.left.remove(task)
            return True

    def on_failed(self, worker, task, now):
        self.due[task] = now

    def on_fetch_failed(self, worker, task, source, now):
        self.due[task] = 0
        for m in self.maps:
            self.copies[m] = [w for w in self.copies[m] if w != source]

    def done(self):
        return not self.left
