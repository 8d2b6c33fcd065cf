"""Which of the assignment's scripts a handed-in file is, going by its name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

# What browsers, Finder and Canvas add to the name of a second copy.
_COPY = r"(?: ?\(\d+\)|-\d+| copy| \d+)*"


@dataclass(frozen=True)
class Recognised:
    script: str  # its name in the assignment
    root: PurePosixPath  # the folder that stands for scripts/
    label: str  # "ada" for ada_map.py
    is_exact: bool


def recognise(path: PurePosixPath, scripts: Iterable[str]) -> Recognised | None:
    """`Map.py`, `map (1).py` and `map.py.txt` are `map.py`. `mapper.py` might be anything."""
    found = [one for name in scripts if (one := _as(path, PurePosixPath(name)))]
    # If there is both a map.py and a job2/map.py, or a map-2.py, the fuller name is meant.
    return max(found, key=lambda one: (not one.label, len(one.script)), default=None)


def _as(path: PurePosixPath, script: PurePosixPath) -> Recognised | None:
    depth = len(script.parts)
    if "/".join(path.parts[-depth:-1]).lower() != "/".join(script.parts[:-1]).lower():
        return None
    stem, suffix = re.escape(script.stem), re.escape(script.suffix)
    ending = rf"{_COPY}{suffix}(?:{suffix}|\.txt)?"
    forms = [rf"(){stem}", rf"(.+?)[ _-]+{stem}", rf"{stem}[ _-]+(.+?)"]
    for form in forms if script.suffix else forms[:1]:
        match = re.fullmatch(form + ending, path.name[:255], re.IGNORECASE)
        if match and match[1].lower() != "test":
            root = path.parents[depth - 1]
            return Recognised(str(script), root, match[1], path == root / script)
    return None
