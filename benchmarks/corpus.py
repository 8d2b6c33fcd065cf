"""Real text of any size, for the benchmarks: the speeches, over and over."""

from itertools import cycle
from pathlib import Path

import mrlab


def text_file(folder: str | Path, megabytes: float) -> Path:
    path, room = Path(folder, f"text-{megabytes:g}.txt"), int(megabytes * 10**6)
    with path.open("wb") as file:
        for line in cycle([f"{line}\n".encode() for _, line in mrlab.datasets.speeches()]):
            room -= file.write(line)
            if room <= 0:
                break
    return path
