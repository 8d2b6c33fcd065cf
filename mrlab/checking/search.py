"""`check`: choose the records, run the probes on them, and report."""

from dataclasses import replace
from typing import Any

from mrlab.checking.advice import describe, unsendable
from mrlab.checking.answers import Verdict
from mrlab.checking.plans import Execution, Plan, Record
from mrlab.checking.probes import EXCUSES, PLAIN, PROBES
from mrlab.checking.processes import Processes
from mrlab.checking.report import Finding, Report
from mrlab.checking.sampling import Pool, read_pool
from mrlab.checking.trials import Case, Trials
from mrlab.display import plural, short
from mrlab.errors import JobError, whole_number
from mrlab.inputs import as_source
from mrlab.job import Job

# What one execution may cost, in records read plus pairs emitted. Counting work, and not time,
# gives every machine the same sample. Only a job that is slow for its size is cut by the clock.
_WORK, _SECONDS = 8_000, 0.5
_WIDE = 10  # the plain run is made once, so it may cost this many times more


def check(job: Job, data: Any, *, seed: int = 0) -> Report:
    """Look for bugs that only a cluster would show, and return a report.

    The job is run many times under what MapReduce allows: other splits, partitions and orders of
    values; the combiner never, once and repeatedly; repeated attempts; another hash seed. Where
    two answers differ, the input is shrunk to the smallest case. Large data is sampled. `seed`
    picks the sample and the orders.

    >>> def mapper(key, line):
    ...     for word in line.split():
    ...         yield word, 1
    >>> def reducer(word, ones):
    ...     yield word, len(list(ones))
    >>> check(Job(mapper, reducer), ["b", "a a"]).ok
    True
    >>> [finding] = check(Job(mapper, reducer, combiner=reducer), ["b", "a a"]).findings
    >>> finding.kind, finding.example
    ('combiner-changes-answer', [(2, 'a a')])
    """
    if not isinstance(job, Job):
        raise JobError(
            f"check() takes a Job first and then the data, but it was given {short(job)}. "
            "Write check(Job(mapper, reducer), data)."
        )
    plain = Plan(seed=whole_number("seed", seed, least=0))
    source = as_source(data)
    try:
        processes = Processes(job)
    except JobError as error:
        return Report(job.name, [unsendable(error)], [], "The job could not be run.")
    with processes:
        return _Search(Trials(job, processes), read_pool(source), plain).report()


class _Search:
    def __init__(self, trials: Trials, pool: Pool, plain: Plan) -> None:
        self.trials, self.pool, self.plain = trials, pool, plain
        self.job = trials.job
        self.findings: list[Finding] = []
        self.notes: list[Finding] = []
        self.caveats: list[str] = []

    def report(self) -> Report:
        records = self.sample(_WORK, _SECONDS)
        wide = self.sample(_WORK * _WIDE, _SECONDS * 4)
        if self.passes_plainly(wide) and self.passes_plainly(records):
            self.probe(records)
            self.doubt(self.trials.execute(records, self.plain))
        else:
            records = wide
        scope = f"Checked on all {plural(len(records), 'record')}."
        if len(records) < self.pool.total:
            scope = f"Checked on a sample: {len(records):,} of {self.pool.total:,} records."
        return Report(self.job.name, self.findings, self.notes, " ".join([scope, *self.caveats]))

    def sample(self, work: int, seconds: float) -> list[Record]:
        """As many records as fit the budget, found by trying more and more of them."""
        size = 8
        while True:
            records = self.pool.sample(size, self.plain.seed)
            run = self.trials.execute(records, replace(self.plain, forgiving=True))
            cost = len(records) + run.emitted + sum(map(len, records)) // 200
            room = work / max(cost, 1)
            if run.seconds > seconds / 8:
                # The first execution also pays for imports, so a slow one is timed again.
                again = self.trials.execute(records, self.plain).seconds
                room = min(room, max(seconds / max(again, 1e-9), 40 / size))
            if run.failure or len(records) == len(self.pool) or room < 1.5:
                return records
            size = int(size * min(room, 8))

    def passes_plainly(self, records: list[Record]) -> bool:
        run = self.trials.execute(records, self.plain)
        if run.failure is None:
            return True
        # One order of values may suit this key and not the next, so look at this key alone.
        plain = replace(self.plain, only=frozenset(run.failed_groups) or None)
        lost = run.failure.error in ("hang", "exit")
        for probe in [] if lost else [p for p in EXCUSES if p.applies(self.job)]:
            start = plain if probe.kind == "value-order" else self.plain
            case = self.trials.find(probe, start, records)
            if case and bool(case.first.failure) != bool(case.second.failure):
                self.add(case, start)
                return False
        if len(records) < self.pool.total and self.excuse_sample(records):
            return True
        self.add(Case(PLAIN, records, run, run, Verdict.DIFFERENT), self.plain)
        return False

    def excuse_sample(self, records: list[Record]) -> bool:
        """Leave out the keys whose reducer may fail only for want of records not in the sample."""
        failure = self.trials.execute(records, self.plain).failure
        if failure is None or failure.role != "reducer" or failure.ours:
            return False
        run = self.trials.execute(records, replace(self.plain, forgiving=True))
        passed_before = self.plain.left_out or self.whole_input_passed()
        if run.failure or (len(run.failed_groups) == len(run.calls) and not passed_before):
            return False
        self.plain = replace(self.plain, left_out=self.plain.left_out | run.failed_groups)
        if not self.caveats and not passed_before:
            self.caveats.append(
                f"The reducer raised {failure.error} on {plural(len(run.failed_groups), 'key')}, "
                "perhaps only because the sample lacks their other records. They were left out."
            )
        return True

    def whole_input_passed(self) -> bool:
        return len(self.sample(_WORK * _WIDE, _SECONDS * 4)) == self.pool.total

    def probe(self, records: list[Record]) -> None:
        hidden: set[str] = set()
        cases = []
        for probe in PROBES:
            if probe.applies(self.job) and not hidden & {probe.kind, "*"}:
                case = self.trials.find(probe, self.plain, records)
                cases += [case] if case else []
                if case and case.verdict is Verdict.DIFFERENT:
                    hidden.update(probe.hides)
        reordered = [case for case in cases if case.verdict is Verdict.REORDERED]
        for case in [case for case in cases if case.verdict is Verdict.DIFFERENT] + reordered[:1]:
            self.add(case, self.plain)

    def add(self, case: Case, plain: Plan) -> None:
        finding = describe(self.job, self.trials.smallest(case, plain))
        harmless = finding.kind in ("reordered", "one-reducer")
        (self.notes if harmless else self.findings).append(finding)

    def doubt(self, run: Execution) -> None:
        """Say so if the data gave a bug no chance to show."""
        if self.findings:
            return
        if not run.output:
            self.caveats.append("The job gave no output on them, so this proves little.")
        elif self.job.reducer and run.most_values < 2:
            self.caveats.append("No key had two values, so this proves little about the reducer.")
