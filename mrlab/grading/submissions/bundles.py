"""Gathers handed-in scripts into bundles. A bundle stands in for a notebook.

So whose it is can be told by the same rules. `ada.zip` is like `ada.ipynb`, and `ada/map.py` with
`ada/reduce.py` is like `ada/hw1.ipynb`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.notebook import Unreadable, of_scripts
from mrlab.grading.notebooks.results import Note
from mrlab.grading.notebooks.scripts import FOLDER, LARGEST_SCRIPT, Scripts, as_text, is_answered
from mrlab.grading.submissions.files import TIMESTAMP, HandedFile, without_zips
from mrlab.grading.submissions.names import Upload, Vocabulary, uploads_among
from mrlab.grading.submissions.packing import pack
from mrlab.grading.submissions.script_names import Recognised, recognise

_TOP = PurePosixPath()


@dataclass(frozen=True, eq=False, kw_only=True)
class Bundle(HandedFile):
    known_as: tuple[str, ...]  # the names that say whose it is
    scripts: Scripts
    others: list[str]  # the files that came with it, and were not used
    notes: list[Note]
    is_spare: bool = False  # it lies within another, as old/ does

    @property
    def names(self) -> tuple[str, ...]:
        return self.known_as

    @property
    def stem(self) -> str:
        return self.known_as[-1]


class _NamedFile(NamedTuple):
    """A file, with the path that it had before a learning platform renamed it."""

    file: HandedFile
    path: PurePosixPath
    upload: Upload | None
    found: Recognised | None


class _BundleKey(NamedTuple):
    """What the files of one bundle have in common."""

    root: PurePosixPath
    label: str = ""  # or the student, if each file's name is a learning platform's
    is_upload: bool = False


def bundled(
    files: list[HandedFile], assignment: Assignment, words: Vocabulary, *, of_class: bool
) -> list[HandedFile]:
    """The bundles among `files`, and then the files that belong to none."""
    uploads = uploads_among((name for file in files for name in file.names), words)
    pieces = [_piece(file, uploads.get(file.stem), assignment) for file in files]
    folders = _ScriptFolders(pieces, words, of_class=of_class)
    groups: dict[_BundleKey | None, list[_NamedFile]] = defaultdict(list)
    for piece in pieces:
        groups[folders.key_of(piece)].append(piece)
    loose = groups.pop(None, [])
    rest, used = [piece.file for piece in loose], set[PurePosixPath]()
    bundles: list[HandedFile] = []
    for place, group in groups.items():
        if place and any(piece.found for piece in group):
            if folders.has_to_itself(place):
                group += [piece for piece in loose if piece.path.parent == place.root]
            bundle = _bundle(place, group, assignment, words)
            bundles.append(replace(bundle, is_spare=folders.is_spare(place)))
            used |= {place.root / name for name in bundle.scripts}
        else:
            rest += [piece.file for piece in group]
    return _known_by_zips([*bundles, *(f for f in rest if f.path not in used)], words)


class _ScriptFolders:
    """Which folders hold scripts, and so which bundle each file belongs to."""

    def __init__(self, pieces: list[_NamedFile], words: Vocabulary, *, of_class: bool) -> None:
        sets = defaultdict(set)
        for found in (piece.found for piece in pieces if piece.found and not piece.upload):
            sets[_BundleKey(found.root, found.label)].add(found.script)
        self._roots = {key.root for key in sets if not key.label}
        is_alone = len(sets) == 1 and not any(piece.upload for piece in pieces)
        if of_class and not is_alone:  # a stray map.py does not make the whole class its own
            self._roots -= {_TOP}
        # Beside map.py, a map_old.py is no second student's. bo_map.py with bo_reduce.py may be.
        self._apart = {k for k, some in sets.items() if len(some) > 1 and words.person(k.label)}
        self._sharing = Counter(key.root for key in sets)

    def key_of(self, piece: _NamedFile) -> _BundleKey | None:
        folder, found = piece.path.parent, piece.found
        if upload := piece.upload:
            return _BundleKey(folder, f"{upload.student} {upload.number}", is_upload=True)
        own = _BundleKey(found.root, found.label) if found else None
        if own and (not own.label or own in self._apart):
            return own
        if piece.path.name == TIMESTAMP:
            return None
        if around := next((root for root in piece.path.parents if root in self._roots), None):
            return _BundleKey(around)
        return own

    def has_to_itself(self, key: _BundleKey) -> bool:
        """A utils.py beside ada_map.py may be hers, if nobody else's scripts are there."""
        return self._sharing[key.root] == 1 and not key.is_upload

    def is_spare(self, key: _BundleKey) -> bool:
        """Whether it lies within another bundle's folder. The handout's own scripts/ never does."""
        above = [*key.root.parents, *[key.root] * bool(key.label and not key.is_upload)]
        return key.root.name != FOLDER and not self._roots.isdisjoint(above)


def _piece(file: HandedFile, upload: Upload | None, assignment: Assignment) -> _NamedFile:
    path = uploaded = file.path
    if upload and upload.original:
        path = path.parent / (upload.original + path.suffix)
        # Canvas adds -1 to a second upload, but the script itself may be called step-1.py.
        uploaded = path.parent / file.path.name[file.stem.rindex(upload.original) :]
    return _NamedFile(file, path, upload, recognise(uploaded, assignment.scripts))


def _bundle(
    place: _BundleKey, pieces: list[_NamedFile], assignment: Assignment, words: Vocabulary
) -> Bundle:
    pieces = sorted(pieces, key=_order)
    asked, notes = _asked(place, pieces, assignment.scripts)
    beside = {str(piece.path.relative_to(place.root)): piece.file for piece in pieces}
    packed = pack({name: piece.file for name, piece in asked.items()}, beside)
    last, used = max(asked.values(), key=_order), [piece.file for piece in asked.values()]
    return Bundle(
        place.root / ", ".join(file.path.name for file in used),
        last.file.modified,
        lambda: of_scripts(packed.scripts),
        known_as=last.file.names if place.is_upload else _names(place, assignment, words),
        scripts=packed.scripts,
        others=[n for n, file in beside.items() if n not in packed.scripts and file not in used],
        notes=notes + packed.notes,
    )


def _order(piece: _NamedFile) -> tuple[float, ...]:
    return (*(piece.upload.order if piece.upload else ()), *piece.file.modified)


def _asked(
    place: _BundleKey, pieces: list[_NamedFile], blanks: Scripts
) -> tuple[dict[str, _NamedFile], list[Note]]:
    """The file for each script: of those answered, the one with the very name, or the latest."""
    candidates = defaultdict(list)
    for piece in pieces:
        if (found := piece.found) and (place.is_upload or found.label == place.label):
            candidates[found.script].append(piece)
    asked, notes = {}, []
    for script, some in sorted(candidates.items()):
        best = [p for p in some if some[1:] and _is_answered(p.file, blanks[script])] or some
        named = [p for p in best if p.path == place.root / script or (p.found and p.found.is_exact)]
        chosen = asked[script] = (named or best)[-1]
        if not named and (place.is_upload or not place.label):  # ada_map.py is well named
            notes.append(Note("script renamed", f"{chosen.path.name} was taken to be {script}."))
        if rivals := ", ".join(piece.file.path.name for piece in some if piece is not chosen):
            text = f"For {script}, {chosen.file.path.name} counts, and not {rivals}."
            notes.append(Note("several files", text))
    return asked, notes


def _is_answered(file: HandedFile, blank: str) -> bool:
    if file.link or file.size > LARGEST_SCRIPT:
        return True  # it is not the blank, and `pack` says whether it can be used
    try:
        return is_answered(as_text(file.read()), blank)
    except Unreadable:
        return True


def _names(place: _BundleKey, assignment: Assignment, words: Vocabulary) -> tuple[str, ...]:
    folders = without_zips(place.root.parts)
    if words.person(place.label):
        return (*folders, place.label)
    if any(map(words.person, folders)):
        return (*folders, assignment.name)
    return _nobodys([*folders, place.label], assignment.name, words)


def _nobodys(names: Iterable[str], assignment: str, words: Vocabulary) -> tuple[str, ...]:
    """`scripts` and `scripts (1)` say nothing of whose they are, and yet they must stay apart."""
    whole = "/".join(filter(None, names))
    return (whole,) if words.is_assignments(whole) else (f"{whole}/{assignment}".lstrip("/"),)


def _known_by_zips(files: list[HandedFile], words: Vocabulary) -> list[HandedFile]:
    """A zip is one student's, whatever its top folder is called, unless it has several people."""
    by_zip = defaultdict(list)
    for file in files:
        zips = (path for path in reversed(file.path.parents) if path.suffix.lower() == ".zip")
        by_zip[next(zips, None)].append(file)
    known = by_zip.pop(None, [])
    uploads = uploads_among((name for file in files for name in file.names), words)
    for path, held in by_zip.items():
        assert path
        names, bundles = without_zips(path.parts), [f for f in held if isinstance(f, Bundle)]
        inner = (map(words.person, bundle.names[len(names) :]) for bundle in bundles)
        people = {next(filter(None, some), "") for some in inner} - {""}
        if len(people) > 1 and uploads.keys().isdisjoint(names):
            known += held
            continue
        others = [str(file.path.relative_to(path)) for file in held if file not in bundles]
        known += [replace(b, known_as=names, others=b.others + others) for b in bundles] or [
            Bundle(
                path, held[0].modified, bytes, known_as=names, scripts={}, others=others, notes=[]
            )
        ]
    return known
