"""A back end made of nothing but books, which checks the paper's rules on every command.

It keeps its own account of slots and disks, and does not look in the coordinator's tables.
"""

import random
from collections import Counter, defaultdict

from mrlab.faults import Fail, Freeze, Kill, Slow
from mrlab.policies import NoBackups
from mrlab.scheduling.commands import Commit, KillWorker, Launch, Notify, Stop
from mrlab.scheduling.coordinator import Coordinator
from mrlab.scheduling.job_state import JobState
from mrlab.scheduling.state import Worker
from mrlab.trace import Trace


class Bench:
    def __init__(self, workers=3, *, slots=1, racks=1, seed=0, restart=True, **options):
        self.coordinator = Coordinator(**options)
        self.rng = random.Random(seed)
        self.slots, self.restart = slots, restart
        self.racks = {f"w{n}": f"rack-{n % racks}" for n in range(workers)}
        self.busy = {}  # attempt -> its Launch, for whatever holds a slot
        self.unwanted = set()
        self.disks = {}  # live worker -> the (job, task) pairs on its disk
        self.dying, self.dead = [], []  # killed but not yet missed; missed but not yet back
        self.commits = defaultdict(Counter)
        self.notices = []
        self.poison = defaultdict(set)  # task name -> the records that crash its process
        self.skips = {}
        for name in self.racks:
            self.join(name)

    def join(self, name, **options):
        self.disks[name] = set()
        self.coordinator.worker_joined(Worker(name, self.racks[name], self.slots), **options)
        self.obey()

    def submit(self, maps=4, reduces=2, *, name="job", restored=(), **options):
        replicas = [()] * maps if isinstance(maps, int) else maps
        options.setdefault("policy", NoBackups())
        options.setdefault("repeatable", bool(options.get("faults") or options.get("pause_after")))
        job = JobState(name, replicas, reduces, Trace("job"), **options)
        for task, holder in restored:
            job.restore(task, holder)
            self.commits[job][task] += 1
            if holder:
                self.disks[holder].add((job, task))
        self.coordinator.submit(job)
        self.obey()
        return job

    # What the coordinator says

    def obey(self):
        for command in self.coordinator.commands():
            match command:
                case Launch(attempt):
                    self.check_launch(attempt)
                    self.busy[attempt] = command
                    self.skips[attempt] = set(attempt.task.skip)
                case Stop(attempt):
                    self.unwanted.add(attempt)
                case Commit(attempt):
                    self.check_commit(attempt)
                case KillWorker(worker):
                    self.dying.append(worker)
                case Notify(job):
                    self.notices.append((job.name, job.status))

    def stored(self, job, task):
        return any((job, task.name) in disk for disk in self.disks.values())

    def has_all_maps(self, job):
        return all(self.stored(job, task) for task in job.tasks["map"])

    def has_copy(self, attempt):
        return (attempt.job, attempt.task.name) in self.disks[attempt.worker.name]

    def check_launch(self, attempt):
        job, task, worker = attempt.job, attempt.task, attempt.worker.name
        assert worker in self.disks, "launched on a dead worker"
        assert sum(a.worker.name == worker for a in self.busy) < self.slots, "slot over-filled"
        rivals = [a for a in self.busy if a.task is task and a not in self.unwanted]
        assert len(rivals) == attempt.record.backup, "a second attempt that is no backup"
        assert all(rival.worker.name != worker for rival in rivals)
        if task.kind == "reduce":
            assert not self.commits[job][task.name], "a completed reduce runs again"
            assert self.has_all_maps(job) or self.has_copy(attempt), "reduce before the barrier"
        elif job.tasks["reduce"]:
            assert not self.stored(job, task), "a map runs again although its output is there"
            assert not all(self.commits[job][r.name] for r in job.tasks["reduce"])
        else:
            assert not self.commits[job][task.name], "a map-only job's output outlives its worker"

    def check_commit(self, attempt):
        job, task = attempt.job, attempt.task
        assert attempt not in self.unwanted
        self.commits[job][task.name] += 1
        if task.kind == "map" and job.tasks["reduce"]:
            assert not self.stored(job, task)
            self.disks[attempt.worker.name].add((job, task.name))
        else:
            assert self.commits[job][task.name] == 1, "output committed twice"

    # What the world does

    def attempt(self, task, job=None):
        """The newest attempt at a task that holds a slot."""
        return [a for a in self.busy if a.task.name == task and job in (None, a.job)][-1]

    def running(self):
        return {a.task.name: a.worker.name for a in self.busy if a not in self.unwanted}

    def end(self, attempt, **options):
        """The attempt comes to whatever end is in store for it."""
        attempt = self.attempt(attempt) if isinstance(attempt, str) else attempt
        faults = {type(fault) for fault in self.busy[attempt].faults}
        bad = self.poison[attempt.task.name] - self.skips[attempt]
        if faults & {Kill, Freeze}:
            self.kill(attempt.worker.name, crashed=True, gasp=(attempt, 0))
        elif attempt in self.unwanted:  # it may finish before it hears that it should stop
            del self.busy[attempt]
            self.rng.choice([self.coordinator.stopped, self.coordinator.finished])(attempt)
        elif Fail in faults:
            self.fail(attempt, "injected")
        elif bad and not attempt.copy_only:
            self.kill(attempt.worker.name, crashed=True, gasp=(attempt, min(bad)))
        elif attempt.task.kind == "reduce" and not self.could_fetch(attempt):
            del self.busy[attempt]
            self.coordinator.fetch_failed(attempt)
        else:
            del self.busy[attempt]
            if attempt.copy_only:
                self.disks[attempt.worker.name].add((attempt.job, attempt.task.name))
            self.coordinator.finished(attempt, **options)
        self.obey()

    def could_fetch(self, attempt):
        return attempt.copied or self.has_copy(attempt) or self.has_all_maps(attempt.job)

    def fail(self, attempt, error, **options):
        del self.busy[attempt]
        self.coordinator.failed(attempt, error, **options)
        self.obey()

    def kill(self, name, *, crashed=False, gasp=None):
        del self.disks[name]
        self.busy = {a: launch for a, launch in self.busy.items() if a.worker.name != name}
        self.dying = [other for other in self.dying if other != name]
        self.dead += [name] if self.restart else []
        reports = [
            lambda: self.coordinator.worker_lost(
                name, "its process ended", crashed=crashed, returning=self.restart
            ),
            lambda: gasp and self.coordinator.last_gasp(*gasp),
        ]
        for report in self.rng.sample(reports, 2):
            report()
        self.obey()

    def wait(self, seconds):
        self.coordinator.at(self.coordinator.now + seconds).look_for_stragglers()
        self.obey()

    def step(self):
        """One thing, chosen by chance, of all that could happen next. False if nothing can."""
        alive = [a for a in self.busy if a.worker.name not in self.dying]
        quick = [a for a in alive if a in self.unwanted or not self.held_up(a)]
        moves = [(self.end, attempt) for attempt in quick] + [(self.kill, w) for w in self.dying]
        moves += [(self.rejoin, name) for name in self.dead[:1]]
        if moves:
            move, subject = self.rng.choice(moves)
            move(subject)
        elif alive or any(job.failure for job in self.coordinator.jobs):
            self.wait(1)
        else:
            return False
        return True

    def held_up(self, attempt):
        delay = sum(f.seconds for f in self.busy[attempt].faults if isinstance(f, Slow))
        return attempt.job.now < attempt.record.start + delay

    def rejoin(self, name):
        self.dead.remove(name)
        self.join(name)

    def run(self, meddle=lambda: None):
        """Go on until nothing more can happen. No job may be left hanging then."""
        for _ in range(5000):
            meddle()
            if not self.step():
                assert all(job.status == "paused" for job in self.coordinator.jobs), "a job hangs"
                return
        raise AssertionError("a job never ends")

    def resume(self, job, pause_after=None):
        self.coordinator.resume(job, pause_after)
        self.obey()


def story(job, task=None):
    return [(a.task, a.worker, a.outcome) for a in job.trace.attempts if task in (None, a.task)]


def events(job, kind):
    return [event for event in job.trace.events if event.kind == kind]
