"""Check an mrjob class: each step in turn, on the real output of the step before."""

from collections.abc import Callable
from dataclasses import replace

from mrlab.checking.advice import KINDS, unsendable
from mrlab.checking.evening_out import evens_out
from mrlab.checking.report import Finding, Report
from mrlab.errors import JobError
from mrlab.inputs import Source
from mrlab.job import Job
from mrlab.mrjob_classes.translation import Translation
from mrlab.tasks.printing import catching_prints

_WRITTEN_APART = (
    "Keys such as 1, 1.0 and True are equal, but are written differently, so they meet only by "
    "chance. Give the keys one type."
)
# The cures speak of mrlab's own names. These are mrjob's for the same things.
_IN_MRJOB = {
    "mrlab.count()": "self.increment_counter()",
    "move the field into the key (a secondary sort)": "set SORT_VALUES = True in the class",
    "give the job a partitioner that keeps those keys together": "give those records one key",
    "partitions=1": "one reducer",
    **dict.fromkeys([KINDS["torn-group"][1], KINDS["scattered-group"][1]], _WRITTEN_APART),
    KINDS["one-reducer"][1]: (
        "That is fine while little data reaches it. But mrjob's own runners use several reducers. "
        "To bring everything together there, yield it under one key, for a further step."
    ),
}


def check_steps(check: Callable[[Job, Source], Report], program: Translation) -> Report:
    findings: list[Finding] = []
    notes: list[Finding] = []
    scopes, source = [], program.source
    for number, job in enumerate(program.jobs, 1):
        label = f"Step {number}: " if program.jobs[1:] else ""
        report, rest = check(job, source), program.jobs[number:]
        with catching_prints():
            faults = [
                f for f in report.findings if not (rest and evens_out(f, [job, *rest], source))
            ]
            if rest and not any(fault.kind == "error" for fault in faults):
                try:
                    source = _output_of(job, source)
                except JobError as error:  # on a record that was not in the sample
                    faults.append(unsendable(error))
        findings += [_reworded(fault, label) for fault in faults]
        notes += [_reworded(note, label) for note in report.notes]
        scopes.append(label + report._scope)
        if rest and any(fault.kind == "error" for fault in faults):
            scopes.append("The later steps were not checked.")
            break
    return Report(findings, notes, program.name, " ".join(scopes))


def _output_of(job: Job, source: Source) -> Source:
    """All of it. The output for a sample might lack pairs that the next step relies on."""
    from mrlab import engine  # only now: Dask is slow to load

    return engine.run(job, source).as_source()


def _reworded(finding: Finding, label: str) -> Finding:
    message, cure = finding.message, finding._cure
    for ours, theirs in _IN_MRJOB.items():
        message, cure = message.replace(ours, theirs), cure.replace(ours, theirs)
    return replace(finding, message=label + message, _title=label + finding._title, _cure=cure)
