"""Finds text in a student's notebook that was never handed out."""

import re
from dataclasses import dataclass

from mrlab.grading.copying.passages import runs_of_words
from mrlab.grading.notebooks.assignment import Assignment
from mrlab.grading.notebooks.markers import HIDDEN_TESTS, MARK_SCHEME, SOLUTION, essence
from mrlab.grading.notebooks.results import OwnCell

_WORDS = 12  # a student's own test may well share fewer with a hidden one
_REGION = re.compile(f"(?:BEGIN|END) (?:{SOLUTION}|{HIDDEN_TESTS}|{MARK_SCHEME})")
_HIDDEN = re.compile(f"BEGIN {HIDDEN_TESTS}[^\n]*(.*?)[^\n]*END {HIDDEN_TESTS}", re.DOTALL)
_QUOTED = re.compile(r""""([^"\n]*)"|'([^'\n]*)'""")


@dataclass(frozen=True)
class Leak:
    what: str  # "the hidden test q1"
    cell: OwnCell
    lines: set[int]


class Secrets:
    """What only the source has. The solutions' code is no secret: a right answer may equal it."""

    def __init__(self, assignment: Assignment, model: list[OwnCell]) -> None:
        self._released = "\n".join(
            [*(c.released for c in assignment.cells), *assignment.scripts.values()]
        )
        self._tests = {test.id: "\n".join(_HIDDEN.findall(test.text)) for test in assignment.tests}
        solutions = [cell for cell in model if cell.id not in self._tests]
        code = "\n".join(re.sub("#.*", "", c.text) for c in solutions if c.kind == "code")
        public = f"{self._released}\n{code}"
        texts = {f"the hidden test {name}": text for name, text in self._tests.items()}
        for cell in solutions:
            comments = "\n".join(re.findall("#.*", cell.text))
            texts[f"the model answer {cell.id}"] = comments if cell.kind == "code" else cell.text
        known = _phrases(public).keys()
        self._phrases = {
            phrase: what for what, text in texts.items() for phrase in _phrases(text).keys() - known
        }

    def found_in(self, cells: list[OwnCell]) -> list[Leak]:
        leaks = []
        for cell in cells:
            found: dict[str, set[int]] = {}
            for phrase, lines in _phrases(cell.text).items():
                if what := self._phrases.get(phrase):
                    found.setdefault(what, set()).update(lines)
            hidden = essence(self._tests.get(cell.id, ""))
            for number, line in enumerate(cell.text.split("\n"), 1):
                if (marker := _REGION.search(line)) and marker[0] not in self._released:
                    found.setdefault("the source's markers", set()).add(number)
            if hidden and self._is_whole_in(hidden, cell):
                bare = enumerate(map(essence, cell.text.split("\n")), 1)
                numbers = {number for number, line in bare if line and line in hidden}
                found.setdefault(f"the hidden test {cell.id}", set()).update(numbers)
            if found:
                leaks.append(Leak(" and ".join(sorted(found)), cell, set().union(*found.values())))
        return leaks

    def _is_whole_in(self, hidden: str, cell: OwnCell) -> bool:
        """A short hidden test counts only if all of it stands in the very cell that hides it."""
        return hidden in essence(cell.text) and hidden not in essence(self._released)


def _phrases(text: str) -> dict[str, set[int]]:
    """Long runs of words, and quoted sentences such as a test's input; each with its lines."""
    lines = text[:100_000].split("\n")
    phrases = runs_of_words(lines, _WORDS)
    for number, line in enumerate(lines, 1):
        for quoted in map("".join, _QUOTED.findall(line)):
            if len(set(quoted.split())) >= 3 and len(quoted) >= 20:
                phrases.setdefault(repr(quoted), set()).add(number)
    return phrases
