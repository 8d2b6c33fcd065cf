"""The cluster's workers: which are alive, and what holds their slots."""

from dataclasses import dataclass, field

from mrlab.mapreduce.messages import MAP, REDUCE, AttemptId, WorkerJoined


@dataclass
class _WorkerRow:
    joined: WorkerJoined
    alive: bool = True
    returning: bool = False
    stalled: bool = False  # alive as far as we know, but not to be counted on
    tried: bool = False  # it has been given a task
    attempts: dict[AttemptId, str] = field(default_factory=dict)  # each with its kind

    def capacity(self, kind: str) -> int:
        return (kind == REDUCE and self.joined.reduce_slots) or self.joined.slots

    def room(self) -> dict[str, int]:
        """How many more tasks of each kind it could take."""
        if not self.alive or self.stalled:
            return {MAP: 0, REDUCE: 0}
        slots, held = self.joined.slots, list(self.attempts.values())
        if own := self.joined.reduce_slots:
            return {MAP: slots - held.count(MAP), REDUCE: own - held.count(REDUCE)}
        return {MAP: slots - len(held), REDUCE: slots - len(held)}


class Slots:
    def __init__(self) -> None:
        self._workers: dict[str, _WorkerRow] = {}
        self.free: dict[str, dict[str, int]] = {MAP: {}, REDUCE: {}}  # the longest free first
        self.racks: dict[str, str] = {}  # of the live workers

    def join(self, joined: WorkerJoined) -> None:
        self._workers[joined.worker] = _WorkerRow(joined)
        self.racks[joined.worker] = joined.rack
        self._update(joined.worker)

    def lose(self, worker: str, *, returning: bool) -> None:
        if row := self._workers.get(worker):
            row.alive, row.returning, row.attempts = False, returning, {}
            self.racks.pop(worker, None)
            self._update(worker)

    def stall(self, worker: str, stalled: bool) -> bool:
        """Whether that is a change."""
        if worker not in self.racks or self._workers[worker].stalled == stalled:
            return False
        self._workers[worker].stalled = stalled
        self._update(worker)
        return True

    def take(self, attempt: AttemptId, kind: str) -> None:
        self._workers[attempt.worker].attempts[attempt] = kind
        self._workers[attempt.worker].tried = True
        self._update(attempt.worker)

    def release(self, attempt: AttemptId) -> None:
        if self._workers[attempt.worker].attempts.pop(attempt, None):
            self._update(attempt.worker)

    def tried_first(self, kind: str) -> dict[str, int]:
        """The free slots. A worker that came back early is quick, and an untried one may not be."""
        return dict(sorted(self.free[kind].items(), key=lambda f: not self._workers[f[0]].tried))

    def held_on(self, worker: str) -> list[AttemptId]:
        return list(self._workers[worker].attempts)

    def capacities(self, kind: str) -> dict[str, int]:
        return {name: row.capacity(kind) for name, row in self._workers.items() if row.alive}

    def stalled(self) -> frozenset[str]:
        return frozenset(name for name, row in self._workers.items() if row.stalled)

    @property
    def any_returning(self) -> bool:
        return any(row.returning for row in self._workers.values())

    def _update(self, worker: str) -> None:
        for kind, room in self._workers[worker].room().items():
            if room:
                self.free[kind][worker] = room
            else:
                self.free[kind].pop(worker, None)
