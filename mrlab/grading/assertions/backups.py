"""`expect_backups`: the assertion for a homework question whose answer is a backup policy."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from mrlab.display import plural
from mrlab.errors import JobError
from mrlab.grading.assertions.verdicts import failure, seeds_from, stop_if_unanswered
from mrlab.policies import NoBackups
from mrlab.simulation import Machines, Workload, simulate
from mrlab.trace import Trace


def expect_backups(
    policy: Any,
    workload: Workload,
    *,
    machines: int | Machines = 100,
    max_seconds: float | None = None,
    max_backups: float | None = None,
    seeds: Sequence[int] = range(5),
) -> None:
    """Simulate `workload` under a backup policy, and raise AssertionError if it is over a budget.

    `max_seconds` is for the job's simulated time and `max_backups` for the backups that it
    starts, each as a mean over `seeds`. They come out the same on any computer.

    >>> from mrlab.policies import Late
    >>> expect_backups(Late(), Workload(30), machines=Machines(20, stragglers=0.1), max_backups=9)
    """
    seeds = seeds_from(seeds)

    def traces(backups: Any) -> list[Trace]:
        return [simulate(workload, machines=machines, backups=backups, seed=s) for s in seeds]

    unaided = fmean(trace.duration for trace in traces(NoBackups()))
    if policy is None or isinstance(policy, bool):  # which `simulate` would take for a ready one
        raise failure(f"The answer should be a policy, not {policy}.", mistake="not a policy")
    try:
        aided = traces(policy)
    except JobError as error:
        stop_if_unanswered(error)
        raise failure(str(error), mistake="the policy failed") from None
    seconds = fmean(trace.duration for trace in aided)
    backups = fmean(sum(attempt.backup for attempt in trace.attempts) for trace in aided)
    account = (
        f"On average over {plural(len(seeds), 'simulation')} the job took {seconds:.1f} s and "
        f"started {backups:.1f} backups. With none it takes {unaided:.1f} s."
    )
    if max_seconds is not None and seconds > max_seconds:
        raise failure(
            f"{account} The budget is {max_seconds:g} s.",
            "A backup helps only if it is of the right task, starts early, and runs on a good "
            "machine.",
            mistake="stragglers hold the job up",
        )
    if max_backups is not None and backups > max_backups:
        raise failure(
            f"{account} The budget is {max_backups:g} backups.",
            "A backup is wasted if the first attempt would have finished sooner anyway.",
            mistake="too many backups",
        )
