"""No check takes a wrong answer, refuses a right one, or blames the wrong mistake.

benchmarks/judges.py tries every mutant. A quarter of them are tried here.
"""

import inspect
import re
from types import SimpleNamespace

import pytest

from lessons.exercises import cases, lesson01, lesson03, lesson10
from tests.lessons.course import all_exercises, answers_in, feedback_on, feedback_on_blind, passes
from tests.mutants import mutants_of

EXERCISES = all_exercises()
KINDS = answers_in("kinds")


def each(answers):
    return pytest.mark.parametrize("answer", answers, ids=lambda answer: answer["of"])


def feedback_for(answer):
    exercise, edit = EXERCISES[answer["of"]], answer.get("edit", [])
    code = answer.get("code", exercise.solution)
    for old, new in zip(edit[::2], edit[1::2], strict=True):
        assert old in code
        code = code.replace(old, new)
    return feedback_on(exercise, code)


@pytest.fixture
def impatient(monkeypatch):
    """Spend less time on endless loops."""
    monkeypatch.setitem(cases.for_all.__kwdefaults__, "timeout", 0.1)


@each(KINDS["wrong"])
def test_a_wrong_answer_gets_the_hint_for_its_own_mistake_or_none(answer):
    feedback = feedback_for(answer)
    assert feedback.verdict == "wrong"
    assert answer["hint"] in feedback.hint if "hint" in answer else not feedback.hint, feedback


@each(KINDS["right"])
def test_an_unusual_right_answer_passes(answer):
    feedback = feedback_for(answer)
    assert feedback.verdict == "right", feedback


@pytest.mark.parametrize(
    "answer", answers_in("blind")["answers"], ids=lambda answer: answer["exercise"]
)
def test_an_answer_written_from_the_notebook_alone_is_judged_rightly(answer):
    is_right = answer["right"] != ("disputed" in answer)
    assert feedback_on_blind(answer).verdict == ("right" if is_right else "wrong"), answer["why"]


@pytest.mark.parametrize("name", EXERCISES)
def test_a_mutant_passes_only_if_it_is_known_to_be_right(name):
    groups = [group for group in answers_in("mutants")["passing"] if group["of"] == name]
    listed = {mutant for group in groups for mutant in group["mutants"]}
    mutants = mutants_of(EXERCISES[name].solution)
    assert listed <= mutants.keys()
    tried = list(mutants)[::4]
    assert {m for m in tried if passes(EXERCISES[name], mutants[m])} == listed.intersection(tried)


@pytest.mark.parametrize("name", EXERCISES)
def test_an_endless_loop_is_stopped_and_named(name, impatient):
    exercise = EXERCISES[name]
    endless = re.sub(r"(?m)^def .*:$", r"\g<0>\n    while True: pass", exercise.solution)
    if endless != exercise.solution:
        feedback = feedback_on(exercise, endless)
        assert "a loop that never ends" in feedback.message
        assert (feedback.verdict, feedback.hint) == ("wrong", "")
    else:
        assert not any(map(inspect.isfunction, exercise.answer_in(exercise.solution)))


@pytest.mark.parametrize(("hours", "shown"), [(2.04, "2 h 03"), (2.001, "2 h 01"), (2, "2 h 00")])
def test_a_near_miss_in_time_does_not_read_as_a_hit(monkeypatch, hours, shown):
    def census(**settings):
        return SimpleNamespace(hours=hours, settings=settings, trace=SimpleNamespace(attempts=[]))

    monkeypatch.setattr(lesson01, "Census", census)
    said = repr(lesson01.in_time.check({"stack": 200, "desks": 25, "backups": True}))
    assert f"takes {shown} min, and must take under 2 h" in said


def test_a_near_miss_in_load_does_not_read_as_a_hit():
    names = sorted(lesson03._places())
    most = len(names) * 28 // 100
    cut = next(name for name in names[most + 1 :] if name != names[most])
    said = repr(lesson03.balance.check([cut, "M", "R"]))
    assert f"get {names.index(cut):,}," in said and f"which is {most:,}" in said


def test_the_rule_that_landing_is_held_to_is_what_gfs_does():
    for end, size, chunk_size in lesson10._APPENDS[::7]:
        _, client = lesson10._log_holding(b"." * end, chunk_size)
        assert client.append("/log", b"A" * size) == lesson10._first_fit(end, size, chunk_size)
