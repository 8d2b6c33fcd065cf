"""Whose each file is, and which of a student's files counts. These start no kernel."""

import io
import json
import os
import random
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from nbformat import v4

from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import from_source
from mrlab.grading.notebooks.notebook import parse_notebook
from mrlab.grading.scoring.releasing import blank_copy
from mrlab.grading.submissions.choosing import find_submissions
from mrlab.grading.submissions.names import fold
from mrlab.grading.submissions.roster import enrol, known_names, read_roster
from tests.grading.helpers import answered, graded, source_cells


def parsed(cells):
    return parse_notebook(json.dumps(v4.new_notebook(cells=cells)).encode(), "it")


@cache
def hw1():
    source = parsed(source_cells())
    assignment = from_source(source, Path("source/week1/hw1.ipynb"))
    blank = parse_notebook(blank_copy(assignment, source), "it")
    return assignment, {"cells": [cell.json for cell in blank.cells], "metadata": blank.metadata}


def content(name, kind):
    """A file that tells its own name, so that a test can see which one counted."""
    if kind == "copy":
        return json.dumps(answered(hw1()[1], why=f"I am {name}") | {"name": name})
    others = {
        "blank": hw1()[1],
        "other": v4.new_notebook(cells=[v4.new_code_cell("print(1)")]),
        "same ids": v4.new_notebook(cells=[graded("code", "words", "x = 1", solution=True)]),
    }
    return json.dumps(others[kind] | {"name": name}) if kind in others else f'{{"name": "{name}'


def zipped(files):
    """Each file is newer than the one before it."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for age, (name, kind) in enumerate(files.items()):
            text = kind if isinstance(kind, bytes) else content(name, kind)
            archive.writestr(
                zipfile.ZipInfo(name, (1990 + age // 12, 1 + age % 12, 1, 0, 0, 0)), text
            )
    return data.getvalue()


@pytest.fixture
def found(tmp_path):
    def found(files, **options):
        files = files if isinstance(files, dict) else dict.fromkeys(files.split("|"), "copy")
        (tmp_path / "all.zip").write_bytes(zipped(files))
        submissions, _ = find_submissions(tmp_path / "all.zip", hw1()[0], **options)
        return {submission.student: submission for submission in submissions}

    return found


def unclear(submissions):
    return [
        name for name, s in submissions.items() if "owner unclear" in [n.status for n in s.notes]
    ]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        ("lovelaceada_11_900_hw1.ipynb|nunez_LATE_12_901_my_hw-1.ipynb", "lovelaceada nunez"),
        ("li_1_5_hw1.ipynb|li_2_6_hw1.ipynb", "li_1 li_2"),
        ("x/ada.ipynb|x/.ipynb_checkpoints/ada-checkpoint.ipynb|__MACOSX/b.ipynb", "ada"),
        ("ada.ipynb.json|alan.pdf|notes.txt|index.html", "ada alan"),
        ("s/ada/ps/hw1.ipynb|s/alan/ps/hw1.ipynb|s/alan/ps/util.py", "ada alan"),
        ("ada/mine.ipynb|alan/mine.ipynb", "ada alan"),
        ("ada/hw1.ipynb|alan/mine.ipynb|cy/report.pdf", "ada alan cy"),
        ("on time/ada.ipynb|late/ada.ipynb", "ada"),
        ("../../Jose\u0301.ipynb", "José"),
        ("hw1_2026_10_aa.ipynb|hw1_2026_10_bb.ipynb", "hw1_2026_10_aa hw1_2026_10_bb"),
        ("cs_101_7_aa.ipynb|cs_101_7_bb.ipynb", "cs_101_7_aa cs_101_7_bb"),
        ("lab_3_5001_aa.ipynb|lab_3_5002_bb.ipynb", "lab_3_5001_aa lab_3_5002_bb"),
        ("cs_2026_10_aa.ipynb|cs_2026_11_bb.ipynb", "cs_2026_10_aa cs_2026_11_bb"),
        ("ada/cs_1_2_x.ipynb|alan/cs_1_2_x.ipynb", "ada alan"),
        ("north/ada/hw1.ipynb|north/bo/hw1.ipynb|south/cy/hw1.ipynb", "ada bo cy"),
        ("submitted/ada/week1/hw1.ipynb", "ada"),
        ("group1_11_900_hw1.ipynb|team2_LATE_12_901_hw1.ipynb", "group1 team2"),
        ("a_1_5_count.ipynb|a_1_6_mine.ipynb|b_2_7_count.ipynb", "a b"),
        ("101/hw1.ipynb|7/hw1.ipynb", "101 7"),
        ("group 1/hw1.ipynb|group 2/hw1.ipynb", "group 1|group 2"),
        ("s-1.ipynb|s-2.ipynb|smith1.ipynb|smith2.ipynb", "s-1 s-2 smith1 smith2"),
        ("Ada L_55_assignsubmission_file_/x.ipynb|Bo_56_assignsubmission_file_y.ipynb", "Ada L|Bo"),
        (
            "HW_1_a_li_attempt_2026-01-30-15-30-10_x.ipynb|HW_1_b_li_attempt_2026-01-30-15-30-10.txt",
            "a_li b_li",
        ),
    ],
)
def test_names_that_are_clear(found, names, students):
    submissions = found(names)
    assert list(submissions) == students.split("|" if "|" in students else None)
    assert unclear(submissions) == []


@pytest.mark.parametrize(
    ("names", "students"),
    [
        ("ada.ipynb|ada (1).ipynb", ["ada", "ada (1)"]),
        ("ada.ipynb|Ada_final.ipynb|ada-2.ipynb", ["Ada_final", "ada", "ada-2"]),
        ("monday/ada.ipynb|tuesday/ada.ipynb", ["monday/ada", "tuesday/ada"]),
        ("hw1.ipynb|hw1 (1).ipynb|Untitled3.ipynb", ["Untitled3", "hw1", "hw1 (1)"]),
        ("ada.ipynb|ada_11_900_hw1.ipynb", ["ada", "ada_11"]),
        ("algo_7_100_aa.ipynb|algo_7_101_bb.ipynb", ["algo_7_100_aa", "algo_7_101_bb"]),
        ("north/ada.ipynb|bo/count.ipynb", ["ada", "count"]),
        ("friday/hw1.ipynb|friday/hw1 (1).ipynb", ["friday/hw1", "friday/hw1 (1)"]),
        ("late/hw1.ipynb|late/Untitled.ipynb", ["late/Untitled", "late/hw1"]),
        ("ada/x.ipynb|ada/y.ipynb", ["x", "y"]),
        ("ada/w.ipynb|ada/x.ipynb|bo/y.ipynb|bo/z.ipynb", ["w", "x", "y", "z"]),
        ("north/ada/x.ipynb|north/ada/y.ipynb|north/ada/z.ipynb", ["x", "y", "z"]),
    ],
)
def test_what_is_unclear_stays_apart_and_says_so(found, names, students):
    submissions = found(names)
    assert list(submissions) == unclear(submissions) == students
    assert all("Name the files after their students" in s.doubts[0] for s in submissions.values())


def test_a_folder_of_many_names_is_a_section(found):
    files = [f"north/{name}.ipynb" for name in PEOPLE] + ["ed/x.ipynb", "ed/y.ipynb"]
    assert unclear(found("|".join(files))) == ["x", "y"]


def test_a_roster_settles_whether_the_folder_or_the_file_is_the_name(found):
    submissions = found("north/ada.ipynb|bo/count.ipynb", known={"ada", "bo"})
    assert (list(submissions), unclear(submissions)) == (["ada", "bo"], [])


def test_canvas_names_of_every_kind(found):
    names = "LATE_anon_Qq7rT_901_hw1.ipynb|anon_qq7rt_902_hw1.ipynb|anon_12345_903_hw1.ipynb"
    names += "|ada_12_link.html|bo_LATE_13_text.html|LATE_anon_Zz9zZ_text.html"
    submissions = found(names)
    assert {name: (s.canvas_id, s.late) for name, s in submissions.items()} == {
        "ada": ("12", False),
        "anon_12345": ("", False),
        "anon_Qq7rT": ("", True),
        "anon_Zz9zZ": ("", True),
        "anon_qq7rt": ("", False),
        "bo": ("13", True),
    }
    assert unclear(submissions) == []


@pytest.mark.parametrize("form", ["ada/{}.ipynb", "ada_11_90{n}_{}.ipynb", "ada.zip"])
@pytest.mark.parametrize(
    ("later", "counts", "doubted"),
    [
        ("other", "hw", False),
        ("same ids", "hw", True),
        ("blank", "hw", False),
        ("damaged", "hw", True),
        ("copy", "part2", True),
    ],
)
def test_which_of_two_files_counts(found, form, later, counts, doubted):
    inner = "{}.ipynb" if form == "ada.zip" else form
    files = {inner.format("hw", n=1): "copy", inner.format("part2", n=2): later}
    if form == "ada.zip":
        files = {form: zipped(files)}
    ada = found(files | {"bo/hw1.ipynb": "copy"})["ada"]
    assert ada.file.stem.endswith(counts)
    assert ([note.status for note in ada.notes], bool(ada.doubts)) == (["several files"], doubted)


def test_canvas_numbers_say_which_is_later(found):
    [ada] = found("a_1_1000_hw1.ipynb|a_1_999_hw1.ipynb|a_1_1001_x.pdf").values()
    assert ada.doubts[0].startswith("a: a_1_1000_hw1.ipynb counts, and not a_1_999_hw1.ipynb.")


def test_on_disk_the_later_file_counts_and_an_unpacked_zip_is_no_student(tmp_path):
    (tmp_path / "again").mkdir()
    for name, time in [("again/ada.ipynb", 2000), ("ada.ipynb", 1000)]:
        (tmp_path / name).write_text(content(name, "copy"))
        os.utime(tmp_path / name, (time, time))
    (tmp_path / "export.zip").write_bytes(zipped({"ada.ipynb": "copy"}))
    [ada], ignored = find_submissions(tmp_path, hw1()[0])
    assert (str(ada.file.path), ignored) == ("again/ada.ipynb", [])


def test_nbgraders_folder_has_other_assignments_and_the_time_of_handing_in(found):
    submissions = found(
        {
            "ada/week1/hw1.ipynb": "copy",
            "ada/week1/timestamp.txt": b"2026-02-02 14:58:23 UTC",
            "ada/graphs/hw1.ipynb": "copy",
            "ada/graphs/timestamp.txt": b"2026-03-03 10:00:00 UTC",
            "bo/graphs/hw1.ipynb": "copy",
            "bo/graphs/timestamp.txt": b"2026-03-03 10:00:00 UTC",
            "cy.zip": zipped({"hw1.ipynb": "copy", "timestamp.txt": b"1999-01-01 00:00:00 UTC"}),
        }
    )
    assert {name: (s.timestamp, s.notes) for name, s in submissions.items()} == {
        "ada": ("2026-02-02 14:58:23 UTC", []),
        "cy": ("", []),
    }


def test_a_module_that_the_notebook_needs_is_not_dropped_in_silence(found):
    notebook = json.dumps(answered(hw1()[1], words="from tools import words")).encode()
    [ada] = found({"ada/hw1.ipynb": notebook, "ada/tools.py": b"", "ada/x.py": b""}).values()
    assert [note.status for note in ada.notes] == ["file not used"] and "tools.py" in ada.doubts[0]


PEOPLE = ["ada", "alan", "li", "Núñez", "o_neil", "van der berg", "k9", "12345", "aa", "bb", "ng"]
FOLDER_FORMS = ["{who}/{file}", "x/{who}/week1/{file}", "{section}/{who}/{file}"]
FILE_FORMS = ["{who}", "{section}/{who}", "hw1_2026_10_{who}", "cs_{id}_{n}_{who}", "{who}_hw1"]
FILE_FORMS += ["algo_7_{n}_{who}", "{who}_2026_10_hw1", "hw1 - {who}"]
PLATFORM_FORMS = [
    "{canvas}_{late}{id}_{n}_{file}",
    "{late}anon_A{id}_{n}_{file}",
    "{who}_{id}_assignsubmission_file_/{file}",
    "HW 1_{who}_attempt_2026-01-30-15-30-{n2}_{file}",
]
OWN_NAMES = ["hw1", "hw1 (1)", "Untitled", "mine", "hw_1_2_final", "count", "Copy of hw1"]


@dataclass
class Person:
    files: list
    right: str  # the file that should count


def generated_class(seed):
    """File names, with whose each is. One class in four has forms of two kinds."""
    chance = random.Random(seed)
    forms = chance.sample(FOLDER_FORMS + FILE_FORMS + PLATFORM_FORMS, 1 + (seed % 4 == 0))
    files, people = {}, {}
    for number, who in enumerate(chance.sample(PEOPLE, chance.randint(2, 8))):
        form, late = chance.choice(forms), chance.choice(["", "", "LATE_"])
        kinds = ["copy"]
        if "{file}" in form and chance.random() < 0.4:
            kinds.append(chance.choice(["other", "blank", "copy", "damaged"]))
        fields = {"who": who, "canvas": fold(who), "late": late, "id": 1000 + number}
        fields["section"] = chance.choice(["north", "south", "Section 3"])
        own = [
            form.format(**fields, file=name, n=500 + len(files) + n, n2=10 + n) + ".ipynb"
            for n, name in enumerate(chance.sample(OWN_NAMES, len(kinds)))
        ]
        files |= dict(zip(own, kinds, strict=True))
        people[who] = Person(own, own[-1] if kinds[-1] == "copy" else own[0])
    return forms, files, people


@pytest.mark.parametrize("with_roster", [False, True])
def test_in_generated_classes_nobody_is_merged_or_split_in_silence(found, with_roster):
    quiet = students = 0
    for seed in range(int(os.environ.get("MRLAB_CLASSES", 150))):
        forms, files, people = generated_class(seed)
        submissions = found(files, known={fold(who) for who in people} if with_roster else ())
        counted = {str(s.file.path): s for s in submissions.values()}
        assert len(counted) == len(submissions)
        for person in people.values():
            story = seed, forms, list(files), list(submissions)
            assert person.right in counted, story  # so no one was merged into another
            rows = [counted[name] for name in person.files if name in counted]
            in_doubt = unclear({row.student: row for row in rows})
            assert len(rows) == 1 or in_doubt, story
            students, quiet = students + 1, quiet + (not in_doubt)
    assert quiet > 0.85 * students  # a warning about everyone would help nobody


CANVAS_ROSTERS = [
    """LastName,FirstName,ID,SIS User ID,SIS Login ID,Section
,,,,,
    Points Possible,,,,,
Lovelace,Ada,11,A1,al7,Mon
Li,Wei,2,A2,wl3,Mon
Student,Test,99,,x,Mon
""",
    f"""Student;ID;SIS User ID;SIS Login ID;Section
    Puntos posibles;;;;
Lovelace, Ada;11;A1;al7;Mon
Li, Wei;2;A2;wl3;Mon
Prueba, Estudiante de;99;;{"3f" * 20};Mon
""",
]


@pytest.fixture
def enrolled(found, tmp_path):
    def enrolled(names, text):
        (tmp_path / "roster.csv").write_text(text, encoding="utf-8")
        roster = read_roster(tmp_path / "roster.csv")
        return enrol(list(found(names, known=known_names(roster)).values()), roster)

    return enrolled


@pytest.mark.parametrize("roster", CANVAS_ROSTERS)
def test_canvas_exports_give_names_and_no_test_student(enrolled, roster):
    # The Wei Li who handed in has another ID than the one on the roster.
    students = enrolled("lovelaceada_11_link.html|liwei_1_5_hw1.ipynb", roster)
    assert [(s.full_name, s.canvas_id, bool(s.submission), s.unlisted) for s in students] == [
        ("Li, Wei", "2", False, False),
        ("liwei", "1", True, True),
        ("Lovelace, Ada", "11", True, False),
    ]


@pytest.mark.parametrize(
    ("names", "roster"),
    [
        ("wei li.ipynb", "name,login\nWei Li,wl1\nWei Li,wl2"),
        ("ada.ipynb|lovelace_ada.ipynb", "name,login\nAda Lovelace,ada"),
        ("ada_lovelace.ipynb|lovelace_ada.ipynb", "name\nAda Lovelace"),
    ],
)
def test_a_roster_that_fits_in_two_ways_is_no_match(enrolled, names, roster):
    submissions = {s.name: s.submission for s in enrolled(names, roster) if s.submission}
    assert unclear(submissions) == [name.removesuffix(".ipynb") for name in names.split("|")]


@pytest.mark.parametrize(
    "roster",
    [
        "\ufeffName\nJosé Núñez",
        "Last Name;First Name\nNúñez;José",
        "Surname,Given name\nNúñez,José",
        "Email\nJose.Nunez@example.edu",
    ],
)
def test_plain_rosters(enrolled, roster):
    students = enrolled("jose_nunez.ipynb|visitor.ipynb", roster)
    assert [(s.name, s.unlisted) for s in students] == [("jose_nunez", False), ("visitor", True)]


@pytest.mark.parametrize(
    ("text", "encoding", "complaint"),
    [("ada\nalan", "utf-8", "no column of students"), ("student\nJosé", "cp1252", "CSV UTF-8")],
)
def test_bad_rosters(tmp_path, text, encoding, complaint):
    (tmp_path / "roster.csv").write_text(text, encoding=encoding)
    with pytest.raises(InputError, match=complaint):
        read_roster(tmp_path / "roster.csv")
