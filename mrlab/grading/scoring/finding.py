"""Finds the notebook that this kernel belongs to. A kernel is never told of a new name."""

import json
import os
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.notebooks.notebook import read_notebook, section


def this_notebook() -> Path:
    from_vs_code = getattr(sys.modules["__main__"], "__vsc_ipynb_file__", "")
    at_start = os.environ.get("JPY_SESSION_NAME", "")
    for name in (_ask_server(), from_vs_code, at_start):
        for path in (Path(name), Path(Path(name).name)):
            if path.suffix == ".ipynb" and path.is_file():
                return path
    signs = {path: _signs(path, Path(at_start).stem) for path in Path().glob("*.ipynb")}
    likeliest = [path for path in signs if signs[path] == max(signs.values())]
    if len(likeliest) != 1:
        raise InputError('Cannot tell which notebook this is. Name it: validate("homework.ipynb").')
    return likeliest[0]


def _ask_server() -> str:
    """The notebook's path today, from the Jupyter server that started this kernel; or nothing."""
    if not (parent := os.environ.get("JPY_PARENT_PID")):
        return ""
    with suppress(OSError, ValueError, LookupError, TypeError, RuntimeError):
        from ipykernel import get_connection_file
        from jupyter_core.paths import jupyter_runtime_dir

        server = json.loads(Path(jupyter_runtime_dir(), f"jpserver-{parent}.json").read_bytes())
        request = urllib.request.Request(
            f"{server['url']}api/sessions", headers={"Authorization": f"token {server['token']}"}
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=5) as reply:
            sessions = json.load(reply)
        for session in sessions:
            is_ours = Path(get_connection_file()).stem == f"kernel-{session['kernel']['id']}"
            if is_ours and session["type"] == "notebook":
                return str(Path(server["root_dir"], session["path"]))
    return ""


def _signs(path: Path, first_name: str) -> tuple[int, bool]:
    """How many of its cells this kernel has run, and whether it was released as `first_name`."""
    try:
        notebook = read_notebook(path)
    except InputError:
        return -1, False
    history = {str(code).strip() for code in getattr(sys.modules["__main__"], "In", [])} - {""}
    ran = history & {cell.text.strip() for cell in notebook.cells}
    record = section(notebook.metadata, "mrlab")
    names = {record.get("name")}
    with suppress(LookupError, TypeError):
        names.add(record["cells"][0]["notebook"])
    return len(ran), first_name in names
