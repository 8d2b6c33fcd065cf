"""Finds each student's file in a folder or a zip. Nothing here writes to either."""

import re
import unicodedata
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from mrlab.errors import InputError
from mrlab.grading.notebook import LARGEST, Unreadable, writable

_CANVAS = re.compile(
    r"(?P<name>.+?)_(?P<late>LATE_)?(?P<id>\d+)_(?P<number>\d+)_.+?(?:-(?P<attempt>\d+))?"
)
# Browsers add an ending of their own to a notebook that they save.
_NOTEBOOK = re.compile(r"\.ipynb(\.json|\.txt)?$", re.IGNORECASE)
_HANDED_IN_BY_MISTAKE = {".py", ".pdf", ".html", ".docx", ".zip"}


@dataclass(frozen=True)
class File:
    path: PurePosixPath  # within the folder or zip
    modified: tuple[float, ...]
    read: Callable[[], bytes]

    @property
    def is_notebook(self) -> bool:
        return _NOTEBOOK.search(self.path.name) is not None

    @property
    def stem(self) -> str:
        return _NOTEBOOK.sub("", self.path.name) if self.is_notebook else self.path.stem


@dataclass(frozen=True)
class Submission:
    student: str
    file: File
    canvas_id: str = ""
    late: bool = False
    order: tuple[float, ...] = ()  # of a student's files, the greatest counts
    others: list[str] = field(default_factory=list)  # those that do not


def find_submissions(
    place: Path, *, leave_out: list[Path], assignment_file: str
) -> tuple[list[Submission], list[str]]:
    """One submission for each student, and the names of files that seem to be nobody's."""
    files = [file for file in _files(place, leave_out) if not _is_litter(file.path)]
    folders = _student_folders([file for file in files if file.is_notebook], assignment_file)
    by_student, ignored = defaultdict(list), []
    for file in files:
        found = _identify(file, folders)
        if file.is_notebook or found.canvas_id or file.path.suffix.lower() in _HANDED_IN_BY_MISTAKE:
            by_student[found.student, found.canvas_id].append(found)
        else:
            ignored.append(str(file.path))
    if not by_student:
        raise InputError(f"There are no notebooks in {place}. Check that it is the right place.")
    namesakes = Counter(student for student, _ in by_student)
    submissions = []
    for (student, canvas_id), theirs in sorted(by_student.items()):
        *others, latest = sorted(theirs, key=lambda s: (s.file.is_notebook, s.order))
        name = f"{student}_{canvas_id}" if namesakes[student] > 1 and canvas_id else student
        passed_over = [str(other.file.path) for other in others if other.file.is_notebook]
        submissions.append(replace(latest, student=name, others=passed_over))
    return submissions, ignored


def notebooks_in(folder: Path) -> list[File]:
    return [file for file in _files(folder, []) if file.is_notebook and not _is_litter(file.path)]


def _identify(file: File, folders: set[PurePosixPath]) -> Submission:
    if canvas := _CANVAS.fullmatch(file.stem):
        # Canvas numbers uploads as they come. The times in its zip are those of the download.
        order = (int(canvas["number"]), int(canvas["attempt"] or 0), *file.modified)
        return Submission(canvas["name"], file, canvas["id"], bool(canvas["late"]), order)
    folder = next((parent for parent in file.path.parents if parent in folders), None)
    return Submission(folder.name if folder else file.stem, file, order=file.modified)


def _student_folders(notebooks: list[File], assignment_file: str) -> set[PurePosixPath]:
    """The folders that name a student, as in ada/hw1.ipynb and alan/hw1.ipynb."""
    paths = [file.path for file in notebooks]
    root = PurePosixPath()
    while len(tops := {root / path.relative_to(root).parts[0] for path in paths}) == 1:
        if (root := tops.pop()) in paths:
            return set()
    stems = defaultdict(set)
    for file in notebooks:
        if file.path.parent != root:
            stems[root / file.path.relative_to(root).parts[0]].add(file.stem)
    # Folders such as late/ or monday/ hold several students' files, under their own names.
    shared = Counter(stem for held in stems.values() for stem in held)
    if shared[assignment_file] > 1:
        return set(stems)
    alone = all(len(held) == 1 for held in stems.values())
    in_root = any(path.parent == root for path in paths)
    sorting = any(re.search(r"(?i)\b(late|resub\w*|on.?time)\b", f.name) for f in stems)
    repeated = max(shared.values(), default=0) > 1
    return set(stems) if alone and repeated and not in_root and not sorting else set()


def _is_litter(path: PurePosixPath) -> bool:
    return any(part.startswith((".", "__MACOSX", "__pycache__", "~$")) for part in path.parts)


def _files(place: Path, leave_out: list[Path]) -> Iterator[File]:
    if place.is_dir():
        skipped = [path.resolve() for path in leave_out]
        for path in sorted(place.rglob("*")):
            if path.is_file() and not any(map(path.resolve().is_relative_to, skipped)):
                yield _on_disk(path, path.relative_to(place).as_posix())
    elif not place.is_file():
        raise InputError(f"There is no folder or zip called {place}. Check the path.")
    elif _NOTEBOOK.search(place.name):
        yield _on_disk(place, place.name)
    else:
        try:
            with zipfile.ZipFile(place) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
        except (zipfile.BadZipFile, OSError):
            raise InputError(
                f"{place} is not a folder or a whole zip. Download it again, or unpack it."
            ) from None
        for member in members:
            yield File(
                _path(_member_name(member)), member.date_time, partial(_unzip, place, member)
            )


def _on_disk(path: Path, name: str) -> File:
    def read() -> bytes:
        try:
            with path.open("rb") as file:
                return file.read(LARGEST + 1)
        except OSError as error:
            raise Unreadable(
                "damaged file", f"The file cannot be read: {error.strerror}."
            ) from None

    return File(_path(name), (path.stat().st_mtime,), read)


def _unzip(place: Path, member: zipfile.ZipInfo) -> bytes:
    try:
        with zipfile.ZipFile(place) as archive, archive.open(member) as file:
            return file.read(LARGEST + 1)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
        raise Unreadable("damaged file", f"The file cannot be unpacked: {error}") from None


def _member_name(member: zipfile.ZipInfo) -> str:
    # macOS writes names in UTF-8 without setting the flag that says so.
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _path(name: str) -> PurePosixPath:
    parts = unicodedata.normalize("NFC", writable(name)).replace("\\", "/").split("/")
    return PurePosixPath(*(part for part in parts if part != ".."))
