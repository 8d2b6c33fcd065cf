"""The cluster that starts by itself for a job that names none.

It has two workers whatever the machine, so that a lesson tells everyone the same story. It grows
for a large job, and rests when it is idle.
"""

import asyncio
import math
import threading
import time

from dask.system import cpu_count

from mrlab.cluster import tabs
from mrlab.cluster.attempts import JobOnCluster
from mrlab.cluster.cluster import MOST_WORKERS, Cluster, control_of, entered
from mrlab.cluster.driver import Driver
from mrlab.cluster.local import LocalWorkers
from mrlab.machine import memories
from mrlab.mapreduce.stand_in import StandIn

WORKERS = 2
LARGE_BYTES = 16 * 2**20  # of input. No lesson has this much
LARGE_SECONDS = 10  # a job that has run for this long is large too, whatever its input
IDLE_SECONDS = 120  # after which the workers stop
EXTRA_IDLE_SECONDS = 30
_LOOK_SECONDS = 0.5

_cluster: Cluster | None = None
_sizer: "Sizer | None" = None
_lock = threading.Lock()


def cluster_for(chosen: Cluster | None) -> Cluster:
    """The chosen cluster, or that of the innermost `with` block, or else the automatic one."""
    global _cluster, _sizer
    if chosen is None and entered:
        chosen = entered[-1]
    if chosen is not None:
        return chosen
    with _lock:
        if _cluster is None or not control_of(_cluster).is_open:
            tabs.note_job()
            cluster = Cluster(workers=WORKERS)
            _cluster, _sizer = cluster, control_of(cluster).call(Sizer, control_of(cluster).driver)
        assert _sizer
        control_of(_cluster).call(_sizer.wake, True)
        return _cluster


def make_ready(cluster: Cluster, job: JobOnCluster) -> None:
    """Give the automatic cluster the size for this job. Any other keeps its size."""
    if cluster is _cluster and _sizer:
        control_of(cluster).call(_sizer.make_ready, job)


def workers_for(tasks: int, running: int) -> int:
    """For a large job. A container's limits on cores and memory count."""
    return max(WORKERS, min(tasks, cpu_count(), memories.room_for_workers(running), MOST_WORKERS))


class Sizer:
    """Starts and stops the automatic cluster's workers. It runs on the cluster's thread."""

    def __init__(self, driver: Driver) -> None:
        assert isinstance(driver.workers, LocalWorkers)
        self._driver, self._workers = driver, driver.workers
        self._resting: set[str] = set()  # the workers that were stopped for having nothing to do
        self._grown_for: set[str] = set()
        self._workers.spawn(self._keep_looking())

    async def wake(self, the_dead_too: bool) -> None:
        """A job that names this cluster finds a worker that was killed by hand still dead."""
        driver, workers, resting = self._driver, self._workers, self._resting
        driver.idle_since, self._resting = math.inf, set()  # a job is on its way
        tabs.note_job()
        if not any(job.scheduled.status == "running" for job in driver.jobs.values()):
            workers.revive(workers.racks if the_dead_too else resting)
        if resting:
            await driver.settle()

    async def make_ready(self, job: JobOnCluster) -> None:
        await self.wake(False)
        others = self._driver.jobs.values()
        if _tells_a_story(job) or not (others or job.input_bytes > LARGE_BYTES):
            self._shrink()
            self._grown_for.clear()  # a large job may grow again after this one
        elif job.input_bytes > LARGE_BYTES:
            self._grow_for(job)

    async def _keep_looking(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            now, jobs = time.monotonic(), list(self._driver.jobs.values())
            for job in jobs:
                if now - job.scheduled.chronicle.origin > LARGE_SECONDS:
                    self._grow_for(job)
            if not jobs and self._workers.processes:
                self._rest_if_due(now - self._driver.idle_since)

    def _grow_for(self, job: JobOnCluster) -> None:
        """Only once for each job, since extra workers are sent away if memory runs short."""
        jobs = [job, *self._driver.jobs.values()]
        if job.scheduled.id in self._grown_for or any(map(_tells_a_story, jobs)):
            return
        self._grown_for = self._grown_for & self._driver.jobs.keys() | {job.scheduled.id}
        tasks = max(job.scheduled.tables.left.values())
        for number in range(WORKERS, workers_for(tasks, len(self._workers.processes))):
            self._workers.add_extra(f"worker-{number}")

    def _shrink(self) -> None:
        for name in list(self._workers.extras):
            self._workers.dismiss(name, "it was only there for a large job")

    def _rest_if_due(self, idle: float) -> None:
        if idle > EXTRA_IDLE_SECONDS:
            self._shrink()
        if idle > IDLE_SECONDS or tabs.another_has_the_turn(idle):
            self._shrink()
            for name in list(self._workers.processes):
                self._resting.add(name)
                self._workers.kill(name, "it had nothing to do")
            memories.trim_memory()


def _tells_a_story(job: JobOnCluster) -> bool:
    """Whether somebody is watching which worker does what."""
    by_a_student = isinstance(job.scheduled.coordinator, StandIn)
    return job.scheduled.script.repeatable or by_a_student or bool(job.chunkservers)
