"""Alike answers, and text from the source. benchmarks/copying.py measures a class of 200."""

import ast
import json
import random
import re

import pytest
from nbformat import v4

from benchmarks import copying as generated
from mrlab.grading.copying.passages import passages
from mrlab.grading.copying.signs import find_signs
from mrlab.grading.notebooks.results import OwnCell
from tests.assignments.handing_in import NAMES, filled_in, solutions, source_of
from tests.grading.helpers import MEAN_TEST, add_cell, answered, cell_of, read_rows
from tests.grading.marking.classroom import Classroom, unrun

ORIGINAL = """def count(items):
    pile = sorted(items, reverse=True)
    runs = {}
    last, length = None, 0
    while len(pile) > 0:
        top = pile.pop()
        if top != last:
            length = 0
        length = length + 1
        runs.update({top: length})
        last = top
    ordered = dict.fromkeys(items)
    for item in list(ordered.keys()):
        ordered[item] = runs[item] * 1
    return dict(ordered)"""
RENAMED = re.sub(r"\b(pile|runs|last|length|top|items?|ordered)\b", r"my_\1", ORIGINAL)
DISGUISES = {
    "renamed": RENAMED,
    "reformatted": ORIGINAL.replace("    ", "\t")
    .replace("(items", "(\n  items")
    .replace(" = ", "="),
    "commented": ORIGINAL.replace(":\n", ":  # my own idea\n").replace(
        "\n", '\n    "Counts."\n', 1
    ),
    "reordered": RENAMED.replace("    my_runs = {}\n", "").replace("\n", "\n    my_runs = {}\n", 1),
    "dead code": ORIGINAL.replace(
        "    runs = {}",
        "    a = 1\n    b = a + 1\n    if b > 5:\n        print(b)\n    assert pile\n"
        "    runs: dict = {}",
    ),
    "under a magic": f"%%time\n{RENAMED}",
}
USUAL = [
    "def count(items):\n    return dict(Counter(items))",
    "def count(xs):\n    d = {}\n    for x in xs:\n        d[x] = d.get(x, 0) + 1\n    return d",
    "def count(items):\n    return {item: items.count(item) for item in items}",
]
PROSE = """A mean forgets how many numbers went into it, rather like a smoothie forgets its bananas.
When two combiners hand over their smoothies, the reducer cannot tell which glass held more fruit,
and so it weighs them equally, which is wrong unless the splits happen to match."""


def shapes(code):
    return {p.parts for p in passages([OwnCell("code", code)]) if p.is_code}


@pytest.fixture
def usual(room, homework):
    for n in range(30):
        room.hand_in(f"s{n}", answered(homework.blank, count=USUAL[n % 3], why=f"Means, {n}."))
    return room


def signs(room):
    own = {name: result.own for name, result in room.results.items()}
    return find_signs(room.assignment, own, room.model.own)


def listed(room):
    return [pair.students for pair in signs(room).pairs]


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_changes_nothing(usual, homework, disguise):
    assert shapes(DISGUISES[disguise]) == shapes(ORIGINAL)
    usual.hand_in("ada", answered(homework.blank, count=ORIGINAL))
    usual.hand_in("alan", answered(homework.blank, count=DISGUISES[disguise]))
    assert listed(usual) == [("ada", "alan")]


def test_a_copy_in_an_added_cell_or_with_a_syntax_error(usual, homework):
    usual.hand_in("ada", answered(homework.blank, count=ORIGINAL))
    helper = RENAMED.replace("def count", "def helper")
    usual.hand_in("alan", add_cell(answered(homework.blank), helper, before="words"))
    usual.hand_in("bo", answered(homework.blank, count=ORIGINAL.replace("> 0:", "> 0")))
    usual.hand_in("cy", answered(homework.blank, count=RENAMED.replace("> 0:", "> 0")))
    assert sorted(listed(usual)) == [("ada", "alan"), ("bo", "cy")]


def test_copied_prose_and_a_ring_of_three(usual, homework):
    for name, text in [
        ("a", PROSE),
        ("b", PROSE.upper()),
        ("c", f"Well. {' '.join(PROSE.split())}"),
    ]:
        usual.hand_in(name, answered(homework.blank, why=text))
    assert sorted(listed(usual)) == [("a", "b"), ("a", "c"), ("b", "c")]


def test_what_many_have_counts_for_nothing(usual, homework):
    for n in range(10):
        usual.hand_in(f"t{n}", answered(homework.blank, count=ORIGINAL, why=PROSE))
    assert listed(usual) == []


@pytest.mark.parametrize("name", NAMES)
def test_the_solutions_and_the_starter_code_count_for_nothing(name, tmp_path):
    room = Classroom.of(source_of(name), tmp_path)
    for student, code in zip("abcd", [solutions(name)] * 2 + [{}] * 2, strict=True):
        code = {cell: re.sub(" *#.*", "", text) for cell, text in code.items()}
        room.hand_in(student, filled_in(name, code))
    assert (listed(room), signs(room).leaks) == ([], {})


def test_a_generated_class():
    answers, planted = generated.make_class(1000, size=60)
    found = generated.listed_pairs(answers)
    assert len(found & set(planted)) >= 8 and len(found - set(planted)) <= 2


def test_generated_disguises_are_seen_through():
    chance = random.Random(1000)
    for _ in range(30):
        for code in generated.Enrolled(chance).answers().values():
            copy = generated.disguised(code, generated.EVERYTHING, generated.Enrolled(chance))
            assert ast.dump(ast.parse(copy)) != ast.dump(ast.parse(code))
            assert shapes(copy) == shapes(code), f"{code}\n\n{copy}"


@pytest.mark.parametrize(
    "code",
    [
        "x = " + "(" * 5000,
        "x = " + "1+" * 300 + "1",
        "x = " + "1+" * 9000 + "1",
        "x = 0x" + "f" * 9000,
        "if a: x = 1\n" + "elif a: x = 2\n" * 600,
        "x = '\\w' \0",
        "match x:\n    case [a] if a: y = 1\n    case _: y = 2",
        "try:\n    f()\nexcept E as e:\n    raise\nclass A:\n    async def f(s): s.a = await g()",
    ],
    ids=range(8),
)
def test_no_code_stops_the_search(code):
    assert shapes(code)


def leaks(room, notebook):
    room.hand_in("ada", notebook)
    return [(leak.cell.id, leak.what) for leak in signs(room).leaks.get("ada", [])]


def test_the_source_itself_handed_in(room, homework):
    found = dict(leaks(room, json.loads(homework.source.read_bytes())))
    assert found.keys() == {"words", "q1", "count", "mean", "q3"}
    assert found["q1"] == "the hidden test q1 and the source's markers"


def test_a_hidden_test_without_its_markers(room, homework):
    hidden = "\n".join(MEAN_TEST.split("\n")[1:-1]).replace('"', "'")
    pasted = add_cell(answered(homework.blank), hidden, before="words")
    assert leaks(room, pasted) == [("", "the hidden test q3")]
    short = answered(homework.blank)
    cell_of(short, "q1")["source"] += '\nassert words("Unseen  Line") == ["unseen", "line"]'
    assert leaks(room, short) == [("q1", "the hidden test q1")]


def test_a_students_own_tests_are_no_leak(room, homework):
    notebook = add_cell(answered(homework.blank), "assert mean([0, 0, 3]) == 1", before="q3")
    cell_of(notebook, "q1")["source"] += '\nassert words("Some  Line") == ["some", "line"]'
    assert leaks(room, notebook) == []


def test_the_model_answer_in_a_students_words(room, homework):
    source = v4.reads(homework.source.read_text("utf-8"))
    cell_of(source, "why")["source"] = PROSE
    room.model = unrun(room.assignment, source)
    copied = answered(homework.blank, why=f"I think that {PROSE[:120].lower()}")
    assert leaks(room, copied) == [("why", "the model answer why")]


def test_no_mark_changes_and_students_are_told_nothing(usual, homework):
    for name in ("ada", "alan"):
        usual.hand_in(name, answered(homework.blank, count=ORIGINAL))
    usual.grade()
    assert "copying.html lists 1 pair" in usual.warned
    rows = read_rows(usual.out / "grades.csv")
    assert {(row["score"], row["status"]) for row in rows} == {("60", "ok")}
    assert not re.search("alan|copying", usual.page("feedback/ada.html"))
