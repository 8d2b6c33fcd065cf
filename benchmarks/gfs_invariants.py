"""Check the 14 invariants over seeded fault schedules, then again with each safeguard off."""

import argparse
import sys
import time
from collections import Counter

from mrlab import gfs
from mrlab.gfs.extras.explorer import random_faults
from mrlab.gfs.settings import SAFEGUARDS


def check(seeds: range, without: tuple[str, ...] = ()) -> list[int]:
    broken, invariants, messages = [], Counter(), 0
    started = time.perf_counter()
    for seed in seeds:
        fs = gfs.play(random_faults(seed, 200), seed=seed, without=without)
        messages += fs.steps
        if found := {violation.invariant for violation in fs.violations()}:
            broken.append(seed)
            invariants.update(found)
    rate = len(seeds) / (time.perf_counter() - started)
    print(
        f"{'without ' + without[0] if without else 'all safeguards':19}{len(seeds):7,} schedules, "
        f"{rate:.0f} a second, {messages // len(seeds)} messages each: {len(broken)} broken",
        dict(sorted(invariants.items())) or "",
    )
    return broken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0, help="the first schedule's seed")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.schedules)
    broken = check(seeds)
    for safeguard in SAFEGUARDS:
        check(seeds[: max(1, len(seeds) // 50)], (safeguard,))
    if broken:
        sys.exit(f"Invariants were broken under seeds {broken[:20]}")


if __name__ == "__main__":
    main()
