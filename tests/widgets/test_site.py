"""`mrlab site`, read in a browser. MRLAB_WHOLE_SITE=1 tries every lesson, not only the first."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from mrlab.bundled import bundled
from mrlab.cli import main
from mrlab.course.site import write_site
from mrlab.errors import MrlabError
from tests.widgets.browser import AXE, seek, watch

pytestmark = [pytest.mark.xdist_group("browser"), pytest.mark.timeout(900)]

LESSONS = sorted(bundled("lessons").glob("*.ipynb"))[: None if os.getenv("MRLAB_WHOLE_SITE") else 1]
BINDER = "https://mybinder.org/v2/gh/a-school/course/term%2F1?labpath="


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server") / "course"
    options = ["--repository", "https://github.com/a-school/course.git", "--ref", "term/1"]
    numbers = map(str, range(len(LESSONS)))
    assert main(["site", "-o", str(folder), *options, "--lessons", *numbers]) == 0
    return folder


@pytest.fixture
def visit(chromium, site):
    """Opens a page from a subfolder of a server, as on GitHub Pages."""
    handler = partial(SimpleHTTPRequestHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        home = f"http://127.0.0.1:{server.server_port}/course/"
        page = chromium.new_page(viewport={"width": 1280, "height": 720})
        problems = watch(page, home)
        yield lambda name: page.goto(home + name) and page
        page.close()
        server.shutdown()
    assert problems == []


def lessons_of(tmp_path, *code):
    cells = [nbformat.v4.new_markdown_cell("# <One> & all\n\n[homework](homework/1.ipynb)")]
    cells += map(nbformat.v4.new_code_cell, code)
    (folder := tmp_path / "lessons").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "01-one.ipynb")
    return folder


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_pictures_play_and_questions_are_judged_with_no_kernel(visit, lesson):
    stored = nbformat.read(lesson, 4)
    shown = [out.get("data", {}) for cell in stored.cells for out in cell.get("outputs", [])]
    page = visit(f"{lesson.stem}.html")
    expect(page.locator(".mrlab")).to_have_count(page.locator(".mrlab-output").count())
    plots = sum("application/vnd.plotly.v1+json" in data for data in shown)
    expect(page.locator(".js-plotly-plot")).to_have_count(plots)
    assert page.locator("img.mrlab-still").count() == 0

    for player in page.locator(".mrlab:has(.mr-player)").all():
        seek(player, 0)
        first = player.locator(".mr-caption").inner_text()
        seek(player, "end")
        expect(player.locator(".mr-caption")).not_to_have_text(first)

    stills = [d["text/html"] for d in shown if d.get("text/plain", "").startswith("Predict:")]
    answers = [BeautifulSoup(still, "html.parser").select_one("details b").text for still in stills]
    for question, answer in zip(page.locator(".predict").all(), answers, strict=True):
        assert_judges(question, answer)
    assert "Run this cell" not in page.inner_text("main").replace("Run this cell, ", "")

    page.add_script_tag(content=AXE.read_text(encoding="utf-8"))
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] == []


def assert_judges(question, answer):
    def verdict():
        question.get_by_role("button", name="Check").click()
        headline = question.locator(".headline").inner_text()
        question.get_by_role("button", name="Ask again").click()
        assert headline.endswith(answer)
        return headline.startswith("✓ Right")

    labels = question.locator(".choices label").all()
    if not labels:
        for guess in [answer.upper(), "no idea"]:
            question.get_by_label("Your prediction").fill(guess)
            assert verdict() == (guess != "no idea")
    several = question.get_by_role("checkbox").count()
    for label in labels:
        label.click()
        assert verdict() == (label.locator("span").inner_text() == answer)
    if several:
        for label in labels:
            label.locator("input").set_checked(label.inner_text().strip() in answer.split(", "))
        assert verdict()


def test_each_link_leads_to_a_page_or_to_binder_and_no_homework_is_there(site):
    pages = [f"{lesson.stem}.html" for lesson in LESSONS]
    assert sorted(os.listdir(site)) == [".nojekyll", *pages, "index.html", "mrlab-plotly.js"]
    for path in site.glob("*.html"):
        text = path.read_text(encoding="utf-8")
        links = [a["href"] for a in BeautifulSoup(text, "html.parser").select("a")]
        opened = [unquote(link.removeprefix(BINDER)) for link in links if "mybinder" in link]
        assert all((site / link).is_file() for link in links if "//" not in link)
        assert all((bundled("lessons") / name).is_file() for name in opened)
        assert opened[0] == (LESSONS[0].name if path.stem == "index" else f"{path.stem}.ipynb")
        assert "BEGIN SOLUTION" not in text
        assert str(bundled("lessons").parent) not in text


def test_with_no_repository_a_link_to_homework_is_only_text(tmp_path, capfd):
    list(write_site(tmp_path / "site", lessons_of(tmp_path), None, None))
    assert "WARNING" not in capfd.readouterr().err
    page = BeautifulSoup((tmp_path / "site" / "01-one.html").read_bytes(), "html.parser")
    assert {a["href"] for a in page.select("a")} == {"index.html"}
    assert "homework" in page.main.text
    assert page.title.text == "<One> & all"


def test_a_lesson_that_fails_is_named(tmp_path):
    with pytest.raises(MrlabError, match=r"01-one\.ipynb stopped with ZeroDivisionError"):
        list(write_site(tmp_path / "site", lessons_of(tmp_path, "1 / 0"), None, None))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "index.html is not a page that mrlab wrote"),
        (["--lessons", "99"], "There is no lesson 99"),
        (["--repository", "https://example.org/a/b"], "is not a repository on GitHub"),
        (["--ref", "v1"], "Add --repository"),
    ],
)
def test_a_refusal_comes_before_anything_is_written(tmp_path, capsys, options, words):
    (tmp_path / "index.html").write_text("My own page")
    assert main(["site", "-o", str(tmp_path), *options]) == 1
    assert words in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["My own page"]
