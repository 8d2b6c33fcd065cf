"""Put a disagreement into words: the mistake, what happened, and the cure."""

import linecache
import pickle

from mrlab.checking.answers import Verdict, differing, show
from mrlab.checking.plans import Breakdown, Observation, Plan
from mrlab.checking.report import Finding, Side
from mrlab.checking.trials import Case
from mrlab.display import plural, short
from mrlab.job import Job
from mrlab.mrjob_classes import is_step

# kind: (the mistake, the cure)
KINDS = {
    "error": (
        "The job fails.",
        "Call the function yourself on that input to see why. If the record is bad, test for it "
        "and count it with mrlab.count().",
    ),
    "nondeterministic": (
        "The job gives another answer when a task is run again.",
        "Any task may be repeated, and reducers may read different attempts of it. Use no random "
        "numbers, clock or outside state. Derive what you need from the record, as in "
        "random.Random(str(key)), or work it out before the job starts.",
    ),
    "reused-object": (
        "An object is changed after it has been emitted.",
        "That is fine here and on Hadoop, which copy each pair as it is emitted. Spark and some "
        "other frameworks do not. For them, emit a new object each time: `yield key, list(items)`.",
    ),
    "shared-state": (
        "The job keeps state in a variable that outlives one call, such as a global.",
        "Each task has its own copy of every variable, and sees nothing that another task wrote. "
        "Emit what must be shared, under a key that brings it together in one reducer; for a "
        "total, use mrlab.count().",
    ),
    "hash-partitioner": (
        "The partitioner sends the same key to different reducers in different processes.",
        "Python's hash() of text changes from one process to the next, so two map tasks would "
        "tear a key in two. Use mrlab.partitioners.hash_partition, or zlib.crc32(text.encode()).",
    ),
    "hash-seed": (
        "The answer depends on Python's hash seed, which differs from worker to worker.",
        "Both hash() of text and the order of a set change with it. Use "
        "zlib.crc32(text.encode()) for the one, and sorted(items) for the other.",
    ),
    "torn-group": (
        "Keys of one group are sent to different reducers.",
        "group_key joins keys only within a partition. Give the job a partitioner that looks at "
        "the same part of the key as group_key does, and at nothing else.",
    ),
    "scattered-group": (
        "The sort does not bring a group's keys together, so the reducer gets it in pieces.",
        "group_key joins only neighbouring keys. Make sort_key return a tuple that starts with "
        "what group_key returns.",
    ),
    "partition-dependent": (
        "The answer depends on which keys share a reducer.",
        "A reduce task sees only its own partition. If it carries something from one key to the "
        "next, give the job a partitioner that keeps those keys together. If it needs every key, "
        "use a single key, or partitions=1.",
    ),
    "value-order": (
        "The answer depends on the order in which a key's values arrive.",
        "Values come in no fixed order. Read them all before you rely on one, tag each kind of "
        "value, and break ties by a rule of your own. To have them sorted, move the field into "
        "the key (a secondary sort).",
    ),
    "split-dependent": (
        "The answer depends on where the input is cut into splits.",
        "A map task sees only its own split, which may begin at any record. Carry from one record "
        "to the next only partial results that the reducer merges, such as sums and counts.",
    ),
    "combiner-required": (
        "The job works only if the combiner runs.",
        "A combiner may never run, so it must emit the same kind of value as the mapper. Build "
        "that value in the mapper: for a mean, `yield key, (x, 1)`.",
    ),
    "combiner-changes-answer": (
        "The combiner changes the answer.",
        "The reducer cannot know whether a value comes from the mapper or stands for many. Have "
        "the combiner emit the same kind of value as the mapper, and merge values by what they "
        "hold: add counts up, do not count them. Leave last steps to the reducer.",
    ),
    "combiner-not-associative": (
        "The combiner changes the answer when it sees only some of a key's values.",
        "A combiner must keep all that the reducer needs. A mean of means is not the mean: send "
        "(sum, count) from the mapper on. Divide, filter and round only in the reducer.",
    ),
    "combiner-not-repeatable": (
        "The combiner cannot take its own output.",
        "A combiner runs again when spills are merged, on a mix of its own values and the "
        "mapper's. Make the two alike, and merge values by what they hold, not by their number.",
    ),
    "reordered": (
        "The output has the same items each time, but not in the same order.",
        "That is fine if the order means nothing. If it matters, use sorted().",
    ),
    "one-reducer": (
        "The job is right only with one reducer, which is what it asks for.",
        "That is fine while little data reaches it. With more partitions, it would need a "
        "partitioner that keeps related keys together.",
    ),
}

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

_COMBINING = {
    "never": "without the combiner",
    "once": "with the combiner run once",
    "some tasks": "with the combiner run in only some map tasks",
    "spills": "with the combiner run on two spills",
    "twice": "with the combiner run twice",
    "merge": "with the combiner run again before the reducer",
    "late merge": "with the combiner run on both raw and combined values",
}
_ORDERS = {"as emitted": "with values in the order emitted", "reversed": "with values reversed"}
_MOST_LINES = 4


def unsendable(error: Exception) -> Finding:
    return Finding("error", str(error), [], KINDS["error"][0], str(error))


def describe(job: Job, case: Case) -> Finding:
    kind, example = _kind(job, case), [pickle.loads(record) for record in case.records]
    title, cure = KINDS[kind]
    for ours, theirs in _IN_MRJOB.items() if is_step(job) else ():
        cure = cure.replace(ours, theirs)
    listed = ", ".join(short(pair, 220) for pair in example[:4]) + ", ..." * (len(example) > 4)
    on = f"the input [{listed}]" + (", cut down from longer lines," if case.trimmed else "")
    if kind == "error":
        failure = case.second.failure
        assert failure is not None
        sides, happened = [], _failure_sentence(failure)
        cure = "" if failure.ours else cure
        message = f"The job fails on {on.rstrip(',')}. {happened} {cure}".strip()
    else:
        sides = _sides(job, case)
        happened = _contrast(case, sides)
        message = f"{title} On {on} {happened[0].lower()}{happened[1:]} {cure}"
    heading = "Smallest input" + " (long lines cut down)" * case.trimmed
    return Finding(kind, message, example, title, happened, cure, sides, heading)


def _kind(job: Job, case: Case) -> str:
    kind, failure = case.probe.kind, case.second.failure
    if case.verdict is Verdict.REORDERED and kind != "reused-object":
        return "reordered"
    if kind == "combiner-changes-answer" and failure and failure.role == "combiner":
        return "error"
    if kind == "partition-dependent" and job.partitions == 1 and not case.first.failure:
        return "one-reducer"
    torn = job.group_key and any(len(set(r)) > 1 for r in case.second.calls.values())
    is_own = job.group_key and not is_step(job)
    if kind == "partition-dependent" and (torn or (is_own and failure)):
        return "torn-group"
    return kind


def _contrast(case: Case, sides: list[Side]) -> str:
    """What the two executions did, in a sentence."""
    first, second = case.first, case.second
    if case.probe.looks_at == "calls":
        group, calls = next((g, r) for g, r in first.calls.items() if len(set(r)) < len(r))
        return f"The reducer is called {len(calls)} times for the group {show(group)}."
    if case.probe.looks_at == "homes":
        key = next(k for k, home in first.homes.items() if second.homes.get(k, home) != home)
        here, there = min(first.homes[key]), min(second.homes[key])
        count = f", given {first.plan.partitions} partitions" if first.plan.partitions else ""
        return (
            f"The key {show(key)} goes to reducer {here} in one process, but to reducer {there} "
            f"in another{count}."
        )
    left, right = differing(first.output, second.output)
    if failure := first.failure or second.failure:
        good, bad = reversed(sides) if first.failure else sides
        return f"It works {good.label}, but fails {bad.label}. {_failure_sentence(failure)}"
    if left and right:
        return f"It gives {_listed(left)} {sides[0].label}, but {_listed(right)} {sides[1].label}."
    has, lacks = sides if left else reversed(sides)
    extra = left or right
    more = "an extra " if extra[0] in (second if left else first).output else ""
    return f"It gives {more}{_listed(extra)} {has.label}, but not {lacks.label}."


def _listed(pairs: list[tuple[object, object]]) -> str:
    return ", ".join(map(_pair, pairs[:2])) + ", ..." * (len(pairs) > 2)


def _pair(pair: tuple[object, object]) -> str:
    return f"({show(pair[0], 50)}, {show(pair[1], 90)})"


def _failure_sentence(failure: Breakdown) -> str:
    where = ""
    if failure.place:
        file, number, function = failure.place
        line = linecache.getline(file, number).strip()
        where = f" at `{line}`" if line else f" at line {number}, in {function}"
    # What a mapper was given is in the example already.
    given = "" if failure.role == "mapper" else failure.given
    call = f"The call {failure.role}({given})" if given else f"The {failure.role}"
    if failure.ours:
        return f"{call} fails{where}. {failure.text}" if given or where else failure.text
    text = f" ({failure.text})" if failure.text else ""
    return f"{call} raises {failure.error}{text}{where}."


def _sides(job: Job, case: Case) -> list[Side]:
    runs = [case.first, case.second]
    if case.probe.looks_at == "calls":
        return [Side("as the job sorts it", _story(case, case.first, case.first))]
    return [
        Side(_label(job, run.plan, other.plan), _story(case, run, other))
        for run, other in (runs, runs[::-1])
    ]


def _label(job: Job, plan: Plan, other: Plan) -> str:
    """What sets this plan apart from the other."""
    if plan.refetching:
        return "when reducers read different attempts of a map task"
    if plan.attempt != other.attempt or other.refetching:
        return "on a later attempt" if plan.attempt else "on the first attempt"
    if plan.buffering != other.buffering:
        return "if pairs are " + ("buffered first" if plan.buffering else "sent at once")
    if plan.shared != other.shared:
        return "if all tasks share variables" if plan.shared else "if each task has its own"
    if plan.process != other.process:
        return "in another process" if plan.process else "in one process"
    if plan.partitions != other.partitions:
        return f"with {plural(plan.partitions or job.partitions, 'reducer')}"
    if plan.order != other.order:
        return _ORDERS.get(plan.order, "with values in another order")
    if plan.combining != other.combining:
        in_each = plan.combining == "once" and plan.cuts
        return "with the combiner run in each map task" if in_each else _COMBINING[plan.combining]
    return f"with {plural(len(plan.cuts) + 1, 'split')}"


def _story(case: Case, run: Observation, other: Observation) -> dict[str, list[str]]:
    """A few lines for each stage. Where there are many, those that the other side lacks."""
    stages = ["map", "combine", "reduce"]
    moved = case.first.story.get("partition") != case.second.story.get("partition")
    if moved and case.probe.kind in ("hash-partitioner", "partition-dependent", "split-dependent"):
        stages.insert(1, "partition")
    story = {s: _few(run.story.get(s, []), other.story.get(s, [])) for s in stages}
    if run.failure:
        story["output"] = [f"none: {run.failure.error} in the {run.failure.role}"]
    else:
        mine, theirs = (sorted(map(_pair, r.output)) for r in (run, other))
        story["output"] = _few(mine, theirs) or ["nothing"]
    return story


def _few(lines: list[str], others: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES:
        return lines
    shared = set(others)
    telling = ([line for line in lines if line not in shared] or lines)[: _MOST_LINES - 1]
    return [*telling, f"and {len(lines) - len(telling):,} more"]
