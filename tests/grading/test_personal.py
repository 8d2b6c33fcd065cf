"""Questions that differ by student: from the source to the marks, by each way of handing in."""

import json
import random
import re
import sys
import zipfile
from types import SimpleNamespace

import pytest
from nbformat import v4

from mrlab import grading
from mrlab.cli import main
from mrlab.errors import InputError
from mrlab.grading.gradebook.identity import is_among, plain_names, variant_number
from mrlab.grading.gradescope import autograder
from mrlab.grading.gradescope.packing import pack
from mrlab.grading.notebooks.assignment import from_source
from mrlab.grading.notebooks.notebook import read_notebook
from mrlab.grading.notebooks.variants import variants_file
from mrlab.grading.scoring.releasing import release
from mrlab.grading.scoring.visible import summarise
from mrlab.grading.submissions.own_score import own_score
from tests.grading.helpers import cell_of, graded, read_rows, write
from tests.grading.marking.classroom import Classroom, unrun
from tests.grading.personal import seen_by, shown, with_replies

SECRET = "known only to the instructor"
ASKS = 'grading.ask("pairs_shuffled")'


def source_with(folder, code=ASKS, secret=SECRET, points=5):
    cells = [
        v4.new_code_cell("from mrlab import grading"),
        graded("code", "own", code, solution=True, points=points),
    ]
    notebook = v4.new_notebook(cells=cells, metadata={"mrlab": {"secret": secret}})
    return write(folder / "hw1.ipynb", notebook)


@pytest.fixture(scope="module")
def hw(tmp_path_factory):
    folder = tmp_path_factory.mktemp("personal")
    source, handout = source_with(folder / "source"), folder / "handout"
    proof = release(source, handout / "hw1.ipynb")
    assert proof.warnings == []
    blank = json.loads((handout / "hw1.ipynb").read_bytes())
    return SimpleNamespace(
        source=source,
        handout=handout,
        proof=proof,
        blank=blank,
        question=proof.full.personal[0].personal,
        by=lambda me, *answer: with_replies(blank, proof.full, handout, me, *answer),
    )


@pytest.fixture
def room(hw, tmp_path):
    return Classroom.of(hw.source, tmp_path)


def outcomes(room, *adjust):
    return {name: (g.points["own"], g.status) for name, g in room.grade(*adjust).items()}


def edited(notebook, old, new):
    cell = cell_of(notebook, "own")
    cell["source"], count = re.subn(old, lambda _: new, "".join(cell["source"]))
    assert count == 1
    return notebook


def test_students_get_the_texts_and_no_seed_or_answer(hw):
    handed_out = b"".join(path.read_bytes() for path in hw.handout.rglob("*.*")).decode()
    assert SECRET not in handed_out and hw.question.seed not in handed_out
    variants = json.loads((hw.handout / hw.question.path).read_bytes())["variants"]
    assert {tuple(one) for one in variants} == {("text", "form")}
    assert len({one["text"] for one in variants}) == 100


def test_nothing_that_a_student_can_run_tells_right_from_wrong(hw):
    right = seen_by("ada", hw.question, hw.handout).answer
    said = set()
    for answer in (right, "777"):
        result = unrun(hw.proof.visible, hw.by("ada", lambda _, a=answer: a))
        report = repr(summarise(hw.proof.visible, result, "hw1"))
        cell = shown(hw.handout, hw.question.path, me="ada", answer=answer)
        said.add((report.replace(f"'{answer}'", "X"), cell.replace(f"is `{answer}`", "is X")))
    [(report, cell)] = said
    assert "the answer X, under the name 'ada'" in report and "Your answer is X" in cell


def test_the_cell_says_what_to_do_next(hw, tmp_path):
    path = hw.question.path
    assert "Type who you are" in shown(hw.handout, path, me=" ")
    assert "Type your answer" in shown(hw.handout, path, me=12345)
    assert "cannot read** `8 or 9`" in shown(hw.handout, path, me="ada", answer="8 or 9")
    assert "An example" in shown(tmp_path, "pairs_shuffled")
    with pytest.raises(InputError, match="keep it beside this notebook"):
        shown(tmp_path, path, me="ada")


def test_a_cell_that_the_grader_could_not_read_is_told_at_once(hw, monkeypatch):
    monkeypatch.chdir(hw.handout)
    found = 12
    assert "does not read variables" in repr(grading.ask(hw.question.path, me="ada", answer=found))


def test_a_name_gives_the_same_variant_in_every_release():
    """A student's mrlab may be later than the grader's."""
    names = ["Ada Lovelace", "s042", "王小明"]
    assert [variant_number("q.json", name) for name in names] == [39, 29, 66]


def test_a_generated_class_is_marked_by_what_each_student_saw(hw, room):
    chance, expected = random.Random(1), {}
    names = [f"s{number:03}" for number in range(60)]
    for name in names:
        fate, other = chance.randrange(5), chance.choice([n for n in names if n != name])
        theirs, mine = (seen_by(n, hw.question, hw.handout) for n in (other, name))
        notebook, expected[name] = [
            (hw.by(name.upper()), (5, "ok")),
            (hw.by(name, lambda q: next(iter(q.why_not))), (0, "ok")),
            (hw.by(other), (0, "classmate's name")),
            (hw.by(f"{name}x"), (None, "name unclear")),
            (hw.by(name, lambda _, q=theirs: q.answer), (5 * (theirs.answer == mine.answer), "ok")),
        ][fate]
        room.hand_in(name, notebook)
    assert outcomes(room) == expected
    assert "copying.html" not in room.warned and "written answer" not in room.warned


@pytest.mark.parametrize(
    ("file", "roster", "me"),
    [
        ("lovelaceada", None, "Ada Lovelace"),
        ("Ada King Lovelace", None, "lovelace, ada king"),
        ("nunezjose", None, " José  Núñez "),
        ("ada_hw1 (2)", None, "ada@example.edu"),
        ("ada@example.edu", None, "ada"),
        ("王小明", None, "小明 王"),
        ("lovelaceada", 'student,login\n"Lovelace, Ada",al42', "AL42"),
        ("al42", "name,email,id\nAda Lovelace,al42@example.edu,1815", 1815),
    ],
)
def test_any_name_that_the_hand_in_has_will_do(hw, room, file, roster, me):
    room.roster = roster
    room.hand_in(file, hw.by(me))
    assert outcomes(room) == {file: (5, "ok")}


@pytest.mark.parametrize("name", ["adalovelace", "student042"])
def test_no_way_to_type_ones_name_gives_another_variant(name):
    cuts = [(name[:n], name[n:]) for n in range(len(name))]
    ways = [way for a, b in cuts for way in (f"{b} {a}", f"{a}.{b}".upper(), f"{name}@{b}")]
    accepted = [way for way in ways if is_among(way, {name})]
    assert len(accepted) >= 20 and len({variant_number("q.json", way) for way in accepted}) == 1
    assert not is_among("Amir", {"mira"}) and not is_among("", {"mira"})


@pytest.mark.parametrize(
    ("typed", "name"), [("Soren", "Søren"), ("Łukasz Nowak", "nowaklukasz"), ("eva.ipynb", "eva")]
)
def test_a_stroke_or_a_files_ending_does_not_change_a_name(typed, name):
    assert is_among(typed, plain_names([name]))
    assert variant_number("q.json", typed) == variant_number("q.json", name)


def test_a_mistyped_name_waits_and_the_warnings_rows_settle_it(hw, room):
    room.hand_in("ada", hw.by("adda"))
    room.hand_in("bob", hw.by("adda", lambda _: 777))
    assert outcomes(room) == dict.fromkeys(["ada", "bob"], (None, "name unclear"))
    assert "ada and bob typed the same name" in room.warned
    assert "not marked yet: name unclear" in room.page("feedback/ada.html")
    rows = room.file("names.csv", *re.findall(r"(?m)^\w+,.*", room.warned))
    assert room.marks(rows, question="own") == {"ada": 5, "bob": 0}
    assert room.warned == ""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (r"answer='\d+'", 'answer=""', (0, "ok")),
        (r"answer='\d+'", "answer=found", (None, "answer unclear")),
        (r"answer='\d+'", "answer='8 or 9'", (None, "answer unclear")),
        (r"answer='\d+'", "answer='8", (None, "answer unclear")),
        (r"answer='\d+',\n\)", 'answer="")\nanswer = 12', (None, "answer unclear")),
        ("answer=", "anwser=", (None, "answer unclear")),
        ("me='ada'", 'me=""', (None, "name unclear")),
        (r"-\w{8}\.json", "-00000000.json", (None, "question differs")),
        ("files/", "C:/work/", (5, "ok")),
        ("grading.ask", "%env X=1\ngrading.ask", (5, "ok")),
    ],
)
def test_an_odd_cell_is_never_a_silent_0(hw, room, old, new, expected):
    room.hand_in("ada", edited(hw.by("ada"), old, new))
    assert outcomes(room) == {"ada": expected}
    assert ("no mark yet" in room.warned) == (expected[0] is None)


def test_an_answer_in_a_copy_of_the_cell_counts_unless_there_are_two(hw, room):
    for name, notebook in [
        ("ada", hw.by("ada", lambda _: "")),
        ("bob", hw.by("bob", lambda _: 7e3)),
    ]:
        code = cell_of(hw.by(name), "own")["source"].partition("\n")[2]
        notebook["cells"].append(v4.new_code_cell(code))
        room.hand_in(name, notebook)
    assert outcomes(room) == {"ada": (5, "ok"), "bob": (None, "answer unclear")}


def test_a_wrong_answer_is_worked_out_in_the_feedback(hw, room):
    question = seen_by("ada", hw.question, hw.handout)
    room.hand_in("ada", hw.by("ada", lambda q: next(iter(q.why_not))))
    room.grade()
    page = room.page("feedback/ada.html")
    assert f"the right answer is {question.answer}." in page
    assert next(iter(question.why_not.values()))[:20] in page


def test_a_copy_from_before_the_question_was_added_is_warned_of(hw, tmp_path):
    source = json.loads(hw.source.read_bytes())
    source["cells"].append(graded("code", "added", ASKS, solution=True, points=5))
    room = Classroom.of(write(tmp_path / "new" / "hw1.ipynb", source), tmp_path)
    room.hand_in("ada", hw.by("ada"))
    deleted = hw.by("bob")
    deleted["metadata"]["mrlab"]["cells"].append({"role": "answer", "id": "added"})
    room.hand_in("bob", deleted)
    assert outcomes(room) == {
        "ada": (5, "older copy; answer missing"),
        "bob": (5, "answer missing"),
    }
    assert "their copy was made from: ada." in room.warned


def test_a_changed_secret_is_noticed_though_the_metadata_is_lost(hw, tmp_path):
    room = Classroom.of(source_with(tmp_path / "new", secret=SECRET + "!"), tmp_path)
    room.hand_in("ada", hw.by("ada") | {"metadata": {}})
    assert outcomes(room) == {"ada": (None, "question differs")}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"secret": None}, "needs a secret"),
        ({"secret": "1234"}, "needs a secret"),
        ({"points": None}, "has no points"),
        ({"code": 'grading.ask("pairs_shufled")'}, "Cell 2 .* Did you mean"),
        ({"code": 'grading.ask("pairs_shuffled", answer=3)'}, "by its kind alone"),
        ({"code": f"{ASKS}\n{ASKS}"}, "must ask one question"),
        ({"code": f"{ASKS}\n### BEGIN SOLUTION\n### END SOLUTION"}, "SOLUTION region"),
    ],
)
def test_a_source_that_cannot_work_is_refused(tmp_path, options, said):
    source = source_with(tmp_path, **options)
    with pytest.raises(InputError, match=said):
        from_source(read_notebook(source), source)


def test_validate_shows_the_reply(hw, tmp_path):
    copy = write(tmp_path / "hw1.ipynb", hw.by("ada", lambda _: 12))
    assert "own has the answer '12', under the name 'ada'" in repr(own_score(copy))


def test_one_file_from_two_students_is_run_once_and_marked_for_each(hw, tmp_path, capsys):
    for name in ("lovelaceada_11_900_hw1", "turingalan_12_901_hw1"):
        write(tmp_path / "in" / f"{name}.ipynb", hw.by("Ada Lovelace"))
    words = ["grade", hw.source, tmp_path / "in", "-o", tmp_path / "out", "--unconfined"]
    for cached in (1, 2):
        assert main(list(map(str, words))) == 0
        printed = capsys.readouterr().out
        assert printed.count("(cached)") == cached and re.search(r"lovelaceada +5  ok", printed)
        rows = read_rows(tmp_path / "out/grades.csv")
        assert [(r["own"], r["status"]) for r in rows] == [("5", "ok"), ("0", "classmate's name")]


@pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs on Linux")
@pytest.mark.parametrize(("members", "score"), [(["alan", "ada"], 5), (["alan"], 0)])
def test_gradescope_says_whose_it_is_and_keeps_the_mark_back(hw, tmp_path, members, score):
    pack(hw.proof, autograder.GradescopeSettings(10, False), tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        archive.extractall(tmp_path / "source", ["settings.json", "full.json", "visible.json"])
    users = [{"email": f"{name}@example.edu", "id": 1, "name": "A. Student"} for name in members]
    write(tmp_path / "submission_metadata.json", {"users": users})
    write(tmp_path / "submission/ada.ipynb", hw.by("ada"))
    autograder.autograde(tmp_path / "source", tmp_path)
    results = json.loads((tmp_path / "results/results.json").read_bytes())
    assert [(t["score"], t["visibility"]) for t in results["tests"]] == [(score, "after_published")]
    assert ("from: A. Student, alan@example.edu" in results["output"]) == (not score)


def test_the_cell_warns_of_each_answer_that_the_grader_would_hold(tmp_path):
    (file := tmp_path / "q.json").write_bytes(variants_file("part_file", "seed"))
    said = [shown(tmp_path, file.name, me="ada", answer=a) for a in ["cow 1, fox 1", "cow, fox"]]
    assert ["cannot read" in text for text in said] == [True, False]
