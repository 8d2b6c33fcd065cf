"""Compiles Python's modules ahead, since a confined kernel cannot save what it compiles.

pip has done that already, but uv has not, and nothing has for a checkout of mrlab. Without it,
every kernel and worker would spend seconds on the same work.
"""

import compileall
import os
import subprocess
import sys
from importlib.util import cache_from_source, find_spec
from pathlib import Path

# A module of each large package that notebooks use. If it is compiled, so is all that it imports.
_SAMPLES = [
    "distributed.worker",
    "ipykernel.kernelapp",
    "networkx.exception",
    "pandas.core.api",
    "plotly.basedatatypes",
]


def precompile() -> None:
    compileall.compile_dir(Path(__file__).parents[2], quiet=2)
    if missing := [name for name in _SAMPLES if not _is_compiled(name)]:
        variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        command = [sys.executable, "-P", "-c", f"import {', '.join(missing)}"]
        subprocess.run(command, env=variables, capture_output=True)


def _is_compiled(name: str) -> bool:
    package, _, module = name.partition(".")
    spec = find_spec(package)  # which does not import it
    if not spec or not spec.origin:
        return True
    source = Path(spec.origin).parent / f"{module.replace('.', '/')}.py"
    return os.path.exists(cache_from_source(str(source)))
