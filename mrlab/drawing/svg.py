"""The SVG writer. All text reaches a picture through `tag`, so users' words stay text."""

import base64
import re
import unicodedata
from html import escape

from mrlab.drawing.palette import DARKENED, LIGHT

_NARROWEST_IMAGE = 845
_CHARACTER_WIDTH = 0.61  # of the font size, in a monospaced font; others are narrower on average


class Svg(str):
    """Markup that is already escaped."""


def tag(name: str, classes: str, *content: str, **attributes: object) -> Svg:
    """One element. `stroke_width=2` is `stroke-width="2"`, and an attribute of None is left out."""
    pairs = "".join(
        f' {key.replace("_", "-")}="{escape(_written(value))}"'
        for key, value in {"class": classes or None, **attributes}.items()
        if value is not None
    )
    inner = "".join(p if isinstance(p, Svg) else escape(_written(p), quote=False) for p in content)
    return Svg(f"<{name}{pairs}>{inner}</{name}>" if inner else f"<{name}{pairs}/>")


def _written(value: object) -> str:
    words = f"{round(value, 1):g}" if isinstance(value, float) else str(value)
    # XML has no way to write a control character.
    return words if words.isprintable() else "".join(c if c.isprintable() else " " for c in words)


def document(width: float, height: float, *content: str, border: int = 0, classes: str = "") -> Svg:
    """A picture that stands alone, and is dark if the page around it is."""
    width, height = width + 2 * border, height + 2 * border
    return tag(
        "svg",
        classes,
        tag("style", "", f"@media(prefers-color-scheme:dark){{:root{{{DARKENED}}}}}"),
        tag("rect", "", x=-border, y=-border, width=width, height=height, style="fill:#fff"),
        *content,
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"{-border} {-border} {_written(width)} {_written(height)}",
        fill=LIGHT["ink"],
        style="font:13px system-ui,sans-serif",
    )


def image(picture: str, description: str) -> str:
    """HTML that shows a document as an image, because notebook viewers strip inline SVG."""
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture.encode()).decode()}"
    # Any narrower, its letters would be too small to read, so the output scrolls instead.
    widths = [float(width) for width in re.findall(r'^<svg[^>]* width="([\d.]+)"', picture)]
    least = min([_NARROWEST_IMAGE, *(width * 0.96 for width in widths)])
    style = f"max-width:100%;min-width:{least:.0f}px"
    return tag("img", "mrlab-still", alt=description, style=style, src=source)


def text_width(text: str, size: float) -> float:
    columns = sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
    return columns * size * _CHARACTER_WIDTH


def fit(text: str, width: float, size: float) -> str:
    """`text`, cut with an ellipsis if it would be wider than `width`."""
    if text_width(text, size) <= width:
        return text
    while text and text_width(text + "…", size) > width:
        text = text[:-1]
    return text + "…"
