"""`expect_all`, `generated` and `time_limit`."""

import sys
import time

import pytest

from mrlab import Job, MrlabError
from mrlab.grading import expect_all, generated, time_limit
from tests.grading.helpers import refused


def numbers(chance, size):
    return chance.choices(range(20), k=3 * size)


def test_inputs_repeat_and_follow_the_seed():
    assert list(generated(numbers)) == list(generated(numbers)) != list(generated(numbers, seed=1))


@pytest.mark.parametrize("seed", range(20))
def test_the_case_that_it_shows_fails_and_has_nothing_to_spare(seed):
    low, high = seed // 2, 19 - seed // 3

    def test(items):
        assert not (low in items and high in items[items.index(low) :]), "Found."

    said, _ = refused(test, list(generated(numbers, seed=seed))[50:], by=expect_all)
    assert said.startswith(f"Tried with `items = [{low}, {high}]`.\nFound.")


def test_words_and_inner_lists_are_cut_too_and_other_things_are_not():
    def test(splits, name):
        assert "b" not in " ".join(line for split in splits for _, line in split)

    case = [[(1, "x y")], [(2, "z"), (3, "a b c")]], "in progress"
    said, _ = refused(test, [case], by=expect_all)
    assert said.startswith("Tried with `splits = [[(3, 'b')]]`, `name = 'in progress'`.")


def test_cutting_does_not_turn_one_fault_into_another():
    def test(items):
        assert items[2] != 9

    assert "[1, 2, 9]" in refused(test, [[1, 2, 9, 4]], by=expect_all)[0]


def test_only_the_shown_case_prints_and_it_is_shown_as_it_was_given(capsys):
    def test(items):
        print("got", items)
        assert items.pop() < 18

    said, _ = refused(test, generated(numbers), by=expect_all)
    assert f"`items = {capsys.readouterr().out.removeprefix('got ').strip()}`" in said


def test_an_answer_that_remembers_is_told_so():
    seen = set()

    def test(n):
        assert n % 3 not in seen
        seen.add(n % 3)

    assert "from one call to the next" in refused(test, range(9), by=expect_all)[0]


@pytest.mark.parametrize("body", ["pass", "try: n += 1\n        except Exception: pass"])
@pytest.mark.parametrize("has_signals", [True, False])
def test_an_endless_loop_is_stopped_and_its_input_shown(monkeypatch, body, has_signals):
    if not has_signals:  # as on Windows
        monkeypatch.setattr("mrlab.machine.watchdog._NUDGE", None)
    defined = {}
    exec(f"def test(n):\n    while n > 2:\n        {body}", defined)
    said, names = refused(defined["test"], range(9), timeout=0.1, by=expect_all)
    assert (said.splitlines()[0], names) == ("Tried with `n = 3`.", ["it never ends"])


@pytest.mark.parametrize("has_signals", [True, False])
def test_what_is_stopped_can_finish_cleaning_up(monkeypatch, has_signals):
    if not has_signals:
        monkeypatch.setattr("mrlab.machine.watchdog._NUDGE", None)
    steps = []
    with pytest.raises(AssertionError, match="never ends"), time_limit(0.05):
        try:
            while True:
                pass
        finally:
            for step in range(10):
                time.sleep(0.01)  # longer, in all, than the watchdog takes to look again
                steps.append(step)
    assert len(steps) == 10


def test_a_slow_import_is_not_taken_for_an_endless_loop(notebook):
    notebook.write("heavy.py", "import time\ntime.sleep(0.5)\nis_whole = True")
    with time_limit(0.2):
        notebook.run("import heavy")
    assert sys.modules["heavy"].is_whole


def test_a_job_that_never_ends_is_stopped():
    def mapper(key, line):
        while time.time():
            pass

    assert refused(Job(mapper), ["a"], timeout=0.1)[1] == ["it never ends"]
    assert __name__ in sys.modules  # the job's own imports are undone


def test_a_blank_is_not_called_wrong():
    def test(n):
        raise NotImplementedError

    with pytest.raises(NotImplementedError, match="Not answered yet"):
        expect_all(test, [1])


@pytest.mark.parametrize(
    ("cases", "options", "cause"),
    [([], {}, "no cases"), ([1], {"timeout": 0}, "above 0"), ([1], {"timeout": "2"}, "above 0")],
)
def test_the_instructors_mistakes_are_named(cases, options, cause):
    with pytest.raises(MrlabError, match=cause):
        expect_all(print, cases, **options)
