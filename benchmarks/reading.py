"""Time the pre-scan and the readers against the plain Python loop over the same file.

python benchmarks/reading.py [--megabytes 30]
"""

import argparse
import csv
import json
import tempfile
import time
from collections import deque
from itertools import cycle
from pathlib import Path

import psutil

from mrlab import datasets
from mrlab.display import Table
from mrlab.inputs.convert import as_source


def write_inputs(folder: Path, size: int) -> dict:
    """Each sample file, with the standard library's way to read it."""
    prose = [line for _, line in datasets.speeches().head(2000)]
    rows = [row for _, row in datasets.cities()]
    plain = [",".join(map(str, row.values())).replace('"', "") for row in rows]
    plain = [line for line in plain if line.count(",") == 4]
    quoted = ['"' + line.replace(",", '",', 1) for line in plain]
    header = ",".join(rows[0]) + "\n"
    samples = {
        "prose.txt": ("", prose, iter),
        "short lines.txt": ("", plain, iter),
        "plain.csv": (header, plain, csv.DictReader),
        "quoted.csv": (header, quoted, csv.DictReader),
        "rows.jsonl": ("", list(map(json.dumps, rows)), lambda file: map(json.loads, file)),
    }
    for name, (top, lines, _) in samples.items():
        with (folder / name).open("wb") as file:
            file.write(top.encode())
            for piece in cycle(["\n".join([*lines, ""]).encode()]):
                if file.tell() >= size:
                    break
                file.write(piece)
    return {folder / name: reader for name, (_, _, reader) in samples.items()}


def measure(path: Path, plain_reader) -> list[str]:
    started = time.process_time()
    splits = as_source(path).split()
    scanned = time.process_time()
    for split in splits:
        deque(split.read(), maxlen=0)
    read = time.process_time()
    with path.open(encoding="utf-8", newline="") as file:
        deque(plain_reader(file), maxlen=0)
    plain = time.process_time() - read
    return [
        path.name,
        f"{path.stat().st_size / 1e6 / (scanned - started):,.0f} MB/s",
        f"{(scanned - started) / plain:.2f}x",
        f"{(read - scanned) / plain:.2f}x",
        f"{psutil.Process().memory_info().rss / 1e6:.0f} MB",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the pre-scan and the readers.")
    parser.add_argument("--megabytes", type=int, default=30, help="the size of each of five files")
    size = parser.parse_args().megabytes * 10**6
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(*sample) for sample in write_inputs(Path(folder), size).items()]
    headers = ["file", "pre-scan", "pre-scan / plain", "read / plain", "memory after"]
    print(Table("Processor time, against a plain loop", headers, rows).text())


if __name__ == "__main__":
    main()
