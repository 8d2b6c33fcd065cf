"""Generated mrjob classes, here and on mrjob's inline runner. The tests try only the first few.

python -m benchmarks.against_mrjob [CLASSES]
"""

import logging
import sys
import tempfile
from pathlib import Path

import mrlab
from tests.mrjob_classes.generated import case
from tests.mrjob_classes.inline import own_counters, written

ON_WORKERS = 10  # one class in this many also runs on workers, and writes part files


def agrees(seed: int, folder: Path) -> bool:
    job, data, expected = case(seed, folder)
    if repr(mrlab.reference.run(job, data)) != repr(expected.pairs):
        return False
    if seed % ON_WORKERS:
        return True
    run = mrlab.run(job, data, splits=1, output=folder / "out")
    return (written(folder / "out"), own_counters(run)) == (expected.text, expected.counters)


if __name__ == "__main__":
    logging.getLogger("mrjob").setLevel(logging.ERROR)
    classes, differing = int(sys.argv[1]) if sys.argv[1:] else 1_000, []
    for seed in range(classes):
        with tempfile.TemporaryDirectory() as folder:
            differing += [] if agrees(seed, Path(folder)) else [seed]
    print(f"{classes - len(differing):,} of {classes:,} agree. Seeds that differ: {differing}")
    sys.exit(bool(differing))
