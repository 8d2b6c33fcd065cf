"""The coordinator's hands and ears on a real cluster: commands become Dask tasks, and results,
pings and deaths become events. One driver serves all of a cluster's jobs.
"""

import asyncio
import pickle
import time
import traceback
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from mrlab.cluster import on_worker
from mrlab.cluster.backend import Backend, Link
from mrlab.cluster.flights import Flight, Housemates, Plan
from mrlab.cluster.pulse import BEAT, SILENT_BEATS, Pulse
from mrlab.errors import MrlabError
from mrlab.scheduling.commands import Command, Commit, KillWorker, Launch, Notify, Publish, Stop
from mrlab.scheduling.coordinator import Coordinator
from mrlab.scheduling.job_state import JobState
from mrlab.scheduling.state import MAP, Assignment, Failure, Worker
from mrlab.shipping import loads
from mrlab.tasks.attempt import Outcome
from mrlab.tasks.orders import Report, Unfetched
from mrlab.tasks.problems import Problem


class Driver:
    def __init__(self, backend: Backend) -> None:
        self.backend, backend.listener = backend, self
        self._coordinator = Coordinator(patience=backend.patience)
        self.plans: dict[JobState, Plan] = {}
        self.flights: dict[Assignment, Flight] = {}
        self._pulse = Pulse(backend, self.flights)
        self.idle_since = time.monotonic()
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def coordinator(self) -> Coordinator:
        return self._coordinator.at(time.monotonic())

    # From the engine

    async def start(self) -> None:
        await self.backend.start()
        self.spawn(self._keep_time())

    async def close(self) -> None:
        self.abort_all(Failure("cluster", "The cluster was closed before the job had finished."))
        with suppress(TimeoutError):  # let the workers hear that they may delete their files
            await asyncio.wait_for(self._tidied(), 0 if self.backend.is_local else 2)
        for task in self._tasks:
            task.cancel()
        await self.backend.close()

    async def settle(self) -> None:
        """Wait for restarts and for stopped attempts, so that a job starts on a whole cluster."""
        await self.backend.watch(True)
        self._follow_housemates()
        deadline = time.monotonic() + self.backend.patience
        while time.monotonic() < deadline and (not self.backend.settled or self._clearing_up()):
            await asyncio.sleep(0.01)

    async def submit(self, plan: Plan) -> None:
        await (self.settle() if plan.state.repeatable else self.backend.watch(True))
        deadline = time.monotonic() + self.backend.patience
        while not self.backend.links and time.monotonic() < deadline:
            if self.backend.is_local and self.backend.settled:
                break
            await asyncio.sleep(0.01)
        self.plans[plan.state] = plan
        workers = sorted(self.backend.links.values(), key=lambda link: link.name)
        plan.state.trace.about["workers"] = [{"name": w.name, "rack": w.rack} for w in workers]
        self.coordinator.submit(plan.state)
        self.act()

    def resume(self, plan: Plan, pause_after: str | None) -> None:
        self._follow_housemates()
        self.coordinator.resume(plan.state, pause_after)
        self.act()

    def cancel(self, plan: Plan) -> None:
        self.idle_since = time.monotonic()  # even if it was refused before it got here
        if plan.state in self.plans:
            self.coordinator.cancel(plan.state)
            self.act()

    def abort_all(self, failure: Failure) -> None:
        for state in list(self.plans):
            self.coordinator.abort(state, failure)
        self.act()

    # From the back end

    def joined(self, link: Link, *, by_hand: bool = False) -> None:
        self.coordinator.worker_joined(Worker(link.name, link.rack), by_hand=by_hand)
        for machines in self._housemates() if by_hand else []:
            machines.worker_restarted(link.name)
        self.act()

    def lost(self, link: Link, why: str, *, crashed: bool, returning: bool) -> None:
        for flight in [flight for flight in self.flights.values() if flight.link is link]:
            if crashed and flight.attempt.running:
                self._listen_for_gasp(flight)
            if flight.task:
                flight.task.cancel()
            self._land(flight)
        self.coordinator.worker_lost(link.name, why, crashed=crashed, returning=returning)
        for machines in self._housemates():
            machines.worker_lost(link.name)
        self.act()

    def expected(self, name: str, *, returning: bool) -> None:
        if name in self._coordinator.workers:
            self.coordinator.worker_lost(name, "it is not running", returning=returning)
            self.act()

    def out_of_memory(self, link: Link, why: str) -> None:
        """Another attempt would only take the memory again, so the job fails at once."""
        for flight in [flight for flight in self.flights.values() if flight.link is link]:
            attempt = flight.attempt
            if attempt.running and not attempt.job.may_skip:
                self._pulse.look_in_on(flight)
                text = f"{attempt.task.name} was stopped: {why}."
                self.coordinator.abort(attempt.job, Failure("memory", text, attempt))

    def stalled(self, link: Link, why: str | None) -> None:
        if self.backend.links.get(link.name) is link:
            self.coordinator.worker_stalled(link.name, why)

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    # Commands

    def act(self) -> None:
        while commands := self.coordinator.commands():
            kills = [command for command in commands if isinstance(command, KillWorker)]
            for command in commands:
                self._carry_out(command)
            for kill in kills:  # last, since a loss is reported at once and brings more commands
                self.backend.restart(kill.worker, "its process was killed")

    def _carry_out(self, command: Command) -> None:
        match command:
            case Launch(attempt, faults):
                plan, link = self.plans[attempt.job], self.backend.links[attempt.worker.name]
                flight = self.flights[attempt] = Flight(
                    plan, attempt, plan.order(attempt, faults), link
                )
                flight.task = self.spawn(self._fly(flight))
            case Stop(attempt) if attempt in self.flights:
                self.flights[attempt].stopped_at = time.monotonic()
                self.spawn(self._pulse.ping(self.flights[attempt].link))
            case Commit(attempt):
                self._commit(self.flights[attempt])
            case Publish(state) if not state.over:  # it is, if its last commit has failed
                self._write_output(state, self.plans[state].publish)
            case Notify(state) if state in self.plans:
                plan = self.plans.pop(state) if state.over else self.plans[state]
                self.idle_since = time.monotonic()
                plan.changed()
                self._sweep(plan, list(self.backend.links.values()))

    async def _fly(self, flight: Flight) -> None:
        link, order = flight.link, flight.order
        if order.may_skip:  # a retry that left before the news would crash on the same record
            await self.backend.gasps_heard()
            order.skip = frozenset(flight.attempt.task.skip)
        # One future for each attempt, pinned to its worker, and with no dependencies: Dask then
        # has nothing to move or to recompute behind the coordinator's back.
        future = self.backend.client.submit(
            on_worker.attempt,
            pickle.dumps(flight.plan.envelope(order, is_local=self.backend.is_local)),
            order.name,
            order.run,
            link.holder,
            key=f"{flight.attempt.task.kind}-{order.name}",
            workers=[link.address],
        )
        try:
            outcome = loads(await future)
        except Exception as error:
            # Most likely the worker has died. If so, this task is cancelled when that is noticed.
            await asyncio.sleep(2 * BEAT * SILENT_BEATS)
            outcome = Outcome(Problem("raised", "worker", f"{type(error).__name__}: {error}"))
        finally:
            future.release()
        self._report(flight, outcome)

    def _report(self, flight: Flight, outcome: Outcome) -> None:
        attempt, result, coordinator = flight.attempt, outcome.result, self.coordinator
        attempt.record.printed = outcome.printed
        if isinstance(result, Report):
            flight.report = result
            coordinator.finished(attempt, skipped=len(result.skipped))
        elif isinstance(result, Problem):
            coordinator.failed(attempt, result, hopeless=result.kind != "raised")
        elif isinstance(result, Unfetched):
            coordinator.fetch_failed(attempt, self._missing_maps(attempt.job, result.holder))
        elif attempt.running:  # a new process has taken its worker's address
            return self.backend.drop(flight.link, "its process was replaced", crashed=True)
        else:
            coordinator.stopped(attempt)
        if flight.stopped_at:
            self.stalled(flight.link, None)
        self.act()
        return self._land(flight)

    def _missing_maps(self, job: JobState, holder: str) -> list[Any]:
        """The maps to write off: those on a worker that has been answering pings all along."""
        for link in self.backend.links.values():
            if (
                link.holder == holder
                and time.monotonic() - link.last_silent > on_worker.FETCH_SECONDS
            ):
                return [task for task in job.tasks[MAP] if task.holder == link.name]
        return []

    def _commit(self, flight: Flight) -> None:
        details = flight.attempt, flight.order, flight.report, flight.link.holder
        self._write_output(flight.attempt.job, flight.plan.commit, *details)

    def _write_output(self, job: JobState, step: Callable[..., None], *details: Any) -> None:
        try:
            step(*details)
        except (MrlabError, OSError) as error:
            self.coordinator.abort(
                job, Failure("output", f"The output cannot be committed. {error}")
            )

    def _land(self, flight: Flight) -> None:
        self.flights.pop(flight.attempt, None)
        if flight.attempt.task.committed is not flight.attempt:
            flight.plan.discard(flight.order)
        if flight.stopped_at:  # it may have written more since its job was swept away
            self._sweep(flight.plan, [flight.link])

    def _sweep(self, plan: Plan, links: list[Link]) -> None:
        for link in links if (runs := plan.leftovers()) else []:
            self.spawn(self._tell(link, on_worker.forget, runs)).set_name("sweep")

    async def _tell(self, link: Link, *call: Any) -> None:
        with suppress(Exception):  # a worker that cannot be told is lost, with its disk
            await self.backend.call(link.address, *call)

    async def _tidied(self) -> None:
        while any(task.get_name() == "sweep" for task in self._tasks):
            await asyncio.sleep(0.01)

    def _listen_for_gasp(self, flight: Flight) -> None:
        def found(record: int) -> None:
            if record >= 0:
                self.coordinator.last_gasp(flight.attempt, record)

        path = on_worker.gasp_path(flight.link.folder, flight.order.name)
        self.backend.find_gasp(flight.link, path, found)

    # The beat

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(BEAT)
            busy = bool(self.plans or self.flights)
            try:
                await self.backend.watch(busy)
            except MrlabError as error:
                self.abort_all(Failure("cluster", str(error)))
            if busy:
                self._pulse.take()
                self._follow_housemates()
                self.coordinator.look_for_stragglers()
                self.act()

    def _housemates(self) -> list[Housemates]:
        return [plan.machines for plan in self.plans.values() if plan.machines]

    def _follow_housemates(self) -> None:
        for name in [name for machines in self._housemates() for name in machines.fallen_hosts()]:
            self.backend.kill(name, "its machine went down, with the chunkserver on it")

    def _clearing_up(self) -> bool:
        stopping = (flight for flight in self.flights.values() if flight.attempt.job.over)
        return self.backend.is_local and any(stopping)

    def _task_ended(self, task: asyncio.Task[Any]) -> None:
        """Nothing may fail in the background and leave a job waiting for ever."""
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            text = str(error)
            if not isinstance(error, MrlabError):
                text = f"This is a bug in mrlab:\n{''.join(traceback.format_exception(error))}"
            self.abort_all(Failure("cluster", text))
