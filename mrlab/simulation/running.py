"""`simulate`: check what was asked for, run the world, and hand back its trace."""

from collections.abc import Iterable
from typing import Any, TypedDict

from mrlab.display import short
from mrlab.errors import JobError, whole_number
from mrlab.faults import Fault, as_list, fit
from mrlab.mapreduce.messages import JobSpec
from mrlab.policies import NoBackups, as_policy
from mrlab.scheduling.scheduler import ScheduledJob
from mrlab.simulation.backend import SimulatedBackend
from mrlab.simulation.machines import Machines, Outage, Room
from mrlab.simulation.workload import Workload
from mrlab.trace import Trace


class SimulatedJob(TypedDict):
    """An item of a trace's `about["jobs"]`."""

    name: str
    user: str
    maps: int
    reduces: int
    arrival: float
    end: float
    status: str


def simulate(
    workload: Workload | Iterable[Workload],
    *,
    machines: int | Machines = 100,
    backups: Any = None,
    sharing: str = "fifo",
    faults: Fault | Outage | Iterable[Fault | Outage] | None = None,
    seed: int = 0,
) -> Trace:
    """Run a workload, or a list of them, on simulated machines. One seed gives one trace.

    `backups` is a policy, as for `run`. `sharing` is "fifo" or "fair" (among users). `faults` may
    hold outages, and faults from `mrlab.faults`, which apply to the first workload. A job that
    they bring down raises no error: `trace.about["jobs"]` gives each job's status.
    """
    workloads = _checked(workload)
    plan = machines if isinstance(machines, Machines) else Machines(machines)
    if sharing not in ("fifo", "fair"):
        raise JobError(f'sharing must be "fifo" or "fair", but it is {short(sharing)}.')
    seed = whole_number("seed", seed, least=0, error=JobError)
    room, policy, trace = Room(plan, seed), as_policy(backups), Trace("simulation")
    outages, scripted = _sort_faults(faults, workloads[0], room)
    jobs: dict[ScheduledJob, Workload] = {}
    for name, load in zip(_names(workloads), workloads, strict=True):
        replicas = [room.replicas() if load.input_bytes else () for _ in range(load.maps)]
        spec = JobSpec(name, replicas, load.reduces, overlap=plan.reduce_slots > 0)
        script, user = [] if jobs else scripted, load.user or name
        jobs[ScheduledJob(spec, name, trace, policy, faults=script, user=user)] = load
    world = SimulatedBackend(plan, room, sharing, trace)
    world.run(jobs, outages, backups=not isinstance(policy, NoBackups))
    for failure in (job.coordinator.failure for job in jobs):
        if failure and failure.kind == "policy":
            raise JobError(failure.text)
    trace.about = {
        "name": ", ".join(job.name for job in jobs),
        "maps": sum(load.maps for load in workloads),
        "reduces": sum(load.reduces for load in workloads),
        "seed": seed,
        "workers": [{"name": m.name, "rack": m.rack, "speed": m.speed} for m in room.all],
        "jobs": [_summary(job, load, world.ends[job.id]) for job, load in jobs.items()],
    }
    return trace


def _checked(workload: Any) -> list[Workload]:
    listed = list(workload) if isinstance(workload, Iterable) else [workload]
    if not listed or not all(isinstance(item, Workload) for item in listed):
        raise JobError(
            f"simulate needs a Workload or a list of them, not {short(workload)}. Describe one, "
            "as in Workload(maps=100, reduces=10), or use Workload.from_run(run)."
        )
    return listed


def _sort_faults(faults: Any, first: Workload, room: Room) -> tuple[list[Outage], list[Fault]]:
    faults = as_list(faults)
    outages = [fault for fault in faults if isinstance(fault, Outage)]
    for outage in outages:
        room.check(outage)
    # A list from `chaos` keeps its type, which lets its faults move to the job's own tasks.
    others = type(faults)(fault for fault in faults if not isinstance(fault, Outage))
    return outages, fit(others, first.maps, first.reduces)


def _names(workloads: list[Workload]) -> list[str]:
    """Attempts are told apart by their job's name, so a repeated name gets a number."""
    names: dict[str, None] = {}
    for load in workloads:
        name, number = str(load.name), 1
        while name in names:
            number += 1
            name = f"{load.name}-{number}"
        names[name] = None
    return list(names)


def _summary(job: ScheduledJob, load: Workload, end: float) -> SimulatedJob:
    return {
        "name": job.name,
        "user": job.user,
        "maps": load.maps,
        "reduces": load.reduces,
        "arrival": load.arrival,
        "end": end,
        "status": job.status,
    }
