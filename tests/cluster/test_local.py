import asyncio
import gc
import http.client
import os
import signal
import ssl
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from contextlib import suppress

import distributed
import psutil
import pytest
from distributed import Security

import mrlab
from mrlab import Job
from tests.jobs import COUNTS, LINES, WORD_COUNT, first_time, until

PREAMBLE = """
import os, sys, time, psutil, mrlab
def mapper(key, line):
    yield os.getpid(), 1
job = mrlab.Job(mapper)
def workers():
    print(*(child.pid for child in psutil.Process().children()), flush=True)
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "tmp").mkdir()
    started = []

    def start(body):
        (tmp_path / "job.py").write_text(PREAMBLE + body)
        process = subprocess.Popen(
            [sys.executable, "job.py"],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "tmp")},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


def gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    return True


def test_an_unguarded_script_is_quiet_and_leaves_nothing(script, tmp_path):
    process = script("""
run = mrlab.run(job, ["a"] * 4, faults=[mrlab.faults.Kill(during="map-1")])
assert os.getpid() not in dict(run.output) and run.cluster.workers
paused = mrlab.start(job, ["a"], pause_after="input", output="out").wait()
workers()
""")
    out, errors = process.communicate()
    assert (process.returncode, errors, len(out.split())) == (0, "", 2)
    assert all(map(gone, out.split()))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["job.py", "tmp"]


def test_workers_tidy_up_after_a_parent_that_is_killed(script, tmp_path):
    process = script("run = mrlab.run(job, ['a']); workers(); time.sleep(600)")
    pids = process.stdout.readline().split()
    process.kill()
    until(lambda: all(map(gone, pids)))
    assert len(pids) == 2
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT to a process group")
@pytest.mark.parametrize("stuck", ["while True: pass", "time.sleep(600)"])
def test_an_interrupt_cancels_the_job_and_the_next_one_runs(script, tmp_path, stuck):
    process = script(f"""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
def endless(key, line):
    open(f"began-{{key}}", "w").close()
    {stuck}
try:
    mrlab.run(mrlab.Job(endless), ["a"] * 4, output="out")
except KeyboardInterrupt:
    print(os.path.exists("out"), len(mrlab.run(job, ["a"] * 4).output))
""")
    until(lambda: len(list(tmp_path.glob("began-*"))) == 2)
    os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C and Jupyter both do
    assert process.communicate() == ("False 4\n", "")


def test_an_edited_helper_module_is_not_stale_on_the_workers(script):
    process = script("""
import importlib
for n in (1, 22):
    open("helper.py", "w").write(f"def weight(): return {n}")
    importlib.invalidate_caches()
    import helper
    importlib.reload(helper)
    print(mrlab.run(mrlab.Job(lambda key, line: [(0, helper.weight())]), ["a"] * 2).output)
""")
    assert process.communicate() == ("[(0, 1), (0, 1)]\n[(0, 22), (0, 22)]\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="uses a pseudo-terminal")
def test_a_long_job_shows_progress_on_a_terminal(tmp_path):
    import pty

    body = "mrlab.run(mrlab.Job(lambda k, v: time.sleep(2.5), name='nap'), ['a'])"
    terminal, its_end = pty.openpty()
    subprocess.run([sys.executable, "-c", PREAMBLE + body], stderr=its_end, check=True)
    shown = os.read(terminal, 10_000).decode()
    os.close(terminal), os.close(its_end)
    assert "nap: map 0%" in shown
    assert shown.endswith(" \r")


@pytest.mark.parametrize("dashboard", [False, True])
def test_everything_listens_on_loopback_only(dashboard):
    with mrlab.Cluster(workers=1, dashboard=dashboard) as cluster:
        assert mrlab.run(WORD_COUNT, LINES).cluster is cluster
        processes = [psutil.Process(), *psutil.Process().children()]
        listening = [
            c
            for p in processes
            if not gone(p.pid)
            for c in p.net_connections()
            if c.status == "LISTEN"
        ]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        assert bool(cluster.dashboard_link) == dashboard
        if dashboard:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(cluster.dashboard_link) as page:
                assert b"Dask" in page.read()
    with pytest.raises(mrlab.MrlabError, match="closed"):
        mrlab.run(WORD_COUNT, LINES, cluster=cluster)


def listening_ports():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [c for p in processes if not gone(p.pid) for c in p.net_connections()]
    return {c.laddr.port for c in sockets if c.status == "LISTEN"}


async def ask_who_is_there(address, security):
    arguments = security.get_connection_args("client")
    if arguments["ssl_context"]:  # a stranger does not mind whom it talks to
        arguments["ssl_context"].verify_mode = ssl.CERT_NONE
    async with distributed.core.rpc(address, connection_args=arguments, timeout=1) as server:
        return await asyncio.wait_for(server.identity(), 5)


@pytest.mark.parametrize("dashboard", [False, True])
def test_a_client_with_no_credentials_is_refused_at_every_port(dashboard):
    others, direct = listening_ports(), urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with mrlab.Cluster(workers=1, dashboard=dashboard) as cluster:
        ports, own = listening_ports() - others, cluster._control.workers._security
        assert len(ports) == 2 + dashboard
        page = dashboard and urllib.parse.urlsplit(cluster.dashboard_link).port
        for port in ports:
            if port != page:
                assert cluster._control.call(ask_who_is_there, f"tls://127.0.0.1:{port}", own)["id"]
            for scheme, security in [("tcp", Security()), ("tls", Security.temporary())]:
                with pytest.raises(OSError):
                    cluster._control.call(
                        ask_who_is_there, f"{scheme}://127.0.0.1:{port}", security
                    )
            for path in ("", "status", "sitemap.json", "json/identity.json", "x/status"):
                with pytest.raises((OSError, http.client.HTTPException)):
                    direct.open(f"http://127.0.0.1:{port}/{path}", timeout=30)
        [worker] = cluster._control.workers.processes.values()
        assert "PRIVATE KEY" not in repr([worker.process.cmdline(), worker.process.environ()])
        assert mrlab.run(WORD_COUNT, LINES).to_dict() == COUNTS


def test_tasks_see_the_users_working_folder(tmp_path, monkeypatch):
    mrlab.run(WORD_COUNT, LINES)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stop.txt").write_text("the")
    job = Job(lambda key, line: [(key, os.path.exists("stop.txt"))])
    assert mrlab.run(job, ["a"]).output == [(1, True)]


def test_jobs_queue_first_in_first_out(tmp_path):
    def job(name):
        def mapper(key, line):
            until((tmp_path / "go").exists)
            yield name, time.time()

        return Job(mapper)

    with mrlab.Cluster(workers=1):
        runs = [mrlab.start(job(name), ["a", "b"]) for name in "ABC"]
        (tmp_path / "go").touch()
        stamps = sorted((when, name) for run in runs for name, when in run.output)
    assert "".join(name for _, name in stamps) == "AABBCC"


def test_a_paused_or_forgotten_run_does_not_block_the_next(tmp_path):
    def endless(key, line):
        first_time(tmp_path / f"began-{key}")
        until(lambda: False)

    paused = mrlab.start(WORD_COUNT, LINES, pause_after="shuffle").wait()
    forgotten = mrlab.start(Job(endless), LINES)
    until((tmp_path / "began-3").exists)
    del forgotten
    assert mrlab.run(WORD_COUNT, LINES).to_dict() == COUNTS
    paused.cancel()
    with pytest.raises(mrlab.JobError, match="cancelled"):
        paused.to_dict()


def test_a_dropped_run_leaves_no_files():
    with mrlab.Cluster(workers=1) as cluster:
        run = mrlab.run(WORD_COUNT, LINES)
        assert run.sort.records()
        folders = [run._execution.folder, run._replay._folder]
        del run
        disk = cluster._control.workers.processes["worker-0"].folder
        until(lambda: not list(disk.glob("**/mrlab/*")))
        gc.collect()
        assert not any(folder.exists() for folder in folders)


def test_idle_workers_rest_and_come_back(script):
    process = script("""
import mrlab.cluster.automatic
mrlab.cluster.automatic.IDLE_SECONDS = 0.2
mrlab.run(job, ["a"])
while psutil.Process().children():
    time.sleep(0.01)
print(len(mrlab.run(job, ["a"] * 4).output))
""")
    assert process.communicate() == ("4\n", "")


def test_idle_workers_come_back_for_a_job_that_names_their_cluster(script):
    process = script("""
import mrlab.cluster.automatic
mrlab.cluster.automatic.IDLE_SECONDS = 0.2
run = mrlab.run(job, ["a"])
while psutil.Process().children():
    time.sleep(0.01)
print(len(mrlab.run(job, ["a"] * 4, cluster=run.cluster).output))
""")
    assert process.communicate() == ("4\n", "")


def test_what_a_mapper_starts_is_not_left_behind(script, tmp_path):
    process = script("""
import subprocess
def starter(key, line):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    open(f"pid-{child.pid}", "w").close()
def nested(key, line):
    yield key, len(mrlab.run(job, ["a"]).output)
print(mrlab.check(mrlab.Job(lambda key, line: None if os.path.exists("once") else
    open("once", "w").close() or starter(key, line)), ["a"]).ok, len(psutil.Process().children()))
mrlab.run(mrlab.Job(starter), ["a"])
print(mrlab.run(mrlab.Job(nested), ["a"], backups=mrlab.policies.NoBackups()).output)
""")
    assert process.communicate() == ("True 0\n[(1, 1)]\n", "")
    pids = [path.name.removeprefix("pid-") for path in tmp_path.glob("pid-*")]
    assert len(pids) == 2
    until(lambda: all(map(gone, pids)))
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT to a process group")
def test_an_interrupt_is_one_line(script, tmp_path):
    process = script("""
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
mrlab.run(mrlab.Job(lambda key, line: open("began", "w").close() or time.sleep(600)), ["a"])
""")
    until((tmp_path / "began").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate() == ("", "Interrupted, so the job was cancelled.\n")
    assert process.returncode != 0


def test_workers_rest_after_a_job_that_was_refused(script):
    process = script("""
import mrlab.cluster.automatic
mrlab.cluster.automatic.IDLE_SECONDS = 0.2
try:
    mrlab.run(job, ["a"], output=__file__)
except mrlab.InputError:
    while psutil.Process().children():
        time.sleep(0.01)
    print("resting")
""")
    assert process.communicate(timeout=60) == ("resting\n", "")


@pytest.mark.parametrize(
    "options", [{"workers": 0}, {"workers": 1800}, {"racks": 0}, {"memory": "2"}]
)
def test_bad_options(options):
    with pytest.raises(mrlab.MrlabError, match=next(iter(options))):
        mrlab.Cluster(**options)
