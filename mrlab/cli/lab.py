"""`mrlab lab`: copy the lessons to a folder, and open them in JupyterLab."""

import argparse
import shutil
from pathlib import Path

from mrlab.bundled import bundled
from mrlab.display import plural
from mrlab.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        default="mrlab-lessons",
        help="where your copies live (default: %(default)s)",
    )
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.add_argument("--no-browser", action="store_true", help="only print the link to open")
    parser.add_argument(
        "--port", type=int, help="JupyterLab's port (default: 8888, or the next free)"
    )


def main(args: argparse.Namespace) -> None:
    folder = Path(args.folder).expanduser().absolute()
    copied, kept = copy_lessons(folder)
    left = f", and left your own {plural(kept, 'file')} alone" if kept else ""
    print(f"Copied {plural(copied, 'file')} to {folder}{left}.", flush=True)
    if args.copy_only:
        return
    from jupyterlab.labapp import main as jupyter_lab

    first = min(bundled("lessons").glob("*.ipynb")).name
    options = [
        "--ip=127.0.0.1",
        "--allow-root",  # containers often have no other user
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{first}",
    ]
    if args.no_browser:
        options.append("--no-browser")
    if args.port is not None:
        options.append(f"--port={args.port}")
    jupyter_lab(options)


def copy_lessons(folder: Path) -> tuple[int, int]:
    """Copy what is missing. A file that is there already may hold a student's work."""
    lessons, copied, kept = bundled("lessons"), 0, 0
    for source in sorted(lessons.rglob("*")):
        parts = source.relative_to(lessons).parts
        if source.is_dir() or any(part.startswith((".", "__")) for part in parts):
            continue
        target = folder.joinpath(*parts)
        if target.exists() or target.is_symlink():
            kept += 1
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
        except OSError as error:
            raise InputError(
                f"The lessons cannot be copied to {folder}: {error.strerror}. Name another folder."
            ) from None
        copied += 1
    return copied, kept
