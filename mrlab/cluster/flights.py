"""What the driver keeps track of: a plan for each job, and a flight for each running attempt."""

import asyncio
from dataclasses import dataclass
from typing import Protocol

from mrlab.cluster.backend import Link
from mrlab.faults import Fault
from mrlab.scheduling.job_state import JobState
from mrlab.scheduling.state import Assignment
from mrlab.tasks.orders import Envelope, Order, Report


class Housemates(Protocol):
    """Whatever else lives on the workers' machines: GFS chunkservers."""

    def worker_lost(self, worker: str) -> None: ...
    def worker_restarted(self, worker: str) -> None: ...
    def fallen_hosts(self) -> list[str]: ...


class Plan(Protocol):
    """The engine's side of one job."""

    state: JobState

    @property
    def machines(self) -> Housemates | None: ...
    def order(self, attempt: Assignment, faults: tuple[Fault, ...]) -> Order: ...
    def commit(self, attempt: Assignment, order: Order, report: Report, holder: str) -> None: ...
    def envelope(self, order: Order, *, is_local: bool) -> Envelope: ...
    def publish(self) -> None: ...
    def discard(self, order: Order) -> None: ...
    def changed(self) -> None: ...
    def leftovers(self) -> list[str]: ...


@dataclass(eq=False)
class Flight:
    """An attempt that holds a worker's slot."""

    plan: Plan
    attempt: Assignment
    order: Order
    link: Link
    task: asyncio.Task[None] | None = None
    report: Report | None = None
    stopped_at: float | None = None
