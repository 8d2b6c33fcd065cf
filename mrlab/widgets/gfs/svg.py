"""What the two halves of the GFS picture share. All text reaches the page through `tag`."""

import re
from functools import lru_cache
from html import escape

from mrlab.widgets import still

WIDTH = 860
LETTER = 6.9  # the mean width of a letter of ordinary text, erring on the wide side


class Svg(str):
    """Markup that is already escaped."""


def tag(name: str, classes: str, *content: str, **attributes: object) -> Svg:
    attributes = {"class": classes, **attributes} if classes else attributes
    pairs = "".join(f' {key.replace("_", "-")}="{_escaped(v)}"' for key, v in attributes.items())
    inner = "".join(part if isinstance(part, Svg) else _escaped(part) for part in content)
    return Svg(f"<{name}{pairs}>{inner}</{name}>" if inner else f"<{name}{pairs}/>")


def _escaped(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 1):g}"
    words = str(value)
    if not words.isprintable():  # XML has no way to write a control character
        words = "".join(c if c.isprintable() else " " for c in words)
    return escape(words)


@lru_cache(maxsize=2048)  # most of the picture is the same from moment to moment
def text(classes: str, words: str, x: float, y: float) -> Svg:
    return tag("text", classes, words, x=x, y=y) if words else Svg()


@lru_cache(maxsize=2048)
def box(classes: str, x: float, y: float, width: float, height: float, radius: int = 4) -> Svg:
    return tag("rect", classes, x=x, y=y, width=width, height=height, rx=radius)


def lowered(y: float, *content: str) -> Svg:
    return tag("g", "", *content, transform=f"translate(0 {y:g})")


def first_to_fit(width: float, *wordings: str, letter: float = LETTER) -> str:
    return next((words for words in wordings if len(words) * letter <= width), "")


def document(height: float, *content: str) -> str:
    """A picture that stands alone, in the light theme, without the tooltips that it cannot show."""
    drawing = re.sub(r'<title>[^<]*</title>| data-\w+="[^"]*"', "", "".join(content))
    return tag(
        "svg",
        "gfs",
        Svg(f"<style>{still.styles('gfs')}</style>{drawing}"),
        xmlns="http://www.w3.org/2000/svg",
        width=WIDTH + 20,
        viewBox=f"-10 -10 {WIDTH + 20} {height + 10}",
        style=f"background:{still.PAPER};font-family:system-ui,sans-serif",
    )
