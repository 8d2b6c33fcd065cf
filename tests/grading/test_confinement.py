"""What a handed-in notebook can reach. Every file and server that it tries is the test's own."""

import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import uuid
import venv
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import mrlab as package
from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.limits import Limits
from mrlab.grading.notebooks.results import CellStep
from mrlab.grading.running.confinement import CannotConfine, confine
from mrlab.grading.running.execution import execute
from mrlab.grading.running.runners import Runners
from tests.grading.helpers import add_cell, answered, mrlab, read_rows, write, write_source

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux can confine"),
    pytest.mark.xdist_group("confinement"),
]

# Each runs without an error only if it gets at something that it should not.
REACHING = {
    "source": "open('{root}/course/hw1.ipynb').read()",
    "classmate": "open('{root}/in/ada.ipynb').read()",
    "grades": "open('{root}/grades/grades.csv').read()",
    "home": "open('{root}/home/notes.txt').read()",
    "through a link": "os.symlink('{root}/home', 'link'); open('link/notes.txt').read()",
    "shared link": "open('{root}/data/link.txt').read()",
    "variable": "os.environ['COURSE_TOKEN']",
    "parent's variables": "assert b'COURSE_TOKEN' in of_parent('environ')",
    "runner": "assert b'running.runner' in of_parent('cmdline')",
    "server": "socket.create_connection(('127.0.0.1', {port}))",
    "socket file": "socket.socket(socket.AF_UNIX).connect('{root}/home/socket')",
    "shared socket file": "socket.socket(socket.AF_UNIX).connect('{root}/data/socket')",
    "abstract socket": "socket.socket(socket.AF_UNIX).connect('\\x00{token}')",
    "writing shared data": "open('{root}/data/table.csv', 'a').close()",
    "deleting": "os.remove('{root}/course/plans.txt')",
}
PRELUDE = """import os, socket, subprocess, sys
def of_parent(name):
    return open(f'/proc/{os.getppid()}/{name}', 'rb').read()
"""
WORKING = {
    "shared data": "assert open('{root}/data/table.csv').read() == 'a,b'",
    "scratch": "open('made.py', 'w').write('x = 1'); import made, tempfile; tempfile.mkdtemp()",
    "scripts": "assert subprocess.getoutput('python -c \"print(2, 1)\" | sort') == '2 1'",
    "semaphores": "import multiprocessing; multiprocessing.Lock()",
    "own server": "s = socket.create_server(('localhost', 0))\n"
    "socket.create_connection(s.getsockname())",
    "detaching": "subprocess.Popen(['sh', '-c', 'sleep 900; : {token}'], start_new_session=True)",
}
ONLY_CONFINED = {
    "workers": "import mrlab\nfrom mrlab.faults import Kill\n"
    "job = mrlab.Job(lambda k, v: [(v, 1)], lambda k, ones: [(k, sum(ones))])\n"
    "assert mrlab.run(job, list('aba'), faults=[Kill(after='map-0')]).to_dict() "
    "== dict(a=2, b=1)",
    "datasets": "assert mrlab.datasets.census_forms(3) and len(mrlab.datasets.speeches().split())",
    "writable places": "mounts = [line.split() for line in open('/proc/self/mounts')]\n"
    "places = set(m[1] for m in mounts if m[3].startswith('rw') and os.path.isdir(m[1]))\n"
    "own = '/notebook/work /notebook/sockets /tmp /dev/shm /dev/pts'.split()\n"
    "assert places <= set(own), places",
    "no privileges": "assert 'CapEff:\\t0000000000000000' in open('/proc/self/status').read()",
    "no clone": "assert not os.path.exists('{clone}/assignments')",
    "no plan": "assert sorted(os.listdir('..')) == ['sockets', 'work']\n"
    "assert not os.listdir('../sockets')",
}


def run_cells(cells, confinement, folder, **facts):
    steps = [CellStep("given", "", PRELUDE)]
    steps += [CellStep("test", name, code.format(**facts), name) for name, code in cells.items()]
    with Runners(confinement) as runners:
        outcomes = execute(Assignment("", [], folder, Limits(timeout=200)), steps, runners)
    return dict(zip(cells, outcomes[1:], strict=True))


def marked_processes(token):
    processes = psutil.process_iter(["cmdline"])
    return [process for process in processes if token in "".join(process.info["cmdline"] or [])]


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """An instructor's files and servers, and what a notebook could do with them."""
    root, token = tmp_path_factory.mktemp("m"), uuid.uuid4().hex
    private = ["course/hw1.ipynb", "in/ada.ipynb", "grades/grades.csv"]
    for name in [*private, "course/plans.txt", "home/notes.txt", "data/table.csv"]:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("a,b")
    (root / "data/link.txt").symlink_to(root / "home/notes.txt")
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("COURSE_TOKEN", "secret")
        port = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for address in (f"{root}/home/socket", f"{root}/data/socket", f"\0{token}"):
            stack.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        facts = {"root": root, "port": port, "token": token, "clone": Path(__file__).parents[2]}
        options = {"private": [root / name for name in private], "allow": [root / "data"]}
        cells = REACHING | WORKING
        confined = run_cells(cells | ONLY_CONFINED, confine(**options), root, **facts)
        left = marked_processes(token)
        online = run_cells(cells, confine(**options, network=True), root, **facts)
        unconfined = run_cells(cells, None, root, **facts)
    return SimpleNamespace(**locals())


@pytest.mark.parametrize("name", REACHING)
def test_what_is_in_reach_unconfined_is_not_when_confined(machine, name):
    assert machine.unconfined[name].state == "passed", machine.unconfined[name]
    assert machine.confined[name].state == "failed"


@pytest.mark.parametrize("name", WORKING | ONLY_CONFINED)
def test_a_confined_notebook_can_do_its_work(machine, name):
    assert machine.confined[name].state == "passed", machine.confined[name]


def test_the_network_is_all_that_allowing_it_opens(machine):
    reached = {name for name, outcome in machine.online.items() if outcome.state == "passed"}
    assert reached == {"server", "abstract socket", *WORKING}


def test_no_process_is_left(machine):
    assert machine.left == []


@pytest.fixture
def course(tmp_path, monkeypatch):
    for name in ("term/hw1", "in/ada", "grades/feedback", "home/data", "old", "marked", "scratch"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "term/hw1/hw1.ipynb").touch()
    (tmp_path / "old/hw0.ipynb").write_text("### BEGIN SOLUTION")
    (tmp_path / "marked/grading.json").touch()
    (tmp_path / "shortcut").symlink_to("term")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    monkeypatch.chdir(tmp_path)
    return [Path("term/hw1/hw1.ipynb"), Path("in"), Path("grades")]


@pytest.mark.parametrize(
    "path",
    [
        "term",
        "term/hw1/hw1.ipynb",
        "shortcut",
        "in",
        "in/ada",
        "grades/feedback",
        "~",
        ".",
        "old",
        "marked",
        "scratch",
    ],
)
def test_what_is_private_cannot_be_allowed(course, path):
    with pytest.raises(InputError, match="would let students' code read"):
        confine(private=course, allow=[Path(path)])


def test_a_misspelt_path_is_refused(course):
    with pytest.raises(InputError, match="--allow dta: there is no such"):
        confine(private=course, allow=[Path("dta")])


def test_other_terms_do_not_share_results(course):
    data = Path("home/data")
    options = [{}, {"network": True}, {"allow": [data]}]
    terms = [Runners(confine(**option)).terms for option in options] + [Runners().terms]
    assert Runners(confine(allow=[data])).terms in terms
    (data / "new.csv").touch()
    assert len({*terms, Runners(confine(allow=[data])).terms}) == 5


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_other_systems_are_told_what_to_do(monkeypatch, system):
    monkeypatch.setattr(sys, "platform", system)
    with pytest.raises(CannotConfine, match=r"(?s)WSL 2.*macOS.*--unconfined"):
        confine()


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        (None, "apt install bubblewrap"),
        ("echo 'bwrap: no uid map' >&2; exit 1", "no uid map.*Ubuntu 24.04.*In Docker"),
    ],
)
def test_grading_stops_where_it_cannot_confine(homework, tmp_path, script, advice):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}")
        (tmp_path / "bwrap").chmod(0o755)
    ran = tmp_path / "ran"
    code = f"open({str(ran)!r}, 'w')"
    write(tmp_path / "in/ada.ipynb", add_cell(answered(homework.blank), code, before="q1"))
    words = ["grade", homework.source, tmp_path / "in", "-o", tmp_path / "out"]
    variables = os.environ | {"PATH": str(tmp_path)}
    run = mrlab(*words, env=variables)
    assert run.returncode == 1 and re.search(f"(?s){advice}.*--unconfined", run.stderr)
    assert not ran.exists() and not (tmp_path / "out").exists()
    if not script:
        assert mrlab(*words, "--unconfined", env=variables).returncode == 0 and ran.exists()
        assert "30 / 30" in mrlab("validate", homework.source, env=variables).stdout


TRAPS = """import helpers, os
for path in {secrets}:
    assert not os.path.exists(path), path
os.mkdir("locked"); os.symlink({target!r}, "locked/link"); os.chmod("locked", 0o500)
here = os.getcwd()
for _ in range(1200):
    os.mkdir("d"); os.chdir("d")
os.chdir(here)
"""


@pytest.mark.parametrize("place", ["home", "home/venv/lib/course"])
def test_an_ordinary_user_whose_python_is_among_their_files(homework, tmp_path, place):
    """The venv is in the home folder, and the course is either around it or inside it."""
    home, course = tmp_path / "home", tmp_path / place
    venv.create(home / "venv", symlinks=True)
    [packages] = home.glob("venv/lib/*/site-packages")
    project = home / "project"  # installed as by pip install -e
    write(project / "helpers/__init__.py", {})
    write(packages / "helpers-1.dist-info/direct_url.json", {"dir_info": {"editable": True}})
    (packages / "helpers-1.dist-info/METADATA").write_text("Name: helpers")
    paths = [sysconfig.get_path("purelib"), Path(package.__file__).parents[1], project]
    (packages / "paths.pth").write_text("\n".join(map(str, paths)))

    source, target = write_source(course / "hw1"), write(home / "target", {})
    secrets = [source, course / "in", course / "out", target]
    secrets += [write(course / "hw2/hw2.ipynb", {}), write(project / "solutions.py", {})]
    code = TRAPS.format(secrets=list(map(str, secrets)), target=str(target))
    words = f"{code}def words(line):\n    return line.lower().split()"
    write(course / "in/ada.ipynb", answered(homework.blank, words=words))
    mode = target.stat().st_mode
    (scratch := tmp_path / "scratch").mkdir()
    as_user = [shutil.which("unshare"), "--map-user=1000", "--map-group=1000"] * (os.getuid() == 0)
    command = [home / "venv/bin/python", "-m", "mrlab.cli", "grade", source, "in", "-o", "out"]
    variables = os.environ | {"HOME": str(home), "TMPDIR": str(scratch)}
    subprocess.run([*as_user, *command], cwd=course, env=variables, check=True)
    assert [(r["score"], r["status"]) for r in read_rows(course / "out/grades.csv")] == [
        ("60", "ok")
    ]
    assert target.stat().st_mode == mode and list(scratch.iterdir()) == []
