"""`mrlab lab`: copy the lessons to a folder or update them, and open them in JupyterLab."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from mrlab.bundled import bundled
from mrlab.course import progress
from mrlab.course.copies import EARLIER, Changes, update
from mrlab.display import plural

FOLDER = "mrlab-lessons"
_UNLISTED = ["exercises", "__pycache__"]  # the checks and their solutions
# This part of JupyterLab opens with a question about its newsletter.
_NEWS = "@jupyterlab/apputils-extension:announcements"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        default=FOLDER,
        help="where your copies live (default: %(default)s)",
    )
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.add_argument("--no-browser", action="store_true", help="only print the link to open")
    parser.add_argument(
        "--port", type=int, help="JupyterLab's port (default: 8888, or the next free)"
    )


def main(args: argparse.Namespace) -> None:
    folder = Path(args.folder).expanduser().absolute()
    print(*_account(update(folder, bundled("lessons")), folder), sep="\n", flush=True)
    if args.copy_only:
        return
    from jupyterlab.labapp import LabApp

    so_far = progress(folder)
    if any(so_far.passed.values()):
        print(f"\n{so_far}\n", flush=True)
    options = [
        "--ip=127.0.0.1",
        "--allow-root",  # containers often have no other user
        f"--ServerApp.root_dir={folder}",
        f"--LabApp.default_url=/lab/tree/{quote(so_far.next or '')}",
        *(f"--ContentsManager.hide_globs={name}" for name in _UNLISTED),
    ]
    if args.no_browser:
        options.append("--no-browser")
    if args.port is not None:
        options.append(f"--port={args.port}")
    server = LabApp.initialize_server(options)
    server.web_app.settings["page_config_hook"] = _without_news
    server.start()


def _without_news(handler: object, page: dict[str, list[str]]) -> dict[str, list[str]]:
    return page | {"disabledExtensions": [*page.get("disabledExtensions", []), _NEWS]}


def _account(changes: Changes, folder: Path) -> Iterator[str]:
    if changes.copied:
        yield f"Copied {plural(len(changes.copied), 'file')} to {folder}."
    else:
        yield f"Your lessons are in {folder}."
    if changes.updated:
        yield f"Updated {plural(len(changes.updated), 'file')} that you had not changed."
    if changes.set_aside:
        yield f"The notebooks among them that you had run are also saved in {folder / EARLIER}."
    if changes.kept:
        yield f"Kept {plural(len(changes.kept), 'file')} that you have changed."
    for name, new in changes.new_copies.items():
        yield f"  The new version of {name} is {new}."
