"""The lessons as static web pages, in which pictures play and predictions can be answered.

Each lesson is run, since a stored lesson has only still pictures. The homework is left out.
"""

import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import nbformat
import plotly.io
import plotly.offline
from bs4 import BeautifulSoup
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter
from traitlets.config import Config

from mrlab.course.copies import update
from mrlab.errors import InputError, MrlabError
from mrlab.grading.reports.rendering import PLOTLY
from mrlab.grading.saving import save

LONGEST_CELL = 600  # seconds
_OURS = b'<meta name="generator" content="mrlab">'
_templates = Environment(loader=PackageLoader("mrlab.course"), autoescape=True)


@dataclass(frozen=True)
class Binder:
    repository: str  # OWNER/REPO
    ref: str

    def link(self, notebook: str) -> str:
        where = f"{self.repository}/{quote(self.ref, safe='')}"
        return f"https://mybinder.org/v2/gh/{where}?labpath={quote(notebook, safe='')}"


@dataclass(frozen=True)
class LessonPage:
    notebook: str  # its file's name
    title: str

    @property
    def name(self) -> str:
        return self.notebook.removesuffix(".ipynb") + ".html"


def write_site(
    folder: Path, lessons: Path, numbers: list[int] | None, binder: Binder | None
) -> Iterator[LessonPage]:
    """Write the lessons with these numbers, or all. Each is yielded just before it is run."""
    pages = [_page_of(path) for path in _chosen(lessons, numbers)]
    _refuse_to_replace(folder, ["index.html", *(page.name for page in pages)])
    save(folder / ".nojekyll", "")  # GitHub Pages then serves the files as they are
    save(folder / "mrlab-plotly.js", plotly.offline.get_plotlyjs())
    common = {"pages": pages, "binder": binder}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        update(Path(scratch), lessons)  # a student's copy, since lessons write files
        for place, page in enumerate(pages):
            yield page
            body = _with_site_links(_as_html(_run(Path(scratch, page.notebook))), pages, binder)
            html = _templates.get_template("lesson.html").render(
                common, page=page, place=place, body=Markup(body), highlighting=_highlighting()
            )
            save(folder / page.name, html)
    save(folder / "index.html", _templates.get_template("index.html").render(common))


def _chosen(lessons: Path, numbers: list[int] | None) -> list[Path]:
    paths = sorted(lessons.glob("[0-9][0-9]-*.ipynb"))
    known = [int(path.name[:2]) for path in paths]
    if unknown := set(numbers or []) - set(known):
        raise InputError(f"There is no lesson {min(unknown)}. Choose from 0 to {max(known)}.")
    return [path for path in paths if not numbers or int(path.name[:2]) in numbers]


def _page_of(path: Path) -> LessonPage:
    heading = re.match(r"# (.*)", nbformat.read(path, 4).cells[0].source)
    return LessonPage(path.name, heading[1] if heading else path.stem)


def _refuse_to_replace(folder: Path, names: list[str]) -> None:
    for path in (folder / name for name in names):
        if path.is_file() and _OURS not in path.read_bytes():
            raise InputError(
                f"{path} is not a page that mrlab wrote, and it would be lost. "
                "Give -o a folder of its own."
            )


def _run(path: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, 4)
    client = NotebookClient(
        notebook,
        timeout=LONGEST_CELL,
        store_widget_state=False,
        coalesce_streams=True,
        # Without this, each kernel prints a warning that others could listen to it.
        config=Config({"KernelManager": {"transport_encryption": "auto"}}),
    )
    # JupyterLab sets this variable. A widget that sees it puts its whole story in the output.
    environment = os.environ | {"JPY_SESSION_NAME": path.name}
    try:
        return client.execute(cwd=path.parent, env=environment)
    except CellExecutionError as error:
        raise MrlabError(
            f"{path.name} stopped with {error.ename}: {error.evalue}\n"
            "Run it in JupyterLab to see where, and fix it. Or leave it out with --lessons."
        ) from None


def _as_html(notebook: nbformat.NotebookNode) -> str:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            _prepare(cell)
    # nbconvert's other templates fetch scripts from other servers.
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    return exporter.from_notebook_node(notebook)[0]


def _prepare(cell: nbformat.NotebookNode) -> None:
    if cell.metadata.get("jupyter", {}).get("source_hidden"):  # it would give an answer away
        cell.source = ""
    # A job's progress bar leaves an empty output behind.
    cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
    for data in (output.get("data", {}) for output in cell.outputs):
        if PLOTLY in data:
            data["text/html"] = plotly.io.to_html(
                data[PLOTLY], {"displayModeBar": False}, include_plotlyjs=False, full_html=False
            )


def _with_site_links(html: str, pages: list[LessonPage], binder: Binder | None) -> str:
    """A link to a notebook leads to its page. With no page it leads to Binder, or is only text."""
    names = {page.notebook: page.name for page in pages}
    soup = BeautifulSoup(html, "html.parser")
    for link in soup.select('a[href$=".ipynb"]:not([href*="//"])'):
        notebook = str(link["href"])
        if notebook in names:
            link["href"] = quote(names[notebook])
        elif binder:
            link["href"] = binder.link(notebook)
        else:
            link.unwrap()
    return str(soup)


def _highlighting() -> Markup:
    return Markup(HtmlFormatter(style="xcode").get_style_defs(".highlight"))
