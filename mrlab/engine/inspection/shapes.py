"""What a job's trace holds in `about` and `sample`. docs/formats.md describes each field."""

from typing import TypedDict

Numbered = list[int | str]  # a pair: its key's place in `JobSample.keys`, and its value as text


class AboutSplit(TypedDict):
    label: str
    records: int
    size: int


class AboutJob(TypedDict):
    name: str
    input: str
    status: str
    maps: int
    reduces: int
    combiner: bool
    splits: list[AboutSplit]
    matrix: list[list[int]]
    byte_matrix: list[list[int]]
    task_counters: dict[str, dict[str, float]]
    counters: dict[str, float]


class SampledKey(TypedDict):
    text: str
    partition: int | None
    reason: str


class SampledRecord(TypedDict):
    key: str | None
    value: str | None
    emitted: list[Numbered]


class SampledSending(TypedDict):
    key: int
    emitted: int
    sent: int
    values: list[str]


class SampledMap(TypedDict):
    task: str
    records: list[SampledRecord]
    sent: list[SampledSending]


class SampledGroup(TypedDict):
    key: int | None
    received: int
    values: list[Numbered]
    emitted: int
    outputs: list[list[str]]


class SampledReduce(TypedDict):
    task: str
    groups: list[SampledGroup]


class JobSample(TypedDict):
    complete: bool
    keys: list[SampledKey]
    maps: list[SampledMap]
    reduces: list[SampledReduce]
