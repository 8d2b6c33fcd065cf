"""What happens in each step of a census, told twice: in the office's words, and in MapReduce's."""

import re
import statistics

from mrlab.display import plural
from mrlab.trace import Attempt
from mrlab.widgets.census.office import Office, clock
from mrlab.widgets.control_room.story import JobStory, StoryStep

Told = tuple[str, str]  # in the office's words, and in MapReduce's

CHAPTERS = {
    "start": ("The forms", "Input"),
    "fault": ("A sick day", "A failure"),
    "backup": ("A backup clerk", "A backup task"),
    "barrier": ("To the desks", "Barrier and shuffle"),
    "done": ("The totals", "Output"),
}
_READING = (
    "The supervisor hands a stack to each free clerk. For every form, the clerk writes a slip "
    "with its city and its people, and puts the slip in a drawer.",
    "The coordinator gives a map task to each free worker. For every record, the mapper emits "
    "(city, people), and the pair goes to that worker's own disk.",
)
_BARRIER = (
    "Every stack is read, and only now can a total be right. Clerks sit down at the desks, and "
    "each desk collects the slips for its own cities from every drawer.",
    "Every map task is complete: the barrier. Workers take the reduce tasks, and each task copies "
    "its own partition from every worker's disk. That is the shuffle.",
)
_AT_THE_DESKS = {
    "copy": (
        "Each desk collects the slips for its own cities from every drawer.",
        "Each reduce task copies its own partition from every worker's disk.",
    ),
    "sort": (
        "Each desk puts its slips in order, so that those for one city are together.",
        "Each reduce task sorts its pairs, so that those with one key are together.",
    ),
    "write": (
        "Each desk adds up its slips, one city at a time.",
        "Each reduce task calls the reducer once for each key, which adds up its values.",
    ),
}


def desk_times(office: Office) -> list[float]:
    """When a typical desk starts to sort, and to add."""
    steps = [step for attempt in _desks(office) for step in attempt.details["steps"]]
    return [
        statistics.median(step["start"] for step in steps if step["name"] == name)
        for name in ("sort", "write")
    ]


def _desks(office: Office) -> list[Attempt]:
    attempts = office.trace.attempts
    return [a for a in attempts if a.outcome == "committed" and a.task.startswith("reduce")]


def captions(office: Office, story: JobStory) -> list[Told]:
    sorting, adding = desk_times(office)
    told = []
    for n, step in enumerate(story.steps):
        if step.kind != "time":
            words = _news(office, story, step)
        elif n == 1:
            words = _READING
        elif story.counts(story.steps[n - 1])[0] < story.maps and not story.counts(step)[1]:
            words = _reading(story, step)
        elif story.counts(step)[1]:
            words = _last_desks(story, step)
        else:
            doing = "copy" if step.start < sorting else "sort" if step.start < adding else "write"
            words = _with_idle_clerks(office, _AT_THE_DESKS[doing])
        told.append(_with_later_losses(step, words))
    return told


def _with_later_losses(step: StoryStep, told: Told) -> Told:
    clerks, pieces = step.later_losses
    if not clerks:
        return told
    office_words = f" Also found away: {plural(clerks, 'clerk')}"
    job_words = f" Also lost: {plural(clerks, 'worker')}"
    if pieces:
        office_words += f", with {plural(pieces, 'piece')} of work"
        job_words += f", with the work of {plural(pieces, 'attempt')}"
    return f"{told[0]}{office_words}.", f"{told[1]}{job_words}."


def _reading(story: JobStory, step: StoryStep) -> Told:
    maps, then = story.counts(step)[0], clock(step.end)
    office_words = f"Stacks read by {then}: {maps:,} of {story.maps:,}."
    job_words = f"Map tasks complete by {then}: {maps:,} of {story.maps:,}."
    if maps == story.maps:
        return office_words, job_words
    if sum(task < story.maps for task in step.complete | step.running) == story.maps:
        return (
            f"{office_words} None is left to hand out, and the desks must wait for the last.",
            f"{job_words} None is left to give out, and no reducer runs before the last one ends.",
        )
    return (
        f"{office_words} A clerk who finishes a stack comes back for another.",
        f"{job_words} A worker that finishes a task is given another.",
    )


def _last_desks(story: JobStory, step: StoryStep) -> Told:
    finished = story.counts(step)[1]
    done = f"by {clock(step.end)}: {finished:,} of {story.reduces:,}."
    waits = finished < story.reduces
    return (
        f"Desks finished {done}" + " The census waits for the slowest." * waits,
        f"Reduce tasks complete {done}" + " The job waits for the slowest." * waits,
    )


def _with_idle_clerks(office: Office, told: Told) -> Told:
    idle = office.settings.clerks - office.settings.desks
    if idle < 2:
        return told
    return (
        f"{told[0]} There is no desk for {idle:,} of the clerks.",
        f"{told[1]} There is no reduce task for {idle:,} of the workers.",
    )


def _news(office: Office, story: JobStory, step: StoryStep) -> Told:
    settings, about = office.settings, step.events[0].details
    if step.kind == "start":
        size = min(settings.stack, settings.forms)
        return (
            f"{plural(settings.forms, 'form')}, in {plural(story.maps, 'stack')} of {size:,}. "
            "How many people live in each city? Press play.",
            f"{plural(settings.forms, 'record')}, in {plural(story.maps, 'split')} of {size:,}. "
            "Each split is one map task. Press play.",
        )
    if step.kind == "done":
        return _result(office)
    if step.kind == "barrier":
        return _BARRIER
    if step.kind == "fault":
        [name] = about["workers"]
        others = sum(event.kind == "fault" for event in step.events) - 1
        more = f" {others:,} more will soon follow." * bool(others)
        return (
            f"{in_office_words(name).capitalize()} goes home sick, leaving a locked drawer. "
            f"The supervisor does not know yet.{more}",
            f"{name} dies, and its disk with it. The coordinator does not know yet.{more}",
        )
    clerk, task = in_office_words(about.get("worker", "")), in_office_words(about.get("task", ""))
    sentence = {
        "worker_down": f"The supervisor finds that {clerk} is away. {_loss(step)}",
        "worker_joined": f"{clerk.capitalize()} is back at work, with an empty drawer.",
        "backup": f"{task.capitalize()} is taking too long, so {clerk}, who is free, starts on a "
        "copy of it. The copy that is finished first will count.",
        "race": f"{clerk.capitalize()} is first to finish {task}. The other clerk's work on it is "
        "thrown away, so nobody is counted twice.",
        "fetch_failed": f"{task.capitalize()} needs slips from a locked drawer, and must wait.",
    }.get(step.kind, in_office_words(step.events[0].text))
    return sentence, story.opening(step)


def _loss(step: StoryStep) -> str:
    begun = [in_office_words(event.details["task"]) for event in step.consequences["worker_lost"]]
    sentences = [f"The work on {task} is lost." for task in begun]
    if drawer := step.consequences["output_lost"]:
        stacks = "stack" if len(drawer) == 1 else plural(len(drawer), "stack")
        needed = "must run again" in drawer[-1].text
        again = f"The {stacks} in the locked drawer must be read again."
        sentences += [again if needed else "The desks already have the slips from that drawer."]
    return " ".join(sentences) or "That clerk had no work to lose."


def _result(office: Office) -> Told:
    people, took = sum(office.totals.values()), clock(office.trace.duration)
    cities, spoiled = len(office.totals), office.set_aside
    return (
        f"The census is done in {took}. People: {people:,}. Cities: {cities:,}."
        + f" Spoiled forms left out: {spoiled:,}." * bool(spoiled),
        f"The job is done in {took}. It has {plural(cities, 'output pair')}, whose values add up "
        f"to {people:,}." + f" Bad records skipped: {spoiled:,}." * bool(spoiled),
    )


def in_office_words(text: str) -> str:
    nouns = {"worker": "clerk", "map": "stack", "reduce": "desk"}
    return re.sub(r"(worker|map|reduce)-(?=\d)", lambda found: f"{nouns[found[1]]} ", text)
