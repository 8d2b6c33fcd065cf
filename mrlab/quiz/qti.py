"""The quiz as a QTI 1.2 package for Canvas, which text2qti builds from its own plain text."""

import re
from collections.abc import Iterator
from html import escape

from text2qti.config import Config
from text2qti.qti import QTI
from text2qti.quiz import Quiz as TextQuiz

from mrlab.questions import Question
from mrlab.quiz.papers import Quiz
from mrlab.quiz.printing import LETTERS, html_of

_RULED_TABLE = '<table border="1" cellpadding="4" style="border-collapse: collapse">'


def qti_package(quiz: Quiz) -> bytes:
    """A group for each question, from which Canvas gives each student one version."""
    lines = [f"Quiz title: {quiz.title}", "Show correct answers: false"]
    for row in quiz.rows:
        lines += ["GROUP", "Pick: 1", "Points per question: 1"]
        for version, question in zip(quiz.versions, row, strict=True):
            lines += _item(question, version)
        lines.append("END_GROUP")
    # Config.load() is never called: it would write a file in the home folder.
    return QTI(TextQuiz("\n".join(lines) + "\n", config=Config())).zip_bytes()


def _item(question: Question, version: str) -> Iterator[str]:
    yield f"Title: {question.title} ({version})"
    yield f"1. {_verbatim(html_of(question.text))}"
    yield f"... {_verbatim(html_of(question.explanation))}"
    for letter, choice in zip(LETTERS, question.choices, strict=True):
        yield f"{'*' * (choice == question.answer)}{letter}) {_verbatim(escape(choice))}"
        if choice in question.why_not:
            yield f"... {_verbatim(html_of(question.why_not[choice]))}"


def _verbatim(html: str) -> str:
    """HTML on one line, with nothing left that text2qti would take for Markdown or maths."""
    html = str(html).strip().replace("<table>", _RULED_TABLE)  # Canvas has no rules of its own
    plain = re.sub(r"[\n$\\`]", lambda found: f"&#{ord(found[0])};", html)
    return f"<div>{plain}</div>"
