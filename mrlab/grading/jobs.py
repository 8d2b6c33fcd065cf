"""`expect`: the assertion for a homework question whose answer is a job."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from mrlab import checking
from mrlab.checking.answers import freeze
from mrlab.display import plural, short
from mrlab.errors import InputError, JobError, MrlabError, whole_number
from mrlab.faults import Fault, fit
from mrlab.grading import expected
from mrlab.grading.rehearsal import Rehearsal, rehearse
from mrlab.grading.verdicts import failure, stop_if_unanswered
from mrlab.inputs import Source
from mrlab.inputs.convert import as_source
from mrlab.job import Job
from mrlab.tasks.printing import catching_prints

_FEW_RECORDS = 8


def expect(
    job: Job,
    data: Any,
    *,
    equals: Any = None,
    max_shuffled: int | None = None,
    max_load: int | None = None,
    max_items: int | None = None,
    faults: Iterable[Fault] = (),
    check: bool = True,
    mistakes: Mapping[str, Any] | None = None,
) -> None:
    """Run `job` on `data`, and raise AssertionError, with the reason, unless all of these hold.

    - `equals`: the output, in any order, as a dict or pairs. Or a function from the list of input
      pairs to that, which lets a wrong answer be shrunk to the smallest case.
    - `max_shuffled`, `max_load`: the most pairs that may cross the shuffle, and reach one reducer.
    - `max_items`: the most numbers and strings that the shuffled values may hold in all.
    - `faults`: the job runs again on real workers under these, and must give the same output.
    - `check`: whether `mrlab.check` must find no fault.
    - `mistakes`: wrong answers that you foresee, by name, each in the same form as `equals`.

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
    if not isinstance(job, Job):
        raise failure(
            f"The answer should be a job, made by mrlab.Job(mapper, reducer), not {short(job)}.",
            mistake="not a job",
        )
    source = as_source(data)
    run = _rehearse(job, source)
    if equals is not None:
        _compare(job, run, source, equals, mistakes or {})
    _keep_to_budgets(job, run, **budgets)
    if check and (findings := checking.check(job, source).findings):
        right = "The output is right this time, but" if equals is not None else "On a cluster,"
        raise _found(f"{right} the job cannot be relied on.", findings[0])
    if fitted := fit(faults, run.maps, len(run.received)):
        _survive(job, run, source, fitted)


def _rehearse(job: Job, source: Source) -> Rehearsal:
    try:
        with catching_prints() as printed:
            return rehearse(job, source)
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
    job: Job, run: Rehearsal, source: Source, equals: Any, mistakes: Mapping[str, Any]
) -> None:
    got, wanted = expected.frozen(run.output), expected.answer_for(equals, source)
    if expected.same(got, wanted):
        return
    records = list(islice(source, _FEW_RECORDS + 1))
    few = len(records) <= _FEW_RECORDS
    where = f"this input:\n{expected.shown_input(records)}\n" if few else f"{source.name}. "
    text = f"The output is wrong on {where}By key:\n{expected.differences(got, wanted)}"
    names = [
        name
        for name, wrong in mistakes.items()
        if expected.same(got, expected.answer_for(wrong, source))
    ]
    if not names and (findings := checking.check(job, source).findings):
        raise _found(text, findings[0])
    case = ""
    if callable(equals) and not few:
        case = expected.smallest_case(job, list(source), equals)
    raise failure(text, case, mistake=names[0] if names else expected.usual_mistake(got, wanted))


def _keep_to_budgets(
    job: Job, run: Rehearsal, max_shuffled: int | None, max_load: int | None, max_items: int | None
) -> None:
    loads = [len(pairs) for pairs in run.received] or [0]
    if max_shuffled is not None and sum(loads) > max_shuffled:
        cure = (
            "Can each map task send fewer keys, or one pair for each?"
            if job.combiner
            else "Nothing shrinks them before they leave their map task."
        )
        raise failure(
            f"{plural(sum(loads), 'pair')} crossed the shuffle, and the budget is "
            f"{max_shuffled:,}. The mapper emitted {run.emitted:,}, in "
            f"{plural(run.maps, 'map task')}. {cure}",
            mistake="too many pairs shuffled",
        )
    if max_load is not None and max(loads) > max_load:
        raise failure(
            f"reduce-{loads.index(max(loads))} received {plural(max(loads), 'pair')}, and the "
            f"budget for one reducer is {max_load:,}. The loads were {short(loads, 200)}. "
            "A job lasts as long as its busiest reducer: spread the keys, or split a hot one.",
            mistake="one reducer overloaded",
        )
    if max_items is None:
        return
    items = sum(_items_in(freeze(value)) for pairs in run.received for _, value in pairs)
    if items > max_items:
        raise failure(
            f"The values that crossed the shuffle held {items:,} numbers and strings, and the "
            f"budget is {max_items:,}. Packing values into a list makes fewer pairs, but no less "
            "to send. What is the least that the reducer needs to know about them?",
            mistake="values too large",
        )


def _items_in(frozen: Any) -> int:
    return sum(map(_items_in, frozen[1:])) if isinstance(frozen, tuple) else 1


def _survive(job: Job, calm: Rehearsal, source: Source, faults: list[Fault]) -> None:
    under = f"Under faults={faults}"
    got = _on_workers(job, source, faults, f"{under} the job failed.", "fails under faults")
    wanted = expected.frozen(calm.output)
    if not expected.same(got, wanted):
        raise failure(
            f"{under} the output changed:\n{expected.differences(got, wanted)}",
            "A task may run more than once, so each attempt must emit the same pairs. "
            "Look for random numbers, the clock, or anything kept in a file.",
            mistake="another answer under faults",
        )


def _on_workers(
    job: Job, source: Source, faults: list[Fault], headline: str, mistake: str
) -> expected.Frozen:
    from mrlab import engine  # only now: Dask is slow to load

    try:
        return expected.frozen(engine.run(job, source, faults=faults))
    except JobError as error:
        # Only the instructor could pass skip_bad_records, so that advice is left out.
        text = re.sub(r" (Mend the code or, if|Or pass skip_bad_records).*", "", str(error))
        raise failure(headline, text, mistake=mistake) from None
