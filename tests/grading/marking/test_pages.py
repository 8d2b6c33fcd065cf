"""written.html and copying.html in a real browser, which may ask for nothing from outside."""

import json

import pytest
from nbformat import v4
from playwright.sync_api import expect, sync_playwright

from mrlab.grading.reports.rendering import PLOTLY
from tests.grading.helpers import (
    answered,
    cell_of,
    graded,
    mrlab,
    read_rows,
    source_cells,
    write,
    write_source,
)
from tests.grading.marking.classroom import HEADER, PIXEL
from tests.grading.marking.test_copying import ORIGINAL, RENAMED
from tests.widgets.browser import launch_chromium, watch

pytestmark = pytest.mark.xdist_group("marking")


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


class Marker:
    """Someone with a browser of their own."""

    def __init__(self, chromium, folder):
        self.page, self.folder = chromium.new_context().new_page(), folder
        self.problems = watch(self.page, folder.as_uri())

    def open(self, name="grades/written.html"):
        self.page.goto((self.folder / name).as_uri())
        return self

    def type(self, keys):
        """A line break is the Enter key."""
        self.page.keyboard.type(keys)
        return self

    def turn_to(self, student):
        self.page.get_by_title(student, exact=True).click()
        return self

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)
        return self

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.keyboard.press("Control+s")
        download.value.save_as(self.folder / name)
        return self.folder / name


@pytest.fixture
def marker(chromium, tmp_path):
    markers = []

    def new(page="grades/written.html"):
        markers.append(Marker(chromium, tmp_path))
        return markers[-1].open(page)

    yield new
    for one in markers:
        one.page.context.close()
        assert one.problems == []


def test_remarks_from_the_keyboard_change_everyone_who_has_them(three, marker):
    three.grade()
    ann = marker().sees("#model", "Sums can be merged").sees("#answer", "Answer number 0")
    ann.type("rNo count\n-10\n").sees("#total", "30 / 40")
    ann.type('\n35acSee "lesson 4", é\n').sees("#student", "grace").type("12,5")
    ann.page.get_by_label("Its points").fill("-4")
    ann.page.get_by_label("Remark", exact=True).fill("=No count sent")
    ann.open().sees("#progress", "3 of 3 marked, not yet downloaded").sees("#remarks", "\u00d72")
    assert three.marks(ann.download("m.csv")) == {"ada": 36, "alan": 31, "grace": 12.5}
    assert '"\'=No count sent"' in (three.folder / "m.csv").read_text("utf-8")
    feedback = marker("grades/feedback/alan.html")
    feedback.sees("table", '=No count sent (-4) See "lesson 4", é')

    # Another marker gets the remark with the page, and changes it for all.
    bob = marker()
    bob.page.get_by_label("Its points").fill("-1")
    files = three.folder / "m.csv", bob.download("bob.csv")
    assert three.marks(*files) == {"ada": 39, "alan": 34, "grace": 12.5} and not three.warned
    ann.open().turn_to("ada").sees("#total", "39 / 40")


def test_remarks_can_count_up_from_zero(three, marker):
    three.grade()
    ann = marker()
    ann.page.select_option("#start", "zero")
    ann.type("rSum\n25\nrCount\n20\n").sees("#working", "45, which counts as 40").type("\nb")
    assert three.marks(ann.download("m.csv")) == {"ada": 40, "alan": 20, "grace": None}


def test_points_that_make_no_sense_are_not_kept(three, marker):
    three.grade()
    ann = marker().type("45\n").sees("#student", "ada").sees("#working", "from 0 to 40")
    ann.open().sees("#progress", "0 of 3")


def test_two_markers_clash_and_one_settles_it(three, marker):
    three.grade()
    ann, bob = marker().type("30\n20\n"), marker().type("25\n\n10")
    files = [ann.download("ann.csv"), bob.download("bob.csv")]
    assert three.marks(*files) == {"ada": None, "alan": 20, "grace": 10}
    # A download before it is settled keeps both sides.
    assert three.grade(marker().download("both.csv"))["ada"].status == "marks clash"
    ann.open().type("n").sees("#choices", "Markers disagree")
    ann.page.get_by_role("button", name="25 points").click()
    ann.turn_to("grace").type("11")
    assert three.marks(ann.download("ann.csv"), files[1]) == {"ada": 25, "alan": 20, "grace": 11}
    assert not three.warned
    bob.open().turn_to("grace").sees("#total", "11 / 40")


def test_work_survives_a_regrade_but_not_a_new_answer(three, marker, homework):
    three.grade()
    ann = marker().type("30c'- a  b\n20\n")
    first = ann.download("first.csv")
    ann.turn_to("ada").type("31")
    three.hand_in("alan", answered(homework.blank, why="Something else."))
    three.grade(first)
    ann.open().sees("#total", "31 / 40").type("n").sees("#choices", "an earlier answer")
    ann.page.get_by_role("button", name="20 points").click()
    assert three.marks(first, ann.download("m.csv")) == {"ada": 31, "alan": 20, "grace": None}


def test_marks_of_the_first_release_go_on(three, marker):
    old = three.file("old.csv", "student,question,points,reason", "ada,why,30,Good", "alan,why,9,")
    deduction = three.file("less.csv", HEADER, "ada,why,-5,,Long")
    three.grade(old, deduction)
    ann = marker()
    ann.page.evaluate(
        """localStorage.setItem(JSON.stringify([location.pathname, "grace", "why"]),
            JSON.stringify({basis: "", typed: ["7", "Typed last week"]}))"""
    )
    ann.open().page.get_by_role("button", name="Typed last week").click()
    ann.turn_to("ada").sees("#total", "30 / 40").sees("#working", "less.csv, line 2 makes it 25")
    new = ann.turn_to("alan").type("10").download("m.csv")
    for files in [(new, deduction), (old, deduction, new), (new, old, deduction)]:
        assert three.marks(*files) == {"ada": 25, "alan": 10, "grace": 7} and not three.warned


def test_names_are_hidden_on_request(three, marker, homework):
    three.hand_in("edsger", homework.blank)
    three.grade()
    ann = marker().sees("#blank", "edsger").type("h").open()
    for _ in range(3):
        shown = ann.page.inner_html("main") + ann.page.inner_html("#strip")
        assert not [name for name in three.results if name in shown]
        ann.type(ann.page.inner_text("#answer")[-2] + "\n")
    assert three.marks(ann.download("m.csv")) == {"ada": 0, "alan": 1, "grace": 2, "edsger": 0}


def test_two_tabs_lose_nothing(three, marker):
    three.grade()
    ann = marker()
    other = ann.page.context.new_page()
    other.goto(ann.page.url)
    other.keyboard.type("\n20")
    ann.sees("#progress", "1 of 3").type("30")
    assert three.marks(ann.download("m.csv")) == {"ada": 30, "alan": 20, "grace": None}


def test_pairs_are_side_by_side(three, marker, homework):
    for name, code in [("<b>one", ORIGINAL), ("two", f"{RENAMED}\n# </pre><script>")]:
        three.hand_in(name, answered(homework.blank, count=code))
    three.grade()
    page = marker("grades/copying.html").sees(".pair", "<b>one and two").page
    left, right = page.locator(".pair pre").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert right.locator("mark").count() == 14 and "</pre><script>" in right.inner_text()


def test_a_real_run_shows_maths_images_and_plots(tmp_path, marker):
    """And the model answers reach nothing that students get."""
    draw = f"display({{'image/png': '{PIXEL}'}}, raw=True)"
    figure = {PLOTLY: {"data": [{"type": "bar", "y": [1, 2, 3]}]}}
    cells = [
        *source_cells()[-2:],
        graded("code", "plot", "print('MODEL', 'OUTPUT')  # SECRET", solution=True, points=5),
        graded(
            "markdown",
            "task",
            "Time it.\n=== BEGIN MARK SCHEME ===\nSECRET scheme\n=== END MARK SCHEME ===",
            points=5,
            task=True,
            grade=False,
        ),
    ]
    source = write_source(tmp_path / "source", cells)
    assert mrlab("release", source, "-o", tmp_path / "hw1.ipynb").returncode == 0
    notebook = json.loads((tmp_path / "hw1.ipynb").read_bytes())
    cell_of(notebook, "why").update(
        source="**So** $\\frac{s}{n}$ ![](attachment:a.png) ![](http://127.0.0.1:9/b.png)",
        attachments={"a.png": {"image/png": PIXEL}},
    )
    forged = v4.new_output("stream", text="forged")
    cell_of(notebook, "plot").update(
        source=f"{draw}\ndisplay({figure}, raw=True)", outputs=[forged]
    )
    notebook["cells"].append(
        v4.new_code_cell("1 / 0", outputs=[v4.new_output("stream", text="3 s")])
    )
    write(tmp_path / "in/ada/ps1/hw1.ipynb", notebook)
    (tmp_path / "in/ada/ps1/timestamp.txt").write_text("2026-10-06 09:00:00.000000 UTC")
    run = mrlab("grade", source, tmp_path / "in", "-o", tmp_path / "grades")
    assert run.returncode == 0, run.stderr

    ann = marker().sees("#answer strong", "So").sees("#prompt", "Why does the combiner")
    top, bottom = (part.bounding_box() for part in ann.page.locator("#answer mfrac > *").all())
    assert top["y"] < bottom["y"]
    expect(ann.page.locator("#answer img")).to_have_js_property("naturalWidth", 8)
    ann.type("30q").sees("#model", "MODEL OUTPUT")
    expect(ann.page.locator("#answer img")).to_have_js_property("naturalWidth", 8)
    expect(ann.page.locator("#answer .bars .point")).to_have_count(3)
    assert "forged" not in ann.page.inner_text("#answer")
    ann.type("4q").sees("#model", "SECRET scheme").sees("#answer", "ZeroDivisionError")
    ann.sees("#answer", "not from the grader's run:3 s").type("1")

    marks = ann.download("marks.csv")
    late = ["--due", "2026-10-05 17:00 Europe/London", "--per-day", "10%"]
    mrlab("grade", source, tmp_path / "in", "-o", tmp_path / "grades", "--adjust", marks, *late)
    assert read_rows(tmp_path / "grades/grades.csv")[0]["score"] == "31.5"
    for path in (tmp_path / "grades/feedback/ada.html", tmp_path / "hw1.ipynb", marks):
        text = path.read_text("utf-8")
        assert not [secret for secret in ("SECRET", "MODEL", "Sums can") if secret in text]
    expect(marker("grades/feedback/ada.html").page.locator("img")).to_have_count(2)
