"""Locality (the paper's 3.4). Moving a task is cheaper than moving its input."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence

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
        nearby = [self._on_node[name] for name in self._replicas(task)]
        nearby += [self._in_rack[rack] for rack in self._racks(task)]
        for tasks in nearby:
            (tasks.appendleft if first else tasks.append)(task)

    def remove(self, task: int) -> None:
        self._tasks.pop(task, None)  # the indexes drop it when they next come across it

    def nearest_first(self, slots: Mapping[str, int]) -> Iterator[tuple[int, str]]:
        """Fill free slots with tasks from their own disks, then their racks, then anywhere.

        The caller starts each task, and so removes it, before asking for the next.
        """
        free = dict(slots)
        searches: list[Callable[[str], int | None]] = [
            lambda worker: self._first_idle(self._on_node.get(worker)),
            lambda worker: self._first_idle(self._in_rack.get(self._rack_of[worker])),
            lambda worker: next(iter(self._tasks), None),
        ]
        for search in searches if self._on_node else searches[-1:]:
            for worker in filter(free.get, free):
                while (task := search(worker)) is not None and free[worker]:
                    free[worker] -= 1
                    yield task, worker
                if not self._tasks:
                    return

    def locality(self, task: int, worker: str, among: Sequence[str] | None = None) -> str | None:
        """How near a worker is to the task's input, counting only the replicas `among` some."""
        if not self._replicas(task):
            return None
        if worker in self._replicas(task):
            return "node"
        return "rack" if self._rack_of[worker] in self._racks(task, among) else "remote"

    def _replicas(self, task: int) -> Sequence[str]:
        return self._job.replicas[task] if self._job else ()

    def _racks(self, task: int, among: Sequence[str] | None = None) -> Sequence[str]:
        if self._job and self._job.racks and self._job.racks[task]:
            return self._job.racks[task]
        holders = (name for name in self._replicas(task) if name in (among or self._rack_of))
        return [self._rack_of[name] for name in holders]

    def _first_idle(self, tasks: deque[int] | None) -> int | None:
        while tasks and tasks[0] not in self._tasks:
            tasks.popleft()
        return tasks[0] if tasks else None
