"""`expect_scripts`: the assertion for a homework question whose answer is Streaming scripts."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from mrlab.display import plural, short
from mrlab.errors import InputError, JobError, MrlabError, whole_number
from mrlab.grading.assertions.verdicts import NOT_ANSWERED, failure, listed, stop_if_unanswered
from mrlab.streaming.lines import lines_in
from mrlab.streaming.one_process import part_files
from mrlab.streaming.program import ProgramFailed
from mrlab.tasks.printing import catching_prints

_FOLDER = Path("scripts")
_MOST_SHOWN = 6

Lines = list[str]


def expect_scripts(
    data: Any,
    *,
    equals: Any = None,
    parts: Any = None,
    max_shuffled: int | None = None,
    **options: Any,
) -> None:
    """Run a Streaming job on `data`, and raise AssertionError, with the reason, if it is wrong.

    `options` are those of `streaming.run`, such as `mapper="map.py"`, except those about workers
    and output: the tasks run one after another. All that is in the folder scripts/ is shipped to
    each. Empty lines, and white space at a line's end, are ignored.

    - `equals`: the output lines, in any order. Give a list of lines or of pairs, a dict, or the
      path of a file or of a folder of part files. A pair is its key, a tab and its value.
    - `parts`: the lines of each part file, in their order. Give a list that has an answer like
      those above for each file, or the path of a folder of part files.
    - `max_shuffled`: the most lines that may cross the shuffle.

    >>> expect_scripts(["to", "be", "to"], reducer="uniq", equals=["to", "be"])
    """
    if (equals is None) == (parts is None):
        raise MrlabError("expect_scripts needs the right answer. Give either equals= or parts=.")
    if max_shuffled is not None:
        whole_number("max_shuffled", max_shuffled, least=0)
    wanted = [_lines(equals)] if parts is None else _parts(parts)
    got, shuffled = _run(data, options)
    shown = _shown_input(data)
    _compare_lines(_joined(got), _joined(wanted), shown)
    if parts is not None:
        _compare_parts(got, wanted, shown)
    if max_shuffled is not None and shuffled > max_shuffled:
        raise failure(
            f"{plural(shuffled, 'line')} crossed the shuffle, and the budget is {max_shuffled:,}.",
            mistake="too many pairs shuffled",
        )


def _run(data: Any, options: dict[str, Any]) -> tuple[list[Lines], int]:
    """The lines of each part file, and how many crossed the shuffle."""
    files = options.get("files", [])
    given = [files] if isinstance(files, str | os.PathLike) else list(files)
    # A student's copy of one of the assignment's files does not take its place.
    taken = {Path(os.fspath(file).rpartition("#")[2]).name for file in given}
    own = [path for path in sorted(_FOLDER.glob("[!.]*")) if path.name not in taken]
    try:
        with catching_prints() as printed:  # what the scripts write to standard error
            written = part_files(data, **{**options, "files": [*own, *given]})
    except (JobError, ProgramFailed) as error:
        raise _failed(str(error), data) from None
    print(printed.text(), end="")
    return [_lines(lines_in(content)) for content in written.contents], written.shuffled


def _failed(problem: str, data: Any) -> AssertionError:
    if re.search(r"(?m)^\s*NotImplementedError$", problem):
        stop_if_unanswered(NotImplementedError(NOT_ANSWERED))
    if missing := re.match(r"The \w+ (\S+) was not found", problem):
        return failure(f"There is no {missing[1]} in {_FOLDER}/.", mistake="a script is missing")
    mistake = "a Python 2 script" if "Python 2" in problem else "a script failed"
    return failure(problem, _shown_input(data), mistake=mistake)


def _parts(answer: Any) -> list[Lines]:
    if not isinstance(answer, str | os.PathLike):
        return [_lines(part) for part in answer]
    if not Path(answer).is_dir():
        raise InputError(f"{answer} is no folder. parts= takes a folder of part files, or a list.")
    return [_lines(path) for path in sorted(Path(answer).glob("part-*"))]


def _lines(answer: Any) -> Lines:
    if isinstance(answer, str | os.PathLike):
        return _read(Path(answer))
    items = answer.items() if isinstance(answer, Mapping) else answer
    lines = ("\t".join(map(str, i)) if isinstance(i, tuple | list) else str(i) for i in items)
    return [line.rstrip() for line in lines if line.strip()]


def _read(path: Path) -> Lines:
    if os.path.isdir(path) and any(path.glob("part-*")):
        return _joined(_parts(path))
    if not os.path.isfile(path):
        raise InputError(
            f"The right answer {short(str(path))} is not a file, or a folder of part files. "
            "Check the path. To give the lines themselves, put them in a list."
        )
    return _lines(path.read_text("utf-8-sig", "surrogateescape").split("\n"))


def _joined(parts: list[Lines]) -> Lines:
    return [line for part in parts for line in part]


def _shown_input(data: Any) -> str:
    if isinstance(data, str | os.PathLike):
        return f"The input was {data}."
    return f"The input was:\n{_listed(data)}" if isinstance(data, list) else ""


def _listed(lines: list[Any]) -> str:
    return listed([short(line, 160) for line in lines], _MOST_SHOWN)


def _compare_lines(got: Lines, wanted: Lines, shown: str) -> None:
    missing, unwanted = Counter(wanted) - Counter(got), Counter(got) - Counter(wanted)
    if missing or unwanted:
        sizes = f" It has {plural(len(got), 'line')}, and the right one has {len(wanted):,}."
        raise failure(
            "The output is not right." + sizes * (len(got) != len(wanted)),
            f"These lines are missing:\n{_listed(sorted(missing.elements()))}" * bool(missing),
            f"These should not be there:\n{_listed(sorted(unwanted.elements()))}" * bool(unwanted),
            shown,
            mistake=_usual_mistake(got, wanted),
        )


def _usual_mistake(got: Lines, wanted: Lines) -> str | None:
    keys, wanted_keys = ({line.partition("\t")[0] for line in lines} for lines in (got, wanted))
    if not got:
        return "no output"
    if sorted(map(str.split, got)) == sorted(map(str.split, wanted)):
        return "spaces and tabs mixed up"
    if keys == wanted_keys and len(got) > len(keys) == len(wanted):
        return "several lines for one key"
    if keys < wanted_keys and set(got) < set(wanted):
        return "some keys are lost"
    return None


def _compare_parts(got: list[Lines], wanted: list[Lines], shown: str) -> None:
    """The lines are known to be right, so only their places can be wrong."""
    for number, right in enumerate(wanted):
        theirs, name = got[number] if number < len(got) else [], f"part-{number:05d}"
        if theirs != right:
            is_order = sorted(theirs) == sorted(right)
            at = next(n for n, (a, b) in enumerate(zip_longest(theirs, right)) if a != b)
            raise failure(
                f"The lines are right, but from line {at + 1} on, {name} should have:\n"
                f"{_listed(right[at:])}\nIt has:\n{_listed(theirs[at:])}",
                shown,
                mistake="lines in the wrong order" if is_order else "lines in the wrong part file",
            )
