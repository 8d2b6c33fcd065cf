"""The functions of an MRStep, in the parts of an ordinary Job's mapper, combiner and reducer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mrlab.contract import Pair, Values
from mrlab.counters import count, counting
from mrlab.display import short
from mrlab.errors import JobError
from mrlab.mapreduce.spills import Entry
from mrlab.mrjob_classes.instance import Send, TaskInstance
from mrlab.mrjob_classes.outline import StepOutline
from mrlab.mrjob_classes.protocols import EncodedKey
from mrlab.mrjob_classes.reading import StepInput
from mrlab.tasks.context import current_context

_KEYS_REMEMBERED = 50_000


class _Role:
    """One instance's life: its init hook, its calls, and its final hook."""

    role: str

    def __init__(self, step: StepOutline) -> None:
        self._step = step
        self._task: TaskInstance | None = None
        self._send: Send
        self._keys: dict[str, Any] = {}
        # What the hooks gave waits for a call that succeeds. A bad record would take it along.
        self._held: list[Pair] = []
        self._held_counts: list[tuple[str, float]] = []

    def close(self) -> Iterator[Pair]:
        task = self._task or self._begin({})  # the hooks run even with no input
        yield from self._with_held(task, self._hook(task, "final"))
        task.leave()
        self._task = None

    def _begin(self, jobconf: dict[str, str]) -> TaskInstance:
        with counting() as counts:
            if (earlier := self._task) is not None:
                with earlier:
                    self._held += list(self._hook(earlier, "final"))
            self._task = None
            with TaskInstance(self._step, self.role, jobconf) as task:
                self._send = self._sender(task)
                self._held += list(self._hook(task, "init"))
        self._task = task
        self._held_counts += counts.items()
        return task

    def _sender(self, task: TaskInstance) -> Send:
        """From a pair as it was yielded to what the next step, or the user, gets."""
        place = self._step.number, self.role
        if place not in self._step.places:  # a step with a combiner, but no reducer
            place = self._step.number, "mapper"
        codec = task.outlet(place[1])
        return codec.as_output if place == self._step.places[-1] else codec.passed_on

    def _to_shuffle(self, key: Any, value: Any) -> list[Pair]:
        assert self._step.shuffle
        return [self._shuffled(*pair) for pair in self._step.shuffle.lines.passed_on(key, value)]

    def _shuffled(self, key: Any, value: Any) -> Pair:
        assert self._step.shuffle
        if (known := self._keys.get(text := repr(key))) is not None:
            return known, value
        shuffled = self._step.shuffle.shuffled(key, value)
        if len(self._keys) < _KEYS_REMEMBERED and not isinstance(shuffled, EncodedKey):
            self._keys[text] = shuffled
        return shuffled, value

    def _hook(self, task: TaskInstance, when: str) -> Iterator[Pair]:
        name = f"{self.role}_{when}"
        try:
            yield from task.call(name, self._send)
        except Exception:
            _blame(name, None)
            raise

    def _with_held(self, task: TaskInstance, pairs: Iterator[Pair]) -> Iterator[Pair]:
        task.enter()
        try:
            yield from self._held
            yield from pairs
        except Exception as error:
            task.leave(error)
            raise
        for name, amount in self._held_counts:
            count(name, amount)
        self._held, self._held_counts = [], []

    def _group(self, task: TaskInstance, shuffled: Any, values: Iterable[Any]) -> Iterator[Pair]:
        assert self._step.shuffle
        key = self._step.shuffle.received(shuffled)
        in_order = Values(self._step.shuffle.in_order(key, iter(values)))
        if task.has(self.role):
            yield from task.call(self.role, self._send, key, in_order)
        else:
            yield from (pair for value in in_order for pair in self._send(key, value))


class StepMapper(_Role):
    role = "mapper"
    is_mrjobs = True  # see `mrjob_classes.is_step`

    def __init__(self, step: StepOutline, input: StepInput) -> None:
        super().__init__(step)
        self._input = input
        self._file: str | None = None
        self._read: Callable[[bytes], Pair]

    def __call__(self, key: Any, value: Any) -> Iterator[Pair]:
        task, file = self._task, self._input.file_of(key)
        if task is None or file != self._file:  # in mrjob, a mapper never sees two files
            task, self._file = self._begin(self._input.jobconf(key)), file
        return self._with_held(task, self._record(task, key, value))

    def _record(self, task: TaskInstance, key: Any, value: Any) -> Iterator[Pair]:
        if self._step.reads_files:
            yield from task.call("mapper_raw", self._send, str(value), str(value))
        elif (line := self._input.line_of(key, value)) is None:
            yield from task.call("mapper", self._send, key, value)
        else:
            for part in line.removesuffix(b"\n").split(b"\n"):
                yield from task.call("mapper", self._send, *self._read(part.rstrip(b"\r")))

    def _sender(self, task: TaskInstance) -> Send:
        if self._step.number == 0:
            self._read, _ = task.job.pick_protocols(0, "mapper")
        if (self._step.number, "mapper") not in self._step.places:
            # The step before has written these pairs for this step's reducer.
            return lambda key, value: [self._shuffled(key, value)]
        return self._to_shuffle if self._step.shuffle else super()._sender(task)


class StepReducer(_Role):
    role = "reducer"

    def __call__(self, key: Any, values: Iterable[Any]) -> Iterator[Pair]:
        task = self._task or self._begin({})
        return self._with_held(task, self._group(task, key, values))


class _CombinerRun(_Role):
    role = "combiner"

    def combined(self, entries: list[Entry]) -> list[Entry]:
        kept: dict[Any, list[Any]] = defaultdict(list)
        with self._ready() as task:
            for key, values in entries:
                _blame("combiner", (key, values))
                for new_key, value in self._group(task, key, values):
                    kept[_kept_key(new_key, [key])].append(value)
            _blame("spill", None)
            given = dict(entries)
            for new_key, value in self._with_held(task, self._hook(task, "final")):
                kept[_kept_key(new_key, given)].append(value)
        return [(key, kept[key]) for key in given if kept[key]]

    def _ready(self) -> TaskInstance:
        """`check` runs a combiner once for each key, and a new instance each time is too slow."""
        task = self._task
        if task is None or (task.has("combiner_final") and not task.has("combiner_init")):
            self._task = None
            return self._begin({})
        if task.has("combiner_final"):
            with task:
                self._held = list(self._hook(task, "init"))
        return task

    def _sender(self, task: TaskInstance) -> Send:
        return self._to_shuffle


class StepCombiner:
    """mrlab may run a combiner any number of times, so combiner_final ends each of its runs."""

    def __init__(self, step: StepOutline) -> None:
        self._run = _CombinerRun(step)

    def __call__(self, key: Any, values: Iterable[Any]) -> list[Pair]:
        entries = self.combine_run([(key, list(values))])
        return [(key, value) for _, kept in entries for value in kept]

    def combine_run(self, entries: list[Entry]) -> list[Entry]:
        """A map task looks for this method, so that one instance gets all of a partition's keys."""
        return self._run.combined(entries)


def _blame(role: str, record: Any) -> None:
    """Say what is running, and on what, for the message if it raises."""
    if context := current_context.get():
        context.role, context.record = role, record


def _kept_key(key: Any, given: Any) -> Any:
    if key not in given:
        raise JobError(
            f"The combiner was given the key {short(next(iter(given)))} and yielded the key "
            f"{short(key)}. mrjob's inline runner allows that, but on a cluster the pair has "
            "already been assigned to a reducer, and the combiner may not run at all. Change keys "
            "in the mapper or the reducer."
        )
    return key
