"""`expect`: the assertion for a homework question whose answer is a job."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import islice
from numbers import Real
from typing import Any

from mrlab import checking, mrjob_classes
from mrlab.checking.answers import freeze
from mrlab.checking.rehearsal import Rehearsal, rehearse
from mrlab.contract import Pair
from mrlab.display import plural, short
from mrlab.errors import InputError, JobError, MrlabError, whole_number
from mrlab.faults import Fault, fit, within
from mrlab.grading.assertions import expected
from mrlab.grading.assertions.cases import time_limit
from mrlab.grading.assertions.chains import ChainedJob, first_fault
from mrlab.grading.assertions.tolerance import Near, is_approx, nearness
from mrlab.grading.assertions.verdicts import failure, stop_if_unanswered
from mrlab.inputs import Source
from mrlab.inputs.convert import as_source
from mrlab.inputs.memory import MemorySource
from mrlab.job import Job
from mrlab.tasks.printing import catching_prints

_FEW_RECORDS = 8


def expect(
    job: Any,
    data: Any,
    *,
    equals: Any = None,
    tolerance: float | None = None,
    max_shuffled: int | None = None,
    max_load: int | None = None,
    max_items: int | None = None,
    faults: Iterable[Fault] = (),
    check: bool = True,
    mistakes: Mapping[str, Any] | None = None,
    timeout: float | None = None,
) -> None:
    """Run `job` on `data`, and raise AssertionError, with the reason, unless all of these hold.

    - `equals`: the output, in any order, as a dict or pairs. Or a function from the list of input
      pairs to that, which lets a wrong answer be shrunk to the smallest case. The whole, or any
      value in it, may be a `pytest.approx`. With None, the output is not compared.
    - `tolerance`: how far each number in a value may be from the right one. With 0 it must be
      exact. By default only the last digits of a float may differ. It does not apply to keys.
    - `max_shuffled`, `max_load`: the most pairs that may cross the shuffle, and reach one reducer.
    - `max_items`: the most numbers and strings that the shuffled values may hold in all.
    - `faults`: the job runs again on real workers under these, and must give the same output.
    - `check`: whether `mrlab.check` must find no fault.
    - `mistakes`: wrong answers that you expect, by name, each in the same form as `equals`.
    - `timeout`: the seconds after which the job counts as one that never ends.

    `job` may be a list of jobs, each of which reads the output of the one before. `equals` is then
    about the last one's output, `max_shuffled` and `max_items` are for all together, and each
    fault happens in every job that has its task. An mrjob class counts as the list of its steps.

    >>> def mapper(key, line):
    ...     yield len(line), 1
    >>> def reducer(length, ones):
    ...     yield length, sum(ones)
    >>> expect(Job(mapper, reducer), ["to", "be", "not"], equals={2: 2, 3: 1}, max_shuffled=3)
    """
    budgets = {"max_shuffled": max_shuffled, "max_load": max_load, "max_items": max_items}
    for name, budget in budgets.items():
        if budget is not None:
            whole_number(name, budget, least=0)
    if not isinstance(mistakes, Mapping | None):
        raise MrlabError(f"mistakes must be a dict of wrong answers by name: {short(mistakes)}.")
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):
        raise MrlabError(f"tolerance must be a number, 0 or more, but it is {short(tolerance)}.")
    near = nearness(equals, tolerance) if tolerance or is_approx(equals) else None
    chain = _rehearse_all(*_jobs_in(job, data, timeout), timeout)
    if equals is not None:
        _compare(chain, equals, mistakes or {}, tolerance, near)
    _limit_shuffle(chain, max_shuffled)
    _limit_load(chain, max_load)
    _limit_items(chain, max_items)
    if check and (fault := first_fault(chain, near)):
        right = "The output is right this time, but" if equals is not None else "On a cluster,"
        part, finding = fault
        raise _found(f"{right} {part.label or 'the job'} cannot be relied on.", finding)
    _survive(chain, faults, near)


def _jobs_in(answer: Any, data: Any, timeout: float | None) -> tuple[list[Job], Source]:
    """The chain of jobs, and what the first of them reads."""
    jobs: list[Job] = []
    source = None
    for job in answer if isinstance(answer, list | tuple) and answer else [answer]:
        if isinstance(job, Job):
            jobs.append(job)
        elif mrjob_classes.is_mrjob(job):
            try:
                with nullcontext() if timeout is None else time_limit(timeout):
                    program = mrjob_classes.translate(job, data, after_a_job=bool(jobs))
            except JobError as error:
                stop_if_unanswered(error.__context__ or error)
                raise failure(str(error), mistake="the mrjob class cannot be run") from None
            source = source if jobs else program.source
            jobs += program.jobs
        else:
            what = "The answer" if job is answer else "Each answer in the chain"
            raise failure(
                f"{what} should be a job, made by mrlab.Job(mapper, reducer), not {short(job)}.",
                mistake="not a job",
            )
    return jobs, as_source(data) if source is None else source


def _rehearse_all(jobs: list[Job], source: Source, timeout: float | None) -> list[ChainedJob]:
    chain = []
    for number, job in enumerate(jobs, 1):
        label = f"job {number} of {len(jobs)}" if len(jobs) > 1 else ""
        with _within(label):
            chain.append(ChainedJob(job, source, _rehearse(job, source, timeout), label))
        source = MemorySource(chain[-1].run.output)
    return chain


@contextmanager
def _within(label: str) -> Iterator[None]:
    """Make a failure say which job of the chain it is about."""
    try:
        yield
    except AssertionError as error:
        if label:
            raise failure(f"In {label}:", str(error), mistake=None) from None
        raise


def _rehearse(job: Job, source: Source, timeout: float | None) -> Rehearsal:
    with nullcontext() if timeout is None else time_limit(timeout):
        try:
            with catching_prints() as printed:
                return rehearse(job, source.split())
        except InputError:
            raise  # the data is the instructor's
        except (Exception, SystemExit) as error:
            stop_if_unanswered(error)
            raised = error
        finally:
            print(printed.text(), end="")
    name = f"the job raised {type(raised).__name__}"
    if isinstance(raised, JobError):
        name = "the job broke a rule of MapReduce"
    if findings := checking.check(job, source).findings:
        if findings[0].kind == "error":  # which says by itself that the job fails
            raise failure(repr(findings[0]).removeprefix("[error] "), mistake=name)
        raise _found("The job failed.", findings[0])
    # The bad record was not in check's sample. Real workers will say which it is.
    _on_workers(job, source, [], "The job failed.", name)
    raise failure(f"The job failed: {raised!r}", mistake=name)


def _found(headline: str, finding: checking.Finding) -> AssertionError:
    return failure(headline, f"mrlab.check found: {finding!r}", mistake=finding.kind)


def _compare(
    chain: list[ChainedJob],
    equals: Any,
    mistakes: Mapping[str, Any],
    tolerance: float | None,
    near: Near | None,
) -> None:
    source, output = chain[0].source, chain[-1].run.output
    got, wanted = expected.side_by_side(output, equals, source, tolerance)
    if expected.same(got, wanted):
        return
    records = list(islice(source, _FEW_RECORDS + 1))
    few = len(records) <= _FEW_RECORDS
    where = f"this input:\n{expected.shown_input(records)}\n" if few else f"{source.name}. "
    text = f"The output is wrong on {where}By key:\n{expected.differences(got, wanted)}"
    if tolerance:
        text += f"\nNumbers may be off by {tolerance:g}."
    names = [
        name
        for name, wrong in mistakes.items()
        if expected.same(*expected.side_by_side(output, wrong, source, tolerance))
    ]
    if not names and (fault := first_fault(chain, near)):
        part, finding = fault
        raise _found(f"{text}\n\nIn {part.label}:" if part.label else text, finding)
    case = ""
    if callable(equals) and not few:
        jobs = [part.job for part in chain]
        case = expected.smallest_case(jobs, list(source), equals, tolerance)
    raise failure(text, case, mistake=names[0] if names else expected.usual_mistake(got, wanted))


def _shuffled(part: ChainedJob) -> int:
    return sum(map(len, part.run.received))


def _limit_shuffle(chain: list[ChainedJob], budget: int | None) -> None:
    if budget is None or (total := sum(map(_shuffled, chain))) <= budget:
        return
    worst = max(chain, key=_shuffled)
    share = f"The most came from {worst.label}: {_shuffled(worst):,}. " if worst.label else ""
    advice = (
        "Can each map task send fewer keys, or one pair for each?"
        if worst.job.combiner
        else "Nothing shrinks them before they leave their map task."
    )
    raise failure(
        f"{plural(total, 'pair')} crossed the shuffle, and the budget is {budget:,}. {share}"
        f"The mapper emitted {worst.run.emitted:,}, in {plural(worst.run.maps, 'map task')}. "
        + advice,
        mistake="too many pairs shuffled",
    )


def _limit_load(chain: list[ChainedJob], budget: int | None) -> None:
    for part in chain:
        loads = [len(pairs) for pairs in part.run.received] or [0]
        if budget is not None and max(loads) > budget:
            raise failure(
                part.label and f"In {part.label}:",
                f"reduce-{loads.index(max(loads))} received {plural(max(loads), 'pair')}, and the "
                f"budget for one reducer is {budget:,}. The loads were {short(loads, 200)}. "
                "A job lasts as long as its busiest reducer: spread the keys, or split a hot one.",
                mistake="one reducer overloaded",
            )


def _limit_items(chain: list[ChainedJob], budget: int | None) -> None:
    values = (value for part in chain for pairs in part.run.received for _, value in pairs)
    if budget is not None and (items := sum(_items_in(freeze(value)) for value in values)) > budget:
        raise failure(
            f"The values that crossed the shuffle held {items:,} numbers and strings, and the "
            f"budget is {budget:,}. Packing values into a list makes fewer pairs, but no less "
            "to send. What is the least that the reducer needs to know about them?",
            mistake="values too large",
        )


def _items_in(frozen: Any) -> int:
    return sum(map(_items_in, frozen[1:])) if isinstance(frozen, tuple) else 1


def _survive(chain: list[ChainedJob], faults: Iterable[Fault], near: Near | None) -> None:
    plans = _plans(chain, faults)
    if not any(plans):
        return
    under, source = f"Under faults={max(plans, key=len)}", chain[0].source
    for part, plan in zip(chain, plans, strict=True):
        with _within(part.label):
            headline = f"{under} the job failed."
            output = _on_workers(part.job, source, plan, headline, "fails under faults")
        source = MemorySource(output)
    if not expected.is_repeated(output, chain[-1].run.output, near):
        got, wanted = expected.side_by_side(output, chain[-1].run.output, (), None)
        raise failure(
            f"{under} the output changed:\n{expected.differences(got, wanted)}",
            "A task may run more than once, so each attempt must emit the same pairs. "
            "Look for random numbers, the clock, or anything kept in a file.",
            mistake="another answer under faults",
        )


def _plans(chain: list[ChainedJob], faults: Iterable[Fault]) -> list[list[Fault]]:
    """The faults for each job. A fault that no job has the task for is an error."""
    sizes = [(part.run.maps, len(part.run.received)) for part in chain]
    fitted = fit(faults, max(maps for maps, _ in sizes), max(reduces for _, reduces in sizes))
    return [within(fitted, *size) for size in sizes]


def _on_workers(
    job: Job, source: Source, faults: list[Fault], headline: str, mistake: str
) -> list[Pair]:
    from mrlab import engine  # only now: Dask is slow to load

    try:
        return list(engine.run(job, source, faults=faults))
    except JobError as error:
        # Only the instructor could pass skip_bad_records, so that advice is left out.
        text = re.sub(r" (\w+ the code or, if|Or pass skip_bad_records).*", "", str(error))
        raise failure(headline, text, mistake=mistake) from None
