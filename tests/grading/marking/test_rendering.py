"""What a written answer turns into."""

import random
import re
from html import unescape
from html.parser import HTMLParser

import pytest
from nbformat import v4

from mrlab.grading.notebooks.notebook import parse_notebook, read_notebook
from mrlab.grading.notebooks.results import OwnCell
from mrlab.grading.reports import marking
from mrlab.grading.reports.rendering import cells_html, markdown_html
from mrlab.grading.scoring.releasing import blank_copy
from tests.grading.helpers import answered, cell_of, graded, write_source
from tests.grading.marking.classroom import PIXEL, Classroom

UNSAFE = [
    "<script>alert(1)</script>",
    '<img src=x onerror="alert(1)">',
    "[a](javascript:alert(1))",
    '<a href="data:text/html,x">a</a>',
    "![](https://example.org/track.png)",
    '<img alt=">" src="file:///etc/x.png">',
    '<img src="data:image/png;base64,AAAA&quot; onload=&quot;x">',
    '<div style="position:fixed" id="points" class="plotly">',
    '<td style="background:url(x);position:fixed">',
    "<style>body{display:none}</style>",
    "<svg onload=alert(1)><iframe src=x>",
    "<math><mtext><table><mglyph><style><!--</style><img src=x onerror=alert(1)>",
    r"$\text{<img src=x onerror=alert(1)>}$",
    r"$\href{javascript:alert(1)}{a}$",
    "</div></section></pre>",
    "\ud800",
    *["\n\n", "$", "`", "<", '"', "<!--", "<table><tr>"],
]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**sum** and `count`", "<strong>sum</strong> and <code>count</code>"),
        ("|a|b|\n|-|-|\n|1|2|", "<td>1</td>"),
        ("so $a_1 * b_1 * c$ holds", "<math><msub><mi>a</mi><mn>1</mn></msub>"),
        ("$$\\frac{s}{n}$$", '<math display="block"><mfrac>'),
        ("It is\n$$\nx^2\n$$\nthen", "<msup>"),
        ("\\begin{align}\na &= b \\\\\nc &= d\n\\end{align}", "<mtable"),
        ("$$a = 1 \\\\ b = 2$$", "</mtr><mtr>"),
        ("\\(x^2\\) and", "<msup>"),
        ("$\\nosuch{x}$", "<code>$\\nosuch{x}$</code>"),
        ("![plot](attachment:my%20plot.png)", f'<img src="data:image/png;base64,{PIXEL}"'),
        ('<img src="attachment:my plot.png" width=90>', f'{PIXEL}" width="90">'),
        (f"![](data:image/png;base64,{PIXEL})", f'<img src="data:image/png;base64,{PIXEL}"'),
        ("![](plot.png)", "not in the notebook: plot.png"),
    ],
)
def test_markdown(text, html):
    assert html in markdown_html(
        text, {"my plot.png": {"image/png": [PIXEL[:9] + "\n", PIXEL[9:]]}}
    )


@pytest.mark.parametrize(
    "text", ["It emits <word> and <key, value> if a<b", "<state>\nthen a count"]
)
def test_what_looks_like_a_tag_stays_in_view(text):
    assert text in unescape(re.sub("<.*?>", "", markdown_html(text)))


@pytest.mark.parametrize(
    ("output", "html"),
    [
        ({"image/png": PIXEL, "text/plain": "<Figure>"}, PIXEL),
        ({"image/svg+xml": ["<svg>", "</svg>"]}, "data:image/svg+xml;base64,PHN2Zz48L3N2Zz4="),
        ({"text/html": "<style>a{}</style><table><tr><td>7</td></tr></table>"}, "<td>7</td>"),
        ({"text/html": "<script>draw()</script>", "text/plain": "Widget()"}, "<pre>Widget()"),
        ({"text/latex": "$x^2$"}, "<msup>"),
        ({"text/plain": "\x1b[31m<b>"}, "<pre>&lt;b&gt;</pre>"),
        ({"image/png": 5, "text/html": None, "text/plain": "x" * 10**6}, "too long to show"),
    ],
)
def test_outputs(output, html):
    assert html in cells_html([OwnCell("code", "show()", outputs=[output])])


class Inspector(HTMLParser):
    depth = 0

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "style", "svg", "iframe", "mglyph", "section")
        self.depth += tag == "div"
        for name, value in attributes:
            assert not name.startswith("on") and name != "id" and value != "plotly"
            assert name != "src" or re.fullmatch(r"data:image/[\w+]+;base64,[\w+/=]+", value)
            assert name != "href" or value.startswith("http")
            assert name != "style" or not re.search("url|position", value)

    def handle_endtag(self, tag):
        self.depth -= tag == "div"
        assert self.depth >= 0


def test_nothing_can_run_fetch_or_leave_its_box():
    chance = random.Random(0)
    for text in [*UNSAFE, *("".join(chance.choices(UNSAFE, k=5)) for _ in range(500))]:
        cell = OwnCell("markdown", text, outputs=[{"text/html": text}, {"image/png": text}])
        inspector = Inspector()
        inspector.feed(cells_html([cell]))
        assert inspector.depth == 0


def test_a_plot_below_a_blank_answer_waits_for_its_mark(room, homework):
    plot = v4.new_output("display_data", {"image/png": PIXEL})
    cells = [*homework.blank["cells"], v4.new_code_cell("draw()", outputs=[plot])]
    room.hand_in("ada", homework.blank | {"cells": cells})
    assert room.marks() == {"ada": None} and PIXEL in room.page("written.html")


def test_a_student_cannot_show_the_instructors_images(room, homework):
    (figure := room.folder / "solution.png").write_bytes(b"the answer")
    room.hand_in("ada", answered(homework.blank, why=f"![]({figure.as_posix()})"))
    room.grade()
    assert "dGhlIGFuc3dlcg" not in room.page("written.html") + room.page("feedback/ada.html")
    assert "dGhlIGFuc3dlcg" in markdown_html("![](solution.png)", folder=room.folder)


def test_images_that_would_make_the_page_too_large_go_beside_it(room, homework, monkeypatch):
    monkeypatch.setattr(marking, "_ROOM_FOR_IMAGES", 1.5 * len(PIXEL))
    notebook = answered(homework.blank, why="![](attachment:a.png)")
    cell_of(notebook, "why")["attachments"] = {"a.png": {"image/png": PIXEL}}
    for name in ("ada", "alan"):
        room.hand_in(name, notebook)
    room.grade()
    [image] = (room.out / "written-images").iterdir()
    assert image.read_bytes().startswith(b"\x89PNG")
    assert [room.page("written.html").count(text) for text in (PIXEL, image.name)] == [1, 1]


@pytest.mark.parametrize("place", ["above", "own", "task"])
def test_a_picture_pasted_into_a_question_is_shown_and_handed_out(tmp_path, place):
    asked = "Explain ![](attachment:my%20plot.png)"
    solution = "\n=== BEGIN {0} ===\n![](attachment:right.png)\n=== END {0} ==="
    cells = {
        "above": [
            v4.new_markdown_cell(asked),
            graded("markdown", "why", "So.", solution=True, points=1),
        ],
        "own": [
            graded("markdown", "why", asked + solution.format("SOLUTION"), solution=True, points=1)
        ],
        "task": [
            graded(
                "markdown",
                "why",
                asked + solution.format("MARK SCHEME"),
                points=1,
                grade=False,
                task=True,
            )
        ],
    }[place]
    pictures = {"my plot.png": PIXEL, "right.png": "c2VjcmV0"}
    cells[0]["attachments"] = {name: {"image/png": data} for name, data in pictures.items()}
    source = write_source(tmp_path, cells)
    room = Classroom.of(source, tmp_path)
    room.grade()
    [prompt] = re.findall(r'"prompt": "(?:[^"\\]|\\.)*"', room.page("written.html"))
    for shown in (prompt, blank_copy(room.assignment, read_notebook(source)).decode()):
        assert shown.count(PIXEL) == 1 and "c2VjcmV0" not in shown


@pytest.mark.parametrize(
    ("place", "kind", "waiting"),
    [
        (2, "markdown", {"why"}),  # above the question
        (3, "markdown", {"why"}),  # above the answer's cell
        (2, "edit", {"why"}),  # typed into the question
        (5, "edit", {"why", "task"}),  # typed into a heading between the two
        (8, "markdown", {"task"}),  # below an untouched placeholder
        (8, "code", {"task"}),
        (9, "markdown", {"task"}),
        (0, "markdown", {"why", "task"}),  # far from both
        (0, "code", set()),
    ],
)
def test_work_that_is_not_in_its_place_is_shown_to_a_marker(tmp_path, place, kind, waiting):
    cells = [
        v4.new_markdown_cell("# Title"),
        graded("code", "q", "assert f", points=1),
        v4.new_markdown_cell("Why?"),
        graded("markdown", "why", "Because.", solution=True, points=1),
        v4.new_markdown_cell("Well done."),
        v4.new_markdown_cell("## Part 2"),
        graded("markdown", "task", "Try it.", points=1, grade=False, task=True),
        v4.new_code_cell("# your code here"),
        v4.new_markdown_cell("The end"),
    ]
    room = Classroom.of(source := write_source(tmp_path, cells), tmp_path)
    blank = parse_notebook(blank_copy(room.assignment, read_notebook(source)), "it")
    theirs = [cell.json for cell in blank.cells]
    if kind == "edit":
        theirs[place]["source"].append("\n\nMY_WORK")
    else:
        theirs.insert(place, {"cell_type": kind, "source": "MY_WORK"})
    room.hand_in("ada", {"cells": theirs})
    assert set(room.grade()["ada"].unmarked) >= waiting
    assert ("MY_WORK" in room.page("written.html")) == bool(waiting)
