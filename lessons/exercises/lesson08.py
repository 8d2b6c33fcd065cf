"""Lesson 8's exercises: scheduling."""

from itertools import product
from math import inf

from mrlab.policies import Running

from .cases import for_all, generated, near, some
from .checker import Mistake, exercise, expect

# What each prediction says afterwards. In the notebook it would give the answer away.
WHY = {
    "four_tasks": "The old machine needs 4 times 30 seconds for its task, and 1 to start it.",
    "tiny_tasks": "Starting 512 tasks costs 512 seconds, which is far more than the work itself.",
    "slowest_rule": "Hadoop's rule gives a backup to any free machine, even a very slow one. "
    "An experiment below shows that this is the reason.",
}


def _work(chance, size):
    """With these speeds every time is exact, so a tie is a tie however it is worked out."""
    tasks = some(chance, [4, 4, 8, 12, 1, 3, 30], size + 1)
    return tasks, some(chance, [1, 1, 2, 4, 0.5, 0.25], 2 + size // 4)


def _by_the_clock(tasks, speeds):
    """Go from moment to moment, and give a task to each worker that is idle."""
    waiting, busy_until, now = list(tasks), {}, 0
    while True:
        for worker, speed in enumerate(speeds):
            if waiting and worker not in busy_until:
                busy_until[worker] = now + waiting.pop(0) / speed
        if not busy_until:
            return now
        now = min(busy_until.values())
        busy_until = {worker: end for worker, end in busy_until.items() if end > now}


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
            "That deals the tasks round in turn. A fast worker is free sooner, and takes more.",
            code="""
                def job_time(tasks, speeds):
                    shares = [sum(tasks[n :: len(speeds)]) for n in range(len(speeds))]
                    return max(work / speed for work, speed in zip(shares, speeds))
            """,
        ),
        Mistake(
            "Every task is going to the busiest worker. Pick the one that is free soonest.",
            swap=("min(free_at)", "max(free_at)"),
        ),
    ],
    praise="The master never needs to know the speeds. Fast workers simply come back more often.",
)
def first_free(job_time):
    @for_all([*generated(_work, 200), ([], [1, 2])])
    def _(tasks, speeds):
        wanted = _by_the_clock(tasks, speeds)
        expect("The job's time", near(job_time(tasks, speeds), wanted), wanted)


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
    scores = [0.9, 0.2, 0.5, 0.75, 0.37, 0.999, 0.001, 0.00001, 1, 0, 0.0]

    @for_all([*product([90, 60, 5, 1, 0.25, 3_600], scores), (0, 0)])
    def _(seconds, progress):
        wanted = round(seconds / progress - seconds, 12) if progress else inf
        got = time_left(Running("map-0", "worker-0", seconds, progress))
        expect("The time left", near(got, wanted), wanted)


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
        Mistake(
            "That gives more to whoever has most. The slot is for the user who holds the fewest.",
            swap=("min(", "max("),
        ),
        Mistake(
            "That settles a tie by the alphabet. The older job is the one that is first in "
            "`waiting`.",
            swap=("min(waiting,", "min(sorted(waiting),"),
        ),
    ],
    praise="A user who wants little gets all of it, and the others share the rest evenly.",
)
def fair(next_user):
    def queues(chance, size):
        users = ["ann", "bo", "cy", "anna", "di"][: 2 + size // 3]
        waiting = some(chance, users, 2 + size // 2)  # a user may have several jobs
        return waiting, some(chance, users, size if size < 12 else 60, least=0)

    @for_all(generated(queues, 300))
    def _(waiting, running):
        claims = sorted((sum(u == user for u in running), n) for n, user in enumerate(waiting))
        wanted = waiting[claims[0][1]]
        expect("The user who gets the slot", next_user(waiting, running), wanted)
