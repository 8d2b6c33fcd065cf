"""Which of the files beside a source go along with it, to the students and the grader."""

import html
import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from mrlab.errors import InputError

_NOT_CONTENT = {".ipynb_checkpoints", "__pycache__", ".DS_Store"}
_LINK = re.compile(
    r"""\]\(\s*(?:<([^>\n]+)>|((?:[^\s()]|\([^\s()]*\))+))"""  # ![text](target)
    r"""|^[ ]{0,3}\[[^\]\n]+\]:[ ]*(?:<([^>\n]+)>|(\S+))"""  # [label]: target
    r"""|\b(?i:src|href)\s*=\s*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s>"']+))""",
    re.MULTILINE,
)
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
# What a file holds if it is not for students, by the ending of its name.
_SIGNS = {
    ".ipynb": [b'"grade_id"'],
    ".zip": [b"run_autograder", b".ipynb"],
    ".json": [b'"mrlab-grading"', b'"mrlab-result"'],
}
_REGIONS = [b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS", b"BEGIN MARK SCHEME"]
_SECRET_NAME = re.compile(
    r"(?i)(?<![a-z])(hidden|sol(n|ution)|answer|secret|private|rubric)s?(?![a-z])"
)
_PACKED = (".pdf", ".docx", ".odt", ".pptx", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".pyc")
_LARGEST_TO_SEARCH = 50 * 2**20


def files_in(folder: Path, subfolder: str) -> list[Path]:
    """The files under `subfolder`, relative to `folder`."""
    found = (path.relative_to(folder) for path in (folder / subfolder).rglob("*") if path.is_file())
    return [path for path in found if _NOT_CONTENT.isdisjoint(path.parts)]


def links(texts: Iterable[str]) -> set[str]:
    """The relative paths that Markdown or HTML shows or links to."""
    targets = (match[match.lastindex or 0] for text in texts for match in _LINK.finditer(text))
    local = (target for target in targets if not re.match(r"[A-Za-z][\w+.-]*:|[/#]", target))
    paths = (unquote(re.sub("[?#].*", "", html.unescape(target))) for target in local)
    return {Path(os.path.normpath(path)).as_posix() for path in paths}


def linked_files(folder: Path, released: Iterable[str]) -> list[str]:
    """What goes with a lone notebook: the files that the students' copy shows or links to."""
    return sorted(
        name
        for name in links(released)
        if _may_go(name) and not name.endswith(".ipynb") and os.path.isfile(folder / name)
    )


def other_files(folder: Path, source: Iterable[str], released: list[str]) -> list[str]:
    """What goes with a folder of notebooks: all the rest, as in nbgrader.

    A picture that only a solution or a mark scheme shows is a part of that, and stays behind.
    """
    secret = {name for name in links(source) - links(released) if is_picture(name)}
    return [name for name in _all_the_rest(folder) if name not in secret]


def kept_back(folder: Path, released: Iterable[str]) -> list[str]:
    """Files that may hold solutions, by their name or kind, unless `released` names them."""
    text = unquote("\n".join(released))

    def is_doubtful(name: str) -> bool:
        parts = name.split("/")
        if any(_SECRET_NAME.search(part) and not _is_named(part, text) for part in parts):
            return True
        return name.lower().endswith(_PACKED) and not any(_is_named(part, text) for part in parts)

    return list(filter(is_doubtful, _all_the_rest(folder)))


def _all_the_rest(folder: Path) -> list[str]:
    names = (path.as_posix() for path in files_in(folder, "."))
    return sorted(n for n in names if _may_go(n) and not re.fullmatch(r"[^/]*\.ipynb", n))


def _is_named(name: str, text: str) -> bool:
    """Whether `text` opens, imports or links to a file or folder."""
    imported = rf"(import|from) {re.escape(name.removesuffix('.py'))}\b"
    return bool(re.search(rf"""["'/(<`]{re.escape(name)}\b|{imported}""", text))


def named_files(folder: Path, texts: Iterable[str]) -> list[str]:
    """What a notebook of unknown origin may need: whatever lies beside it that it names."""
    text = "\n".join(texts)
    names = []
    for path in folder.iterdir():
        if _may_go(path.name) and _is_named(path.name, text):
            names += files_in(folder, path.name) if path.is_dir() else [Path(path.name)]
    return sorted(name.as_posix() for name in names)


def is_picture(name: str) -> bool:
    return name.lower().endswith(_PICTURES)


def _may_go(name: str) -> bool:
    """files/ and hidden/ have rules of their own, and a name with a dot may be .git or .env."""
    parts = PurePosixPath(name).parts
    return bool(parts) and parts[0] not in ("files", "hidden") and "/." not in f"/{name}"


def refuse_secrets(folder: Path, names: Iterable[str]) -> None:
    for path in (folder / name for name in names):
        with path.open("rb") as file:
            content = file.read(_LARGEST_TO_SEARCH)
        if any(sign in content for sign in _REGIONS + _SIGNS.get(path.suffix, [])):
            raise InputError(
                f"{path} holds solutions, tests, answers or grades, and the students would get "
                f"it. Move it out of {folder}."
            )
