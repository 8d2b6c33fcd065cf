"""`dask scheduler` and `dask worker` as separate programs, each with its own scratch folder."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress

import distributed
import psutil
import pytest

import mrlab
from mrlab import Job
from mrlab.faults import Kill
from tests.jobs import (
    COUNTS,
    LINES,
    WORD_COUNT,
    first_time,
    identity,
    outcomes,
    record_counters,
    total,
    until,
    words,
)

pytestmark = pytest.mark.xdist_group("department")


@pytest.fixture(scope="module")
def department(tmp_path_factory, pytestconfig):
    folder, programs = tmp_path_factory.mktemp("department"), []

    def dask(*words):
        command = [
            sys.executable,
            "-m",
            "dask",
            *map(str, words),
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath), "TMPDIR": str(folder)}
        programs.append(
            psutil.Popen(command, env=environment, cwd=folder, stderr=subprocess.DEVNULL)
        )

    try:
        file = folder / "scheduler.json"
        dask("scheduler", "--port", 0, "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for name in ("ada", "bob"):
            dask(
                "worker",
                address,
                "--name",
                name,
                "--nthreads",
                2,
                "--local-directory",
                folder / name,
            )
        yield address, folder
    finally:
        for program in programs:
            for process in [*program.children(recursive=True), program]:
                with suppress(psutil.Error):
                    process.kill()
            program.wait()


@pytest.fixture
def cluster(department):
    with mrlab.Cluster.connect(department[0]) as cluster:
        until(lambda: cluster.workers == ["ada", "bob"])
        yield cluster


def test_jobs_run_chain_and_write_files(cluster, department, tmp_path):
    run = mrlab.run(WORD_COUNT, LINES)
    assert {attempt.worker for attempt in run.trace.attempts} == {"ada", "bob"}
    mrlab.run(Job(identity), run, output=tmp_path / "out")
    assert dict(mrlab.read_parts(tmp_path / "out")) == COUNTS
    until(lambda: not list(department[1].glob("*/dask-scratch-space/*/mrlab/*")))


def test_a_worker_killed_in_mid_job(cluster, tmp_path):
    marker = tmp_path / "pid"

    def reducer(word, counts):
        if word == "apple" and first_time(marker):
            until(lambda: False)
        yield word, sum(counts)

    run = mrlab.start(Job(words, reducer), LINES, backups=mrlab.policies.NoBackups())
    until(marker.exists)
    psutil.Process(int(marker.read_text())).kill()
    assert run.to_dict() == COUNTS
    assert "output_lost" in {attempt.outcome for attempt in run.trace.attempts}
    assert record_counters(run) == record_counters(mrlab.run(Job(words, total), LINES))


@pytest.mark.freezes
def test_a_frozen_worker_is_left_behind_and_may_come_back(cluster, tmp_path):
    marker = tmp_path / "pid"

    def mapper(key, line):
        if key == 5 and first_time(marker):
            psutil.Process().suspend()
        yield from words(key, line)

    run = mrlab.run(Job(mapper, total), LINES, backups=mrlab.policies.NoBackups())
    psutil.Process(int(marker.read_text())).resume()
    assert (run.to_dict(), outcomes(run, "map-2")) == (COUNTS, ["worker_lost", "committed"])
    until(lambda: len(cluster.workers) == 2)


def test_the_last_gasp_reaches_the_coordinator(cluster):
    job = Job(lambda key, line: os._exit(1) if key == 2 else [(key, line)])
    run = mrlab.run(job, ["a", "b", "c"], splits=1, skip_bad_records=1)
    assert (run.output, run.skipped[0].value) == ([(1, "a"), (3, "c")], "b")


def test_a_path_that_workers_cannot_see_is_refused_first(cluster, tmp_path):
    if not os.path.exists("/proc/self/cwd"):
        pytest.skip("needs a path that differs from process to process")
    path = os.path.join("/proc/self/cwd", os.path.relpath(__file__))
    with pytest.raises(mrlab.InputError, match=r"cannot see.*shared disk"):
        mrlab.run(WORD_COUNT, mrlab.read_text(path), output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_nobody_elses_worker_is_killed(cluster):
    with pytest.raises(mrlab.MrlabError, match="somebody else's"):
        cluster.kill("ada")
    with pytest.raises(mrlab.JobError, match="somebody else's"):
        mrlab.run(WORD_COUNT, LINES, faults=[Kill(after="map-0")])


def test_a_dask_client_can_be_used_and_is_left_open(department):
    with distributed.Client(department[0], set_as_default=False) as client:
        with mrlab.Cluster.connect(client):
            assert mrlab.run(WORD_COUNT, LINES).to_dict() == COUNTS
        assert client.submit(abs, -1).result() == 1


def test_no_scheduler_at_the_address(monkeypatch):
    monkeypatch.setattr("mrlab.cluster.connected.CALL_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(mrlab.MrlabError, match="No Dask scheduler answers"):
            mrlab.Cluster.connect(f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_mrlab_run_takes_a_scheduler(cluster, department, tmp_path):
    (tmp_path / "helper.py").write_text("def split(line): return line.split()")
    (tmp_path / "job.py").write_text(
        "import helper, mrlab\n"
        "job = mrlab.Job(lambda k, line: [(w, 1) for w in helper.split(line)])"
    )
    (tmp_path / "a.txt").write_text("x y\n")
    command = [
        sys.executable,
        "-m",
        "mrlab.cli",
        "run",
        "job.py",
        "a.txt",
        "--scheduler",
        department[0],
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("x\t1\ny\t1\n", "")


def test_a_library_that_only_the_client_has_is_named(cluster, tmp_path, monkeypatch):
    library = tmp_path / "site-packages" / "only_here"
    library.mkdir(parents=True)
    (library / "__init__.py").write_text("def mapper(key, line): yield key, line")
    monkeypatch.syspath_prepend(library.parent)
    with pytest.raises(mrlab.JobError, match=r"package 'only_here'.*Install it on every machine"):
        mrlab.run(Job(__import__("only_here").mapper), LINES)


def test_the_users_packages_and_classes_are_sent_but_not_their_environment(cluster, notebook):
    notebook.write("kit/__init__.py", "")
    notebook.write("kit/box.py", "from .size import N\nclass Box:\n    n = N")
    notebook.write("kit/size.py", "N = 7")
    notebook.monkeypatch.setenv("PASSWORD", "secret")
    notebook.run("""
        from os import environ
        def mapper(key, line):
            from kit.box import Box
            yield environ.get("PASSWORD"), Box()
        def sizes(key, box):
            from kit.box import Box
            yield key, (box.n, isinstance(box, Box))
        """)
    boxes = mrlab.run(Job(notebook["mapper"]), ["a"])
    assert mrlab.run(Job(notebook["sizes"]), boxes).output == [(None, (7, True))]
