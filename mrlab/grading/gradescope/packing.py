"""Builds Gradescope's zip: this very mrlab as a package, and the assignment without solutions."""

import io
import json
import sys
import zipfile
from dataclasses import asdict, replace
from importlib.metadata import requires
from pathlib import Path

from mrlab import __version__
from mrlab.bundled import bundled
from mrlab.grading.gradescope.autograder import GradescopeSettings
from mrlab.grading.saving import save
from mrlab.grading.scoring.releasing import Proof

TIMEOUTS = (10, 20, 30, 40)  # minutes: Gradescope's default is the first, and it allows no more
_SLOWNESS = 5  # of a student's answer on half a shared core, beside the solution on this machine
_PACKAGE = Path(__file__).parents[2]
_SCRIPTS = Path(__file__).parent
_PROJECT = """[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "mrlab"
version = "{version}"
dependencies = {needs}
scripts = {{ mrlab = "mrlab.cli:main" }}
"""


def is_time_enough(proof: Proof, settings: GradescopeSettings) -> bool:
    """Whether a right answer is sure of time for each test, even if all the others hang."""
    slowest = max((mark.outcome.seconds for mark in proof.solved.marks.values()), default=0)
    needed = min(_SLOWNESS * slowest, proof.full.limits.timeout)
    return settings.deadline(proof.full).for_each_test >= needed


def pack(proof: Proof, settings: GradescopeSettings, output: Path) -> None:
    content, folder = io.BytesIO(), proof.full.folder
    # Mark schemes are not needed there. A code cell keeps its own, since it must run as it is.
    cells = [c if c.kind == "code" else replace(c, text=c.released) for c in proof.full.cells]
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in ("setup.sh", "run_autograder"):
            script = zipfile.ZipInfo(name)
            script.create_system, script.external_attr = 3, 0o100755 << 16  # runnable on Unix
            archive.writestr(script, (_SCRIPTS / name).read_text())
        own = folder / "requirements.txt"
        archive.writestr("requirements.txt", own.read_bytes() if own.is_file() else "")
        archive.writestr("python-version", f"{sys.version_info.major}.{sys.version_info.minor}")
        archive.writestr("settings.json", json.dumps(asdict(settings)))
        archive.writestr("full.json", json.dumps(replace(proof.full, cells=cells).to_json()))
        archive.writestr("visible.json", json.dumps(proof.visible.to_json()))
        for file in proof.full.files():
            archive.write(folder / file, f"assignment/{file.as_posix()}")
        _add_mrlab(archive)
    save(output, content.getvalue())


def _add_mrlab(archive: zipfile.ZipFile) -> None:
    needs = [line for line in requires("mrlab") or [] if "extra ==" not in line]
    project = _PROJECT.format(version=__version__, needs=json.dumps(needs))
    archive.writestr("package/pyproject.toml", project)
    for folder, name in [(_PACKAGE, "mrlab"), (bundled("datasets"), "mrlab/_bundled/datasets")]:
        for file in sorted(folder.rglob("*")):
            inner = file.relative_to(folder)
            if file.is_file() and {"__pycache__", "_bundled"}.isdisjoint(inner.parts):
                archive.write(file, f"package/{name}/{inner.as_posix()}")
