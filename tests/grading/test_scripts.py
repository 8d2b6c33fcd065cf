"""An assignment that takes scripts: the example from `mrlab new --scripts`, from start to end."""

import json
import shutil
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from mrlab import InputError
from mrlab.cli import main
from mrlab.grading import expect_scripts
from mrlab.grading.copying.signs import find_signs
from mrlab.grading.gradescope.autograder import GradescopeSettings, autograde
from mrlab.grading.gradescope.packing import pack
from mrlab.grading.notebooks.assignment import from_source
from mrlab.grading.notebooks.scripts import read_source, write_scripts
from mrlab.grading.scoring.own_scripts import runnable, unconfined_runs, written_by_student
from mrlab.grading.scoring.releasing import release
from tests.grading.helpers import graded, read_rows, refused, write

pytestmark = pytest.mark.xdist_group("scripts")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can confine")

RIGHT = {
    "map.py": "#!/usr/bin/env python3\nfrom words import words\n"
    "for word in words(open(0).read()):\n    print(word, 1, sep='\\t')\n",
    "words.py": "def words(text):\n    return text.lower().split()\n",
    "reduce.py": "#!/usr/bin/env python3\ntotals = {}\nfor line in open(0):\n"
    "    word, n = line.split()\n    totals[word] = totals.get(word, 0) + int(n)\n"
    "for pair in totals.items():\n    print(*pair, sep='\\t')\n",
    "partition.py": "#!/usr/bin/env python3\nfor line in open(0):\n    print(int(line >= 'n'))\n",
}
# It fails, and so shows in its feedback, whichever of the assignment's secrets it can reach.
LOOKING = """import glob, os
def reach(path):
    try:
        return os.path.isfile(path) and open(path, "rb").close() is None
    except OSError:
        return False
others = [p for p in glob.glob("/proc/[0-9]*") if b"inside" in open(p + "/cmdline", "rb").read()]
paths = ["/notebook/work/hidden/counts.txt", "{source}/hidden/counts.txt", "{source}/wc.ipynb"]
paths += [p + end for p in others for end in ("/mem", "/environ", "/cwd/hidden/counts.txt")]
open("/tmp/log", "w").close(), open("/dev/stdin").close()
raise SystemExit(f"kernel={{bool(others)}} reached={{[p for p in paths if reach(p)]}}")
"""


def zipped(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)


def from_windows(scripts, folder="My Homework/"):
    """With CRLF, a byte order mark, and a #! line that works on one computer."""
    own = "\ufeff#!C:/Users/me/python.exe"
    texts = {name: text.replace("#!/usr/bin/env python3", own) for name, text in scripts.items()}
    return {folder + name: text.replace("\n", "\r\n") for name, text in texts.items()}


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["new", "wc", "--scripts"])
    return Path("wc/wc.ipynb")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("scripts")
    main(["new", str(root / "wc"), "--scripts"])
    proof = release(root / "wc/wc.ipynb", root / "handout/wc.ipynb", timeout=200)
    return SimpleNamespace(root=root, source=root / "wc/wc.ipynb", proof=proof)


def test_the_handout_has_blanks_and_nothing_hidden(course):
    handout = {p.relative_to(course.root / "handout").as_posix(): p.read_text("utf-8")
               for p in (course.root / "handout").rglob("*.*")}  # fmt: skip
    assert {name.partition("/")[0] for name in handout} == {"wc.ipynb", "files", "scripts"}
    assert "NotImplementedError" in handout["scripts/map.py"]
    for secret in ("lower()", "groupby(pairs", "SOLUTION", "never", "oak"):
        assert secret not in "".join(handout.values())
    assert course.proof.warnings == []


def test_a_student_checks_the_zip_before_handing_it_in(course, tmp_path, capsys):
    scripts = {"partitioner.py" if "part" in name else name: text for name, text in RIGHT.items()}
    zipped(tmp_path / "mine.zip", from_windows(scripts))
    assert main(["validate", str(course.root / "handout/wc.ipynb"), str(tmp_path / "mine.zip")])
    said = capsys.readouterr().out
    assert "8 / 10" in said
    assert "There is no partition.py. These were not used: partitioner.py" in said


@on_linux
def test_a_class_from_canvas_is_graded_confined(course, tmp_path, capsys):
    inbox, grades = tmp_path / "in", tmp_path / "grades"
    zipped(inbox / "lovelaceada_11_900_hw.zip", from_windows(RIGHT) | {"__MACOSX/._map.py": "x"})
    for number, (name, text) in enumerate(from_windows(RIGHT, "").items(), 910):
        (inbox / f"hoppergrace_LATE_12_{number}_{name[:-3]}-1.py").write_bytes(text.encode())
    looking = {"partition.py": LOOKING.format(source=course.source.parent)}
    # Python would import this in place of the real one, if it lay in the kernel's own folder.
    shadow = {"mrlab.py": "raise SystemExit", "reduce.py": "# import mrlab\nprint 'old'"}
    zipped(inbox / "turingalan_13_920_a.zip", RIGHT | looking | shadow)
    (inbox / "knuthdonald_14_930_essay.pdf").write_text("%PDF")
    words = ["grade", str(course.source), str(inbox), "-o", str(grades), "--timeout", "200"]
    assert main(words) == 0
    rows = {
        row["student"]: (row["score"], row["status"]) for row in read_rows(grades / "grades.csv")
    }
    assert rows == {
        "lovelaceada": ("10", "ok"),
        "hoppergrace": ("10", "late"),
        "turingalan": ("3", "ok"),
        "knuthdonald": ("0", "no scripts"),
    }
    feedback = (grades / "feedback/turingalan.html").read_text("utf-8")
    assert "kernel=True reached=[]" in feedback
    assert "a Python 2 script" in feedback
    said = capsys.readouterr()
    assert said.out.count("(cached)") == 1  # two students' files are the same
    assert "solutions themselves fail" not in said.err
    assert main(words) == 0
    assert capsys.readouterr().out.count("(cached)") == 3


@on_linux
def test_on_gradescope(course, tmp_path, capsys):
    pack(course.proof, GradescopeSettings(40, False), tmp_path / "autograder.zip")
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        own = [name for name in archive.namelist() if not name.startswith("package/")]
        assert not [name for name in own if b"groupby(pairs" in archive.read(name)]
        archive.extractall(tmp_path / "source", own)
    wrong_when_hidden = RIGHT["words.py"].replace("text.", "text.replace('OR', '').")
    write_scripts(RIGHT | {"words.py": wrong_when_hidden}, tmp_path)
    (tmp_path / "submission").mkdir()
    shutil.move(tmp_path / "scripts", tmp_path / "submission")
    autograde(tmp_path / "source", tmp_path)
    results = json.loads((tmp_path / "results/results.json").read_bytes())
    assert [test["score"] for test in results["tests"]] == [0, 3, 2, 2]
    assert "10 / 10" in results["output"] and "OR" not in results["output"]
    assert "runs confined" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("code", "options", "mistake"),
    [
        ("", {}, "no output"),
        ("print('a 2\\nb 1')", {}, "spaces and tabs mixed up"),
        ("print('a\\t2')", {}, "some keys are lost"),
        ("print('a\\t2\\nb\\t1\\nb\\t1')", {}, "several lines for one key"),
        ("print('a\\t2\\nb\\t2')", {}, "wrong answer"),
        ("1 / 0", {}, "a script failed"),
        ("", {"reducer": "other.py"}, "a script is missing"),
        ("print('a\\t2\\nb\\t1')", {"max_shuffled": 2}, "too many pairs shuffled"),
        ("print('b\\t1\\na\\t2')", {"parts": [{"a": 2, "b": 1}]}, "lines in the wrong order"),
        ("print('a\\t2\\nb\\t1')", {"parts": [{"a": 2}, {"b": 1}]}, "lines in the wrong part file"),
    ],
)
def test_each_wrong_answer_is_named(code, options, mistake, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scripts({"r.py": f"#!/usr/bin/env python3\nopen(0).read()\n{code}"}, tmp_path)
    Path("right.txt").write_bytes(b"\xef\xbb\xbfb\t1\r\na\t2 \r\n\r\n")
    options = (
        {"reducer": "r.py"} | ({} if "parts" in options else {"equals": "right.txt"}) | options
    )
    assert refused(list("aba"), by=expect_scripts, **options)[1] == [mistake]


def test_a_students_copy_of_a_shipped_file_is_not_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = "#!/usr/bin/env python3\ninput(); print(open('stop.txt').read())"
    write_scripts({"m.py": script, "stop.txt": "theirs"}, tmp_path)
    Path("stop.txt").write_text("ours")
    expect_scripts(["a"], mapper="m.py", files="stop.txt", equals=["ours"])


@pytest.mark.parametrize(
    ("handed", "ran"),
    [
        ("#!/usr/bin/env python3\r\nx\r\n", "#!/usr/bin/env python3\nx\n"),
        ("#!/Users/me/bin/python\nx", "#!/usr/bin/env python3\nx"),
        ("x", "#!/usr/bin/env python3\nx"),
        ("#!/bin/sh\nx", "#!/bin/sh\nx"),
    ],
)
def test_the_first_line_is_mended(handed, ran):
    assert runnable({"a.py": handed}, {"a.py": "#!/usr/bin/env python3\n"})[0] == {"a.py": ran}


def test_a_linked_script_with_no_markers_is_still_blanked(source):
    Path("wc/scripts/map.py").write_text("#!/usr/bin/env python3\nsecret = 1\n")
    notebook = json.loads(source.read_bytes())
    notebook["cells"][0]["source"] = "Write [the mapper](scripts/map.py)."
    write(source, notebook)
    for number, path in enumerate([source, source.parent]):
        from_source(read_source(path), path).visible().copy_files(Path(str(number)))
        assert "secret" not in Path(f"{number}/scripts/map.py").read_text()


def test_faults_in_a_source(source):
    with pytest.raises(InputError, match="would be lost"):
        release(source, source.with_name("copy.ipynb"))
    notebook = json.loads(source.read_bytes())
    notebook["cells"].append(graded("code", "own", "assert subprocess.run('x')", points=1))
    [warning] = unconfined_runs(from_source(read_source(write(source, notebook)), source))
    assert "own" in warning and "hidden/" in warning
    notebook["cells"].append(graded("markdown", "why", "So.", solution=True, points=1))
    with pytest.raises(InputError, match="only their scripts"):
        from_source(read_source(write(source, notebook)), source)
    shutil.rmtree("wc/scripts")
    with pytest.raises(InputError, match="Put your solutions there"):
        read_source(source)


def test_copied_scripts_and_leaked_solutions_are_listed_and_blanks_are_not(source):
    solved = read_source(source)
    assignment = from_source(solved, source)
    blanks = assignment.scripts
    renamed = {n: t.replace("totals", "t").replace("line", "row") for n, t in RIGHT.items()}
    work = {f"blank{n}": blanks for n in range(20)} | {"ada": RIGHT, "bo": renamed}
    work |= {f"honest{n}": {"map.py": blanks["map.py"] + f"print({n})"} for n in range(20)}
    work["cy"] = solved.scripts
    own = {student: written_by_student(scripts, blanks) for student, scripts in work.items()}
    signs = find_signs(assignment, own, written_by_student(solved.scripts, blanks))
    assert [pair.students for pair in signs.pairs] == [("ada", "bo")]
    assert list(signs.leaks) == ["cy"]
