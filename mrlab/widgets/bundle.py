"""Joins the ES modules in static/ into the one script that anywidget or a saved page needs.

There is no build step. In return the modules keep to two forms, each at the start of a line:
`import { a, b } from "./other.js";` and `export function`, `export class` or `export const`.
"""

import json
import re
from html import escape
from pathlib import Path
from string import Template
from typing import Any

STATIC = Path(__file__).with_name("static")

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+)\.js";', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:function|class|const) (\w+))", re.MULTILINE)


def script(view: str) -> str:
    """An anywidget module that draws `view`."""
    return _modules(view) + "export default { render };\n"


def stylesheet(view: str) -> str:
    own = STATIC / f"{view}.css"
    return _read("mrlab.css") + (_read(own.name) if own.exists() else "")


def page(view: str, title: str, state: dict[str, Any], still: str) -> str:
    """A web page that draws `view` from `state`, and asks for no other file."""
    return Template(_read("page.html")).substitute(
        title=escape(title),
        stylesheet=stylesheet(view),
        still=still,
        # With no "<" left, a key such as "</script>" cannot end the element that holds it.
        state=json.dumps(state, separators=(",", ":")).replace("<", "\\u003c"),
        script=_modules(view),
    )


def _modules(view: str) -> str:
    wrapped: dict[str, str] = {}

    def add(name: str) -> None:
        if name in wrapped:
            return
        source = _read(f"{name}.js")
        for _, needed in _IMPORT.findall(source):
            add(needed)
        exports = ", ".join(exported for _, exported in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];', source))
        wrapped[name] = f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'

    add("mount")
    add(view)
    render = f'const render = modules["mount"].mount(modules["{view}"].render);\n'
    return "const modules = {};\n" + "".join(wrapped.values()) + render


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
