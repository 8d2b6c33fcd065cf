"""What the control room's buttons do to a live job's workers. Each is written in its trace."""

import time
from typing import Any

from mrlab.cluster.cluster import control_of
from mrlab.engine.runs import Run

SLOW_SECONDS = 20


def clock_of(run: Run) -> float:
    """The time now, as the run's trace counts it."""
    return time.monotonic() - run._execution.scheduled.chronicle.origin


def has_own_workers(run: Run) -> bool:
    return control_of(run.cluster).workers.is_local


def do_to_worker(run: Run, action: str, worker: str) -> None:
    control = control_of(run.cluster)
    workers = control.owner_of(worker)
    if action == "kill":
        run.cluster.kill(worker)
    elif action == "restart":
        if worker not in workers.connections:
            _note(run, f"A new process is started for {worker}.", worker, "starting")
        run.cluster.restart(worker)
    elif action == "freeze" and worker in workers.processes:
        _note(
            run, f"{worker} is frozen by hand. The coordinator does not know yet.", worker, "frozen"
        )
        workers.processes[worker].process.suspend()
    elif action == "slow" and worker in workers.processes:
        text = f"{worker} is slowed by hand, to a tenth of its speed for {SLOW_SECONDS} s."
        _note(run, text, worker, "slowed", until=clock_of(run) + SLOW_SECONDS)
        control.call(lambda: workers.spawn(workers.slow_down(worker, SLOW_SECONDS)))


def _note(run: Run, text: str, worker: str, condition: str, **details: Any) -> None:
    """The coordinator cannot see these, but a replay must show them."""
    job, details = run._execution.scheduled, {"worker": worker, "condition": condition, **details}

    def write() -> None:
        if not job.over:
            job.chronicle.log(time.monotonic(), "by_hand", text, **details)

    control_of(run.cluster).call(write)
