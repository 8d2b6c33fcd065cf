"""Lesson 8's exercises: scheduling."""

from mrlab.policies import Running

from .checker import Mistake, exercise, expect, require

# What each prediction says afterwards. In the notebook it would give the answer away.
WHY = {
    "four_tasks": "The old machine needs 4 times 30 seconds for its task, and 1 to start it.",
    "tiny_tasks": "Starting 512 tasks costs 512 seconds, which is far more than the work itself.",
    "slowest_rule": "Hadoop's rule misses a straggler whose score is near the average, however "
    "long it still needs.",
}


@exercise(
    hints=[
        "`free_at[w]` is when worker `w` will next be free. The first to be free has the smallest.",
        "`free_at.index(min(free_at))` finds that worker. The task then keeps it busy for "
        "`work / speeds[worker]` more.",
    ],
    solution="""
        def job_time(tasks, speeds):
            free_at = [0] * len(speeds)
            for work in tasks:
                worker = free_at.index(min(free_at))
                free_at[worker] += work / speeds[worker]
            return max(free_at)
    """,
    mistakes=[
        Mistake(
            "A slower worker takes longer over a task. Divide the work by the speed.",
            swap=("work / speeds", "work * speeds"),
        ),
        Mistake(
            "Every worker is being treated as if its speed were 1.",
            swap=(" / speeds[worker]", ""),
        ),
        Mistake(
            "A task starts when its worker is free, so add to `free_at[worker]`.",
            swap=("+=", "="),
        ),
        Mistake(
            "Every task is going to the busiest worker. Pick the one that is free soonest.",
            swap=("min(free_at)", "max(free_at)"),
        ),
    ],
    praise="The master never needs to know the speeds. Fast workers simply come back more often.",
)
def first_free(job_time):
    for tasks, speeds, wanted in [
        ([12, 4, 4, 8], [2, 0.5], 12),
        ([30] * 4, [1, 1, 1, 0.25], 120),
        ([10] * 12, [1, 1, 1, 0.25], 40),
    ]:
        expect(f"`job_time({tasks}, {speeds})`", job_time(tasks, speeds), wanted)


@exercise(
    hints=[
        "A task's rate is `task.progress / task.seconds`. How much of the task is left to do?",
        "The time left is `(1 - task.progress) / rate`. A task with no progress has a rate of 0, "
        "so give it `inf` before you divide.",
    ],
    solution="""
        def time_left(task):
            if task.progress == 0:
                return float("inf")
            rate = task.progress / task.seconds
            return (1 - task.progress) / rate
    """,
    mistakes=[
        Mistake(
            "That is the task's whole time, from start to end. Count only the part that is left.",
            swap=("(1 - task.progress) / rate", "1 / rate"),
        ),
        Mistake(
            "A higher rate means less time. Divide what is left by the rate.",
            swap=(") / rate", ") * rate"),
        ),
        Mistake(
            "That is the work that is left. How long will it take, at this task's rate?",
            swap=("(1 - task.progress) / rate", "1 - task.progress"),
        ),
        Mistake(
            "A task that has made no progress has a rate of 0. At that rate it will never end, "
            "so return `float('inf')`.",
            swap=("task.progress == 0", "False"),
            sign="ZeroDivisionError",
        ),
    ],
    praise="The estimate assumes a steady rate. That suits a map, but a reduce's three thirds "
    "seldom take equal times.",
)
def late(time_left):
    for seconds, progress, wanted in [(90, 0.9, 10), (60, 0.2, 240), (5, 0, float("inf"))]:
        got = time_left(Running("map-0", "worker-0", seconds, progress))
        require(got is not None, "`time_left` should return a number of seconds.")
        what = f"With a score of {progress} after {seconds} seconds, the time left"
        expect(what, round(got, 6), wanted)


@exercise(
    hints=[
        "You need the user who holds the fewest slots, among those who have a task waiting.",
        "`min` takes a `key=`, and of equals it gives the first. `running.count(user)` is the "
        "number of slots that a user holds.",
    ],
    solution="""
        def next_user(waiting, running):
            return min(waiting, key=running.count)
    """,
    mistakes=[
        Mistake(
            "That is first come, first served. Look at who holds the slots now.",
            swap=("min(waiting, key=running.count)", "waiting[0]"),
        ),
        Mistake(
            "A user who holds no slot is not in `running` at all, yet has the best claim. Choose "
            "among those who are waiting.",
            swap=("min(waiting,", "min(running,"),
        ),
    ],
    praise="A user who wants little gets all of it, and the others share the rest evenly.",
)
def fair(next_user):
    for waiting, running, wanted in [
        (["ann", "bo", "cy"], ["ann", "bo", "ann"], "cy"),
        (["bo", "ann"], ["ann", "bo", "bo", "cy"], "ann"),
        (["cy", "ann"], ["ann", "cy"], "cy"),
        (["bo", "ann"], [], "bo"),
    ]:
        expect(
            f"`next_user({waiting}, {running})`", next_user(list(waiting), list(running)), wanted
        )
