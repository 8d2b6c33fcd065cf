"""How well does `labs.check` judge the solutions in tests/labs/solutions, and how fast?

    python benchmarks/labs.py {time,alarms,bugs,mutants} [--labs coordinator ...]

A mutant is the model solution with one small change. One that passes `check` is then tried on
`--schedules` more. survivors.toml, beside the solutions, says why each one still passes.
"""

import argparse
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from mrlab import MrlabError, labs
from tests.labs import classes
from tests.mutants import mutants_of


def main() -> None:
    measures = {"time": time_taken, "alarms": alarms, "bugs": bugs, "mutants": mutants}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--labs", nargs="+", choices=classes.LABS, default=classes.LABS)
    parser.add_argument("--schedules", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=1, help="of check, for each bug")
    args = parser.parse_args()
    for lab in args.labs:
        print(f"== {lab}")
        measures[args.measure](lab, args)


def time_taken(lab: str, args: argparse.Namespace) -> None:
    for name, source in classes.right(lab).items():
        began = time.process_time()
        report = labs.check(classes.define(source))
        print(f"{name}: {time.process_time() - began:.1f} s, {report.promise or 'passes'}")


def alarms(lab: str, args: argparse.Namespace) -> None:
    for name, source in classes.right(lab).items():
        alarm = classes.first_alarm(classes.define(source), schedules=args.schedules)
        print(f"{name}: {alarm or f'no alarm in {args.schedules:,} schedules'}")


def bugs(lab: str, args: argparse.Namespace) -> None:
    faults = Counter()
    for name, source in classes.wrong(lab).items():
        for seed in range(args.seeds):
            report = labs.check(classes.define(source), seed=seed)
            faults["missed" if report.ok else len(report.faults)] += 1
            if report.ok or len(report.faults) > 3:
                print(f"{name}, seed {seed}: {report.schedule or 'MISSED'}")
    print(f"{len(classes.wrong(lab))} bugs. Faults in the story: {dict(faults)}")


def mutants(lab: str, args: argparse.Namespace) -> None:
    file, fates = classes.FOLDER / lab / "survivors.toml", Counter()
    reasons = tomllib.loads(file.read_text("utf-8")) if file.exists() else {}
    for change, source in mutants_of(classes.source_of(lab, "right_model")).items():
        if is_caught(source):
            fate = "caught"
        elif alarm := classes.first_alarm(classes.define(source), schedules=args.schedules):
            fate = "MISSED"
            print(f"{change}: only a longer search finds {alarm}")
        else:
            fate = "right" if change in reasons else "NOT EXPLAINED"
            fate = "known miss" if reasons.get(change, "").startswith("Wrong") else fate
            print(f"{change}: {reasons.get(change, fate)}")
        fates[fate] += 1
    print(dict(fates))


def is_caught(source: str) -> bool:
    try:
        return not labs.check(classes.define(source))
    except (MrlabError, NameError):  # it is not even a class of this lab
        return True


if __name__ == "__main__":
    main()
