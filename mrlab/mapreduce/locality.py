"""Locality (the paper's 3.4). Moving a task is cheaper than moving its input."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence

from mrlab.mapreduce.messages import JobSpec


class IdleTasks:
    """The numbers of the idle tasks of one kind, indexed by where their input is."""

    def __init__(self, job: JobSpec | None, racks: Mapping[str, str]) -> None:
        self._job, self._rack_of = job, racks
        self._tasks: OrderedDict[int, None] = OrderedDict()
        self._on_node: dict[str, deque[int]] = defaultdict(deque)
        self._in_rack: dict[str, deque[int]] = defaultdict(deque)

    def __len__(self) -> int:
        return len(self._tasks)

    def __iter__(self) -> Iterator[int]:
        return iter(self._tasks)

    def add(self, task: int, *, first: bool = False) -> None:
        self._tasks[task] = None
        self._tasks.move_to_end(task, last=not first)
        put = deque.appendleft if first else deque.append
        for name in self._replicas(task):
            put(self._on_node[name], task)
        for rack in self._racks(task):
            put(self._in_rack[rack], task)

    def remove(self, task: int) -> None:
        self._tasks.pop(task, None)  # the indexes drop it when they next come across it

    def nearest_first(self, slots: Mapping[str, int]) -> Iterator[tuple[int, str]]:
        """Fill free slots with tasks from their own disks, then their racks, then anywhere.

        The caller starts each task, and so removes it, before asking for the next.
        """
        free = dict(slots)
        for nearness in ("node", "rack", "remote") if self._on_node else ("remote",):
            for worker in filter(free.get, free):
                while (task := self._first_idle(nearness, worker)) is not None and free[worker]:
                    free[worker] -= 1
                    yield task, worker
                if not self._tasks:
                    return

    def locality(self, task: int, worker: str, among: Sequence[str] | None = None) -> str | None:
        """How near a worker is to the task's input, counting only the replicas `among` some."""
        if not (replicas := self._replicas(task)):
            return None
        if worker in replicas:
            return "node"
        return "rack" if self._rack_of[worker] in self._racks(task, among) else "remote"

    def _replicas(self, task: int) -> Sequence[str]:
        return self._job.replicas[task] if self._job else ()

    def _racks(self, task: int, among: Sequence[str] | None = None) -> Sequence[str]:
        if self._job and self._job.racks and self._job.racks[task]:
            return self._job.racks[task]
        known = among or self._rack_of
        return [self._rack_of[name] for name in self._replicas(task) if name in known]

    def _first_idle(self, nearness: str, worker: str) -> int | None:
        if nearness == "remote":
            return next(iter(self._tasks), None)
        tasks = (
            self._on_node[worker] if nearness == "node" else self._in_rack[self._rack_of[worker]]
        )
        while tasks and tasks[0] not in self._tasks:
            tasks.popleft()
        return tasks[0] if tasks else None
