"""What the name of a handed-in file or folder says about whose it is."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import takewhile

# Words for a second try, and other words that are about the work and not about who did it.
_AGAIN = "late|later|on.?time|resub[a-z]*|again|attempt|try|old|new|first|second|fixed|revised"
_WORK = (
    "hw|home.?work|assignments?|p?sets?|ps|problems?|part|labs?|exercises?|notebooks?|untitled|"
    "copy|of|my|final|draft|backup|version|v|p|q|solutions?|answers?|submissions?|submitted|"
    "handed|in|work|files?|downloads?|index|readme|section|sec|"
    "(?:mon|tues|wednes|thurs|fri)day"
)
_CANVAS = re.compile(
    r"(?:(?P<early>LATE_)?(?P<anonymous>anon_[A-Za-z0-9]{5})"
    r"|(?P<name>.*?)_(?P<late>LATE_|late_)?(?P<id>[1-9]\d*))"
    r"_(?:(?P<number>[1-9]\d*)_(?P<original>.+?)(?:-(?P<attempt>\d+))?|link|text)"
)
_YEAR = r"(19|20)\d\d"
_DATE = re.compile(
    rf"{_YEAR}_\d\d?_|\d\d?_\d\d?_{_YEAR}(?!\d)|{_YEAR}[01]\d[0-3]\d_\d{{4}}(\d\d)?_"
)
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_(file|onlinetext).*")
_BLACKBOARD = re.compile(r"(?P<head>.+)_attempt_(?P<time>\d{4}(-\d\d){5})(_(?P<original>.*))?")


def fold(name: str) -> str:
    """A name as Canvas writes it in a file's name: "Núñez, José" is "nunezjose"."""
    return "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if c.isalnum())


class Vocabulary:
    """Tells names of people from names such as `hw1 (2)` or `late`, which anyone might use."""

    def __init__(self, own: Iterable[str], known: Collection[str]) -> None:
        """`own` has the assignment's names, and `known` the folded names on the roster."""
        names = "|".join(re.escape(name) for name in sorted(own, key=len, reverse=True))
        self._own = re.compile(rf"(?i)(?<![^\W_])(?:my)?(?:{names}|untitled\d*)(?![^\W_])")
        self._known = known

    def is_known(self, name: str) -> bool:
        return fold(name) in self._known

    def is_assignments(self, name: str) -> bool:
        return self._own.search(name) is not None

    def without_assignment(self, name: str) -> str:
        return self._own.sub("", name).strip(" _-.")

    def person(self, name: str) -> str:
        """What is left of `name` that could be somebody's: "ada" for `ada_hw1 (2)`."""
        if self.is_known(name):
            return name
        words = rf"(?<![^\W_])(?:{_WORK}|{_AGAIN})(?:[ _-]?\d\d?)?(?![^\W_])"
        left = re.sub(rf"(?i){words}|\(\d+\)", "", self.without_assignment(name)).strip(" _-.")
        return "" if left != name and re.fullmatch(r"[\W_]*\d?\d?", left) else left


def is_another_try(folder: str) -> bool:
    """Whether a folder holds the same students again, as `late` does, and not other students."""
    return re.search(rf"(?i)(?<![^\W_])({_AGAIN})\d*(?![^\W_])", folder) is not None


@dataclass(frozen=True)
class Upload:
    """What a learning platform wrote into a name."""

    student: str
    number: str = ""  # which tells namesakes apart
    canvas_id: str = ""
    late: bool = False
    order: tuple[int, ...] = ()
    original: str = ""  # the file's name as the student uploaded it


def uploads_among(names: Iterable[str], vocabulary: Vocabulary) -> dict[str, Upload]:
    """Those of `names` that Canvas, Moodle or Blackboard made."""
    names = set(names)
    moodle = {n: Upload(m["name"], m["id"]) for n in names if (m := _MOODLE.fullmatch(n))}
    return _canvas(names, vocabulary) | _blackboard(names) | moodle


def _canvas(names: set[str], vocabulary: Vocabulary) -> dict[str, Upload]:
    """People also write names of Canvas's form, such as `hw1_2026_10_ada`. Leave those out."""
    found = {name: match for name in names if (match := _CANVAS.fullmatch(name))}
    students, originals, false = defaultdict(set), defaultdict(set), set()
    for name, match in found.items():
        if number := match["id"]:
            original = re.sub(r" ?\(\d+\)$", "", match["original"] or "")
            students[number].add(match["name"])
            originals[number, match["number"] or name].add(original)
            is_work = match["name"] and not vocabulary.person(match["name"])
            by_another = vocabulary.is_known(original) and not vocabulary.is_known(match["name"])
            if is_work or by_another or _DATE.match(name, match.start("id")):
                false.add(number)
    # In Canvas an ID has one student, and the number after it has one file.
    false |= {number for number, held in students.items() if len(held) > 1}
    false |= {number for (number, _), held in originals.items() if len(held) > 1}
    return {name: _from_canvas(match) for name, match in found.items() if match["id"] not in false}


def _from_canvas(match: re.Match[str]) -> Upload:
    number = match["id"] or ""
    return Upload(
        match["anonymous"] or match["name"] or number,
        number,
        canvas_id=number,
        late=bool(match["early"] or match["late"]),
        # Canvas numbers uploads as they come. The times in its zip are those of the download.
        order=(int(match["number"] or 0), int(match["attempt"] or 0)),
        original=match["original"] or "",
    )


def _blackboard(names: set[str]) -> dict[str, Upload]:
    """These start with the assignment's title. It and a login may both have a _ in them."""
    found = {name: match for name in names if (match := _BLACKBOARD.fullmatch(name))}
    titles = [match["head"].split("_")[:-1] for match in found.values()]
    words = len(list(takewhile(lambda same: len(set(same)) == 1, zip(*titles, strict=False))))
    return {
        name: Upload(
            "_".join(match["head"].split("_")[words:]),
            order=tuple(map(int, match["time"].split("-"))),
            original=match["original"] or "",
        )
        for name, match in found.items()
    }
