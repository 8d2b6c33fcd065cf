"""`run.why(key)`: from a key back to the input records behind it, through any earlier jobs."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from typing import Any

from mrlab import partitioners
from mrlab.contract import Pair
from mrlab.display import Table, Tabular, plural, short
from mrlab.engine.chaining import RunSplit, part_starts
from mrlab.engine.execution import Execution
from mrlab.engine.inspection.records import Records
from mrlab.engine.inspection.replay import Replay
from mrlab.errors import MrlabError
from mrlab.inputs.joining import unwrapped
from mrlab.keys import encode
from mrlab.tasks.orders import ReduceCall

Wanted = Callable[[int, int, Pair], bool]  # a map task, a place in its output, and the pair there

_FROM_CLOSE = (
    "The mapper emitted this key on closing, as a Streaming program does all its keys, so it may "
    "have come from any record of its split. They are all listed."
)


@dataclass(frozen=True, repr=False)
class Lineage(Tabular):
    """The story of one key.

    - `inputs`: the input pairs behind it. After a chain of jobs, those of the first job.
    - `steps`: for each job from this one back to the first, its name and its inputs behind the key.
    - `partition`, `reason`: the reducer that it went to, and why. None for a map-only job.
    - `values`: what the reducer was given.
    - `outputs`: what the reducer emitted for it.
    """

    key: Any
    inputs: Records
    steps: list[tuple[str, Records]]
    partition: int | None
    reason: str
    values: list[Any]
    outputs: list[Pair]

    def _repr_table_(self) -> Table:
        rows = [("came from", f"{plural(len(self.inputs), 'input record')}:")]
        rows += [("", f"{short(key)}: {short(value, 90)}") for key, value in self.inputs[:6]]
        rows += [("", f"... and {len(self.inputs) - 6:,} more in .inputs")] * (len(self.inputs) > 6)
        for name, inputs in reversed(self.steps[:-1]):
            rows.append(("by way of", f"{plural(len(inputs), 'pair')} given to {name!r}"))
        if self.partition is not None:
            rows.append(("went to", f"reduce-{self.partition}: {self.reason}"))
            rows.append(
                ("arrived as", f"{plural(len(self.values), 'value')}: {short(self.values)}")
            )
        rows.append(("gave", short(self.outputs, 100) if self.outputs else "no output"))
        return Table(f"Why {short(self.key)}", ["the key", ""], rows, self.inputs.note)


def why(replay: Replay, key: Any) -> Lineage:
    with replay.looking(), ExitStack() as looks:
        tell = _why_reduced if replay.execution.reduces else _why_mapped
        wanted, partition, values, outputs = tell(replay, key)
        steps, firsts, note = _trace_back(replay, wanted, looks)
    job = replay.execution.job
    reason = "" if partition is None else partitioners.reason(job, key, partition)
    inputs = Records(firsts, f"The inputs behind {short(key)}", note=note)
    return Lineage(key, inputs, steps, partition, reason, values, outputs)


def _why_mapped(replay: Replay, key: Any) -> tuple[Wanted, None, list[Any], list[Pair]]:
    outputs = [pair for pair in replay.execution.output() if pair[0] == key]
    if not outputs:
        raise MrlabError(f"The mapper never emitted the key {short(key)}. See run.output.")
    return lambda m, at, pair: pair[0] == key, None, [value for _, value in outputs], outputs


def _why_reduced(replay: Replay, key: Any) -> tuple[Wanted, int, list[Any], list[Pair]]:
    encode(key)
    found = _find_group(replay, key)
    if found is None:
        raise _never_seen(replay.execution, key)
    r, keys, values = found
    outputs: list[Pair] = []
    named = [*keys, key]  # `key` may be what the keys of a group have in common
    if r in replay.execution.reducers:
        for call in replay.reduce_calls(r, keys[:1]):
            if call.is_close or call.key == keys[0]:
                emitted = islice(replay.execution.read(r), call.start, call.stop)
                # Only its key can tie a pair from close(), as all of Streaming's are, to a call.
                outputs += (pair for pair in emitted if not call.is_close or pair[0] in named)
    members = set(keys)
    return lambda m, at, pair: pair[0] in members, r, values, outputs


def _find_group(replay: Replay, key: Any) -> tuple[int, list[Any], list[Any]] | None:
    """The partition, keys and values of the reducer call that has this key, or this group key."""
    for r in replay.partitions_for(key):
        for group, entries in replay.groups(r):
            entries = list(entries)
            keys = [full for full, _ in entries]
            if key in keys or group == key:
                return r, keys, [value for _, values in entries for value in values]
    return None


def _never_seen(execution: Execution, key: Any) -> MrlabError:
    if execution.scheduled.status == "done" and any(k == key for k, _ in execution.output()):
        return MrlabError(
            f"{short(key)} is in the output, but it was the reducer that made it up. why() takes "
            "a key as the mapper emitted it: run.sort.records() lists those."
        )
    return MrlabError(
        f"No reducer was sent the key {short(key)}. Check its spelling, case and type against "
        "run.sort.records()."
    )


def _trace_back(
    replay: Replay, wanted: Wanted, looks: ExitStack
) -> tuple[list[tuple[str, Records]], list[Pair], str]:
    steps, firsts, notes = [], [], dict[str, None]()
    waiting = [(replay, wanted)]
    while waiting:
        replay, wanted = waiting.pop(0)
        behind, earlier = [], defaultdict[Execution, set[int]](set)
        for m, split in enumerate(map(unwrapped, replay.execution.splits)):
            records, is_whole_split = _records_behind(replay, m, wanted)
            notes[_FROM_CLOSE if is_whole_split else ""] = None
            for number, record in records:
                behind.append(record)
                if isinstance(split, RunSplit):
                    earlier[split.earlier].add(split.first + number)
                else:
                    firsts.append(record)
        steps.append((replay.execution.job.name, Records(behind, "Inputs")))
        notes[replay.note] = None
        for execution, places in earlier.items():
            looks.enter_context((before := Replay(execution)).looking())
            waiting.append((before, _pairs_behind(before, places)))
    return steps, firsts, " ".join(filter(None, notes))


def _records_behind(replay: Replay, m: int, wanted: Wanted) -> tuple[list[tuple[int, Pair]], bool]:
    emitted = enumerate(replay.emitted(m))
    numbers = {number for at, (number, pair) in emitted if wanted(m, at, pair)}
    whole_split = None in numbers  # close() may sum up any record of the split
    records = enumerate(replay.inputs(m)) if numbers else []
    return [(n, record) for n, record in records if whole_split or n in numbers], whole_split


def _pairs_behind(replay: Replay, places: set[int]) -> Wanted:
    """Which of an earlier job's map outputs led to these places in its output."""
    execution = replay.execution
    starts = part_starts(execution)
    if not execution.reduces:
        return lambda m, at, pair: starts[m] + at in places
    members = set()
    for r in range(execution.reduces):
        if any(starts[r] <= place < starts[r + 1] for place in places):
            calls = replay.reduce_calls(r, None)
            hit = [call for call in calls if not places.isdisjoint(_places(call, starts[r]))]
            hit = calls if any(call.is_close for call in hit) else hit
            members |= _keys_of_groups(replay, r, {call.key for call in hit if not call.is_close})
    return lambda m, at, pair: pair[0] in members


def _keys_of_groups(replay: Replay, r: int, firsts: set[Any]) -> set[Any]:
    if not replay.execution.job.group_key:
        return firsts
    groups = ([key for key, _ in entries] for _, entries in replay.groups(r))
    return {key for keys in groups if keys[0] in firsts for key in keys}


def _places(call: ReduceCall, start: int) -> range:
    return range(start + call.start, start + call.stop)
