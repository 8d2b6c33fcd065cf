"""Whose each file is, from the names of the files and folders of the whole class.

A file's owner is named by the file, as in `north/ada.ipynb`, or by a folder above it, as in
`ada/hw1.ipynb`. Where that is unclear, files stay apart, and their owners carry a doubt: an extra
row can be seen and put right, and a student merged into another is lost.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from mrlab.grading.submissions.files import HandedFile
from mrlab.grading.submissions.names import Upload, Vocabulary, fold, is_another_try, uploads_among

Names = tuple[str, ...]
_FEW = 5  # one student may hand in this many notebooks, each under a name of its own


@dataclass(frozen=True)
class Owner:
    name: str
    number: str = ""  # from a learning platform
    place: Names = ()  # the folders above: two sections may each have an ada
    doubt: str = field(default="", compare=False)


@dataclass(frozen=True)
class Owned:
    owner: Owner
    upload: Upload | None = None
    by_folder: bool = False
    nameless: bool = False


class Owners:
    def __init__(
        self,
        files: list[HandedFile],
        copies: set[HandedFile],
        vocabulary: Vocabulary,
        *,
        several: bool,
    ) -> None:
        """`copies` are the files that may be copies of the assignment, or of one of its `several`
        notebooks. A student has few of those, so they tell how many students a folder holds.
        """
        self._copies, self._words, self._several = copies, vocabulary, several
        self._uploads = uploads_among((name for f in files for name in f.names), vocabulary)
        self.of: dict[HandedFile, Owned] = {}
        self._depths: set[int] = set()  # at which some folder is a student's
        for _ in range(2):  # what one section's folders show helps with those of another
            self._share_out(files, 0, "")
        self._part_rivals()

    def _share_out(self, files: list[HandedFile], start: int, doubt: str) -> None:
        """Find the owners of the files in a folder of many students, `start` folders down."""
        folders: dict[Names, list[HandedFile]] = defaultdict(list)
        loose = 0
        for file in files:
            at = self._next_name(file, start)
            if at is None:
                self.of[file] = self._nameless(file)
            elif at == len(file.names) - 1 or file.names[at] in self._uploads:
                self.of[file] = self._named(file, at, doubt)
                loose += file in self._copies
            else:
                folders[file.names[: at + 1]].append(file)

        inner = {folder: self._names_within(folder, held) for folder, held in folders.items()}
        # A folder that is surely one student's speaks for the rest; so does one that surely is not.
        votes = {
            folder: (not inner[folder]) - (len(inner[folder]) > 1)
            for folder, held in folders.items()
            if self._copies.intersection(held)
        }
        by_depth: Counter[int] = Counter({start + 1: -loose})
        for folder, vote in votes.items():
            by_depth[len(folder)] += vote
        repeated = Counter(name for names in inner.values() if len(names) == 1 for name in names)
        for folder, held in folders.items():
            own, depth = votes.get(folder, 0), len(folder)
            # The nearest evidence counts: its neighbours, other sections, and then all the rest.
            lead = by_depth[depth] - own or int(depth in self._depths) or by_depth.total() - own
            is_students = self._is_students(folder, held, inner[folder], repeated, lead)
            if is_students:
                self._depths.add(depth)
                self.of |= {file: self._named(file, depth - 1, doubt) for file in held}
                continue
            unsure = is_students is None and (
                len(folders) + loose > 1 or lead > 0 or len(inner[folder]) > 1
            )
            why = f"{'/'.join(folder)}/ may be one student's folder, or hold several students."
            self._share_out(held, depth, why if unsure else doubt)

    def _is_students(
        self,
        folder: Names,
        held: list[HandedFile],
        inner: set[str],
        repeated: Counter[str],
        lead: int,
    ) -> bool | None:
        """Whether a folder is one student's, or None if there is no telling.

        `inner` has the names within it. `lead` is above 0 if most other folders are students'.
        """
        if not inner or self._words.is_known(folder[-1]):
            return True
        if any(map(self._words.is_known, inner)):
            return False
        if len(inner) > 1:
            # ada/x.ipynb and ada/y.ipynb look just like north/ada.ipynb and north/bo.ipynb.
            files = {f.stem for f in held if len(f.names) == len(folder) + 1} - self._uploads.keys()
            return None if lead > 0 or (files and len(inner) <= _FEW) else False
        [name] = inner
        if repeated[name] > 1 or lead > 0:
            return True
        if lead < 0 or any(part in self._uploads for file in held for part in file.names):
            return False
        return True if fold(name) == fold(folder[-1]) else None

    def _names_within(self, folder: Names, held: list[HandedFile]) -> set[str]:
        """The names inside a folder that could be students'."""
        counted = [f for f in held if f in self._copies] or [f for f in held if f.is_notebook]
        # In nbgrader's ada/ps1/ and ada/graphs/, the other folders are other assignments.
        depth = len(folder)
        ours = [f for f in counted if f.names[depth + 1 :] and self._is_ours(f.names[depth])]
        found = ((file, self._next_name(file, depth)) for file in ours or counted)
        names = (file.names[at] for file, at in found if at is not None)
        return {
            self._uploads[n].student if n in self._uploads else self._words.person(n) for n in names
        }

    def _is_ours(self, name: str) -> bool:
        return self._words.is_assignments(name) and not self._words.person(name)

    def _next_name(self, file: HandedFile, start: int) -> int | None:
        """How far down the first name is that could be a person's."""
        for depth, name in enumerate(file.names[start:], start):
            if name in self._uploads or self._words.person(name):
                return depth
        return None

    def _named(self, file: HandedFile, depth: int, doubt: str) -> Owned:
        name = file.names[depth]
        if upload := self._uploads.get(name):
            return Owned(Owner(upload.student, upload.number), upload)
        by_folder = depth < len(file.names) - 1
        if self._several and not by_folder:
            name = self._words.person(name)  # ada_problem1 and ada_problem2
        place = tuple(folder for folder in file.names[:depth] if not is_another_try(folder))
        doubt = "" if self._words.is_known(name) else doubt
        return Owned(Owner(name, place=place, doubt=doubt), by_folder=by_folder)

    def _nameless(self, file: HandedFile) -> Owned:
        """A file such as `hw1 (2).ipynb` is known by whatever sets it apart from the others."""
        *above, stem = file.names
        folders = tuple(folder for folder in above if not self._is_ours(folder))
        if not self._several and not self._words.is_assignments(stem):
            return Owned(Owner(stem, place=folders), nameless=True)  # a label, such as `final`
        doubt = f"Nothing in {file.path} says whose it is."
        if folders:
            beside = [other for other in self._copies if other.path.parent == file.path.parent]
            label = self._words.without_assignment(stem) if self._several else stem
            is_shared = label and file in beside and len(beside) > 1
            owner = Owner(
                f"{folders[-1]}/{label}" if is_shared else folders[-1],
                place=folders[:-1],
                doubt=doubt,
            )
            return Owned(owner, by_folder=True, nameless=True)
        name = (self._words.without_assignment(stem) or "unnamed") if self._several else stem
        return Owned(Owner(name, doubt=doubt), nameless=True)

    def _part_rivals(self) -> None:
        """`algo_7_100_ada` and `algo_7_101_bob` may be one student's uploads, or two students'.

        In a real download from Canvas, some students kept the name that the file was given.
        """
        uploaded = {f: o.upload for f, o in self.of.items() if o.upload and o.upload.canvas_id}
        originals = defaultdict(set)
        for file in self._copies & uploaded.keys():
            originals[uploaded[file].canvas_id].add(self._words.person(uploaded[file].original))
        users = Counter(name for names in originals.values() for name in names)
        if "" in users or max(users.values(), default=0) > 1:
            return
        for file, upload in uploaded.items():
            if len(originals[upload.canvas_id]) > 1:
                doubt = f"The names that start with {upload.student}_ may all be one student's."
                self.of[file] = Owned(Owner(file.stem, doubt=doubt))


def distinct(owners: list[Owner], vocabulary: Vocabulary) -> list[Owner]:
    """`owners`, each under a name of its own, and with a doubt if two may be one student."""
    namesakes = Counter(owner.name for owner in owners)
    names = [_longer_name(o) if namesakes[o.name] > 1 else o.name for o in owners]
    taken: Counter[str] = Counter()
    for index, name in enumerate(names):
        taken[name] += 1
        names[index] = name if taken[name] == 1 else f"{name} #{taken[name]}"

    people = [fold(vocabulary.person(owner.name)) for owner in owners]
    alike = defaultdict(list)
    for index, owner in enumerate(owners):
        # ada-2 may be ada's second file, where s-1 and s-2 are surely two students.
        bare = fold(re.sub(r"[ _-]\d$", "", owner.name))
        alike[bare if bare in people else people[index]].append(index)
    doubts: dict[int, str] = {}
    for person, group in alike.items():
        # A platform knows its students apart, and so does a roster that has each of them.
        listed = {fold(owners[i].name) for i in group if vocabulary.is_known(owners[i].name)}
        told = all(owners[i].number or re.match("anon_", owners[i].name) for i in group)
        if person and len(group) > 1 and not told and len(listed) < len(group):
            text = f"{' and '.join(sorted(names[i] for i in group))} may be one student."
            doubts |= dict.fromkeys(group, text)
    return [
        replace(owner, name=names[index], doubt=doubts.get(index, owner.doubt))
        for index, owner in enumerate(owners)
    ]


def _longer_name(owner: Owner) -> str:
    return f"{owner.name}_{owner.number}" if owner.number else "/".join([*owner.place, owner.name])
