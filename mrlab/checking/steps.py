"""Check an mrjob class: each step in turn, on the real output of the step before."""

from collections.abc import Callable
from dataclasses import replace

from mrlab.checking.advice import unsendable
from mrlab.checking.evening_out import evens_out
from mrlab.checking.report import Finding, Report
from mrlab.errors import JobError
from mrlab.inputs import Source
from mrlab.job import Job
from mrlab.mrjob_classes.translation import Translation
from mrlab.tasks.printing import catching_prints


def check_steps(check: Callable[[Job, Source], Report], program: Translation) -> Report:
    jobs, sources, reports = program.jobs, [program.source], list[Report]()
    labels = [f"Step {n}: " if jobs[1:] else "" for n in range(1, len(jobs) + 1)]
    for job, label in zip(jobs, labels, strict=True):
        reports.append(report := check(job, sources[-1]))
        errors = [finding for finding in report.findings if finding.kind == "error"]
        if not errors and job is not jobs[-1]:
            try:
                sources.append(_output_of(job, sources[-1]))
            except JobError as error:  # on a record that was not in the sample
                errors = [unsendable(error)]
        if errors:
            return Report(_labelled(errors, label), [], program.name, label + report._scope)
    findings, notes = [], []
    for n, (report, label) in enumerate(zip(reports, labels, strict=True)):
        with catching_prints():
            faults = [f for f in report.findings if not _is_harmless(f, jobs[n:], sources[n])]
        findings += _labelled(faults, label)
        notes += _labelled(report.notes, label)
    scopes = (label + report._scope for report, label in zip(reports, labels, strict=True))
    return Report(findings, notes, program.name, " ".join(scopes))


def _is_harmless(finding: Finding, jobs: list[Job], source: Source) -> bool:
    return len(jobs) > 1 and evens_out(finding, jobs, source)


def _output_of(job: Job, source: Source) -> Source:
    """All of it. The output for a sample might lack pairs that the next step relies on."""
    from mrlab import engine  # only now: Dask is slow to load

    with catching_prints():
        return engine.run(job, source).as_source()


def _labelled(findings: list[Finding], label: str) -> list[Finding]:
    return [replace(f, message=label + f.message, _title=label + f._title) for f in findings]
