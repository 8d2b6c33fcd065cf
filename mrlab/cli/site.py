"""`mrlab site`: write the lessons as web pages that need no kernel."""

import argparse
import re
from pathlib import Path

from mrlab.bundled import bundled
from mrlab.course.site import Binder, write_site
from mrlab.errors import InputError

_ON_GITHUB = re.compile(
    r"(?:(?:https?://|git@)?(?:www\.)?github\.com[/:])?([\w-]+/[\w.-]+?)(?:\.git)?/?"
)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="the folder to write")
    add("--repository", metavar="OWNER/REPO", help="your copy on GitHub, for links to Binder")
    add("--ref", help="the tag or branch that Binder opens (default: HEAD)")
    add("--lessons", metavar="N", type=int, nargs="+", help="only these, by number")


def main(args: argparse.Namespace) -> None:
    folder, binder = args.output.expanduser(), _binder(args.repository, args.ref)
    for page in write_site(folder, bundled("lessons"), args.lessons, binder):
        print(f"Running {page.title}", flush=True)
    print(f"Open {folder / 'index.html'} in a browser, or put the folder on any web server.")


def _binder(repository: str | None, ref: str | None) -> Binder | None:
    if repository is None:
        if ref:
            raise InputError("--ref is for links to Binder. Add --repository OWNER/REPO.")
        return None
    found = _ON_GITHUB.fullmatch(repository.strip())
    if not found:
        raise InputError(
            f"{repository!r} is not a repository on GitHub. "
            "Give it as OWNER/REPO, or as https://github.com/OWNER/REPO."
        )
    return Binder(found[1], ref or "HEAD")
