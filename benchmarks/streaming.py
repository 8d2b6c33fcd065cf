"""`mrlab streaming` against madoop (pip install madoop): one word count, the same two scripts."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpus import text_file

MAPPER = """
import sys
for line in sys.stdin:
    for word in line.lower().split():
        sys.stdout.write(f"{word}\\t1\\n")
"""
REDUCER = """
import itertools, sys
pairs = (line.partition("\\t") for line in sys.stdin)
for word, group in itertools.groupby(pairs, lambda pair: pair[0]):
    print(word, sum(int(pair[2]) for pair in group), sep="\\t")
"""


def timed(folder: Path, name: str, *command: str) -> tuple[float, list[bytes]]:
    flags = f"-input input -output {name} -mapper ./map.py -reducer ./reduce.py -numReduceTasks 4"
    program = str(Path(sys.executable).with_name(name))
    began = time.perf_counter()
    subprocess.run([program, *command, *flags.split()], cwd=folder, check=True, capture_output=True)
    seconds = time.perf_counter() - began
    parts = (folder / name).glob("part-*")
    return seconds, sorted(line for part in parts for line in part.read_bytes().splitlines())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=30)
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "input").mkdir()
        text_file(folder / "input", megabytes)
        for name, source in {"map.py": MAPPER, "reduce.py": REDUCER}.items():
            (folder / name).write_text(f"#!{sys.executable}{source}")
            (folder / name).chmod(0o755)
        ours, answer = timed(folder, "mrlab", "streaming")
        theirs, expected = timed(folder, "madoop")
    if answer != expected:
        sys.exit("The two answers differ.")
    print(f"{megabytes:g} MB, {len(answer):,} words, the same answer from both")
    print(f"mrlab {ours:.1f} s, madoop {theirs:.1f} s: {theirs / ours:.2f} times as fast")


if __name__ == "__main__":
    main()
