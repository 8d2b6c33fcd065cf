"""The papers, the key and the QTI file, each read back by another parser than wrote it."""

import os
import re
import shlex
import zipfile
from collections import Counter
from dataclasses import replace
from html import unescape
from io import BytesIO
from xml.etree import ElementTree

import pytest

from mrlab.cli import main
from mrlab.questions import draw, kinds
from mrlab.quiz.papers import Quiz, draw_quiz
from mrlab.quiz.qti import qti_package
from tests.grading.helpers import mrlab

TITLE = "<b>Q&A</b> $1 and $2: l'été"


def text_of(html):
    return unescape(re.sub("<[^>]*>", "", html)).strip()


def inside(tag, html):
    return re.findall(rf"(?s)<{tag}\b[^>]*>(.*?)</{tag}>", html)


def read_qti(content):
    """The title, and each group's items as (HTML, choices, the choices that score, comments)."""
    with zipfile.ZipFile(BytesIO(content)) as package:
        manifest = ElementTree.fromstring(package.read("imsmanifest.xml"))
        listed = manifest.find(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file").get("href")
        assessment = ElementTree.fromstring(package.read(listed)).find("{*}assessment")
    groups = assessment.findall("{*}section/{*}section")
    assert {group.findtext(".//{*}selection_number") for group in groups} == {"1"}
    return assessment.get("title"), [list(map(read_item, g.findall("{*}item"))) for g in groups]


def read_item(item):
    def texts(path):
        return {e.get("ident"): text_of(e.findtext(".//{*}mattext")) for e in item.findall(path)}

    choices, comments = texts(".//{*}response_label"), texts("{*}itemfeedback")
    rules = item.findall(".//{*}respcondition")
    scoring = [r.findtext(".//{*}varequal") for r in rules if r.findtext("{*}setvar") == "100"]
    return (
        item.findtext("{*}presentation/{*}material/{*}mattext"),
        list(choices.values()),
        [choices[ident] for ident in scoring],
        {choice: comments[f"{i}_fb"] for i, choice in choices.items() if f"{i}_fb" in comments},
    )


def quiz(folder, *words):
    assert main(["quiz", "-o", str(folder), *words]) == 0
    return {path.name: path.read_text("utf-8") for path in folder.glob("*.html")}


def words_in(text):
    return re.findall(r"[^\W_]+", text)


def test_the_papers_the_key_and_canvas_agree_on_every_kind(tmp_path):
    count = len(kinds())
    pages = quiz(tmp_path, f"--count={count}", "--versions=2", "--seed=s", f"--title={TITLE}")
    drawn = draw_quiz(TITLE, kinds(), count, 2, "s")
    title, groups = read_qti((tmp_path / "canvas-qti.zip").read_bytes())
    assert title == TITLE and len(groups) == count
    for column, (version, questions) in enumerate(drawn.versions.items()):
        paper = pages[f"paper-{version}.html"]
        assert text_of(inside("h1", paper)[0]) == TITLE and "<b>Q" not in paper
        assert not re.search(r"<script|<link|src=|url\(|--seed", paper)
        key = inside("td", inside("table", pages["key.html"])[column])
        rows = zip(questions, inside("section", paper), key, groups, strict=True)
        for question, printed, keyed, group in rows:
            choices = list(map(text_of, inside("li", inside("ol", printed)[-1])))
            right = [choice for choice in choices if question.is_right(choice[4:])]
            assert right == [text_of(keyed)]
            html, offered, scoring, comments = group[column]
            assert offered == [choice[4:] for choice in choices]
            assert scoring == [question.answer]
            assert comments.keys() == set(offered) - {question.answer}
            asked = re.sub(r"(?m)^(```python|\d+\. )", "", question.text)
            assert words_in(text_of(html)) == words_in(asked)
            assert " ".join(words_in(asked)) in " ".join(words_in(text_of(printed)))
            code = [block.strip() for block in re.findall(r"(?s)```\w*\n(.*?)```", question.text)]
            assert list(map(text_of, inside("pre", html))) == code


def test_canvas_gets_text_as_it_is():
    odd = ("$a$ and $b$", "*x* <i>y</i> & `z`", r"1. \SI{3}{m} -- 'q'", "GROUP")
    question = replace(draw(kinds()[0], 0), choices=odd, answer=odd[1], why_not={})
    _, [[(_, offered, scoring, _)]] = read_qti(qti_package(Quiz("t", {"A": [question]})))
    assert (offered, scoring) == (list(odd), [odd[1]])


@pytest.mark.parametrize("count", [5, 12, 31])
def test_versions_have_the_same_kinds_spread_over_the_lessons_and_share_no_question(count):
    drawn = draw_quiz("", kinds(), count, 2, f"seed {count}")
    first, second = drawn.versions.values()
    assert [q.kind for q in first] == [q.kind for q in second]
    assert len({q.text for q in first + second}) == 2 * count
    lessons = [q.lesson for q in first]
    taught = [lesson for lesson in range(1, 13) if kinds(lesson)]
    assert lessons == sorted(lessons) and len(set(lessons)) == min(count, len(taught))
    assert max(Counter(q.kind for q in first).values()) == -(-count // len(kinds()))


def test_each_quiz_is_new_and_the_keys_command_makes_it_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--lessons", "3-4,", "--kinds", kinds()[-1], "--typed", f"--title=-{TITLE}"]
    first, second = quiz(tmp_path / "1", *options), quiz(tmp_path / "2", *options)
    assert first["paper-A.html"] != second["paper-A.html"]
    assert len(inside("section", first["paper-A.html"])) == len({*kinds(3, 4), kinds()[-1]})
    assert "(a)" not in first["paper-A.html"] and "Answer" in first["paper-A.html"]
    assert main(shlex.split(text_of(inside("pre", first["key.html"])[0]))[1:]) == 0
    assert {name: (tmp_path / "again" / name).read_text("utf-8") for name in first} == first


@pytest.mark.parametrize("name", ["key.html", "paper-Q.html", "canvas-qti.zip"])
def test_an_earlier_quiz_is_never_written_over(tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    assert main(["quiz", "-o", str(tmp_path)]) == 1
    assert f"{name} is there already" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--lessons=13", "lessons 1 to 12"),
        ("--lessons=4-2", "cannot use '4-2'"),
        ("--lessons=gfs", "cannot use 'gfs'"),
        ("--kinds=pairs_shufled", "Did you mean 'pairs_shuffled'"),
        ("--count=0", "from 1 to 100"),
        ("--versions=27", "from 1 to 26"),
        ("--title= ", "a line of text"),
        ("--seed=", "a line of text"),
    ],
)
def test_bad_options_are_refused(tmp_path, capsys, option, said):
    assert main(["quiz", "-o", str(tmp_path / "quiz"), option]) == 1
    assert said in capsys.readouterr().err and not (tmp_path / "quiz").exists()


def test_the_list_names_each_kind(capsys):
    main(["quiz", "--list"])
    assert [line.split()[1] for line in capsys.readouterr().out.splitlines()[1:]] == kinds()


def test_nothing_is_written_outside_the_folder(tmp_path):
    home = dict.fromkeys(["HOME", "USERPROFILE"], str(tmp_path))
    done = mrlab("quiz", "-o", "quiz", "--count=1", cwd=tmp_path, env=os.environ | home)
    assert (done.returncode, done.stderr, os.listdir(tmp_path)) == (0, "", ["quiz"])
