"""Lesson 7: failures."""

from mrlab.questions import timing
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft, believing
from mrlab.questions.prose import table
from mrlab.simulation import Outage
from mrlab.trace import Attempt


def tasks_rerun(dice: Dice) -> Draft | None:
    maps, reduces = (
        dice.several(dice.between(6, 10), 2, 9),
        dice.several(dice.pick([0, 4, 5, 6]), 3, 9),
    )
    victim, death = f"worker-{dice.between(0, 2)}", dice.between(5, 32)
    outage = Outage(at=death + 0.5, machines=[victim])  # never just as a task ends
    trace = timing.play(timing.workload(maps, reduces), [1] * 3, faults=outage)
    begun = [attempt for attempt in trace.attempts if attempt.start < outage.at]
    running = {a.task for a in begun if (a.end or 0) >= outage.at}
    there = [attempt.task for attempt in begun if attempt.worker == victim]
    if len(there) < 2 or there[-1] not in running:
        return None
    again = {attempt.task for attempt in trace.attempts if attempt.number > 1}

    def reruns(
        maps_wrong: bool = False,
        reduces_lost: bool = False,
        moves: bool = False,
        stop: bool = False,
    ) -> set[str]:
        finished = set(there[:-1])
        its_maps = {task for task in finished if task.startswith("map")}
        lost = again ^ its_maps if maps_wrong else set(again)
        lost |= finished - its_maps if reduces_lost else set()
        lost |= running if stop else set()
        return lost - {there[-1]} if moves else lost

    def doing(worker: str) -> tuple[str, list[str], list[str]]:
        tasks = [attempt.task for attempt in begun if attempt.worker == worker]
        return worker, [t for t in tasks if t not in running], [t for t in tasks if t in running]

    return Draft(
        text=[
            f"A job has {len(maps)} map tasks and {len(reduces)} reduce tasks. A reduce task "
            "copies all its input as soon as it starts."
            if reduces
            else f"A map-only job has {len(maps)} map tasks. Each writes its part of the job's "
            "output to the shared file system.",
            table(
                ["Worker", "Has finished", "Is running"], [doing(f"worker-{n}") for n in range(3)]
            ),
            f"Now {victim} dies, and its disk is lost. The coordinator notices at once. Which "
            "tasks have to start a second time?",
        ],
        form="set",
        answer=again,
        explanation=[
            "\n".join(f"- {_fate(a)}" for a in begun if a.worker == victim),
            "The tasks of the other workers lose nothing.",
        ],
        mistakes=believing(
            reruns,
            {
                "maps_wrong": "A finished map's output is on its worker's disk, and dies with it."
                if reduces
                else "In a map-only job, a finished map's output is safe in the file system.",
                "reduces_lost": "A finished reduce's output is safe in the shared file system.",
                "moves": "A running task cannot move to another worker. It starts again.",
                "stop": "Tasks that are running on the other workers just go on.",
            },
        ),
        source=trace,
    )


def _fate(attempt: Attempt) -> str:
    if attempt.outcome == "worker_lost":
        return f"{attempt.task} was running there, so it starts again."
    if attempt.outcome == "output_lost":
        return (
            f"{attempt.task} had finished, but its output was on that disk. A reduce task still "
            "needs it, so it runs again."
        )
    return f"{attempt.task} does not run again. Its output is in the shared file system."


def end_after_failure(dice: Dice) -> Draft | None:
    count, seconds, reducing = dice.between(6, 9), dice.between(4, 10), dice.between(3, 12)
    death, timeout = dice.between(seconds + 1, count // 3 * seconds - 1), dice.between(3, 20)
    if death % seconds == 0:
        return None
    job = timing.workload([seconds] * count, [reducing] * 2)
    outage = Outage(at=death, machines=[f"worker-{dice.between(0, 2)}"])
    trace = timing.play(job, [1] * 3, timeout=timeout, faults=outage)
    lost = [attempt for attempt in trace.attempts if attempt.outcome != "committed"]
    end = timing.end_of(trace)
    map_only = timing.play(
        timing.workload([seconds] * count), [1] * 3, timeout=timeout, faults=outage
    )
    return Draft(
        text=[
            f"Three equal workers run a job, one task each at a time. It has {count} map tasks of "
            f"{seconds} s each, and then 2 reduce tasks of {reducing} s each. The reduce tasks "
            "start when all the map output is ready. A free worker takes the next task that is "
            "waiting. There are no backup tasks.",
            f"The job starts at 0 s. At {death} s, {lost[0].worker} dies for good, and its disk is "
            f"lost. The coordinator notices {timeout} s later. Nothing else takes any time.",
            "At how many seconds does the job end?",
        ],
        form="number",
        answer=end,
        explanation=[
            f"At {death + timeout} s the coordinator puts {len(lost)} map tasks back in the queue: "
            "the one that was running, and all that the dead worker had finished.",
            timing.timetable(trace),
            f"The last map ends at {end - reducing} s, and the reduces end at {end} s.",
        ],
        mistakes=[
            (
                timing.end_of(map_only) + reducing,
                "The dead worker's finished maps must run again too. Their output was on its disk.",
            ),
            (
                timing.end_of(timing.play(job, [1] * 3, faults=outage)),
                f"The lost tasks cannot start again until {death + timeout} s.",
            ),
            (-(-count // 3) * seconds + reducing, "That is when it would end if nothing failed."),
            (end - reducing, "That is when the last map ends. The reduces only start then."),
            (end + reducing, "The two reduce tasks run side by side."),
            (end + timeout, "The live workers go on working while the death is unnoticed."),
            (
                death + timeout + -(-count // 2) * seconds + reducing,
                "The job does not start over. The live workers' map output is still good.",
            ),
        ],
        source=trace,
    )
