"""What copying.html shows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from mrlab.display import plural
from mrlab.grading.copying.leaks import Leak, Secrets
from mrlab.grading.copying.pairs import AlikePair, Match, alike_pairs
from mrlab.grading.copying.passages import passages
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.results import OwnCell

_MOST_PASSAGES = 300  # of one student: the search takes time with their square
_AROUND = 8  # lines shown before and after those that match


@dataclass(frozen=True)
class Excerpt:
    name: str
    lines: list[tuple[str, bool]]  # each line, and whether it is highlighted


@dataclass(frozen=True)
class SideBySide:
    """A cell of each of two students."""

    sides: list[Excerpt]
    holders: int  # of the rarest thing that they share


@dataclass(frozen=True)
class Signs:
    students: int
    pairs: list[AlikePair]
    leaks: dict[str, list[Leak]]

    def __str__(self) -> str:
        pairs = [f"{plural(len(self.pairs), 'pair')} with alike answers"] * bool(self.pairs)
        leaks = [f"{plural(len(self.leaks), 'submission')} with text from the source"]
        return " and ".join(pairs + leaks * bool(self.leaks))

    @staticmethod
    def rows(pair: AlikePair) -> list[SideBySide]:
        by_cells: dict[tuple[int, ...], list[Match]] = {}
        for match in pair.matches:
            by_cells.setdefault(tuple(id(p.cell) for p in match.passages), []).append(match)
        return [
            SideBySide(
                [_side(matches, 0), _side(matches, 1)], min(match.holders for match in matches)
            )
            for matches in by_cells.values()
        ]

    @staticmethod
    def excerpt(leak: Leak) -> Excerpt:
        return _excerpt(leak.cell, leak.lines)


def find_signs(
    assignment: Assignment, own: dict[str, list[OwnCell]], model: list[OwnCell]
) -> Signs:
    own = {student: cells for student, cells in own.items() if cells}
    released = [OwnCell(cell.kind, cell.released) for cell in assignment.cells]
    released += [OwnCell("code", blank) for blank in assignment.scripts.values()]
    fenced = [OwnCell("code", code) for cell in released for code in _fenced_code(cell)]
    cut = partial(passages, are_scripts=bool(assignment.scripts))
    given = cut(released + fenced) + cut(model)
    work = {student: cut(cells)[:_MOST_PASSAGES] for student, cells in own.items()}
    pairs = alike_pairs(work, given)
    secrets = Secrets(assignment, model)
    leaks = {student: secrets.found_in(cells) for student, cells in own.items()}
    return Signs(len(own), pairs, {student: found for student, found in leaks.items() if found})


def _fenced_code(cell: OwnCell) -> list[str]:
    """Examples in a question's text, which students may start from."""
    blocks = cell.text.split("```")[1::2] if cell.kind == "markdown" else []
    return [block.partition("\n")[2] for block in blocks]


def _side(matches: list[Match], side: int) -> Excerpt:
    lines = (n for m in matches for part in m.shared for n in m.passages[side].lines[part])
    return _excerpt(matches[0].passages[side].cell, lines)


def _excerpt(cell: OwnCell, numbers: Iterable[int]) -> Excerpt:
    marked = set(numbers)
    near = {number + offset for number in marked for offset in range(-_AROUND, _AROUND + 1)}
    lines = []
    for number, line in enumerate(cell.text.split("\n"), 1):
        if number in near:
            lines.append((line[:5000], number in marked))
        elif lines[-1:] != [("...", False)]:
            lines.append(("...", False))
    return Excerpt(cell.id or "an added cell", lines)
