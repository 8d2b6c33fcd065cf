"""Does each assignment's solution score 100 in an environment made only from its zip?"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.assignments.handing_in import NAMES
from tests.grading.gradescope import solution_from_the_zip_alone


def main() -> None:
    scores = []
    for name in sys.argv[1:] or NAMES:
        began = time.perf_counter()
        with tempfile.TemporaryDirectory() as root:
            results = solution_from_the_zip_alone(name, Path(root), compiled=False)
        scores.append(sum(test["score"] for test in results["tests"]))
        print(f"{name}: {scores[-1]:g} in {time.perf_counter() - began:.0f} s", flush=True)
    sys.exit(set(scores) != {100})


if __name__ == "__main__":
    main()
