"""What the driver needs of a job, and what it keeps for each running attempt."""

import asyncio
from dataclasses import dataclass
from typing import Protocol

from mrlab.cluster.workers import Connection
from mrlab.mapreduce.messages import AttemptId, Restored
from mrlab.scheduling.protocol import Start
from mrlab.scheduling.scheduler import ScheduledJob
from mrlab.tasks.attempt import AttemptOutcome
from mrlab.tasks.orders import Envelope, Order, TaskReport


class Chunkservers(Protocol):
    """Those of a GFS, which share the workers' machines."""

    def worker_lost(self, worker: str) -> None: ...
    def worker_restarted(self, worker: str) -> None: ...
    def fallen_hosts(self) -> list[str]: ...


class JobOnCluster(Protocol):
    """The engine's side of one job, its `Supervisor`. It answers the driver, and never calls it."""

    scheduled: ScheduledJob
    input_bytes: int
    chunkservers: Chunkservers | None
    restored: list[Restored]

    def order(self, start: Start) -> Order: ...
    def envelope(self, order: Order) -> Envelope: ...
    def seen(self, attempt: AttemptId, record: int, progress: float | None = None) -> None: ...
    def ended(self, attempt: AttemptId, outcome: AttemptOutcome) -> None: ...
    def commit(self, attempt: AttemptId, order: Order, report: TaskReport, holder: str) -> None: ...
    def publish(self) -> None: ...
    def discard(self, order: Order) -> None: ...
    def changed(self) -> None: ...
    def leftovers(self) -> list[str]: ...


@dataclass(eq=False)
class RunningAttempt:
    """An attempt that holds a worker's slot."""

    id: AttemptId
    job: JobOnCluster
    order: Order
    connection: Connection
    future: asyncio.Task[None] | None = None
    report: TaskReport | None = None
    committed: bool = False
    stopped_at: float | None = None
