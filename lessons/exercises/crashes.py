"""What a folder would hold if the function that is writing to it died at any moment."""

import shutil
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from types import FrameType

Files = dict[str, bytes]  # by their paths in the folder


def files_in(folder: Path) -> Files:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def restore(folder: Path, files: Files) -> None:
    shutil.rmtree(folder)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def moments_of(folder: Path, write: Callable[[], object]) -> list[Files]:
    """Each state that the folder goes through while `write` runs. The last is the finished one."""
    seen = [files_in(folder)]

    def look() -> None:
        if (files := files_in(folder)) != seen[-1]:
            seen.append(files)

    def on_call(frame: FrameType, event: str, called: object) -> None:
        module = getattr(called, "__module__", None)
        if event in ("c_call", "c_return") and module in ("io", "_io", "posix", "nt"):
            look()

    earlier = sys.getprofile()
    sys.setprofile(on_call)
    try:
        write()
    finally:
        sys.setprofile(earlier)
    look()
    return [
        moment for before, after in pairwise(seen) for moment in _halfway(before, after)
    ] or seen


def _halfway(before: Files, after: Files) -> list[Files]:
    """A write can stop in the middle. A rename cannot, and it takes another name away."""
    grown = [name for name in after if name in before and len(after[name]) > len(before[name])]
    if before.keys() - after.keys():
        return [after]
    cut = {name: after[name][: (len(before[name]) + len(after[name])) // 2] for name in grown}
    return [after | cut, after] if cut else [after]
