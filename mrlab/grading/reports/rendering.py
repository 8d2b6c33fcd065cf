"""A notebook's Markdown and outputs, as HTML that runs nothing and fetches nothing."""

import base64
import json
import mimetypes
import re
from collections.abc import Callable, Sequence
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin

from mrlab.display import clip
from mrlab.grading.notebooks.notebook import Json, writable
from mrlab.grading.notebooks.results import OwnCell

PLOTLY = "application/vnd.plotly.v1+json"
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_LONGEST_TEXT, _LONGEST_MATHS, _LONGEST_OUTPUT, _MOST_OUTPUTS = 100_000, 4000, 20_000, 50

_MATHML = """math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts
    mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"""
_MATHML_ATTRIBUTES = """accent accentunder columnspan depth display displaystyle form height
    largeop linethickness lspace mathvariant maxsize minsize movablelimits rspace scriptlevel
    stretchy style symmetric width"""
_HTML = """a b blockquote br caption center code dd del details div dl dt em font h1 h2 h3 h4 h5 h6
    hr i img kbd li mark ol p pre s small span strong sub summary sup table tbody td tfoot th thead
    tr u ul"""
_TAGS = {*_HTML.split(), *_MATHML.split()}
_cleaner = nh3.Cleaner(
    tags=_TAGS,
    attributes={
        **{tag: set(_MATHML_ATTRIBUTES.split()) for tag in _MATHML.split()},
        **{tag: {"colspan", "rowspan", "style"} for tag in ("td", "th")},
        "a": {"href"},
        "img": {"src", "alt", "width"},
        "ol": {"start"},
    },
    filter_style_properties={"text-align", "justify-items", "padding-left", "padding-right"},
    url_schemes={"http", "https", "data", "attachment", "file"},
    attribute_filter=lambda tag, name, value: (
        None if name == "href" and not value.startswith(("http://", "https://")) else value
    ),
    set_tag_attribute_values={"a": {"target": "_blank"}},
)
_latex = LatexToMathML(macros={"mbox": r"\text{#1}"})


def cells_html(cells: list[OwnCell], *, folder: Path | None = None, live: bool = False) -> Markup:
    """An answer. Only the instructor's text may show images from a `folder`.

    A `live` page has a script that draws plotly's figures.
    """
    parts: list[str] = []
    for cell in cells:
        if cell.kind == "markdown":
            parts.append(markdown_html(cell.text, cell.attachments, folder))
        else:
            parts.append(_pre(cell.text, _LONGEST_TEXT))
        parts += [_outputs(cell.outputs, live)]
        if cell.error:
            parts += [_label("When the grader ran this cell:"), _pre(cell.error, _LONGEST_OUTPUT)]
        if cell.saved:
            parts += [_label("Saved in the file, and not from the grader's run:")]
            parts += [_outputs(cell.saved, live)]
    return Markup("".join(parts))


def markdown_html(
    text: str, attachments: dict[str, Json] | None = None, folder: Path | None = None
) -> Markup:
    def find_image(source: str) -> str:
        if source.startswith("attachment:"):
            return _image((attachments or {}).get(source.removeprefix("attachment:"), {}))
        return _image_file(folder, source) if folder else ""

    html = _clean(_markdown.render(writable(text[:_LONGEST_TEXT])), find_image)
    return Markup(f'<div class="markdown">{html}</div>{_cut(len(text) > _LONGEST_TEXT)}')


def _clean(html: str, find_image: Callable[[str], str] = lambda source: "") -> str:
    """Sanitised HTML, in which each image is either inside the page or named as missing."""

    def placed(tag: re.Match[str]) -> str:
        attributes = dict(re.findall(r'(\w+)="([^"]*)"', tag[0]))
        source = unescape(attributes.pop("src", ""))
        inline = re.fullmatch(r"data:([\w/+]+);base64,(.*)", source, re.DOTALL)
        if found := _image({inline[1]: inline[2]}) if inline else find_image(unquote(source)):
            rest = "".join(f' {name}="{value}"' for name, value in attributes.items())
            return f'<img src="{found}"{rest}>'
        name = escape(clip(source, 80))
        return f'<span class="wait">[An image that is not in the notebook: {name}]</span>'

    # In the sanitiser's output, each attribute is in double quotes and holds none.
    return re.sub(r'<img(?: \w+="[^"]*")*>', placed, _cleaner.clean(html))


def _image(bundle: Json) -> str:
    """The bundle's image as a data: address, or "". An SVG image shown so runs no script."""
    for kind in _IMAGES:
        if data := _text(bundle.get(kind)).strip():
            if data.startswith("<"):
                data = base64.b64encode(data.encode()).decode()
            if re.fullmatch(r"[A-Za-z0-9+/]+=*", data := "".join(data.split())):
                return f"data:{kind};base64,{data}"
    return ""


def _image_file(folder: Path, name: str) -> str:
    path, kind = folder / name, mimetypes.guess_type(name)[0]
    try:
        return _image({kind: base64.b64encode(path.read_bytes()).decode()}) if kind else ""
    except (OSError, ValueError):
        return ""


def _outputs(bundles: list[Json], live: bool) -> str:
    shown = "".join(filter(None, (_output(bundle, live) for bundle in bundles[:_MOST_OUTPUTS])))
    return shown and f'<div class="outputs">{shown}{_cut(len(bundles) > _MOST_OUTPUTS)}</div>'


def _output(bundle: Json, live: bool) -> str:
    """The richest form of an output that can be shown."""
    if image := _image(bundle):
        return f'<img src="{image}" alt="The output of the cell">'
    if live and PLOTLY in bundle:
        return f'<div class="plotly" data-figure="{escape(json.dumps(bundle[PLOTLY]))}"></div>'
    html = _clean(_text(bundle.get("text/html")))
    if "<img" in html or nh3.clean(html, tags=set()).strip():  # or it was only a script
        return f'<div class="markdown">{html}</div>'
    if text := _text(bundle.get("text/markdown") or bundle.get("text/latex")):
        return markdown_html(text)
    if text := _text(bundle.get("text/plain")):
        return _pre(re.sub(r"\x1b\[[0-9;]*m", "", text), _LONGEST_OUTPUT)
    return _label("An interactive figure.") if PLOTLY in bundle else ""


def _text(data: object) -> str:
    """A notebook holds text whole, or as a list of lines."""
    lines = data if isinstance(data, list) else [data]
    return writable("".join(line for line in lines if isinstance(line, str)))


def _pre(text: str, most: int) -> str:
    return f"<pre>{escape(text[:most])}</pre>{_cut(len(text) > most)}"


def _label(words: str) -> str:
    return f'<p class="wait small">{words}</p>'


def _cut(too_long: bool) -> str:
    return _label("The rest is too long to show. It is in the notebook.") if too_long else ""


def _maths(renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """MathML, which browsers draw themselves; or the TeX as typed, if it cannot be read."""
    tex, alone = tokens[index].content, tokens[index].type != "math_inline"
    try:
        if len(tex) <= _LONGEST_MATHS:
            # Outside an environment, MathML would join the lines and so change the meaning.
            lines = rf"\begin{{gathered}}{tex}\end{{gathered}}" if r"\\" in tex else tex
            whole = tex if r"\begin" in tex else lines
            return _latex.convert_with_local_state(whole, displaystyle=alone)
    except LatexError:
        pass
    return f"<code>${escape(tex)}$</code>"


def _typed_html(renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    """HTML within Markdown. What only looks like a tag, such as <key, value>, stays as text."""
    html = re.sub(r"<!--(?:(?!<!--).)*?-->", "", tokens[index].content, flags=re.DOTALL)
    return re.sub(
        r"<(?=/?([^\s/<>]*))", lambda tag: "<" if tag[1].lower() in _TAGS else "&lt;", html
    )


_markdown = (
    MarkdownIt("commonmark")
    .enable(["table", "strikethrough"])
    .use(dollarmath_plugin, double_inline=True, allow_labels=False, allow_blank_lines=True)
    .use(texmath_plugin, delimiters="brackets")
    .use(amsmath_plugin)
)
_markdown.validateLink = lambda url: True  # type: ignore[method-assign]  # the sanitiser decides
for _kind in ("math_inline", "math_inline_double", "math_block", "math_block_eqno", "amsmath"):
    _markdown.add_render_rule(_kind, _maths)
for _kind in ("html_inline", "html_block"):
    _markdown.add_render_rule(_kind, _typed_html)
