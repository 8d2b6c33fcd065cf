"""A back end made of nothing but books, which checks the paper's rules on every command.

It keeps its own account of slots and disks, and does not look in the coordinator's tables.
"""

import random
from collections import Counter, defaultdict

from mrlab.faults import Fail, Freeze, Kill, Slow
from mrlab.mapreduce import messages as m
from mrlab.policies import NoBackups
from mrlab.scheduling import protocol as p
from mrlab.scheduling.scheduler import ScheduledJob, Scheduler
from mrlab.trace import Trace


def is_reduce(attempt):
    return attempt.task.startswith("reduce")


class Bench:
    def __init__(self, workers=3, *, slots=1, racks=1, seed=0, restart=True, **options):
        self.scheduler, self.now, self.jobs = Scheduler(**options), 0.0, {}
        self.rng = random.Random(seed)
        self.slots, self.restart = slots, restart
        self.racks = {f"w{n}": f"rack-{n % racks}" for n in range(workers)}
        self.busy = {}  # attempt -> its Start, for whatever holds a slot
        self.unwanted, self.copied = set(), set()
        self.disks = {}  # live worker -> the (job, task) pairs on its disk
        self.dying, self.dead = [], []  # killed but not yet missed; missed but not yet back
        self.commits = defaultdict(Counter)
        self.notices = []
        self.poison = defaultdict(set)  # task name -> the records that crash its process
        self.skips = {}
        for name in self.racks:
            self.join(name)

    def join(self, name):
        self.disks[name] = set()
        self.tell(m.WorkerJoined(name, self.racks[name], self.slots))

    def submit(self, maps=4, reduces=2, *, name="job", restored=(), pause_after=None, **options):
        replicas = [()] * maps if isinstance(maps, int) else maps
        spec = m.JobSpec(name, replicas, reduces, may_skip=options.pop("may_skip", 0))
        options.setdefault("repeatable", bool(options.get("faults")))
        policy = options.pop("policy", NoBackups())
        job = self.jobs[name] = ScheduledJob(spec, name, Trace("job"), policy, **options)
        job.script.pause_at(pause_after)
        for task, holder in restored:
            self.commits[job][task] += 1
            if holder:
                self.disks[holder].add((job, task))
        events = [m.Restored(task, holder=holder) for task, holder in restored]
        self.scheduler.submit(job, self.now, self.now, events)
        self.tell()
        return job

    # What the coordinator says

    def tell(self, *news):
        self.scheduler.handle(news, self, self.now)

    def carry_out(self, command):
        match command:
            case p.Start(attempt):
                self.check_launch(attempt)
                self.busy[attempt] = command
                self.skips[attempt] = set(self.jobs[attempt.job].tables.tasks[attempt.task].skip)
            case m.Stop(attempt):
                self.unwanted.add(attempt)
            case m.Commit(attempt):
                self.check_commit(attempt)
                yield m.Committed(attempt)
            case m.Publish(job):
                yield m.Published(job)
            case p.KillWorker(worker):
                self.dying.append(worker)
            case p.Notify(job):
                self.notices.append((job, self.jobs[job].status))

    def stored(self, job, task):
        return any((job, task) in disk for disk in self.disks.values())

    def has_all_maps(self, job):
        return all(self.stored(job, task.name) for task in job.tables.of_kind["map"])

    def has_copy(self, attempt):
        return (self.jobs[attempt.job], attempt.task) in self.disks[attempt.worker]

    def check_launch(self, attempt):
        job, task, worker = self.jobs[attempt.job], attempt.task, attempt.worker
        reduces = job.tables.of_kind["reduce"]
        assert worker in self.disks, "launched on a dead worker"
        assert sum(a.worker == worker for a in self.busy) < self.slots, "slot over-filled"
        rivals = [a for a in self.busy if a[:2] == attempt[:2] and a not in self.unwanted]
        assert len(rivals) == job.chronicle.rows[attempt].backup, (
            "a second attempt that is no backup"
        )
        assert all(rival.worker != worker for rival in rivals)
        if is_reduce(attempt):
            assert not self.commits[job][task], "a completed reduce runs again"
            assert self.has_all_maps(job) or self.has_copy(attempt), "reduce before the barrier"
        elif reduces:
            assert not self.stored(job, task), "a map runs again although its output is there"
            assert not all(self.commits[job][r.name] for r in reduces)
        else:
            assert not self.commits[job][task], "a map-only job's output outlives its worker"

    def check_commit(self, attempt):
        job, task = self.jobs[attempt.job], attempt.task
        assert attempt not in self.unwanted
        self.commits[job][task] += 1
        if not is_reduce(attempt) and job.tables.job.reduces:
            assert not self.stored(job, task)
            self.disks[attempt.worker].add((job, task))
        else:
            assert self.commits[job][task] == 1, "output committed twice"

    # What the world does

    def attempt(self, task):
        """The newest attempt at a task that holds a slot."""
        return [attempt for attempt in self.busy if attempt.task == task][-1]

    def running(self):
        return {a.task: a.worker for a in self.busy if a not in self.unwanted}

    def end(self, attempt, **options):
        """The attempt comes to whatever end is in store for it."""
        attempt = self.attempt(attempt) if isinstance(attempt, str) else attempt
        start = self.busy[attempt]
        faults = {type(fault) for fault in start.faults}
        bad = self.poison[attempt.task] - self.skips[attempt]
        if faults & {Kill, Freeze}:
            self.kill(attempt.worker, crashed=True, gasp=(attempt, 0))
        elif attempt in self.unwanted:  # it may finish before it hears that it should stop
            del self.busy[attempt]
            self.tell(self.rng.choice([p.Halted, m.Finished])(attempt))
        elif Fail in faults:
            self.fail(attempt, "injected")
        elif bad and not start.copy_only:
            self.kill(attempt.worker, crashed=True, gasp=(attempt, min(bad)))
        elif is_reduce(attempt) and not self.could_fetch(attempt):
            del self.busy[attempt]
            self.tell(m.FetchFailed(attempt))
        else:
            del self.busy[attempt]
            if start.copy_only:
                self.disks[attempt.worker].add((self.jobs[attempt.job], attempt.task))
            self.tell(m.Finished(attempt, **options))

    def could_fetch(self, attempt):
        has_input = attempt in self.copied or self.has_copy(attempt)
        return has_input or self.has_all_maps(self.jobs[attempt.job])

    def fail(self, attempt, error, **options):
        del self.busy[attempt]
        self.tell(m.Failed(attempt, error, **options))

    def kill(self, name, *, crashed=False, gasp=None):
        del self.disks[name]
        self.busy = {a: start for a, start in self.busy.items() if a.worker != name}
        self.dying = [other for other in self.dying if other != name]
        self.dead += [name] if self.restart else []
        news = [m.WorkerLost(name, "its process ended", crashed, self.restart)]
        news += [gasp and m.LastGasp(*gasp)]
        self.tell(*filter(None, self.rng.sample(news, 2)))

    def stall(self, name, why):
        self.tell(p.WorkerStalled(name, why))

    def wait(self, seconds):
        self.now += seconds
        self.tell(p.Beat())

    def step(self):
        """One thing, chosen by chance, of all that could happen next. False if nothing can."""
        alive = [a for a in self.busy if a.worker not in self.dying]
        quick = [a for a in alive if a in self.unwanted or not self.held_up(a)]
        moves = [(self.end, attempt) for attempt in quick] + [(self.kill, w) for w in self.dying]
        moves += [(self.rejoin, name) for name in self.dead[:1]]
        if moves:
            move, subject = self.rng.choice(moves)
            move(subject)
        elif alive or any(job.coordinator.failure for job in self.scheduler.jobs.values()):
            self.wait(1)
        else:
            return False
        return True

    def held_up(self, attempt):
        delay = sum(f.seconds for f in self.busy[attempt].faults if isinstance(f, Slow))
        chronicle = self.jobs[attempt.job].chronicle
        return self.now - chronicle.origin < chronicle.rows[attempt].start + delay

    def rejoin(self, name):
        self.dead.remove(name)
        self.join(name)

    def run(self, meddle=lambda: None):
        """Go on until nothing more can happen. No job may be left hanging then."""
        for _ in range(5000):
            meddle()
            if not self.step():
                assert all(job.paused for job in self.scheduler.jobs.values()), "a job hangs"
                return
        raise AssertionError("a job never ends")

    def resume(self, job, pause_after=None):
        self.tell(p.Resume(job.id, pause_after))


def story(job, task=None):
    return [(a.task, a.worker, a.outcome) for a in job.trace.attempts if task in (None, a.task)]


def events(job, kind):
    return [event for event in job.trace.events if event.kind == kind]
