"""`mrlab quiz`: printable papers in several versions, their key, and a file for Canvas."""

import argparse
import re
import secrets
import shlex
from pathlib import Path
from typing import Any

from mrlab.display import Table, plural
from mrlab.errors import InputError
from mrlab.grading.saving import save
from mrlab.questions import draw, kinds
from mrlab.quiz.papers import MOST_QUESTIONS, MOST_VERSIONS, draw_quiz
from mrlab.quiz.printing import key_page, paper_page
from mrlab.quiz.qti import qti_package

_USUAL_COUNT = 10
_KEY, _CANVAS = "key.html", "canvas-qti.zip"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("-o", "--output", type=Path, metavar="DIR", help="the folder to write")
    add("--list", action="store_true", help="show the kinds of question, and write nothing")
    add = parser.add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("--lessons", **several, metavar="N", help="such as 3 4, or 1-6 (default: all)")
    add("--kinds", **several, metavar="KIND", help="kinds of question, from --list")
    add("--count", type=int, metavar="N", help="questions on a paper (one of each kind, up to 10)")
    add("--versions", type=int, default=2, metavar="N", help="different papers (2)")
    add("--seed", help="any text; the same seed gives the same quiz (default: a new one)")
    add("--title", default="Quiz", help="the heading of the papers")
    add("--typed", action="store_true", help="papers have a line for the answer, and no choices")


def main(args: argparse.Namespace) -> None:
    chosen = _chosen_kinds(args.lessons, args.kinds)
    if args.list:
        rows = [(q.lesson, q.kind, q.title) for q in (draw(kind, 0) for kind in chosen)]
        print(Table("", ["lesson", "kind", "question"], rows).text())
        return
    if args.count is None:
        args.count = len(chosen) if args.kinds else min(len(chosen), _USUAL_COUNT)
    if args.seed is None:  # with a fixed default, any student could print the paper beforehand
        args.seed = secrets.token_hex(6)
    _check(args)
    quiz = draw_quiz(args.title, chosen, args.count, args.versions, args.seed)
    papers = {f"paper-{v}.html": paper_page(quiz, v, typed=args.typed) for v in quiz.versions}
    save(args.output / _CANVAS, qti_package(quiz))
    save(args.output / _KEY, key_page(quiz, _command(args), typed=args.typed))
    for name, page in papers.items():
        save(args.output / name, page)
    print(f"Wrote {plural(args.count, 'question')} in {plural(args.versions, 'version')}.\n")
    print(f"  To print from a browser: {', '.join(str(args.output / name) for name in papers)}")
    print(f"  For you alone:           {args.output / _KEY}")
    print(f"  To import into Canvas:   {args.output / _CANVAS}")
    print(f"\nThe seed is {args.seed}. Keep it from students.")


def _chosen_kinds(lessons: list[str], named: list[str]) -> list[str]:
    """Those of the lessons and those that are named, in the order of the course."""
    numbers = [number for word in _words(lessons) for number in _lesson_numbers(word)]
    chosen = {draw(kind, 0).kind for kind in _words(named)}
    chosen.update(kinds(*numbers) if numbers or not chosen else [])
    return [kind for kind in kinds() if kind in chosen]


def _words(given: list[str]) -> list[str]:
    return " ".join(given).replace(",", " ").split()


def _lesson_numbers(word: str) -> range:
    found = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", word)
    if found and (numbers := range(int(found[1]), int(found[2] or found[1]) + 1)):
        return numbers
    raise InputError(f"--lessons cannot use {word!r}. Give numbers, such as 3 4, or a range: 1-6.")


def _check(args: argparse.Namespace) -> None:
    for name, most in [("count", MOST_QUESTIONS), ("versions", MOST_VERSIONS)]:
        if not 1 <= (value := getattr(args, name)) <= most:
            raise InputError(f"--{name} must be from 1 to {most}, but it is {value}.")
    args.title = " ".join(args.title.split())
    for name, text in [("title", args.title), ("seed", args.seed)]:
        if not text or re.search("[\0-\x1f\ud800-\udfff]", text):
            raise InputError(f"--{name} must be a line of text, but it is {text!r}.")
    if args.output.is_file():
        raise InputError(f"{args.output} is a file. Give a folder for the quiz.")
    # A key may belong to papers that are printed already. And an old paper would lose its key.
    for pattern in (_KEY, _CANVAS, "paper-?.html"):
        if path := next(args.output.glob(pattern), None):
            raise InputError(
                f"{path} is there already, and nothing was written. "
                "Choose another folder, or delete the old quiz."
            )


def _command(args: argparse.Namespace) -> str:
    words = ["mrlab", "quiz", "-o", "again"]
    for name in ("lessons", "kinds"):
        words += [f"--{name}", *given] if (given := getattr(args, name)) else []
    words += [f"--{name}={getattr(args, name)}" for name in ("count", "versions", "seed", "title")]
    return shlex.join(words + ["--typed"] * args.typed)
