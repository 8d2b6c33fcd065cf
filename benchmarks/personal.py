"""The shipped personal questions: what do copying, guessing and a search for the seed earn?"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from mrlab.grading.notebooks.variants import VARIANTS, variant
from mrlab.questions import draw

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.assignments.handing_in import NAMES, assignment_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000, help="how many the search tries")
    seeds = parser.parse_args().seeds
    print(f"{'right, in %':<20}{'copied':>8}{'commonest':>11}{'searched':>10}")
    for asked in (cell.personal for name in NAMES for cell in assignment_of(name).personal):
        questions = [variant(asked.kind, asked.seed, number) for number in range(VARIANTS)]
        answers = Counter(question.answer for question in questions).values()
        copied = sum(count**2 for count in answers) / VARIANTS**2
        texts = {draw(asked.kind, seed).text for seed in range(seeds)}
        found = sum(question.text in texts for question in questions) / VARIANTS
        shares = f"{copied:>8.1%}{max(answers) / VARIANTS:>11.0%}{found:>10.0%}"
        print(f"{asked.kind:<20}{shares}", flush=True)


if __name__ == "__main__":
    main()
