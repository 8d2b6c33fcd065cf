"""Slips that have nothing to do with distributed systems. Each gets a message, and none hangs."""

import io
import random
import sys
import threading

import pytest

from mrlab import MrlabError, labs
from mrlab.labs import checking
from tests.labs.classes import define, source_of, swapped

MODEL = source_of("coordinator", "right_model")
READY = "        self.on_heartbeat(worker, now)\n"
FAILED = "    def on_failed(self, worker, task, now):\n"


def model(*texts, before=""):
    return define(before + "\n" + swapped(MODEL, *texts))


def verdict(*texts, before="", **options):
    report = labs.check(model(*texts, before=before), **options)
    assert not report.ok
    return repr(report)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(checking, "PATIENCE", 0.5)


def test_an_exception_shows_the_students_own_lines_and_the_history():
    text = verdict(FAILED, FAILED + "        self.forget_disk(self.location[task])\n")
    assert "raised KeyError" in text and "in on_failed:\n    self.forget_disk(self.loc" in text
    assert "✓ calm" in text and "raised an error" in text and "mrlab/" not in text


@pytest.mark.parametrize(
    "code",
    [
        "while not self.done(): pass",
        "while True:\n            try: [0] * 9\n            except Exception: pass",
        pytest.param("import queue; queue.Queue().get()", marks=pytest.mark.freezes),
    ],
)
def test_a_call_that_never_returns(impatient, code):
    threads = threading.active_count()
    text = verdict(FAILED, f"{FAILED}        {code}\n", stages="errors")
    assert "did not return" in text and "in on_failed" in text and "1 fault" in text
    assert threading.active_count() <= threads


@pytest.mark.parametrize(
    ("swap", "said"),
    [
        (("def on_failed", "def on_fail"), "no method on_failed. It has 'on_fail'"),
        (("def done(self)", "def is_done(self)"), "Add: def done(self):"),
        (("def done(self)", "@property\n    def done(self)"), "Remove the @property"),
        (("def __init__", "def __int__"), "def __init__(self, maps, reduces):"),
        (("task, source, now", "task, now"), "def on_fetch_failed(self, worker, task, source, n"),
        (("self.heard = {}", "self.heard = self.done = {}"), "hides the method done"),
        (("else Work(task)", "else task"), "on_ready returned 'map-0'. Return None"),
        (("        return None", "        yield"), "<generator"),
        (("else Work(task)", "else Work(0)"), "no task 0"),
        (("else Work(task)", "else Work(task.replace('-', '_'))"), "Did you mean 'map-0'?"),
        (("sources=self.location", "sources=list(self.location)"), "must be a dict"),
        (("setdefault(task, worker)", "setdefault(task, now)"), "There is no worker"),
        (
            ("sources=self.location", "sources={v: k for k, v in self.location.items()}"),
            "not a map",
        ),
        (("return True", "return task"), "on_finished returned 'reduce-0'"),
        (("len(self.published) == len(self.reduces)", "self.reduces"), "done() returned ["),
        ((FAILED, FAILED + "        raise SystemExit\n"), "raised SystemExit"),
        ((FAILED, FAILED + "        self.on_failed(worker, task, now)\n"), "RecursionError"),
    ],
)
def test_a_slip_is_named(swap, said):
    assert said in verdict(*swap)


PUBLISHED = "        self.published = set()\n"


@pytest.mark.parametrize(
    ("swap", "before", "name"),
    [
        ((PUBLISHED, "    published = set()\n"), "", "MyCoordinator.published"),
        ((PUBLISHED, "        self.published = DONE\n"), "DONE = set()", "DONE"),
        ((PUBLISHED, "        self.published = S['done']\n"), "S = {'done': set()}", "S"),
        (
            (PUBLISHED, "        self.published = done_set()\n"),
            "import functools\n@functools.cache\ndef done_set(): return set()",
            "done_set",
        ),
        ((PUBLISHED, "        MyCoordinator.published = set()\n"), "", "an attribute of the class"),
        (
            (
                PUBLISHED,
                "        self.published = seen\n",
                "reduces):\n",
                "reduces, seen=set()):\n",
            ),
            "",
            "seen",
        ),
    ],
)
def test_shared_state_is_named_each_time(swap, before, name):
    cls = model(*swap, before=before)
    for _ in range(2):
        assert f"depends on {name}" in repr(labs.check(cls))


def test_a_log_is_no_mistake_and_is_kept(capsys):
    logs = "        LOG.append(time.time()); print(now); logging.warning('!'); breakpoint()\n"
    cls = model(FAILED, FAILED + logs, before="import logging, time\nLOG = []")
    assert labs.check(cls, stages=["errors"]).ok
    assert len(cls.on_failed.__globals__["LOG"]) > 100
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("before", "line", "said"),
    [
        ("import time", "now = time.time()", "reads the real clock: time.time, in line"),
        ("from time import monotonic as m", "now = m()", "reads the real clock: m,"),
        ("", "import datetime; now = datetime.datetime.now().timestamp()", "datetime.now"),
        ("import time\ndef clock(): return time.time()", "now = clock()", "(clock)"),
        ("import time", "time.sleep(1)", "uses time.sleep, in line"),
        ("", "from threading import Timer; Timer(10, print).start()", "uses threading.Timer"),
    ],
)
def test_the_real_clock(before, line, said):
    swaps = READY, f"        {line}\n{READY}", "self.heard[worker] = now", "pass"
    assert said in verdict(*swaps, before=before, stages=["crashes"])


def test_the_users_random_numbers_are_left_alone():
    before = random.getstate()
    assert labs.check(define(source_of("coordinator", "right_paper")), stages=["calm"]).ok
    assert random.getstate() == before


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda cls: labs.check(cls([], [])), "with no brackets"),
        (lambda cls: labs.check(cls, stages=["crash"]), "Did you mean 'crashes'"),
        (lambda cls: labs.check(cls, stages=[]), "Choose from"),
        (lambda cls: labs.check(dict), "no method of any lab"),
        (lambda cls: labs.replay(cls, "calm"), "must give these sizes"),
        (lambda cls: labs.replay(cls, "calm maps=999999 reduces=1 workers=1"), "from 1 to 40"),
    ],
)
def test_a_wrong_call_is_refused(call, said):
    with pytest.raises(MrlabError, match=said):
        call(model())


def test_the_line_in_a_report_replays_it_with_prints_and_under_the_debugger(capsys, monkeypatch):
    cls = model(FAILED, FAILED + "        print('<b>ouch'); self.note = '<b>'; 1 / 0\n")
    report = labs.check(cls)
    line = repr(report).splitlines()[-1]
    again = eval(line, {"mrlab": sys.modules["mrlab"], "MyCoordinator": cls})
    assert again.trace == report.trace and capsys.readouterr().out == "<b>ouch\n"
    assert report.trace.events[-2].details["attributes"] == {"note": "'<b>'"}
    assert "<b>ouch" not in report._repr_html_()
    monkeypatch.setattr(sys, "stdin", io.StringIO("p task.upper()\nquit\n"))
    assert not labs.replay(cls, report.schedule, debug=True).ok
    assert "'MAP-0'" in capsys.readouterr().out.replace("REDUCE", "MAP")
