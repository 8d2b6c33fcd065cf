"""The back end for a real cluster: commands become Dask tasks, and what happens becomes news.

One driver serves all of a cluster's jobs. Its methods run on the cluster's own thread.
"""

import asyncio
import pickle
import time
from collections.abc import Iterable, Iterator

from mrlab.cluster import on_worker
from mrlab.cluster.attempts import Chunkservers, JobOnCluster, RunningAttempt
from mrlab.cluster.pings import BEAT, SILENT_BEATS, Pings
from mrlab.cluster.workers import ClusterDown, Connection, OutOfMemory, Workers
from mrlab.errors import MrlabError
from mrlab.mapreduce import messages as m
from mrlab.mapreduce.messages import AttemptId, JobFailure
from mrlab.scheduling import protocol as p
from mrlab.scheduling.scheduler import Scheduler
from mrlab.shipping import loads
from mrlab.tasks.attempt import AttemptOutcome
from mrlab.tasks.orders import TaskReport, Unfetched
from mrlab.tasks.problems import Problem


class Driver:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self._scheduler = Scheduler(patience=workers.patience)
        self.jobs: dict[str, JobOnCluster] = {}
        self._running: dict[AttemptId, RunningAttempt] = {}
        self._pings = Pings(workers, self._running)
        self.idle_since = time.monotonic()

    async def start(self) -> None:
        await self.workers.start()
        self.workers.spawn(self._keep_time())
        self.workers.spawn(self._listen())
        self.tell()

    async def close(self) -> None:
        self.workers.post(ClusterDown("The cluster was closed before the job had finished."))
        self.tell()
        await self.workers.close()

    async def settle(self) -> None:
        """Wait for restarts and for stopped attempts, so that a job starts on a whole cluster."""
        await self.workers.watch(True)
        self._follow_chunkservers()
        deadline = time.monotonic() + self.workers.patience
        while time.monotonic() < deadline and (not self.workers.settled or self._clearing_up()):
            await asyncio.sleep(0.01)
        self.tell()

    async def submit(self, job: JobOnCluster) -> None:
        workers, scheduled = self.workers, job.scheduled
        await (self.settle() if scheduled.script.repeatable else workers.watch(True))
        deadline = time.monotonic() + workers.patience
        while not workers.connections and time.monotonic() < deadline:
            if workers.is_local and workers.settled:
                break
            await asyncio.sleep(0.01)
        self.tell()
        self.jobs[scheduled.id], now = job, time.monotonic()
        racks = sorted((name, each.rack) for name, each in workers.connections.items())
        scheduled.trace.about["workers"] = [{"name": name, "rack": rack} for name, rack in racks]
        self._scheduler.submit(scheduled, now, origin=now, restored=job.restored)
        self.tell()

    def resume(self, job: str, pause_after: str | None) -> None:
        self._follow_chunkservers()
        self.tell(p.Resume(job, pause_after))

    def cancel(self, job: str) -> None:
        self.idle_since = time.monotonic()  # even if it was refused before it got here
        self.tell(m.Abort(job))

    # News

    def tell(self, *news: p.News) -> None:
        """Hand the scheduler this, after whatever has happened to the workers."""
        self._scheduler.handle([*self._news_of_workers(), *news], self, time.monotonic())

    async def _listen(self) -> None:
        while await self.workers.has_news.wait():
            try:
                self.tell()
            except Exception as error:
                self.workers.report_fault(error)

    def _news_of_workers(self) -> Iterator[p.News]:
        for news in self.workers.take_news():
            match news:
                case ClusterDown(text):
                    yield from (m.Abort(id, JobFailure("cluster", text)) for id in self.jobs)
                case OutOfMemory(worker, why):
                    yield from self._out_of_memory(worker, why)
                case m.WorkerLost():
                    yield from self._worker_lost(news)
                case m.WorkerJoined(worker, by_hand=True):
                    for chunkservers in self._chunkservers():
                        chunkservers.worker_restarted(worker)
                    yield news
                case _:
                    yield news

    def _worker_lost(self, loss: m.WorkerLost) -> Iterator[p.News]:
        for attempt in self._running_on(loss.worker):
            if loss.crashed and not attempt.stopped_at:
                yield from self.workers.last_gasp(
                    attempt.connection, attempt.order.name, attempt.id
                )
            if attempt.future:
                attempt.future.cancel()
            self._forget(attempt)
        for chunkservers in self._chunkservers():
            chunkservers.worker_lost(loss.worker)
        yield loss

    def _out_of_memory(self, worker: str, why: str) -> Iterator[p.News]:
        """Another attempt would only take the memory again, so the job fails at once."""
        for attempt in self._running_on(worker):
            if not attempt.stopped_at and not attempt.order.may_skip:
                self._pings.look_in_on(attempt)
                text = f"{attempt.id.task} was stopped: {why}."
                yield m.Abort(attempt.id.job, JobFailure("memory", text, attempt.id))

    def _running_on(self, worker: str) -> list[RunningAttempt]:
        return [attempt for attempt in self._running.values() if attempt.id.worker == worker]

    # Commands

    def carry_out(self, command: p.Command) -> Iterable[p.News]:
        try:
            match command:
                case p.Start(id) if connection := self.workers.connections.get(id.worker):
                    job = self.jobs[id.job]
                    attempt = RunningAttempt(id, job, job.order(command), connection)
                    self._running[id] = attempt
                    attempt.future = self.workers.spawn(self._run(attempt))
                case m.Stop(id) if id in self._running:
                    self._running[id].stopped_at = time.monotonic()
                    self.workers.spawn(self._pings.ping(self._running[id].connection))
                case m.Commit(id):
                    self._commit(self._running[id])
                    return [m.Committed(id)]
                case m.Publish(name):
                    self.jobs[name].publish()
                    return [m.Published(name)]
                case p.KillWorker(worker):
                    self.workers.restart(worker, "its process was killed")
                    return list(self._news_of_workers())
                case p.Notify(name, over):
                    self._notify(self.jobs.pop(name) if over else self.jobs[name])
        except (MrlabError, OSError) as error:
            if not isinstance(command, m.Commit | m.Publish):
                raise
            name = command.job if isinstance(command, m.Publish) else command.attempt.job
            return [m.Abort(name, JobFailure("output", f"The output cannot be committed. {error}"))]
        return []

    async def _run(self, attempt: RunningAttempt) -> None:
        connection, order = attempt.connection, attempt.order
        if order.may_skip:  # a retry that left before the news would crash on the same record
            await self.workers.gasps_heard()
            self.tell()
            order.skip = frozenset(attempt.job.scheduled.tables.tasks[order.task].skip)
        envelope = pickle.dumps(attempt.job.envelope(order))
        # One future for each attempt, pinned to its worker, and with no dependencies: Dask then
        # has nothing to move or to recompute behind the coordinator's back.
        future = self.workers.client.submit(
            on_worker.attempt,
            *(envelope, order.name, order.run, connection.holder, self.workers.is_local),
            key=f"{order.task.partition('-')[0]}-{order.name}",
            workers=[connection.address],
        )
        try:
            outcome = loads(await self.workers.outcome_of(future))
        except Exception as error:
            # Most likely the worker has died. If so, this task is cancelled when that is noticed.
            await asyncio.sleep(2 * BEAT * SILENT_BEATS)
            outcome = AttemptOutcome(
                Problem("raised", "worker", f"{type(error).__name__}: {error}")
            )
        finally:
            self.workers.release(future)
        self._report(attempt, outcome)

    def _report(self, attempt: RunningAttempt, outcome: AttemptOutcome) -> None:
        if self.workers.has_news.is_set():  # its worker may have been lost this very moment
            self.tell()
        if attempt.id not in self._running:
            return
        id, result = attempt.id, outcome.result
        attempt.job.ended(id, outcome)
        if attempt.stopped_at:
            self.workers.stall(attempt.connection, None)
            self.tell(p.Halted(id))
        elif isinstance(result, TaskReport):
            attempt.report = result
            self.tell(m.Finished(id, len(result.skipped)))
        elif isinstance(result, Problem):
            place = f"{result.where} {result.record}"
            self.tell(m.Failed(id, str(result), place, hopeless=result.kind != "raised"))
        elif isinstance(result, Unfetched):
            self.tell(m.FetchFailed(id, self._name_if_well(result.holder)))
        else:  # a new process has taken its worker's address
            self.workers.drop(attempt.connection, "its process was replaced", crashed=True)
            return
        self._forget(attempt)

    def _name_if_well(self, holder: str) -> str | None:
        """The worker behind `holder`, if it has been answering pings all along."""
        long_ago = time.monotonic() - on_worker.FETCH_SECONDS
        well = (c for c in self.workers.connections.values() if c.last_silent < long_ago)
        return next((connection.name for connection in well if connection.holder == holder), None)

    def _commit(self, attempt: RunningAttempt) -> None:
        assert attempt.report
        attempt.job.commit(attempt.id, attempt.order, attempt.report, attempt.connection.holder)
        attempt.committed = True

    def _notify(self, job: JobOnCluster) -> None:
        self.idle_since = time.monotonic()
        job.changed()
        self._sweep(job, list(self.workers.connections.values()))

    def _forget(self, attempt: RunningAttempt) -> None:
        self._running.pop(attempt.id, None)
        if not attempt.committed:
            attempt.job.discard(attempt.order)
        if attempt.stopped_at:  # it may have written more since its job was swept away
            self._sweep(attempt.job, [attempt.connection])

    def _sweep(self, job: JobOnCluster, connections: list[Connection]) -> None:
        for connection in connections if (runs := job.leftovers()) else []:
            self.workers.delete_files(connection, runs)

    # The beat

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(BEAT)
            busy = bool(self.jobs or self._running)
            try:
                await self.workers.watch(busy)
            except MrlabError as error:
                self.workers.post(ClusterDown(str(error)))
            if busy:
                self._pings.beat()
                self._follow_chunkservers()
                self.workers.post(p.Beat())

    def _chunkservers(self) -> list[Chunkservers]:
        return [job.chunkservers for job in self.jobs.values() if job.chunkservers]

    def _follow_chunkservers(self) -> None:
        for name in [name for each in self._chunkservers() for name in each.fallen_hosts()]:
            self.workers.kill(name, "its machine went down, with the chunkserver on it")

    def _clearing_up(self) -> bool:
        stopping = (attempt for attempt in self._running.values() if attempt.job.scheduled.over)
        return self.workers.is_local and any(stopping)
