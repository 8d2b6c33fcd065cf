"""One set of a student's scripts, with the files that those use, as the bytes that are graded."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from mrlab.grading.notebooks.notebook import Unreadable
from mrlab.grading.notebooks.results import Note
from mrlab.grading.notebooks.scripts import LARGEST_SCRIPT, Scripts, as_text
from mrlab.grading.submissions.files import HandedFile

MOST_BYTES, MOST_FILES = 8 * 2**20, 100  # of the other files, in all
# A name that every system can make, with no folder that leads out.
_PLAIN = re.compile(r"(?:\w[\w .+()-]{0,59}/){0,5}\w[\w .+()-]{0,59}")


@dataclass
class Packed:
    scripts: Scripts = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)  # about the files that were left out


def pack(asked: Mapping[str, HandedFile], beside: Mapping[str, HandedFile]) -> Packed:
    """`asked` has the scripts by the assignment's names. `beside` has all that came with them.

    A zip may hold a job's output or a whole virtual environment. So another file is taken only if
    a script names it.
    """
    packed = Packed()
    for name, file in asked.items():
        _take(name, file, beside, packed, LARGEST_SCRIPT)
    waiting = {n: f for n, f in beside.items() if f not in asked.values() and _PLAIN.fullmatch(n)}
    unread, room = list(packed.scripts.values()), MOST_BYTES
    while unread:
        for name in _named_in(unread.pop(), waiting):
            if len(packed.scripts) - len(asked) >= MOST_FILES:
                text = f"Only {MOST_FILES} files besides the scripts are used. {name} was not."
                packed.notes.append(Note("file not used", text))
                return packed
            file = waiting.pop(name)
            if _has_a_place(name, packed.scripts) and _take(name, file, beside, packed, room):
                room -= len(packed.scripts[name])
                unread += [packed.scripts[name]] * name.endswith((".py", ".sh"))
    return packed


def _named_in(code: str, files: Mapping[str, HandedFile]) -> list[str]:
    """The files that `code` names or imports, by themselves or by their top folder."""
    words = set(re.findall(r"\w+", " ".join(re.findall(r"\b(?:import|from) .*", code))))

    def is_named(top: str) -> bool:
        if top.removesuffix(".py") in words:
            return True
        return top in code if "." in top else any(f"{mark}{top}" in code for mark in "\"'/")

    tops = set(filter(is_named, {name.partition("/")[0] for name in files}))
    return [name for name in files if name.partition("/")[0] in tops]


def _has_a_place(name: str, scripts: Scripts) -> bool:
    """In a zip, one name can be both a file and a folder."""
    path = PurePosixPath(name.lower())
    taken = (PurePosixPath(other.lower()) for other in scripts)
    return not any(path.is_relative_to(other) or other.is_relative_to(path) for other in taken)


def _take(
    name: str, file: HandedFile, beside: Mapping[str, HandedFile], packed: Packed, room: int
) -> bool:
    try:
        packed.scripts[name] = as_text(_content(name, file, beside, room))
    except Unreadable as error:
        packed.notes.append(Note("file not used", f"{name} was not used. {error}"))
    return name in packed.scripts


def _content(name: str, file: HandedFile, beside: Mapping[str, HandedFile], room: int) -> bytes:
    """The grader can read what students must not, so it never follows a link on the disk."""
    if file.link and file.size <= room:
        target = beside.get(posixpath.normpath(posixpath.join(name, "..", file.link())))
        if target is None or target.link:
            raise Unreadable("", "It is a link to a file elsewhere. Hand in the file itself.")
        file = target
    if file.size > room:
        raise Unreadable(
            "",
            f"It is too large. A script may have {LARGEST_SCRIPT >> 20} MB, and all the other "
            f"files together {MOST_BYTES >> 20} MB.",
        )
    return file.read()
