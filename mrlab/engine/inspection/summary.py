"""What a run's reports add up to: counters, the shuffle matrix, and the sample in its trace."""

from collections import Counter
from typing import Any

from mrlab import partitioners
from mrlab.counters import Counters
from mrlab.display import short
from mrlab.engine.execution import SAMPLED_TASKS, Execution
from mrlab.engine.inspection import shapes
from mrlab.tasks.notes import SAMPLED_PER_TASK
from mrlab.tasks.orders import MapCall, MapReport, ReduceCall, ReduceReport

WHOLE_STORY = 400  # with no more records and pairs than this, the sample holds them all

_LOCALITY = {"node": "data_local_maps", "rack": "rack_local_maps", "remote": "other_local_maps"}


def counters(execution: Execution) -> Counters:
    totals: dict[str, float] = {}
    # In task order, since a sum of floats depends on its order.
    for report in execution.reports.values():
        for name, n in report.counts.items():
            totals[name] = totals.get(name, 0) + n
    tally = Counter(shuffled_maps=len(execution.reducers) * len(execution.splits))
    for attempt in list(execution.scheduled.trace.attempts):
        kind = attempt.task.partition("-")[0]
        tally[f"total_launched_{kind}s"] += 1
        tally[f"num_failed_{kind}s"] += attempt.outcome == "failed"
        tally[f"num_killed_{kind}s"] += attempt.outcome in ("outrun", "worker_lost", "output_lost")
        tally["failed_shuffle"] += attempt.outcome == "fetch_failed"
        if attempt.locality:
            tally[_LOCALITY[attempt.locality]] += 1
    return Counters({**totals, **tally})


def matrix(execution: Execution, measure: str = "records") -> list[list[int]]:
    """What each map task has for each reducer, in "records" or by "size" in bytes."""
    rows = [[0] * execution.reduces for _ in execution.splits]
    for m, report in list(execution.maps.items()):
        for r, region in enumerate(report.segments):
            rows[m][r] = sum(getattr(segment, measure) for segment in region)
    return rows


def about(execution: Execution) -> shapes.AboutJob:
    return {
        "name": execution.job.name,
        "input": execution.source.name,
        "status": execution.scheduled.status,
        "maps": len(execution.splits),
        "reduces": execution.reduces,
        "combiner": execution.job.combiner is not None,
        "splits": [
            {"label": s.label, "records": s.records, "size": s.size} for s in execution.splits
        ],
        "matrix": matrix(execution),
        "byte_matrix": matrix(execution, "size"),
        "task_counters": {task: dict(report.counts) for task, report in execution.reports.items()},
        "counters": dict(counters(execution)),
    }


def sample(execution: Execution) -> shapes.JobSample:
    """A bounded story of some records, as text. Keys stand once, and are referred to by number."""
    maps = sorted(execution.maps.items())
    size = sum(1 + len(call.pairs) for _, report in maps for call in report.calls)
    complete = size <= WHOLE_STORY and all(report.whole for _, report in maps)
    story = _Story(execution, room=WHOLE_STORY if complete else SAMPLED_PER_TASK)
    told = [story.map_task(m, report) for m, report in maps if complete or m < SAMPLED_TASKS]
    reduces = [story.reduce_task(r, report) for r, report in sorted(execution.reducers.items())]
    return {"complete": complete, "keys": story.keys, "maps": told, "reduces": reduces}


class _Story:
    def __init__(self, execution: Execution, room: int) -> None:
        self._job, self._room = execution.job, room
        self._numbers: dict[Any, int] = {}
        self.keys: list[shapes.SampledKey] = []

    def map_task(self, m: int, report: MapReport) -> shapes.SampledMap:
        room, records, mine = self._room, [], set()
        for call in report.calls:
            if room > 0 or call.record is None:
                pairs = call.pairs[: room if call.record else self._room]
                records.append(self._record(call, pairs, report))
                mine |= {key for key, _ in pairs} if report.sent else set()
                room -= 1 + len(pairs)
        mine |= set(sorted(report.sent, key=lambda key: -report.sent[key].emitted)[:3])
        sent: list[shapes.SampledSending] = [
            {
                "key": self._number(key, note.partition),
                "emitted": note.emitted,
                "sent": note.sent,
                "values": [_as_written(value) for value in note.values],
            }
            for key, note in report.sent.items()
            if key in mine
        ]
        sent.sort(key=lambda each: each["key"])
        return {"task": f"map-{m}", "records": records, "sent": sent}

    def reduce_task(self, r: int, report: ReduceReport) -> shapes.SampledReduce:
        groups = [self._group(call, r) for call in report.calls if self._follows(call)]
        return {"task": f"reduce-{r}", "groups": groups}

    def _follows(self, call: ReduceCall) -> bool:
        return call.is_close or any(key in self._numbers for key in [call.key, *call.keys])

    def _group(self, call: ReduceCall, r: int) -> shapes.SampledGroup:
        values = zip(call.keys, call.values, strict=True)
        return {
            "key": None if call.is_close else self._number(call.key, r),
            "received": call.received,
            "values": [[self._number(key, r), _as_written(value)] for key, value in values],
            "emitted": call.stop - call.start,
            "outputs": [[short(key), _as_written(value)] for key, value in call.outputs],
        }

    def _record(self, call: MapCall, pairs: list[Any], report: MapReport) -> shapes.SampledRecord:
        key, value = (
            (_as_written(part, 120) for part in call.record) if call.record else (None, None)
        )
        emitted: list[shapes.Numbered]
        if self._job.reducer:
            emitted = [
                [self._number(k, report.sent[k].partition), _as_written(v)] for k, v in pairs
            ]
        else:  # nothing is partitioned, and the keys need not even be hashable
            emitted = [[self._number(short(k), None), _as_written(v)] for k, v in pairs]
        return {"key": key, "value": value, "emitted": emitted}

    def _number(self, key: Any, partition: int | None) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self.keys)
            text = key if partition is None else short(key)
            reason = "" if partition is None else partitioners.reason(self._job, key, partition)
            self.keys.append({"text": text, "partition": partition, "reason": reason})
        return self._numbers[key]


def _as_written(value: Any, width: int = 70) -> str:
    return short(value, width, in_order=True)
