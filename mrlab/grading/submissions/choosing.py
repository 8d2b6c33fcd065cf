"""One submission for each student: which of their files count, and what is unclear about them."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from mrlab.errors import InputError
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.notebook import Unreadable, joined, parse_notebook
from mrlab.grading.notebooks.results import Note
from mrlab.grading.scoring.rebuild import Likeness, likeness
from mrlab.grading.submissions.bundles import Bundle, bundled
from mrlab.grading.submissions.choosing_scripts import choose_scripts
from mrlab.grading.submissions.files import TIMESTAMP, HandedFile, files_at
from mrlab.grading.submissions.names import Vocabulary
from mrlab.grading.submissions.owners import Owned, Owner, Owners, distinct

_HANDED_IN_BY_MISTAKE = {".py", ".pdf", ".html", ".docx", ".zip", ".gz", ".tgz", ".rar", ".7z"}
_FOLDERS_OF_CODE = {"scripts", "script", "src", "code"}


@dataclass(frozen=True)
class Submission:
    student: str
    file: HandedFile  # for an assignment of several notebooks, theirs joined into one
    canvas_id: str = ""
    late: bool = False
    timestamp: str = ""  # the text of nbgrader's timestamp.txt
    notes: list[Note] = field(default_factory=list)  # for the student and the gradebook
    doubts: list[str] = field(default_factory=list)  # for the instructor, who can settle them

    def doubted(self, why: str) -> "Submission":
        """The same, where it is not sure whose it is. `why` may name other students."""
        note = Note("owner unclear", "The file's name does not settle whose it is.")
        notes = self.notes if note in self.notes else [*self.notes, note]
        doubt = f"{why} Each has its own row. Name the files after their students, and grade again."
        return replace(self, notes=notes, doubts=[*self.doubts, doubt])


@dataclass(frozen=True)
class _Seen:
    """A file, and what is in it."""

    file: HandedFile
    part: str = ""  # which of the assignment's notebooks it is a copy of
    likeness: Likeness | None = None
    flaw: Note | None = None  # why a notebook cannot be read
    owned: Owned | None = None

    @property
    def order(self) -> tuple[float, ...]:
        upload = self.owned and self.owned.upload
        return (*(upload.order if upload else ()), *self.file.modified)


def find_submissions(
    place: Path,
    assignment: Assignment,
    *,
    leave_out: Collection[Path] = (),
    known: Collection[str] = (),
) -> tuple[list[Submission], list[str]]:
    """One submission for each student, and the names of files that seem to be nobody's.

    `known` has the folded names and logins on the roster.
    """
    parts = assignment.parts()
    found = files_at(place, list(leave_out), scripts=bool(assignment.scripts))
    vocabulary = _vocabulary(assignment, known)
    seen = _seen(_of_this_assignment(found, assignment), assignment, vocabulary, of_class=True)
    files = [one.file for one in seen]
    copies = {o.file for o in seen if o.likeness or o.flaw or isinstance(o.file, Bundle)}
    owners = Owners(files, copies, vocabulary, several=len(parts) > 1).of
    by_owner = defaultdict(list)
    for one in seen:
        by_owner[owners[one.file].owner].append(replace(one, owned=owners[one.file]))
    given = {path.name for path in assignment.files()}
    students = {o: own for o, own in by_owner.items() if any(_is_work(one, given) for one in own)}
    if not students:
        wanted = "scripts" if assignment.scripts else "notebooks"
        raise InputError(f"There are no {wanted} in {place}. Check that it is the right place.")
    named = distinct(list(students), vocabulary)
    if len(named) == 1 and not known:
        named = [replace(named[0], doubt="")]  # there is nobody to mix them up with
    pairs = zip(named, students.values(), strict=True)
    submissions = [_submission(owner, theirs, assignment) for owner, theirs in pairs]
    others = (one.file.path for o, own in by_owner.items() if o not in students for one in own)
    ignored = [str(path) for path in others if path.name not in given]
    return sorted(submissions, key=lambda submission: submission.student), ignored


def one_submission(folder: Path, assignment: Assignment) -> Submission:
    """The submission in a folder that has only one student's files."""
    files = files_at(folder, [], scripts=bool(assignment.scripts), of_class=False)
    seen = _seen(files, assignment, _vocabulary(assignment, ()), of_class=False)
    if not assignment.scripts and not any(one.file.is_notebook for one in seen):
        raise Unreadable("not a notebook", "There is no notebook here. Hand in your .ipynb file.")
    return _submission(Owner(""), seen, assignment)


def _vocabulary(assignment: Assignment, known: Collection[str]) -> Vocabulary:
    own = {*_folder_names(assignment), *assignment.parts()}
    for script in map(PurePosixPath, assignment.scripts):
        own |= {script.stem, *script.parent.parts, *_FOLDERS_OF_CODE}
    return Vocabulary(own, known)


def _seen(
    files: list[HandedFile], assignment: Assignment, vocabulary: Vocabulary, *, of_class: bool
) -> list[_Seen]:
    if assignment.scripts:
        return list(map(_Seen, bundled(files, assignment, vocabulary, of_class=of_class)))
    parts = assignment.parts()
    return [_look_into(file, parts) for file in files]


def _folder_names(assignment: Assignment) -> set[str]:
    """What a student's folder for it may be called. In nbgrader, source/ps1 has ada/ps1."""
    folder = assignment.folder.resolve()
    return {assignment.name, folder.name} if folder.parent.name == "source" else {assignment.name}


def _of_this_assignment(files: list[HandedFile], assignment: Assignment) -> list[HandedFile]:
    """nbgrader's submitted/ has the whole term, as STUDENT/ps1/ and STUDENT/ps2/."""
    names = _folder_names(assignment)
    stamped = {file.path.parent for file in files if file.path.name == TIMESTAMP}
    folders = {folder for file in files for folder in file.path.parents}
    depths = {len(folder.parts) for folder in folders if folder.name in names} - {1}
    sources = assignment.folder.resolve().parent
    others = {
        folder
        for folder in folders
        if len(folder.parts) in depths and folder.name not in names
        if folder in stamped or any((sources / folder.name).glob("*.ipynb"))
    }
    return [file for file in files if others.isdisjoint(file.path.parents)]


def _look_into(file: HandedFile, parts: dict[str, Assignment]) -> _Seen:
    if not file.is_notebook:
        return _Seen(file)
    try:
        notebook = parse_notebook(file.read(), file.path.name)
        found = {name: like for name, p in parts.items() if (like := likeness(p, notebook))}
    except Unreadable as error:
        return _Seen(file, flaw=Note(error.status, str(error)))
    if not found:
        return _Seen(file)
    # The cells decide, since students rename files. The name only breaks a tie.
    part = max(found, key=lambda name: (found[name].cells, name in file.stem))
    return _Seen(file, part, found[part])


def _is_work(one: _Seen, given: set[str]) -> bool:
    """Whether a file shows that its owner is a student who handed something in."""
    assert one.owned
    path = one.file.path
    if (
        one.file.is_notebook
        or isinstance(one.file, Bundle)
        or one.owned.upload
        or (one.owned.by_folder and path.name == TIMESTAMP)
    ):
        return True
    by_mistake = path.suffix.lower() in _HANDED_IN_BY_MISTAKE
    return by_mistake and path.name not in given and not one.owned.nameless


def _submission(owner: Owner, theirs: list[_Seen], assignment: Assignment) -> Submission:
    if assignment.scripts:
        in_order = [one.file for one in sorted(theirs, key=lambda one: one.order)]
        chosen = choose_scripts(in_order, assignment.scripts)
        counted = [one for one in theirs if one.file is chosen.counted] or [_Seen(chosen.file)]
        file, notes, doubts = chosen.file, chosen.notes, chosen.doubts
    else:
        counted, file = _notebooks(theirs, assignment)
        notes, doubts = _account(counted, theirs, assignment)
    uploads = [one.owned.upload for one in counted if one.owned and one.owned.upload]
    submission = Submission(
        owner.name,
        file,
        canvas_id=uploads[0].canvas_id if uploads else "",
        late=any(upload.late for upload in uploads),
        timestamp=_timestamp(max(counted, key=lambda one: one.order), theirs),
        notes=notes,
        doubts=[f"{owner.name}: {doubt}" for doubt in doubts],
    )
    return submission.doubted(owner.doubt) if owner.doubt else submission


def _notebooks(theirs: list[_Seen], assignment: Assignment) -> tuple[list[_Seen], HandedFile]:
    """Those that count, and the file to grade."""
    parts = assignment.parts()
    best = (_best([one for one in theirs if one.part == name], assignment) for name in parts)
    counted = [one for one in best if one]
    if len(parts) > 1 and counted:
        return counted, _as_one(counted)
    # With no copy of the assignment, grading any one file will say what is wrong.
    counted = counted or [max(theirs, key=_nearest_miss)]
    return counted, counted[0].file


def _best(copies: list[_Seen], assignment: Assignment) -> _Seen | None:
    """The latest, unless it is a blank copy, or another notebook that shares a grade_id."""
    most = max((one.likeness.cells for one in copies if one.likeness), default=0)
    folders = _folder_names(assignment)

    def rank(one: _Seen) -> tuple[object, ...]:
        assert one.likeness
        in_place = not folders.isdisjoint(one.file.names[1:-1])
        is_familiar = 2 * one.likeness.cells > most
        return is_familiar, one.likeness.answered, in_place, one.order, one.file.stem == one.part

    return max(copies, key=rank, default=None)


def _nearest_miss(one: _Seen) -> tuple[object, ...]:
    return one.file.is_notebook, bool(one.flaw), one.file.path.name != TIMESTAMP, one.order


def _as_one(counted: list[_Seen]) -> HandedFile:
    first = counted[0].file
    path = PurePosixPath(first.path.parent, ", ".join(one.file.path.name for one in counted))
    return HandedFile(
        path, first.modified, lambda: joined({o.part: o.file.read() for o in counted})
    )


def _account(
    counted: list[_Seen], theirs: list[_Seen], assignment: Assignment
) -> tuple[list[Note], list[str]]:
    """What to tell the student, and the instructor, about the files that do not count."""
    parts, chosen = assignment.parts(), {one.part: one for one in counted}
    extras = {name for name, part in parts.items() if not part.questions}
    others = [o for o in theirs if o.file.is_notebook and o not in counted]
    others = [one for one in others if one.file.stem not in extras]
    notes, doubts = [], []
    if len(parts) > 1 and "" not in chosen and parts.keys() - extras - chosen.keys():
        notes += [one.flaw for one in others if one.flaw]
    if others:
        notes.append(Note("several files", f"Graded: {_paths(counted)}. Not: {_paths(others)}."))
    if rivals := [one for one in others if _is_rival(one, chosen.get(one.part))]:
        doubts.append(
            f"{_paths(counted)} counts, and not {_paths(rivals)}. "
            "If that is wrong, take the other file out, and grade again."
        )
    work = "".join(text for one in counted if one.likeness for text in one.likeness.work)
    given = {path.name for path in assignment.files()}
    for path in (one.file.path for one in theirs if one.file.path.suffix == ".py"):
        if path.name not in given and re.search(f"(import|from){re.escape(path.stem)}", work):
            text = f"The notebook imports {path.name}, but only notebooks are graded."
            notes.append(Note("file not used", text))
            doubts.append(f"{text} Paste its code into the notebook, if it should count.")
    return notes, doubts


def _is_rival(other: _Seen, chosen: _Seen | None) -> bool:
    """Whether the instructor might rather have `other` count."""
    if other.likeness and chosen and chosen.likeness:
        return other.likeness.answered and other.likeness.work != chosen.likeness.work
    return other.flaw is not None


def _paths(files: list[_Seen]) -> str:
    return ", ".join(str(one.file.path) for one in files)


def _timestamp(counted: _Seen, theirs: list[_Seen]) -> str:
    """Only from a student's own folder: one in a zip or an upload could be the student's making."""
    if counted.owned and counted.owned.by_folder and not counted.file.is_zipped:
        for file in (one.file for one in theirs):
            if file.path == counted.file.path.with_name(TIMESTAMP):
                with suppress(Unreadable):
                    return file.read()[:200].decode("utf-8-sig", errors="replace")
    return ""
