"""Carry out a probe: find two executions that disagree, and the least input on which they do."""

from dataclasses import dataclass, replace
from typing import Any

from mrlab.checking.answers import Verdict, a_rounding_apart, compare
from mrlab.checking.plans import Observation, Plan, Record
from mrlab.checking.probes import Probe
from mrlab.checking.processes import Processes
from mrlab.checking.shrinking import shrink
from mrlab.job import Job


@dataclass(frozen=True)
class Case:
    """Two executions on the same records that ought to agree, and do not."""

    probe: Probe
    records: list[Record]
    first: Observation
    second: Observation
    verdict: Verdict
    trimmed: bool = False

    @property
    def signature(self) -> tuple[Any, ...]:
        """What must stay the same as the input shrinks, or it would slide to another fault."""
        failures = (run.failure and run.failure.signature for run in (self.first, self.second))
        return self.verdict, *failures


class Prober:
    """Runs probes on one job, and remembers the executions on the records last tried."""

    def __init__(self, job: Job, processes: Processes) -> None:
        self.job = job
        self._processes = processes
        self._records: list[Record] = []
        self._known: dict[Plan, Observation] = {}

    def execute(self, records: list[Record], plan: Plan) -> Observation:
        if records != self._records:
            self._records, self._known = records, {}
        if plan not in self._known:
            self._known[plan] = self._processes.execute(records, plan)
        return self._known[plan]

    def find(
        self, probe: Probe, plain: Plan, records: list[Record], like: Case | None = None
    ) -> Case | None:
        """The worst disagreement among the probe's plans; or, with `like`, one of that sort."""
        mildest = None
        for plans in probe.plans(self.job, plain, len(records)):
            tracking = probe.looks_at in ("homes", "calls")
            first, second = (self.execute(records, replace(p, tracking=tracking)) for p in plans)
            verdict = self._judge(probe, records, first, second)
            case = Case(probe, records, first, second, verdict)
            if like is not None:
                if case.signature == like.signature:
                    return case
            elif verdict is Verdict.DIFFERENT:
                return case
            elif verdict is Verdict.REORDERED:
                mildest = mildest or case
        return mildest

    def smallest(self, case: Case, plain: Plan) -> Case:
        """The same disagreement on as little input as can be found, with its two stories."""
        failures = [run.failure for run in (case.first, case.second) if run.failure]
        if any(failure.error in ("hang", "memory") for failure in failures):
            return case  # every try would be a long wait
        best = case

        def shows(records: list[Record]) -> bool:
            nonlocal best
            found = self.find(case.probe, plain, records, like=case)
            best = found or best
            return found is not None

        # A line with words cut out may fail for a new reason, so an error keeps its whole line.
        records, trimmed = shrink(case.records, shows, trim=len(failures) < 2)
        told = self.find(case.probe, replace(plain, told=True), records, like=case)
        return replace(told or best, trimmed=trimmed)

    def _judge(
        self, probe: Probe, records: list[Record], first: Observation, second: Observation
    ) -> Verdict:
        if probe.looks_at == "failure":
            return _different_if(first.failure is not None)
        if any(map(_is_unfair, (first, second))) or (first.failure and second.failure):
            return Verdict.SAME
        if probe.looks_at == "homes":
            moved = any(second.homes.get(key, home) != home for key, home in first.homes.items())
            return _different_if(moved)
        if probe.looks_at == "calls":
            return _different_if(any(len(set(r)) < len(r) for r in first.calls.values()))
        if first.failure or second.failure:
            return Verdict.DIFFERENT
        verdict = compare(first.output, second.output, exactly=probe.exact)
        if verdict is Verdict.DIFFERENT and not probe.exact:
            return self._without_rounding(records, first, second)
        return verdict

    def _without_rounding(
        self, records: list[Record], first: Observation, second: Observation
    ) -> Verdict:
        """The verdict when float sums are exact.

        A sum's last digits depend on its order. That is no fault, but round(), a square root or
        a format can make it look like a large one.
        """
        a, b = (self.execute(records, replace(run.plan, coarse=True)) for run in (first, second))
        if a.failure or b.failure:
            return Verdict.DIFFERENT
        # Where huge numbers cancel, what is left of their last digits can be most of the answer.
        verdict = compare(a.output, b.output, slack=a.largest_float * 1e-15)
        # Partial results that a mapper or combiner works out are inexact all the same.
        regrouped = first.plan.cuts != second.plan.cuts or second.plan.combining != "never"
        if verdict is Verdict.DIFFERENT and regrouped:
            return _different_if(not a_rounding_apart(first.output, second.output))
        return verdict


def _different_if(condition: bool) -> Verdict:
    return Verdict.DIFFERENT if condition else Verdict.SAME


def _is_unfair(run: Observation) -> bool:
    """A partitioner may be written for the job's own number of partitions, and no other."""
    return bool(run.plan.partitions and run.failure and run.failure.role == "partitioner")
