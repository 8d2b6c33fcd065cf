"""A runaway job is stopped, and says where. The machine is made out to be small."""

import itertools
import re
import shutil
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

import mrlab
from mrlab import Job, JobError, grading
from mrlab.engine import progress
from mrlab.machine import memories
from mrlab.tasks import disk_meter
from tests.jobs import COUNTS, LINES, WORD_COUNT, collect, total, until

MB = 10**6
DATA = ["fine", "fine", "endless", "fine"]
HOARD = []


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr(memories, "memory", lambda: 700 * MB)


def hoard(key, line):
    for _ in range(2_000 if line == "endless" else 0):  # an end, should the test fail
        HOARD.append(b"x" * MB)
        time.sleep(0.001)
    yield line, 1


def hoard_by_key(line, values):
    return hoard(None, line)


def flood(key, line):
    for _ in range(100_000 if line == "endless" else 1):
        yield line, str(key) * 10_000


@pytest.mark.parametrize(
    ("job", "place"),
    [
        (Job(hoard, total), "line 3 of the input"),
        (Job(lambda key, line: [(line, 1)], hoard_by_key), "the key 'endless'"),
    ],
)
def test_a_task_that_takes_all_the_memory_is_stopped_once(small_machine, job, place):
    with pytest.raises(JobError, match=r"went over 3\d\d MB of memory") as caught:
        mrlab.run(job, DATA, backups=mrlab.policies.NoBackups())
    assert place in str(caught.value)
    tasks = [attempt.task for attempt in caught.value.run.trace.attempts]
    assert len(tasks) == len(set(tasks))
    assert mrlab.run(WORD_COUNT, LINES).to_dict() == COUNTS


def test_check_and_expect_are_bounded_too(small_machine):
    [finding] = mrlab.check(Job(hoard, total), DATA).findings
    assert "MB of memory" in finding.message
    with pytest.raises(AssertionError, match="MB of memory"):
        grading.expect(Job(hoard, total), DATA, equals={})
    assert not HOARD


@pytest.mark.parametrize(
    ("job", "options", "place"),
    [
        (Job(flood, collect), {}, "line 3 of the input"),
        (Job(flood), {}, "line 3 of the input"),
        (Job(flood), {"output": "out"}, "line 3 of the input"),
        (Job(lambda key, line: [(line, 1)], lambda key, _: flood(1, key)), {}, "'endless'"),
    ],
)
def test_a_call_that_emits_without_end_is_stopped(job, options, place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(JobError, match=r"more than 5 MB of pairs.*record_limit=") as caught:
        mrlab.run(job, DATA, record_limit="5MB", spill_limit="2MB", **options)
    assert place in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_task_may_write_far_more_than_one_record_may(small_machine):
    job = Job(lambda key, line: [(key, str(key) * 100_000)], lambda key, texts: [(0, key)])
    run = mrlab.run(job, ["a"] * 200, splits=1, record_limit="1MB", spill_limit="3MB")
    assert len(run.output) == 200


def test_a_task_is_stopped_before_the_disk_is_full(tmp_path, monkeypatch):
    site = SimpleNamespace(gasp=[0], role="mapper")
    meter, free = disk_meter.DiskMeter(site, tmp_path, 10**12, 1), 100 * MB
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=free))
    with pytest.raises(JobError, match=r"before it filled the disk.*TMPDIR"):
        while free:
            free -= MB
            meter(MB)
    assert 45 * MB < free <= 50 * MB


def test_garbage_with_cycles_does_not_pile_up():
    def mapper(key, line):
        parent = {"children": []}
        parent["children"] += [{"parent": parent, "text": "x" * (1_000 + n)} for n in range(1_000)]
        yield 0, psutil.Process().memory_info().rss

    sizes = [size for _, size in mrlab.run(Job(mapper), ["a"] * 400, splits=1)]
    assert max(sizes) - sizes[0] < 200 * MB  # it makes 500 MB of garbage


def test_cancelled_work_gives_its_memory_back(tmp_path):
    def mapper(key, line):
        HOARD.extend([n, str(n)] for n in range(1_500_000))
        (tmp_path / "full").touch()
        until(lambda: False)

    def memory():  # asked on the cluster's thread, which may be restarting the worker
        control = cluster._control
        return control.call(lambda: control.workers.processes["worker-0"].memory())

    with mrlab.Cluster(workers=1) as cluster:
        before = memory()
        run = mrlab.start(Job(mapper), ["a"])
        until((tmp_path / "full").exists)
        run.cancel()
        until(lambda: memory() < before + 50 * MB)
        assert mrlab.run(WORD_COUNT, LINES).to_dict() == COUNTS


@pytest.mark.parametrize(
    "stay",
    [lambda: all(itertools.repeat(True)), lambda: until(lambda: False)],
    ids=["in a C call", "in Python"],
)
def test_progress_names_a_record_that_a_task_is_stuck_on(stay, monkeypatch, capsys):
    monkeypatch.setattr(progress, "STUCK_SECONDS", 0.2)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "200")
    with mrlab.Cluster(workers=1):
        run = mrlab.start(Job(lambda key, line: stay() if key == 3 else None), DATA, splits=1)
        line = progress.ProgressLine(run._supervisor)
        stuck = r"map-0 has been on line 3 of the input for \d+ s"
        until(lambda: line.show() or re.search(stuck, capsys.readouterr().err))


@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/pod/notebook",
            {
                "pod/memory.max": 10**9,
                "pod/memory.current": 900 * MB,
                "pod/notebook/memory.max": "max",
            }
            | {"pod/memory.stat": f"anon 1\nactive_file {100 * MB}\ninactive_file {200 * MB}"},
        ),
        (
            "4:memory:/docker/abc\n1:cpu:/",
            {"memory/memory.limit_in_bytes": 10**9, "memory/memory.usage_in_bytes": 900 * MB}
            | {"memory/memory.stat": f"total_inactive_file {300 * MB}"},
        ),
    ],
)
def test_a_containers_limit_counts(own, files, tmp_path, monkeypatch):
    for name, content in {**files, "own": own}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(content))
    monkeypatch.setattr(memories, "_GROUPS", tmp_path)
    monkeypatch.setattr(memories, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memories, "_groups", memories._groups.__wrapped__)
    assert (memories.memory(), memories.memory_left()) == (10**9, 400 * MB)
    assert memories.overrun([400 * MB, 80 * MB]) is None
    assert "went over 420 MB" in memories.overrun([450 * MB, 80 * MB])


_LOADS_ONCE = """
import pathlib, sys, time
assert not hasattr(sys, "half_loaded"), "like a C extension, it cannot start again"
sys.half_loaded = True
pathlib.Path(__file__).with_name("loading").touch()
began = time.monotonic()
while time.monotonic() < began + 0.8:
    pass
del sys.half_loaded
"""


def test_a_stop_leaves_no_library_half_imported(tmp_path):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "loads_once.py").write_text(_LOADS_ONCE)

    def mapper(key, line):
        sys.path.insert(0, str(folder))
        yield key, __import__("loads_once").began > 0

    with mrlab.Cluster(workers=1):
        run = mrlab.start(Job(mapper), ["a"])
        until((folder / "loading").exists)
        run.cancel()
        assert mrlab.run(Job(mapper), ["a"]).to_dict() == {1: True}
