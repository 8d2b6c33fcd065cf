"""`check`: choose the records, run the probes on them, and report."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from mrlab import mrjob_classes
from mrlab.checking.advice import describe, unsendable
from mrlab.checking.answers import Verdict
from mrlab.checking.plans import Observation, Plan, Record
from mrlab.checking.probes import EXCUSES, PLAIN, PROBES, finest_cut
from mrlab.checking.processes import Processes
from mrlab.checking.report import Finding, Report
from mrlab.checking.sampling import Pool, read_pool
from mrlab.checking.trials import Case, Prober
from mrlab.display import plural, short
from mrlab.errors import JobError, whole_number
from mrlab.inputs.convert import as_source
from mrlab.job import Job

# What one execution may cost, as `Observation.work` counts it. Counting work, and not time,
# gives every machine the same sample. Only a job that is slow for its size is cut by the clock.
_WORK, _SECONDS = 10_000, 0.5
_WIDE = 12  # the plain run is made once, so it may cost this many times more
_FIRST_SIZE = 8  # records in the first sample tried
_MOST_GROWTH = 8  # from one sample to the next
_FEWEST_IF_SLOW = 40  # the clock never cuts a sample to fewer records


def check(job: Any, data: Any, *, seed: int = 0) -> Report:
    """Look for bugs that only a cluster would show, and return a report.

    The job is run many times under what MapReduce allows: other splits, partitions and orders of
    values; the combiner never, once and repeatedly; repeated attempts; another hash seed. Where
    two answers differ, the input is shrunk to the smallest case. Large data is sampled. `seed`
    picks the sample and the orders. `job` may be an mrjob class, whose steps are checked in turn.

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
    if mrjob_classes.is_mrjob(job):
        from mrlab.checking.steps import check_steps  # it needs mrjob

        return check_steps(partial(check, seed=seed), mrjob_classes.translate(job, data))
    if not isinstance(job, Job):
        raise JobError(
            f"check() takes a Job first and then the data, but it was given {short(job)}. "
            "Write check(Job(mapper, reducer), data)."
        )
    plain = Plan(seed=whole_number("seed", seed, least=0))
    source = as_source(data)
    with ExitStack() as stack:
        try:
            processes = stack.enter_context(Processes())  # they load while the input is read
            pool = read_pool(source)
            processes.send(job, pool.uses)
        except JobError as error:
            return Report([unsendable(error)], [], job.name, "The job could not be run.")
        return _Checker(Prober(job, processes), pool, plain).report()


class _Checker:
    def __init__(self, prober: Prober, pool: Pool, plain: Plan) -> None:
        self.prober, self.pool, self.plain = prober, pool, plain
        self.job = prober.job
        self.findings: list[Finding] = []
        self.notes: list[Finding] = []
        self.caveats: list[str] = []

    def report(self) -> Report:
        records, run = self.sample(_FIRST_SIZE, _WORK, _SECONDS)
        wide, wide_run = records, run
        if not run.failure and len(records) < len(self.pool):
            wide, wide_run = self.sample(len(records) * 2, _WORK * _WIDE, _SECONDS * _WIDE)
        sound = len(wide) == self.pool.total and not wide_run.failed_groups
        # The wide run comes first, since a rare bad record is the commonest fault of all.
        if self.passes(wide, wide_run, sound) and self.passes(records, run, sound):
            self.probe(records)
            self.doubt(records)
        else:
            records = wide
        scope = f"Checked on the whole input: {plural(len(records), 'record')}."
        if len(records) < self.pool.total:
            scope = f"Checked on a sample: {len(records):,} of {self.pool.total:,} records."
        return Report(self.findings, self.notes, self.job.name, " ".join([scope, *self.caveats]))

    def sample(self, size: int, work: int, seconds: float) -> tuple[list[Record], Observation]:
        """As many records as fit the budget, found by trying more and more; and their plain run."""
        plan, overshoots = replace(self.plain, forgiving=True), 0
        while True:
            records = self.pool.sample(size, plan.seed)
            run = self.prober.execute(records, plan)
            room = work / max(run.work, 1)  # how many times this sample would fit the budget
            if run.failure or (len(records) == len(self.pool) and room > 0.4):
                return records, run  # the whole input is worth going over budget for
            size, took = len(records), run.seconds
            if size == _FIRST_SIZE and took * min(room, _MOST_GROWTH) > seconds:
                took = self.prober.execute(records, self.plain).seconds  # without the imports
            room = min(room, max(seconds / max(took, 1e-9), _FEWEST_IF_SLOW / size))
            fits = 0.7 < room < 1.5
            if fits or (room < 1 and size <= _FIRST_SIZE) or (room > 1 and overshoots > 1):
                return records, run
            overshoots += room < 1  # the new records were heavier than those before
            size = max(4, int(size * min(room, 2 if overshoots else _MOST_GROWTH)))

    def passes(self, records: list[Record], forgiven: Observation, sound: bool) -> bool:
        """Whether the plain run gets through. `sound` says that it did on the whole input."""
        if not forgiven.failure and not forgiven.failed_groups - self.plain.left_out:
            return True
        lost = forgiven.failure and forgiven.failure.error in ("hang", "exit", "memory")
        run = forgiven if lost else self.prober.execute(records, self.plain)
        if not lost and not sound and self.explain(records, run):
            return False
        if len(records) < self.pool.total and self.blame_the_sample(run, forgiven, sound):
            return True
        # A job that draws random numbers may fail one time and not the next.
        run = run if run.failure else forgiven
        if run.failure:
            self.add(Case(PLAIN, records, run, run, Verdict.DIFFERENT), self.plain)
        return not run.failure

    def explain(self, records: list[Record], run: Observation) -> bool:
        """Look for a plan under which the failed plain run works. That names what it relies on."""
        for probe in EXCUSES:
            plain = self.plain
            if probe.kind == "value-order":  # no one order need suit every key, so take this one
                plain = replace(plain, only=frozenset(run.failed_groups) or None)
            case = probe.applies(self.job) and self.prober.find(probe, plain, records)
            if case and bool(case.first.failure) != bool(case.second.failure):
                self.add(case, plain)
                return True
        return False

    def blame_the_sample(self, run: Observation, forgiven: Observation, sound: bool) -> bool:
        """Leave out the keys whose reducer may fail only because the sample lacks their records."""
        if run.failure is None or run.failure.ours or forgiven.failure:
            return False
        if not sound and len(forgiven.failed_groups) == forgiven.groups:
            return False
        self.plain = replace(self.plain, left_out=self.plain.left_out | forgiven.failed_groups)
        if not sound and not self.caveats:
            self.caveats.append(
                f"The reducer raised {run.failure.error} on "
                f"{plural(len(forgiven.failed_groups), 'key')}, perhaps only because the sample "
                "lacks their other records. They were left out."
            )
        return True

    def probe(self, records: list[Record]) -> None:
        hidden: set[str] = set()
        different, reordered = [], []
        for probe in PROBES:
            if probe.applies(self.job) and not hidden & {probe.kind, "*"}:
                case = self.prober.find(probe, self.plain, records)
                if case and case.verdict is Verdict.DIFFERENT:
                    different.append(case)
                    hidden.update(probe.hides)
                elif case:
                    reordered.append(case)
        for case in different + reordered[:1]:
            self.add(case, self.plain)

    def add(self, case: Case, plain: Plan) -> None:
        finding = describe(self.job, self.prober.smallest(case, plain))
        harmless = finding.kind in ("reordered", "one-reducer", "reused-object")
        (self.notes if harmless else self.findings).append(finding)

    def doubt(self, records: list[Record]) -> None:
        """Say so if the data gave a bug no chance to show."""
        if self.findings:
            return
        run = self.prober.execute(records, replace(self.plain, cuts=finest_cut(len(records))))
        if not run.output:
            self.caveats.append("The job gave no output on them, so this proves little.")
        elif self.job.reducer and run.most_values < 2:
            self.caveats.append("No key had two values, so this proves little about the reducer.")
