"""The promises that only a whole history can show to be broken, and why, in plain words."""

from collections import Counter
from collections.abc import Mapping
from math import ceil

from mrlab.display import plural
from mrlab.labs.coordinator.narrator import Narrator
from mrlab.mapreduce.work import StudentCoordinator
from mrlab.student import Broken
from mrlab.trace import Attempt

FINISHES = "The job finishes."
ROUND, EACH_STRAGGLER = 5, 30  # seconds in the budget for time
SPARE_ATTEMPTS = 2  # for each worker
_REPEATS = 20  # a task that is given out this often is in a circle
_SHOWN = 15  # seconds of a history that is stuck


def wrong_answer(
    task: str, output: dict[str, int], right: dict[str, int], why: str, call: int
) -> Broken:
    word = next(word for word in right if output.get(word) != right[word])
    return Broken(
        "The published output is right.",
        f"{task} is published with a count of {output.get(word, 0)} for {word!r}, and the right "
        f"count is {right[word]}. {why}",
        call=call,
    )


def never_ends(story: Narrator, coordinator: StudentCoordinator, waited: int) -> Broken:
    last_fault = story.last_fault()  # until then, there was good reason to try again
    later = [row for row in story.attempts if row.start >= last_fault]
    busiest, times = (Counter(row.task for row in later).most_common(1) or [("", 0)])[0]
    if not coordinator.unpublished:
        promise, why = "done() comes true.", "Every reduce is published, but done() stays false."
        time = max(row.end or 0 for row in story.attempts if row.outcome == "committed")
        time = min(time, last_fault + 60)
    elif times >= _REPEATS:
        rows = [row for row in later if row.task == busiest]
        why = f"{busiest} is given out again and again. {_why_again(rows, coordinator)}"
        promise = "The job finishes, and does not go round in a circle."
        time = rows[2].end or rows[2].start
    else:
        promise, time = FINISHES, story.last_news() + _SHOWN
        why = (
            f"Workers keep asking, and on_ready gives them nothing. {_why_idle(story, coordinator)}"
        )
    story.stop_at(time)
    return Broken(
        promise, f"{why} Even {waited} s after the last fault, the job was not over.", time=time
    )


def _why_again(rows: list[Attempt], coordinator: StudentCoordinator) -> str:
    last = next(row for row in reversed(rows) if row.end is not None)
    if last.outcome == "fetch_failed":
        return f"The last time: {last.details['unfetched']} That map must run again."
    if last.task in coordinator.refused and last.task not in coordinator.published:
        return coordinator.why_unpublished(last.task)
    return f"It finishes, yet {coordinator.why_unpublished(coordinator.unpublished[0])}"


def _why_idle(story: Narrator, coordinator: StudentCoordinator) -> str:
    """The task that most plainly needs to run, and what became of its last attempt."""
    last = {row.task: row for row in story.attempts}
    usable = {row.task for row in story.attempts if row.outcome == "committed"}
    waiting = [row for task, row in sorted(last.items()) if task not in usable]
    for outcome, fate in [
        ("worker_lost", "ended when {worker} died"),
        ("failed", "raised an error"),
        ("outrun", ""),
        ("output_lost", "left its output on {worker}, which then died"),
        ("fetch_failed", "could not fetch its input"),
    ]:
        for row in (row for row in waiting if row.outcome == outcome):
            if not fate:
                return coordinator.why_unpublished(row.task)
            fate = fate.format(worker=row.worker)
            why = f"The last attempt at {row.task} {fate}, and the task was not given out again."
            return why + _about_a_limit(max(waiting, key=lambda row: row.number))
    never = next(task for task in [*story.maps, *coordinator.unpublished] if task not in last)
    return f"{never} was never given out."


def _about_a_limit(most_tried: Attempt) -> str:
    if most_tried.number <= 2:
        return ""
    count = f"{most_tried.task} has had {most_tried.number} attempts."
    return f" {count} Do you give up on a task? It can still succeed."


def one_at_a_time(sizes: Mapping[str, int]) -> Broken:
    return Broken(
        "Workers are used side by side.",
        f"The job has {sizes['maps']} maps and {sizes['workers']} workers, but no two attempts "
        "ever ran at the same time. Give a worker a task even while another task is running.",
    )


def keep_budgets(
    sizes: Mapping[str, int], stragglers: int, attempts: list[Attempt], seconds: float
) -> None:
    tasks, spare = sizes["maps"] + sizes["reduces"], SPARE_ATTEMPTS * sizes["workers"]
    if len(attempts) > tasks + spare:
        task, times = Counter(row.task for row in attempts).most_common(1)[0]
        raise Broken(
            "Few attempts are wasted.",
            f"The job used {len(attempts)} attempts for {tasks} tasks, and its budget is "
            f"{tasks + spare}: one for each task, and {SPARE_ATTEMPTS} more for each worker. "
            f"{task} was given out {times} times. Start a second attempt only if it can help.",
        )
    healthy = sizes["workers"] - stragglers
    rounds = ceil(sizes["maps"] / healthy) + ceil(sizes["reduces"] / healthy)
    if seconds > (budget := ROUND * rounds + EACH_STRAGGLER * stragglers):
        cure = (
            "A slow worker still sends heartbeats. Give its task to another worker too."
            if stragglers
            else "Nothing was slow, so workers were left idle while tasks were waiting."
        )
        raise Broken(
            "The job ends in good time.",
            f"The job took {seconds:g} s, and its budget is {budget} s: {ROUND} s for each round "
            f"of tasks, and {EACH_STRAGGLER} s for each slow attempt. It had "
            f"{plural(rounds, 'round')} and {plural(stragglers, 'slow attempt')}. {cure}",
        )
