"""Per-worker queues with stealing, 4.75 s leases, and fencing: only the holder of the newest
lease is believed. A failed fetch throws away all map output.
"""

from mrlab.labs import Work


class Coordinator:
    def __init__(self, maps, reduces):
        self.maps, self.reduces = list(maps), list(reduces)
        self.queues, self.lease, self.where = {}, {}, {}
        self.published = set()

    def on_ready(self, worker, now):
        self.queues.setdefault(worker, [])
        self.lease = {t: held for t, held in self.lease.items() if now - held[1] <= 4.75}
        missing = [t for t in self.maps if t not in self.where]
        needed = missing or [t for t in self.reduces if t not in self.published]
        free = [t for t in needed if t not in self.lease]
        for queue in self.queues.values():
            queue[:] = [t for t in queue if t in free]
        for task in free:
            if not any(task in queue for queue in self.queues.values()):
                min(self.queues.values(), key=len).append(task)
        queue = self.queues[worker] or max(self.queues.values(), key=len)
        if not queue:
            return None
        task = queue.pop()
        self.lease[task] = (worker, now)
        return Work(task) if missing else Work(task, sources=dict(self.where))

    def on_heartbeat(self, worker, now):
        self.queues.setdefault(worker, [])

    def give_back(self, worker, task):
        if task in self.lease and self.lease[task][0] == worker:
            del self.lease[task]
            return True
        return False

    def on_finished(self, worker, task, now):
        if not self.give_back(worker, task):
            return False
        if task in self.maps:
            self.where[task] = worker
        else:
            self.published.add(task)
        return True

    def on_failed(self, worker, task, now):
        self.give_back(worker, task)

    def on_fetch_failed(self, worker, task, source, now):
        self.give_back(worker, task)
        if source in self.where.values():
            self.where.clear()

    def done(self):
        return len(self.published) == len(self.reduces)
