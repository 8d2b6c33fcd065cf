"""Queues and a 3 s heartbeat detector. Lost maps are run again at once. A slow attempt is
backed up after 12 s.
"""

from collections import deque

from mrlab.labs import Work


class Coordinator:
    def __init__(self, maps, reduces):
        self.maps, self.reduces = set(maps), set(reduces)
        self.map_queue, self.reduce_queue = deque(maps), deque(reduces)
        self.heard, self.running, self.where = {}, {}, {}
        self.published = set()

    def complete(self, task):
        return task in self.where or task in self.published

    def requeue(self, task):
        queue = self.map_queue if task in self.maps else self.reduce_queue
        active = any(other == task for other, _ in self.running.values())
        if not self.complete(task) and task not in queue and not active:
            queue.append(task)

    def drop_attempt(self, worker):
        if worker in self.running:
            self.requeue(self.running.pop(worker)[0])

    def drop_disk(self, worker):
        for task in sorted(t for t, w in self.where.items() if w == worker):
            del self.where[task]
            self.requeue(task)

    def on_heartbeat(self, worker, now):
        self.heard[worker] = now
        for other, last in list(self.heard.items()):
            if now - last > 3:
                del self.heard[other]
                self.drop_attempt(other)
                self.drop_disk(other)
        for other, (_, since) in list(self.running.items()):
            if now - since > 12:
                self.drop_attempt(other)

    def on_ready(self, worker, now):
        self.on_heartbeat(worker, now)
        mapping = len(self.where) < len(self.maps)
        queue = self.map_queue if mapping else self.reduce_queue
        while queue:
            task = queue.popleft()
            if not self.complete(task):
                self.running[worker] = (task, now)
                return Work(task) if mapping else Work(task, sources=dict(self.where))
        return None

    def on_finished(self, worker, task, now):
        self.heard[worker] = now
        self.running.pop(worker, None)
        if task in self.maps:
            self.where[task] = worker
            return None
        first = task not in self.published
        self.published.add(task)
        return first

    def on_failed(self, worker, task, now):
        self.drop_attempt(worker)

    def on_fetch_failed(self, worker, task, source, now):
        self.drop_attempt(worker)
        self.drop_disk(source)

    def done(self):
        return self.published == self.reduces
