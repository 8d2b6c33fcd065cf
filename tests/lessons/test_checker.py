"""What an exercise says about answers that its author did not foresee."""

import sys

import pytest

from lessons.exercises.checker import Mistake, exercise, expect


@exercise(
    hints=["First nudge.", "Second nudge."],
    solution="def double(n): return n * 2",
    mistakes=[Mistake("That squares it.", swap=("n * 2", "n * n"))],
    praise="Well doubled.",
)
def doubling(double):
    expect("For 3, the answer", double(3), 6)


def test_a_right_answer_need_not_be_the_solution():
    assert repr(doubling.check(lambda n: n + n)) == "Right! Well doubled."


def test_a_mistake_is_known_however_it_is_spelled():
    assert doubling.check(lambda n: n**2).hint == "That squares it."


def test_an_unknown_mistake_shows_both_values_and_guesses_no_hint():
    said = repr(doubling.check(lambda n: 7))
    assert said == "Not yet. For 3, the answer should be\n`6`\nbut it is\n`7`"


def test_an_answer_with_a_blank_is_not_called_wrong():
    def double(n):
        return n * ...

    assert doubling.check(double).verdict == "blank"


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        ([lambda n: n / 0], "ZeroDivisionError"),
        ([lambda n: sys.exit()], "SystemExit"),
        ([6], "not callable"),
        ([], "ex.doubling.check(double)"),
    ],
)
def test_a_broken_answer_gets_feedback_and_no_traceback(answer, named):
    feedback = doubling.check(*answer)
    assert feedback.verdict == "wrong"
    assert named in feedback.message


def test_the_solution_is_folded_inside_the_last_hint():
    feedback = doubling.check(lambda n: 7)
    opened = feedback._repr_html_().partition("</details>")[0]
    assert opened.index("First nudge.") < opened.index("Second nudge.") < opened.index("n * 2")
    assert opened.count("<details") == 3
    assert "n * 2" not in repr(feedback)


def test_a_students_text_stays_text():
    html = doubling.check(lambda n: "<img src=x>")._repr_html_()
    assert "&lt;img src=x&gt;" in html
    assert "<img" not in html
