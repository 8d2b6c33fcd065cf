"""The shapes that the two halves of the GFS picture share."""

import re
from functools import lru_cache

from mrlab.drawing import svg
from mrlab.drawing.svg import Svg, tag
from mrlab.widgets import bundle

WIDTH, NARROW = 860, 500  # it is drawn at both, and the page shows the one that fits
LETTER = 6.9  # the mean width of a letter of ordinary text, erring on the wide side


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
    styles = bundle.still_styles("gfs")
    return svg.document(WIDTH, height - 10, styles, Svg(drawing), border=10, classes="gfs")
