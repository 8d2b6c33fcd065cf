"""A pure function of an event log. It knows every copy of each map's output."""

from mrlab.labs import Work


class Coordinator:
    def __init__(self, maps, reduces):
        self.maps, self.reduces = tuple(maps), tuple(reduces)
        self.log = []

    def view(self):
        copies = {name: [] for name in self.maps}
        running, published = {}, set()
        for kind, worker, task, detail in self.log:
            if kind == "start":
                running[worker] = (task, detail)
                continue
            running.pop(worker, None)
            if kind == "finish" and task in copies:
                copies[task].append(worker)
            elif kind == "finish":
                published.add(task)
            elif kind == "fetch":
                copies = {m: [w for w in ws if w != detail] for m, ws in copies.items()}
        return copies, running, published

    def on_ready(self, worker, now):
        copies, running, published = self.view()
        busy = {task for task, since in running.values() if now - since <= 7}
        missing = [name for name in self.maps if not copies[name]]
        for task in missing or [name for name in self.reduces if name not in published]:
            if task not in busy:
                self.log.append(("start", worker, task, now))
                if missing:
                    return Work(task)
                return Work(task, sources={m: ws[-1] for m, ws in copies.items()})
        return None

    def on_heartbeat(self, worker, now):
        pass

    def on_finished(self, worker, task, now):
        first = task not in self.view()[2]
        self.log.append(("finish", worker, task, None))
        return first

    def on_failed(self, worker, task, now):
        self.log.append(("error", worker, task, None))

    def on_fetch_failed(self, worker, task, source, now):
        self.log.append(("fetch", worker, task, source))

    def done(self):
        return set(self.reduces) <= {task for kind, _, task, _ in self.log if kind == "finish"}
