"""Joins the ES modules in static/ into the one script that anywidget or a saved page needs.

There is no build step: the files are put end to end. So the top-level names in a view's modules
must all differ, and the only forms are `import { a, b } from "./other.js";` and a leading `export`.
"""

import base64
import gzip
import json
import re
from html import escape
from itertools import chain
from pathlib import Path
from string import Template

from mrlab.drawing import palette
from mrlab.drawing.svg import Svg, tag

STATIC = Path(__file__).with_name("static")

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+)\.js";', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def script(view: str) -> str:
    """An anywidget module that draws `view`."""
    return _modules(view) + "export default asWidget(render);\n"


def stylesheet(view: str) -> str:
    """The palette, mrlab.css, and the stylesheet of each of the view's modules that has one."""
    colours = "".join(f"--mr-{name}: {colour}; " for name, colour in palette.EITHER.items())
    names = [name for name in ["mrlab", *_needed(view)] if (STATIC / f"{name}.css").exists()]
    return f".mrlab {{ {colours}}}\n" + "".join(_read(f"{name}.css") for name in names)


def still_styles(view: str) -> Svg:
    """The rules after the last comment in a view's stylesheet, made to stand alone, and small."""
    rules = _read(f"{view}.css").rpartition("*/")[2]
    rules = re.sub(rf"\.{view} (?!{{)", "", rules)
    values = palette.LIGHT | {"mono": "Menlo,Consolas,monospace"}
    rules = re.sub(r"var\(--mr-(\w+)\)", lambda found: values[found[1]], rules)
    return tag("style", "", re.sub(r"\s*([{};,])\s*", r"\1", rules.replace(": ", ":")).strip())


def page(view: str, title: str, scene: object, still: str) -> str:
    """A web page that draws `view` from `scene`, and asks for no other file."""
    return Template(_read("page.html")).substitute(
        title=escape(title),
        stylesheet=stylesheet(view),
        still=still,
        # With no "<" left, a key such as "</script>" cannot end the element that holds it.
        state=json.dumps({"_scene": scene}, separators=(",", ":")).replace("<", "\\u003c"),
        script=_modules(view),
    )


def output(view: str, state: object, still: str) -> str:
    """A cell's output that carries all that it needs, and so still plays when its kernel is gone.

    Where scripts are not run, as in a notebook that is not trusted, only `still` is seen.
    """
    show = "export const show = (state, el) => asOutput(render, state, el);\n"
    parts = {"script": _modules(view) + show, "stylesheet": stylesheet(view), "state": state}
    packed = gzip.compress(json.dumps(parts, separators=(",", ":")).encode(), 6, mtime=0)
    return Template(_read("output.html")).substitute(
        still=still, packed=base64.b64encode(packed).decode()
    )


def _needed(module: str) -> list[str]:
    """A module, after all those that it imports."""
    imported = _IMPORT.findall(_read(f"{module}.js"))
    return list(dict.fromkeys([*chain.from_iterable(map(_needed, imported)), module]))


def _modules(view: str) -> str:
    sources = (_read(f"{name}.js") for name in dict.fromkeys(_needed("mount") + _needed(view)))
    return _EXPORT.sub("", _IMPORT.sub("", "".join(sources)))


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
