"""Fills in the templates. Each page is one file that needs no network."""

import secrets
import statistics
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from mrlab.display import plural
from mrlab.grading.reports.rendering import cells_html, markdown_html
from mrlab.grading.sheets import number

_TEMPLATES = Path(__file__).parent / "templates"


@cache
def _static(name: str) -> Markup:
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))


_pages = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_TEMPLATES),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.filters |= {"number": number, "plural": plural, "cells": cells_html}
_pages.filters |= {"mean": statistics.fmean, "median": statistics.median, "getitem": dict.get}
_pages.filters["markdown"] = markdown_html
_pages.globals["static"] = _static


def render(template: str, **values: object) -> str:
    # Only a script that carries the nonce may run, and no student can know it beforehand.
    return _pages.get_template(template).render(nonce=secrets.token_hex(16), **values)
