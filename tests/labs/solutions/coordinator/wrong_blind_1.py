"""Bug: an error report makes its task idle, even a published reduce. History: w1 is cut off
while its reduce-0 raises an error; w2 runs reduce-0 again and publishes; w1's late report
comes while reduce-1 is still open; reduce-0 is run again and is published twice.
"""

from mrlab.labs import Work


class Coordinator:
    TIMEOUT = 10

    def __init__(self, maps, reduces):
        self.maps, self.reduces = list(maps), list(reduces)
        self.state = dict.fromkeys(self.maps + self.reduces, "idle")
        self.since = {}
        self.owner = {}
        self.where = {}

    def wanted(self, task, worker, now):
        if self.state[task] == "running":
            return now - self.since[task] > self.TIMEOUT
        return self.state[task] == "idle"

    def start(self, task, worker, now):
        self.state[task] = "running"
        self.since[task] = now
        self.owner[task] = worker

    def on_ready(self, worker, now):
        for task in self.maps:
            if self.wanted(task, worker, now):
                self.start(task, worker, now)
                return Work(task)
        if any(self.state[task] != "done" for task in self.maps):
            return None
        for task in self.reduces:
            if self.wanted(task, worker, now):
                self.start(task, worker, now)
                return Work(task, sources=dict(self.where))
        return None

    def on_heartbeat(self, worker, now):
        pass

    def on_finished(self, worker, task, now):
        if self.state[task] == "done":
            return False
        self.state[task] = "done"
        if task in self.maps:
            self.where[task] = worker
        return True

    def release(self, worker, task):
        if self.state[task] == "running" and self.owner[task] == worker:
            self.state[task] = "idle"

    def on_failed(self, worker, task, now):
        self.state[task] = "idle"

    def on_fetch_failed(self, worker, task, source, now):
        self.release(worker, task)
        self.forget(source)

    def forget(self, source):
        for name, holder in list(self.where.items()):
            if holder == source:
                del self.where[name]
                self.state[name] = "idle"

    def done(self):
        return all(self.state[task] == "done" for task in self.reduces)
