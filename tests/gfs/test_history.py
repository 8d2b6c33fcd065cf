"""Stepping, forking, and what a saved trace is enough for."""

import os
import subprocess
import sys

import pytest

from mrlab import Trace, gfs
from mrlab.gfs.extras.explorer import random_faults
from mrlab.gfs.judging import frames
from mrlab.gfs.judging.overview import Overview
from tests.gfs.helpers import PATH, cluster, contents, events, step_until


def play(seed):
    return gfs.play(random_faults(seed, 200), seed=seed)


def drawn_files(trace, events=None):
    """Each file's chunks, going only by so many of the trace's events."""
    overview = Overview(trace.about["chunk_size"])
    for event in trace.events[:events]:
        overview.see(event)
    files = overview.metadata.files.items()
    return {path: [frames.chunk(overview, h) for h in file.handles] for path, file in files}


def test_a_step_is_one_message_and_stepping_ends():
    fs, client = cluster()
    append = client.append(PATH, b"A", wait=False)
    first = fs.steps + 1
    stepped = list(iter(fs.step, None))
    assert [event.details["at"] for event in stepped] == list(range(first, fs.steps + 1))
    assert stepped == events(fs, "message", first)
    assert append.done


def test_history_does_not_depend_on_the_hash_seed():
    code = (
        "from mrlab import gfs; from mrlab.gfs.extras.explorer import random_faults as f;"
        "import zlib;"
        "print([zlib.crc32(repr(gfs.play(f(s, 200), seed=s).trace.events).encode())"
        " for s in range(12)])"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("seed", range(6))
def test_a_fork_has_the_same_past(seed):
    fs = play(seed)
    assert fs.fork().trace == fs.trace
    for at in (0, 1, fs.steps // 3, fs.steps // 2, fs.steps):
        twin = fs.fork(at=at)
        assert twin.steps == at
        assert twin.trace.events == fs.trace.events[: len(twin.trace.events)]
        assert twin.fork().trace == twin.trace


def test_faults_made_in_mid_operation_are_replayed():
    fs, client = cluster(b"data")
    client.append(PATH, b"A", wait=False)
    for fault in (
        lambda: fs.delay(0.3, step=3),
        lambda: fs.corrupt(PATH),
        lambda: fs.restart("chunkserver-0"),
        lambda: fs.drop(),
        lambda: fs.isolate("rack-1"),
        lambda: fs.add_chunkserver(),
        lambda: client.reopen(PATH),
        lambda: fs.crash("master"),
        lambda: fs.heal(),
    ):
        fs.step()
        fault()
        fs.violations()  # looking must change nothing
    twin = fs.fork()
    for each in (fs, twin):
        each.restart("master")
        each.run()
    assert twin.trace == fs.trace


def test_a_fork_can_have_a_different_future():
    fs, client = cluster()
    append = client.append(PATH, b"A", wait=False)
    at = step_until(fs, step=4).details["at"]
    assert append.result() == 0
    twin = fs.fork(at=at)
    twin.drop(step=7)
    assert twin.operations[-1].result() == 1
    assert (contents(fs), contents(twin)) == ([b"A"] * 3, [b"AA"] * 3)


def redraw(replica):
    data = bytearray()
    for span in replica["spans"]:
        data += span["data"].ljust(span["end"] - span["start"], b"\0")
    return data


@pytest.mark.parametrize("seed", range(5))
def test_a_saved_trace_shows_the_real_bytes_at_any_step(seed, tmp_path):
    fs = play(seed)
    fs.trace.save(tmp_path / "trace.json")
    trace = Trace.load(tmp_path / "trace.json")
    assert trace == fs.trace
    assert {event.details["at"] for event in trace.events} == set(range(fs.steps + 1))
    compared = 0
    for at in range(40, fs.steps, 45):
        twin = fs.fork(at=at)
        for path, chunks in drawn_files(trace, len(twin.trace.events)).items():
            for drawn, chunk in zip(chunks, twin.chunks(path), strict=True):
                for name, data in chunk.replicas.items():
                    if not drawn["replicas"][name]["rot"]:
                        assert redraw(drawn["replicas"][name]) == data
                        compared += 1
    assert compared


@pytest.mark.parametrize("seed", range(12))
def test_replicas_agree_wherever_a_region_is_not_inconsistent(seed):
    fs = play(seed)
    fs.advance(600)  # until scans have found all rot
    for path in fs.client().list():
        chunks = fs.chunks(path)
        if all(chunk.replicas or not chunk.version for chunk in chunks):
            views = {fs.client().read(path, replica=n) for n in range(3)}
            regions = fs.regions(path)
            assert [r.start for r in regions[1:]] == [r.end for r in regions[:-1]]
            for start, end, label, _ in regions:
                assert label == "inconsistent" or len({view[start:end] for view in views}) == 1


def test_frames_mark_holes_duplicates_and_padding():
    def kinds(name):
        chunk = drawn_files(gfs.scenario(name).trace)[PATH][0]
        return sorted([span["kind"] for span in r["spans"]] for r in chunk["replicas"].values())

    assert kinds("hole") == [["duplicate", "append"]] * 2 + [["hole", "append"]]
    assert kinds("padding") == [["append"] * 4 + ["padding"]] * 3


def test_a_trace_keeps_only_the_start_of_big_data(tmp_path):
    fs, _ = cluster(b"x" * 2**20, chunk_size=2**20)
    fs.trace.save(tmp_path / "trace.json")
    assert (tmp_path / "trace.json").stat().st_size < 30_000
