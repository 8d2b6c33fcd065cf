"""`mrlab new`: start an assignment from a small one that works."""

import argparse
import shlex
from pathlib import Path

from mrlab.errors import InputError
from mrlab.grading.notebooks.starter import starter_files
from mrlab.grading.notebooks.starter_scripts import starter_scripts
from mrlab.grading.saving import save


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=Path, help="the folder to make, such as hw1")
    parser.add_argument(
        "--scripts", action="store_true", help="students hand in Streaming scripts, not a notebook"
    )


def main(args: argparse.Namespace) -> None:
    folder = args.name.with_suffix("") if args.name.suffix == ".ipynb" else args.name
    name = folder.resolve().name
    texts = starter_scripts(name) if args.scripts else starter_files(name)
    files = {folder / path: text for path, text in texts.items()}
    for path in files:
        if path.exists():
            raise InputError(f"{path} is there already, and would be lost. Choose another name.")
    for path, text in files.items():
        save(path, text)
    source, copy = folder / f"{name}.ipynb", folder.parent / "handout" / f"{name}.ipynb"
    print(f"Wrote {source}, with files/ for the students and hidden/ for the grader.")
    if args.scripts:
        print(f"Your solutions are in {folder / 'scripts'}. Students get them with blanks.")
    print("Change it in JupyterLab. Then make the students' copy, and grade what comes back:\n")
    print(f"    {shlex.join(['mrlab', 'release', str(source), '-o', str(copy)])}")
    print(f"    {shlex.join(['mrlab', 'grade', str(source), 'submissions', '-o', 'grades'])}")
