"""Which idle task goes to which worker. Moving a task is cheaper than moving its input."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence

from mrlab.scheduling.state import Task, Worker

Placement = tuple[Task, Worker]


def locality(task: Task, worker: Worker, workers: Mapping[str, Worker]) -> str | None:
    if not task.replicas:
        return None
    if worker.name in task.replicas:
        return "node"
    return "rack" if worker.rack in _racks(task, workers) else "remote"


def _racks(task: Task, workers: Mapping[str, Worker]) -> list[str]:
    if task.racks:
        return list(task.racks)
    holders = (workers[name] for name in task.replicas if name in workers)
    return [holder.rack for holder in holders if holder.alive]


class Queue:
    """The idle tasks of one kind, indexed by where their input is."""

    def __init__(self, workers: Mapping[str, Worker]) -> None:
        self._workers = workers
        self._tasks: OrderedDict[Task, None] = OrderedDict()
        self._on_node: dict[str, deque[Task]] = defaultdict(deque)
        self._in_rack: dict[str, deque[Task]] = defaultdict(deque)

    def __len__(self) -> int:
        return len(self._tasks)

    def __iter__(self) -> Iterator[Task]:
        return iter(self._tasks)

    def add(self, task: Task, *, first: bool = False) -> None:
        self._tasks[task] = None
        self._tasks.move_to_end(task, last=not first)
        nearby = [self._on_node[name] for name in task.replicas]
        nearby += [self._in_rack[rack] for rack in _racks(task, self._workers)]
        for tasks in nearby:
            (tasks.appendleft if first else tasks.append)(task)

    def remove(self, task: Task) -> None:
        self._tasks.pop(task, None)  # the indexes drop it when they next come across it

    def nearest_first(self, free: Mapping[str, Worker], kind: str) -> Iterator[Placement]:
        """Fill free workers with tasks from their own disks, then their racks, then anywhere.

        The caller launches each placement, and so removes its task, before asking for the next.
        """
        searches: list[Callable[[Worker], Task | None]] = [
            lambda worker: self._first_idle(self._on_node.get(worker.name)),
            lambda worker: self._first_idle(self._in_rack.get(worker.rack)),
            lambda worker: next(iter(self._tasks), None),
        ]
        if not self._on_node:  # no task has known replicas
            searches = searches[-1:]
        for search in searches:
            for worker in list(free.values()):
                while (task := search(worker)) and worker.has_room(kind):
                    yield task, worker
                if not self._tasks:
                    return

    def _first_idle(self, tasks: deque[Task] | None) -> Task | None:
        while tasks and tasks[0] not in self._tasks:
            tasks.popleft()
        return tasks[0] if tasks else None


def planned_worker(task: Task, roster: Sequence[Worker]) -> Worker:
    """A repeatable choice: deal tasks out in turn among the nearest workers, busy or not."""
    workers = {worker.name: worker for worker in roster}
    for wanted in ("node", "rack"):
        if nearest := [w for w in roster if locality(task, w, workers) == wanted]:
            return nearest[task.index % len(nearest)]
    return roster[task.index % len(roster)]
