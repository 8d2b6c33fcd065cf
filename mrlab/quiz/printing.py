"""The papers and their key, as pages that print well and need no network."""

from pathlib import Path

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from mrlab.questions import Question
from mrlab.quiz.papers import Quiz

LETTERS = "abcd"
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


def html_of(markdown: str) -> Markup:
    return Markup(_markdown.render(markdown))


def _letter(question: Question, choice: str) -> str:
    return LETTERS[question.choices.index(choice)]


_pages = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.filters |= {"markdown": html_of, "letter": _letter}


def paper_page(quiz: Quiz, version: str, *, typed: bool) -> str:
    return _pages.get_template("paper.html").render(quiz=quiz, version=version, typed=typed)


def key_page(quiz: Quiz, command: str, *, typed: bool) -> str:
    return _pages.get_template("key.html").render(quiz=quiz, command=command, typed=typed)
