"""Brings a student's copy of the lessons up to date, and never at the cost of their work.

A record in the folder says what each file was when it was given out. A file that is still so is
replaced. A file that the student has changed stays, and the new version goes beside it.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from mrlab.encoding import check_format
from mrlab.errors import InputError
from mrlab.grading.notebooks.notebook import parse_notebook
from mrlab.grading.saving import save

FORMAT, VERSION = "mrlab-copies", 1
RECORD, EARLIER = Path(".mrlab", "copies.json"), Path(".mrlab", "earlier")
_FIRST_RELEASE = Path(__file__).with_name("copies-0.1.0.json")  # which left no record in a folder
_FOR_INSTRUCTORS = ("conftest.py", "nbval.cfg")


class Hashes(NamedTuple):
    whole: str
    written: str  # leaves out what changes when a notebook is only run and saved


@dataclass
class Changes:
    """What was done, by each file's path in the folder."""

    copied: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)  # updated notebooks that had been run
    kept: list[str] = field(default_factory=list)  # the student has changed these
    new_copies: dict[str, str] = field(default_factory=dict)  # of those kept, and where each is


def update(folder: Path, lessons: Path) -> Changes:
    """Make `folder` hold what students need of `lessons`."""
    if folder.resolve().is_relative_to(lessons.resolve()):
        if folder.resolve() == lessons.resolve():
            return Changes()
        raise InputError(f"{folder} is inside mrlab's own lessons. Name another folder.")
    copy = _StudentsCopy(folder)
    try:
        names = set(_for_students(lessons))
        for name in sorted(names):
            copy.bring(name, (lessons / name).read_bytes())
        for name in _FOR_INSTRUCTORS:
            copy.withdraw(name)
    except OSError as error:
        raise InputError(
            f"Cannot update {error.filename}: {error.strerror}. Name another folder."
        ) from None
    copy.save_record()
    return copy.changes


def _for_students(lessons: Path) -> Iterator[str]:
    for path in lessons.rglob("*"):
        name = path.relative_to(lessons)
        is_litter = any(part.startswith(".") or part == "__pycache__" for part in name.parts)
        if path.is_file() and not is_litter and name.as_posix() not in _FOR_INSTRUCTORS:
            yield name.as_posix()


class _StudentsCopy:
    def __init__(self, folder: Path) -> None:
        self.folder, self.changes = folder, Changes()
        self.recorded = _read_record(folder / RECORD)
        self.given = _read_record(_FIRST_RELEASE) | self.recorded

    def bring(self, name: str, content: bytes) -> None:
        if not self._exists(name):
            self._write(name, content)
            self.changes.copied.append(name)
        elif not self._refresh(name, content):
            self.changes.kept.append(name)
            self._offer(name, content)

    def _refresh(self, name: str, content: bytes) -> bool:
        """Bring a file that exists up to date, unless it holds the student's work."""
        new, given, found = digest(name, content), self.given.get(name), self._digest_of(name)
        if found is None or found.written not in (new.written, given and given.written):
            return False
        is_untouched = given is not None and found.whole == given.whole
        if found.whole == new.whole or (found.written == new.written and not is_untouched):
            self.given[name] = new  # it is up to date, and may have the outputs of their run
            return True
        if not is_untouched:
            earlier = next(n for n in _variants(EARLIER / name, "old") if not self._exists(n))
            save(self.folder / earlier, (self.folder / name).read_bytes())
            self.changes.set_aside.append(name)
        self._write(name, content)
        self.changes.updated.append(name)
        return True

    def _offer(self, name: str, content: bytes) -> None:
        """Put the new version beside a changed file, unless the student has had it before."""
        new, given = digest(name, content), self.given.get(name)
        is_news = given is None or given.written != new.written
        for beside in _variants(Path(name), "new"):
            if not self._exists(beside):
                if is_news:
                    self._write(beside, content)
                    self.changes.new_copies[name] = beside
                break
            if self._refresh(beside, content):
                self.changes.new_copies[name] = beside
                break
        self.given[name] = new

    def withdraw(self, name: str) -> None:
        if name in self.given and self._digest_of(name) == self.given.pop(name):
            (self.folder / name).unlink()

    def save_record(self) -> None:
        if self.given != self.recorded:
            record = {"format": FORMAT, "version": VERSION, "files": self.given}
            save(self.folder / RECORD, json.dumps(record, indent=1))

    def _write(self, name: str, content: bytes) -> None:
        save(self.folder / name, content)
        self.given[name] = digest(name, content)

    def _exists(self, name: str) -> bool:
        return (self.folder / name).exists() or (self.folder / name).is_symlink()

    def _digest_of(self, name: str) -> Hashes | None:
        """None for a link or a folder, which can only be the student's doing."""
        path = self.folder / name
        return digest(name, path.read_bytes()) if path.is_file() and not path.is_symlink() else None


def _variants(path: Path, word: str) -> Iterator[str]:
    """a.new.ipynb, a.new-2.ipynb and so on."""
    for number in count(1):
        label = word if number == 1 else f"{word}-{number}"
        yield path.with_name(f"{path.stem}.{label}{path.suffix}").as_posix()


def digest(name: str, content: bytes) -> Hashes:
    content = written = content.replace(b"\r\n", b"\n")  # Git on Windows changes line ends
    if name.endswith(".ipynb"):
        try:
            cells = parse_notebook(content, name).cells
        except InputError:
            pass
        else:  # Shift+Enter in the last cell adds an empty one
            typed = [(c.kind, c.text, c.attachments) for c in cells if c.text.strip()]
            written = json.dumps(typed, sort_keys=True).encode()
    return Hashes(*(hashlib.sha256(data).hexdigest()[:24] for data in (content, written)))


def _read_record(path: Path) -> dict[str, Hashes]:
    try:
        record = json.loads(path.read_bytes())
        if record["format"] == FORMAT:
            check_format(record, FORMAT, VERSION, path)
        return {name: Hashes(*pair) for name, pair in record["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}  # every file that is not up to date then counts as changed, which is safe
