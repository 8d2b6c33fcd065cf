import ipywidgets
import pytest
from playwright.sync_api import expect

import mrlab
from mrlab import MrlabError
from mrlab.questions import draw, kinds
from mrlab.widgets import Practice
from tests.questions import by_hand
from tests.widgets.browser import axe_faults, seek

pytestmark = pytest.mark.xdist_group("browser")


def press(widget, **message):
    widget._receive({"number": widget._scene["number"], **message})
    return widget._verdict


@pytest.fixture
def no_animation(monkeypatch):
    monkeypatch.setattr("mrlab.widgets.practice.widget.animation_of", lambda source: {})


def test_every_kind_comes_up_and_has_an_animation():
    widget, seen = Practice(seed=5), []
    open_widgets = len(ipywidgets.widgets.widget._instances)
    for _ in kinds():
        question = widget.question
        seen.append(question.kind)
        assert (widget._verdict, widget._animation) == ({}, {})
        assert question == draw(question.kind, question.seed)
        assert press(widget, guess=[question.choices.index(question.answer)])["correct"]
        assert widget._animation["scene"], question
        press(widget, again=True)
    assert sorted(seen) == sorted(kinds())
    assert len(ipywidgets.widgets.widget._instances) == open_widgets


def test_the_workers_that_are_shown_give_the_answer_too():
    question = draw("streaming_bug", 0)
    job, data, splits, _ = question.source
    assert question.is_right([total for _, total in mrlab.run(job, data, splits=splits).output])


def test_a_question_is_marked_once(no_animation):
    widget = Practice(4, "part_file", seed=1)
    question, number = widget.question, widget._scene["number"]
    assert press(widget, again=True) == {}
    wrong = next(choice for choice in question.choices if choice != question.answer)
    assert press(widget, guess=[question.choices.index(wrong)])["mistake"]
    assert not press(widget, guess=[question.choices.index(question.answer)])["correct"]
    press(widget, again=True)
    widget._receive({"number": number, "guess": None})  # a second click, which comes too late
    assert widget._verdict == {}
    assert press(widget, guess=None)["score"] == "0 of 2 right"


def test_questions_are_new_unless_there_is_a_seed():
    assert Practice(1, seed=9).question == Practice(1, seed=9).question
    assert len({Practice(1).question.text for _ in range(4)}) > 1


def test_workers_that_do_not_start_cost_only_the_animation(monkeypatch):
    def broken(*arguments, **options):
        raise MrlabError("The workers did not start.")

    monkeypatch.setattr(mrlab, "run", broken)
    widget = Practice(3)
    assert press(widget, guess=None)["explanation"]
    assert "The workers did not start" in widget._animation["error"]


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: Practice(13), "lessons 1 to 12"),
        (lambda: Practice("3"), "no quotes"),
        (lambda: Practice([3, 4]), "no quotes or list"),
        (lambda: Practice("region"), "Did you mean 'regions'"),
        (lambda: Practice(3, seed="x"), "whole number"),
    ],
)
def test_a_bad_request_is_explained(ask, words):
    with pytest.raises(MrlabError, match=words):
        ask()


def test_practising_in_jupyterlab(lab):
    widget = lab.show("mrlab.widgets.Practice('lease_wait', typed=True, seed=3)")
    answer = by_hand.lease_wait(draw("lease_wait", 3).text)
    expect(widget).not_to_contain_text(str(answer))
    widget.get_by_label("Your answer").press_sequentially("<b>soon\n")
    expect(widget).to_contain_text("could not be read")
    widget.get_by_label("Your answer").fill(f"{answer} s")
    widget.get_by_role("button", name="Check").click()
    expect(widget).to_contain_text(f"Right: {answer}")
    expect(widget).to_contain_text("1 of 1 right")
    seek(widget, "end")
    expect(widget.locator(".mr-caption")).to_contain_text("b'last'")
    assert axe_faults(widget) == []

    widget.get_by_role("button", name="Next question").click()
    expect(widget).to_contain_text("lease_wait, seed 4")
    expect(widget.get_by_label("Your answer")).to_be_focused()
    expect(widget.locator(".mr-player")).to_have_count(0)
