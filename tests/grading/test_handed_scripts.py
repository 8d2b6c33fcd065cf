"""Scripts as students really hand them in: whose each is, which count, and what is said."""

import io
import json
import random
import stat
import zipfile
from pathlib import Path

import pytest

from mrlab.grading.notebooks.assignment import Assignment, Cell
from mrlab.grading.notebooks.notebook import Unreadable, parse_notebook
from mrlab.grading.submissions.choosing import find_submissions, one_submission
from tests.inputs.helpers import link

BLANKS = {"map.py": "# map", "reduce.py": "# reduce"}
PEOPLE = ["ada", "bo", "chen", "dev", "emeka", "fatima", "gus"]


def assignment(blanks=BLANKS):
    cells = [Cell("test", "code", "q1", "", "", 1, notebook="hw1")]
    return Assignment("hw1", cells, Path("source"), scripts=blanks)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zip_of(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def put(files, place="in"):
    for name, data in files.items():
        Path(place, name).parent.mkdir(parents=True, exist_ok=True)
        Path(place, name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return Path(place)


def work(who, folder=""):
    return {f"{folder}{name}": f"{name} by {who}" for name in BLANKS}


def scripts_of(submission):
    try:
        return parse_notebook(submission.file.read(), "").scripts
    except Unreadable as error:
        return error.status


def statuses(submission):
    return [note.status for note in submission.notes]


def found(files, blanks=BLANKS):
    return {s.student: s for s in find_submissions(put(files), assignment(blanks))[0]}


def as_students_pack(chance, who, tops):
    top = chance.choice(tops)
    files = work(who, top)
    clutter = [
        {"__MACOSX/._map.py": "x", f"{top}.DS_Store": "x", f"{top}__pycache__/map.pyc": "x"},
        {f"{top}output/part-00000": "x", f"{top}report.pdf": "x"},
        {f"{top}venv/lib/site-packages/pool/reduce.py": "x", f"{top}tests/test_map.py": "x"},
        {f"{top}map_old.py": "x", "hw1.ipynb": json.dumps({"cells": []})},
        work("an old try", f"{top}old/"),
    ]
    for more in chance.sample(clutter, chance.randrange(3)):
        files |= more
    return files


def handed_in(chance, platform, who, number):
    plain = ["", "scripts/", "hw1/", "hw1/scripts/", "src/"]
    packed = zip_of(as_students_pack(chance, who, [*plain, "Word Count/", f"{who} final/", "../"]))
    loose = work(who).items()
    if platform == "canvas":
        start, again = (
            f"{who}_{chance.choice(['', 'LATE_'])}{number}_{number}",
            chance.choice(["", "-1"]),
        )
        called = chance.choice(["scripts", "Archive", "wc", who])
        uploads = {f"{start}{n}_{f[:-3]}{again}.py": text for n, (f, text) in enumerate(loose)}
        return chance.choice([{f"{start}0_{called}{again}.zip": packed}, uploads])
    if platform == "blackboard":
        start = f"Homework 1_{who}_attempt_2026-01-30-15-30-10"
        own = chance.choice([{"x.zip": packed}, dict(loose)])
        return {f"{start}.txt": "receipt"} | {f"{start}_{name}": data for name, data in own.items()}
    if platform == "moodle":
        own = chance.choice([{"x.zip": packed}, dict(loose)])
        return {f"{who}_{number}_assignsubmission_file_/{n}": data for n, data in own.items()}
    above = chance.choice(["north/", "south/"]) if platform == "sections" else ""
    in_folder = {f"{who}/{n}": data for n, data in as_students_pack(chance, who, plain).items()}
    forms = [{f"{who}.zip": packed}, {f"{who}/scripts.zip": packed}, in_folder]
    forms.append({f"{who}_{name}": text for name, text in loose})
    return {above + name: data for name, data in chance.choice(forms).items()}


@pytest.mark.parametrize("platform", ["canvas", "blackboard", "moodle", "folders", "sections"])
def test_each_student_gets_their_own_scripts(platform):
    for seed in range(10):
        chance, files = random.Random(seed), {}
        for number, who in enumerate(PEOPLE, 11):
            files |= handed_in(chance, platform, who, number)
        place = put({"all.zip": zip_of(files)}) / "all.zip"
        submissions, _ = find_submissions(place, assignment())
        got = {submission.student: scripts_of(submission) for submission in submissions}
        assert got == {who: work(who) for who in PEOPLE}, (seed, list(files))
        said = {status for submission in submissions for status in statuses(submission)}
        assert said <= {"several files", "owner unclear" * (platform == "sections")}, seed


@pytest.mark.parametrize(
    "files",
    [
        {"scripts.zip": zip_of(work("a")), "scripts (1).zip": zip_of(work("b"))},
        work("a", "scripts/") | work("b", "scripts (1)/"),
        work("a") | work("b", "late/"),
        {"ada.zip": zip_of(work("a")), "ada (1).zip": zip_of(work("b"))},
    ],
)
def test_work_with_no_clear_owner_stays_apart_and_is_flagged(files):
    submissions = found(files).values()
    assert sorted(scripts_of(s)["map.py"] for s in submissions) == ["map.py by a", "map.py by b"]
    assert all("owner unclear" in statuses(s) and s.doubts for s in submissions)


def test_a_zip_of_a_section_has_several_students():
    files = {"north.zip": zip_of(work("ada", "ada/") | work("bo", "bo/"))}
    assert {who: scripts_of(s) for who, s in found(files).items()} == {
        who: work(who) for who in ("ada", "bo")
    }


@pytest.mark.parametrize(
    "name", ["../bo/map.py", "/bo/map.py", "bo_12_999_map.py", "..\\bo\\map.py"]
)
@pytest.mark.parametrize("ours", ["ada.zip", "ada_11_900_hw1.zip"])
def test_a_name_in_a_zip_cannot_pass_for_another_student(name, ours):
    theirs = "bo_12_901_hw1.zip" if "_" in ours else "bo.zip"
    got = found({ours: zip_of(work("ada") | {name: "wrong"}), theirs: zip_of(work("bo"))})
    assert {who: scripts_of(s) for who, s in got.items()} == {"ada": work("ada"), "bo": work("bo")}


@pytest.mark.parametrize("name", ["Map.py", "map (1).py", "map.py.txt", "map.py.py", "map copy.py"])
def test_a_name_that_a_computer_changed_is_understood_and_reported(name):
    [ada] = found({f"ada/{name}": "m", "ada/reduce.py": "r"}).values()
    assert scripts_of(ada) == {"map.py": "m", "reduce.py": "r"}
    assert statuses(ada) == ["script renamed"]


def test_an_answered_copy_counts_before_the_blank_beside_it():
    files = {"ada/map.py": BLANKS["map.py"], "ada/map (1).py": "m", "ada/reduce.py": "r"}
    [ada] = found(files).values()
    assert scripts_of(ada) == {"map.py": "m", "reduce.py": "r"}


def test_any_other_name_is_not_guessed():
    files = {"ada/mapper.py": "m", "ada/reduce.py": "r", "bo.zip": zip_of({"x/one.py": ""})}
    got = found(files | {"cy.zip": b"PK cut off", "dev.tar.gz": "x"})
    assert scripts_of(got.pop("ada")) == {"reduce.py": "r"}
    assert {scripts_of(submission) for submission in got.values()} == {"no scripts"}
    said = " ".join(doubt for submission in found({}).values() for doubt in submission.doubts)
    for words in ("no map.py. These were not used: mapper.py", "x/one.py", "damaged", "dev.tar.gz"):
        assert words in said


def test_scripts_in_folders_and_with_numbers():
    blanks = dict.fromkeys(["map.py", "job2/map.py", "step.py", "step-1.py"], "#")
    texts = {name: name for name in blanks}
    files = {"ada_11_900_a.zip": zip_of({f"top/{name}": name for name in blanks})}
    got = found(files | {"bo_12_901_step-1.py": "1", "bo_12_902_step.py": "0"}, blanks)
    assert scripts_of(got["ada"]) == texts
    assert scripts_of(got["bo"]) == {"step-1.py": "1", "step.py": "0"}


def test_an_answered_copy_counts_before_a_blank_one_and_a_rival_is_reported():
    blank = {f"scripts/{name}": text for name, text in BLANKS.items()}
    got = found(
        {"ada.zip": zip_of(work("ada", "mine/") | blank)} | work(1, "bo/") | work(2, "late/bo/")
    )
    assert (scripts_of(got["ada"]), got["ada"].doubts) == (work("ada"), [])
    assert "counts, and not" in got["bo"].doubts[0]


def test_only_the_files_that_scripts_name_come_along():
    files = {
        "map.py": "from lib.text import words",
        "reduce.py": "import util; open('../../evil.txt'); open('lib')",
        "util.py": "open('stop.txt'); open('big.txt')",
        "lib/text.py": "",
        "lib/text.py/a": "a file cannot be a folder too",
        "stop.txt": b"\xe9\r\n",
        "big.txt": "0" * (9 * 2**20),
        "../../evil.txt": "",
        "unused.py": "",
    }
    ada = one_submission(put({"a.zip": zip_of(files)}), assignment())
    scripts = scripts_of(ada)
    assert set(scripts) == {*BLANKS, "util.py", "lib/text.py", "stop.txt", "evil.txt"}
    assert scripts["stop.txt"] == "\udce9\r\n"
    assert "big.txt was not used. It is too large" in ada.notes[0].message


def test_a_huge_script_is_left_out_unread():
    [ada] = found({"ada.zip": zip_of({"map.py": "#" * 2**21, "reduce.py": "r"})}).values()
    assert scripts_of(ada) == {"reduce.py": "r"}
    assert statuses(ada) == ["file not used", "script missing"]


@pytest.mark.parametrize("target", ["map.py", "../bo/reduce.py", "{here}/secret.txt"])
def test_a_link_counts_only_if_it_leads_to_another_of_the_students_files(target):
    target = target.format(here=Path.cwd())
    member = zipfile.ZipInfo("reduce.py")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    put({"ada/map.py": "m", "cy.zip": zip_of({"map.py": "m", member: target})} | work("bo", "bo/"))
    Path("secret.txt").write_text("secret")
    link(Path("in/ada/reduce.py"), target)
    got, wanted = found({}), {"map.py": "m"} | ({"reduce.py": "m"} if target == "map.py" else {})
    assert scripts_of(got["ada"]) == scripts_of(got["cy"]) == wanted


def test_one_students_link_to_a_folder_is_not_followed():
    put(work("the instructor"), "solutions")
    link(put({"note.txt": ""}) / "scripts", Path("solutions").absolute())
    assert scripts_of(one_submission(Path("in"), assignment())) == "no scripts"


@pytest.mark.parametrize("start", ["", "ada/ada_", "ada/wc_"])
def test_a_module_comes_along_from_any_folder_that_is_one_students(start):
    module = Path(start + "x").with_name("util.py").as_posix()
    [ada] = found({f"{start}map.py": "import util", f"{start}reduce.py": "r", module: "u"}).values()
    assert scripts_of(ada) == {"map.py": "import util", "reduce.py": "r", "util.py": "u"}


def test_a_stray_script_in_a_sections_folder_hides_no_student():
    files = {"north/map.py": "stray"} | work("ada", "north/ada_") | work("bo", "north/bo_")
    got = [scripts_of(submission) for submission in found(files).values()]
    assert work("ada") in got and work("bo") in got
