"""A folder laid out as Gradescope's /autograder is."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.assignments.handing_in import filled_in, solutions, source_of
from tests.grading.helpers import mrlab, write


class Container:
    def __init__(self, root, source, *options):
        self.root = root
        built = mrlab("gradescope", source, "-o", root / "autograder.zip", *options)
        assert built.returncode == 0, built.stderr
        self.printed = built.stdout
        with zipfile.ZipFile(root / "autograder.zip") as archive:
            archive.extractall(root / "source")
        self.script = Path(shutil.copy(root / "source/run_autograder", root))
        self.script.chmod(0o755)
        (root / "submission").mkdir()

    def hand_in(self, notebook):
        write(self.root / "submission/any name.ipynb", notebook)
        write(self.root / "submission_metadata.json", {"users": [{"email": "ada@example.edu"}]})

    def run(self, variables):
        subprocess.run([self.script], env=variables, cwd=self.root, check=True)
        return self.results()

    def results(self):
        return json.loads((self.root / "results/results.json").read_bytes())


def solution_from_the_zip_alone(name, root, *, compiled=True):
    """The results for an assignment's solution, where the only mrlab is what setup.sh installs."""
    container = Container(root, source_of(name))
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "VIRTUAL_ENV"))}
    variables["PATH"] = f"{sys.base_prefix}/bin:/usr/bin:/bin"  # the Python under our own venv
    variables["UV_COMPILE_BYTECODE"] = str(int(compiled))
    subprocess.run(["bash", root / "source/setup.sh"], env=variables, cwd=root, check=True)
    shutil.rmtree(root / "source/package")
    container.hand_in(filled_in(name, solutions(name), "ada"))
    return container.run({"PATH": "/usr/bin:/bin", "PYTHON": "false"})
