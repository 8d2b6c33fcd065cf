"""Which bundle of one student's scripts counts, and what to say about the rest."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from mrlab.grading.notebooks.notebook import LARGEST, Unreadable
from mrlab.grading.notebooks.results import Note
from mrlab.grading.notebooks.scripts import Scripts, is_answered
from mrlab.grading.submissions.bundles import Bundle
from mrlab.grading.submissions.files import MOST_MEMBERS, HandedFile

_MOST_NAMED = 8


@dataclass(frozen=True)
class ChosenScripts:
    counted: HandedFile  # which of the student's files or bundles it is
    file: HandedFile  # what is graded
    notes: list[Note]
    doubts: list[str]


def choose_scripts(theirs: list[HandedFile], blanks: Scripts) -> ChosenScripts:
    """`theirs` has the earliest first."""
    bundles = [one for one in theirs if isinstance(one, Bundle) and (one.scripts or one.notes)]
    if not bundles:
        return _nothing(theirs, blanks)
    most = max(_answered(bundle, blanks) for bundle in bundles)
    # The latest counts, unless it is a blank copy, a small part, or an old try within another.
    best = max(reversed(bundles), key=lambda b: (2 * _answered(b, blanks) > most, not b.is_spare))
    strays = [one for one in theirs if not isinstance(one, Bundle)]
    notes = [*best.notes, *_missing(best, strays, blanks)]
    doubts = [note.message for note in notes]
    if others := [bundle for bundle in bundles if bundle is not best]:
        notes.append(Note("several files", f"Graded: {best.path}. Not: {_paths(others)}."))
    rivals = [b for b in others if _answered(b, blanks) and b.scripts != best.scripts]
    if unused := [*rivals, *_elsewhere(best, strays, blanks)]:
        doubts.append(
            f"{best.path} counts, and not {_paths(unused)}. "
            "If that is wrong, move the files, and grade again."
        )
    return ChosenScripts(best, best, notes, doubts)


def _answered(bundle: Bundle, blanks: Scripts) -> int:
    return sum(is_answered(bundle.scripts.get(name, ""), blank) for name, blank in blanks.items())


def _missing(bundle: Bundle, strays: list[HandedFile], blanks: Scripts) -> list[Note]:
    if not (missing := [name for name in blanks if name not in bundle.scripts]):
        return []
    unused = _listed([*bundle.others, *(file.path.name for file in strays)], blanks)
    cure = f" These were not used: {unused}. If one has the wrong name, rename it." * bool(unused)
    return [Note("script missing", f"There is no {' and no '.join(missing)}.{cure}")]


def _elsewhere(bundle: Bundle, strays: list[HandedFile], blanks: Scripts) -> list[HandedFile]:
    """Code in a folder off to one side, which may even be another student's."""
    kinds = {PurePosixPath(name).suffix for name in blanks} - {""}
    return [
        f for f in strays if f.path.suffix in kinds and f.path.parent not in bundle.path.parents
    ]


def _nothing(theirs: list[HandedFile], blanks: Scripts) -> ChosenScripts:
    names = [n for f in theirs for n in (f.others if isinstance(f, Bundle) else [f.path.name])]
    text = f"None of the scripts is here. Hand in {', '.join(blanks)}, in a folder or a zip."
    text += f" There is only: {_listed(names, blanks)}." * bool(names)
    if any(name.lower().endswith(".zip") for name in names):
        text += (
            " A zip is not opened if it is damaged or locked, lies in another zip, or has over "
            f"{LARGEST >> 20} MB or {MOST_MEMBERS:,} files."
        )

    def refuse() -> bytes:
        raise Unreadable("no scripts", text)

    last = theirs[-1] if theirs else HandedFile(PurePosixPath(), (), refuse)
    return ChosenScripts(last, HandedFile(last.path, last.modified, refuse), [], [text])


def _listed(names: list[str], blanks: Scripts) -> str:
    """A few of the names, with the likeliest to be scripts first."""
    kinds = tuple(PurePosixPath(name).suffix for name in blanks)
    names = sorted(set(names), key=lambda name: (not name.endswith(kinds), name.count("/"), name))
    return ", ".join(name[-80:] for name in names[:_MOST_NAMED]) + ", ..." * bool(
        names[_MOST_NAMED:]
    )


def _paths(files: list[HandedFile] | list[Bundle]) -> str:
    return "; ".join(str(f.path) for f in files[:_MOST_NAMED]) + "; ..." * bool(files[_MOST_NAMED:])
