"""Lesson 8: scheduling."""

from mrlab.policies import Paper
from mrlab.questions import timing
from mrlab.questions.dice import Dice
from mrlab.questions.draft import Draft, in_any_part
from mrlab.questions.prose import table
from mrlab.simulation import Workload
from mrlab.trace import Trace

WORK = 10  # for tasks of this size, the simulated coordinator looks for stragglers every second


def backup_tasks(dice: Dice) -> Draft | None:
    quick, slow = dice.sample(range(3, 17), 2), dice.between(25, 90)
    seconds, count, after = dice.shuffled([*quick, slow]), dice.between(5, 9), dice.between(17, 30)
    job, speeds = Workload(count, 0, map_seconds=WORK), [WORK / s for s in seconds]
    plain = timing.play(job, speeds)
    raced = timing.play(job, speeds, backups=Paper(after=after, slower=0))
    backups = [attempt for attempt in raced.attempts if attempt.backup]
    if len(backups) != 1 or not _is_clear_cut(plain) or not _is_clear_cut(raced):
        return None
    [backup], answer = backups, [timing.end_of(plain), timing.end_of(raced)]
    start, takes = round(backup.start), seconds[int(backup.worker[-1])]
    return Draft(
        text=[
            f"A map-only job has {count} equal tasks, and starts at 0 s. A worker runs one task at "
            "a time. Whenever a worker is free, it takes the next task that is waiting.",
            table(
                ["Worker", "Seconds for a task"],
                [(f"worker-{n}", s) for n, s in enumerate(seconds)],
            ),
            f"With backups, a task gets one backup as soon as it has run for {after} s, no task is "
            "waiting, and a worker is free. The backup goes to the worker that has been free the "
            "longest. Nothing else takes any time.",
            "At how many seconds does the job end without backups, and at how many with backups?",
        ],
        form="numbers",
        answer=answer,
        explanation=[
            f"Without backups, the job waits for the slow worker until {answer[0]} s.",
            timing.timetable(plain),
            f"With backups, {backup.worker} starts {backup.task} from the beginning at {start} s. "
            f"The first attempt to finish counts, so the job ends at {answer[1]} s.",
            timing.timetable(raced),
        ],
        mistakes=in_any_part(
            answer,
            [
                (
                    -(-count // 3) * slow,
                    "Tasks are not dealt out equally. Quick workers take more.",
                ),
                (
                    max(timing.span(a)[1] for a in plain.attempts if a.task != backup.task),
                    "Without backups, the job must wait for the slow worker's task.",
                ),
            ],
            [
                (start, "A backup starts from the beginning, and takes its own time."),
                (start + takes, "The first attempt goes on, and here it finishes first."),
                (answer[0], "The job does not wait for the attempt that loses."),
                (after + takes, "A backup waits until no task is waiting, and a worker is free."),
                (start + sum(quick) - takes, f"The backup runs on {backup.worker}."),
            ],
        ),
        source=raced,
        caption="This is the job with backups.",
    )


def _is_clear_cut(trace: Trace) -> bool:
    """Whether all times are whole, and no two things happen at once in an order left to chance."""
    ends = [attempt.end or 0 for attempt in trace.attempts if attempt.outcome == "committed"]
    return len(set(ends)) == len(ends) and all(end == round(end) for end in ends)


def fair_shares(dice: Dice) -> Draft | None:
    many, long = 4 * dice.between(3, 5), dice.between(6, 12)
    few, short, arrival = dice.between(3, 6), dice.between(2, 5), dice.between(1, 2 * long - 1)
    if arrival == long:
        return None
    both = [
        Workload(many, 0, map_seconds=long, name="Ann"),
        Workload(few, 0, map_seconds=short, name="Bob", arrival=arrival),
    ]
    fifo, fair = (timing.play(both, [1] * 4, sharing=rule) for rule in ("fifo", "fair"))
    answer = [timing.end_of(fifo), timing.end_of(fair)]
    first, last = (
        min(round(a.start) for a in trace.attempts if a.job == "Bob") for trace in (fair, fifo)
    )
    if answer[1] > last:
        return None  # Ann would run out of tasks, which makes it hard to follow
    on_four, on_two = (-(-few // workers) * short for workers in (4, 2))
    return Draft(
        text=[
            "Two users share 4 equal workers. A worker runs one task at a time, and a task that "
            "has started is never stopped. Both jobs are map-only. Nothing else takes any time.",
            table(
                ["User", "Job arrives at", "Tasks", "Seconds for a task"],
                [("Ann", 0, many, long), ("Bob", arrival, few, short)],
            ),
            "With FIFO, a free worker takes a task of the oldest job that has one waiting. With "
            "fair sharing, it takes a waiting task of the user who has fewer tasks running.",
            "At how many seconds does Bob's job end with FIFO, and at how many with fair sharing?",
        ],
        form="numbers",
        answer=answer,
        explanation=[
            f"With FIFO, Bob waits until Ann has no task waiting, at {last} s. Then he has all "
            f"four workers, and needs {on_four} s more.",
            f"With fair sharing, Bob waits only until workers are free, at {first} s. Then he has "
            f"two of the four, and needs {on_two} s more.",
            timing.timetable(fair),
        ],
        mistakes=in_any_part(
            answer,
            [
                (last, "That is when Bob's job starts with FIFO."),
                (last + few * short, "With FIFO, Bob's tasks run side by side when Ann is done."),
                (answer[0] - arrival, "The clock starts at 0 s, and not when Bob's job arrives."),
                (answer[0] + arrival, "Ann's job has been running since 0 s."),
            ],
            [
                (arrival + on_two, "Ann's running tasks are not stopped, so Bob must wait."),
                (first + on_four, "Fair sharing gives Bob half of the workers, and not all."),
                (first + few * short, "Fair sharing gives Bob two workers, and not just one."),
            ],
        ),
        source=fair,
        caption="This is fair sharing.",
    )
