"""Can the checks of the lessons and the homework be fooled?

mutants   every small change to every solution. One that passes must be listed, with its reason.
blind     answers that a model wrote from the notebooks alone, and labelled right or wrong.
times     how long each exercise's check takes.
"""

import argparse
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path

sys.path.remove(sys.path[0])  # this folder's lessons.py would hide lessons/
sys.path.insert(0, str(Path(__file__).parents[1]))
from mrlab.checking.processes import keep_warm
from tests.assignments.handing_in import NAMES, source_of
from tests.assignments.in_process import first_failure, mutants_by_cell
from tests.lessons.course import all_exercises, answers_in, feedback_on, feedback_on_blind, passes
from tests.mutants import mutants_of

HOMEWORK = Path(__file__).parents[1] / "tests" / "assignments" / "answers"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trial", choices=["mutants", "blind", "times"])
    parser.add_argument("only", nargs="*", help="how names begin, such as 02, 02-anagrams or hw3")
    args = parser.parse_args()
    keep_warm()
    sys.exit(globals()[args.trial](tuple(args.only) or ("",)))


def mutants(only: tuple[str, ...]) -> bool:
    listed = {
        (group["of"], mutant): "same" if "same" in group else "also right"
        for group in answers_in("mutants")["passing"]
        for mutant in group["mutants"]
    }
    tallies: dict[str, Counter[str]] = {"lessons": Counter(), "homework": Counter()}
    for name, mutant, has_passed in _tried_mutants(only):
        verdict = listed.get((name, mutant), "NOT ACCOUNTED FOR") if has_passed else "refused"
        if not has_passed and (name, mutant) in listed:
            verdict = "REFUSED, THOUGH LISTED"
        tallies["homework" if name.startswith("hw") else "lessons"][verdict] += 1
        if verdict.isupper():
            print(f"{verdict}  {name}: {mutant}", flush=True)
    for part, tally in tallies.items():
        print(f"{part}: {tally.total()} mutants;", ", ".join(f"{n} {v}" for v, n in tally.items()))
    return any(verdict.isupper() for tally in tallies.values() for verdict in tally)


def _tried_mutants(only: tuple[str, ...]):
    for name, exercise in all_exercises().items():
        if name.startswith(only):
            for mutant, code in mutants_of(exercise.solution).items():
                yield name, mutant, passes(exercise, code)
    for homework in NAMES:
        if b"labs.check(" in source_of(homework).read_bytes():
            continue  # benchmarks/labs.py is for these
        for cell, found in mutants_by_cell(homework).items():
            if (name := f"hw{homework[0]}-{cell}").startswith(only):
                for mutant, code in found.items():
                    yield name, mutant, not first_failure(homework, cell, code)


def blind(only: tuple[str, ...]) -> bool:
    tally: Counter[tuple[str, bool, bool]] = Counter()
    for name, answer, complaint in _tried_blind(only):
        part = "homework" if name.startswith("hw") else "lessons"
        is_right = answer["right"] != ("disputed" in answer)
        tally[part, is_right, not complaint] += 1
        if is_right == bool(complaint):
            print(
                f"{name}: {answer['why']}\n{answer['code']}\n{complaint or 'PASSED'}\n", flush=True
            )
    for part in ("lessons", "homework"):
        refused, passed = tally[part, False, False], tally[part, True, True]
        print(
            f"{part}: {refused} of {refused + tally[part, False, True]} wrong answers refused, "
            f"{passed} of {passed + tally[part, True, False]} right ones passed"
        )
    return any(is_right != has_passed for _, is_right, has_passed in +tally)


def _tried_blind(only: tuple[str, ...]):
    for answer in answers_in("blind")["answers"]:
        if (name := f"{answer['lesson']}-{answer['exercise']}").startswith(only):
            feedback = feedback_on_blind(answer)
            yield name, answer, "" if feedback.verdict == "right" else repr(feedback)
    for answer in tomllib.loads((HOMEWORK / "blind.toml").read_text("utf-8"))["answers"]:
        if (name := f"hw{answer['homework']}-{answer['cell']}").startswith(only):
            homework = NAMES[int(answer["homework"]) - 1]
            yield name, answer, first_failure(homework, answer["cell"], answer["code"])


def times(only: tuple[str, ...]) -> bool:
    """A first wrong answer is the slowest, since the typical mistakes are then tried too."""
    print(f"{'CPU seconds':<24}{'right':>7}{'slowest mistake':>17}")
    for name, exercise in all_exercises().items():
        if name.startswith(only):
            mistakes = [mistake.source(exercise.solution) for mistake in exercise.mistakes]
            right, *wrong = (
                _seconds(exercise, code) for code in [exercise.solution, *mistakes[::-1]]
            )
            print(f"{name:<24}{right:>7.2f}{max(wrong):>17.2f}")
    return False


def _seconds(exercise, code: str) -> float:
    began = time.process_time()
    feedback_on(exercise, code)
    return time.process_time() - began


if __name__ == "__main__":
    main()
