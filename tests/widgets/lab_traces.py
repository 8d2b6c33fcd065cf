"""Histories such as the labs write: a student's calls, and the moment that decides a failure."""

from dataclasses import replace

from mrlab import gfs
from mrlab.simulation import Workload, simulate
from mrlab.trace import Event, Trace

VERDICT = "reduce-0 was published <b>twice</b>, for $1 and $2."


def step(time, text, node, handle=None, **attributes):
    return Event(time, "step", text, {"node": node, "handle": handle, "attributes": attributes})


def unfinished_job():
    """It breaks just after its third commit, with two calls at the same instant before that."""
    trace = simulate(Workload(maps=4, reduces=2), machines=3)
    cut = [n for n, event in enumerate(trace.events) if event.kind == "committed"][2] + 1
    now = trace.events[cut - 1].time
    state = "{'map-0': %r, 'map-1': 'idle'}"
    events = [
        trace.events[0],
        step(0, "__init__() returns None.", "coordinator", state=state % "idle", gone="1"),
        *trace.events[1:cut],
        step(now, "on_ready('worker-1') returns None.", "coordinator", note="'<img src=x>'"),
        step(now, "on_finished() returns True.", "coordinator", state=state % "done", gone=None),
        Event(now, "broken", VERDICT),
    ]
    return replace(trace, events=events)


def primary_and_backups():
    def message(time, sender, receiver, **more):
        text = f"{sender} sends put to {receiver}."
        return Event(time, "message", text, {"sender": sender, "receiver": receiver, **more})

    events = [
        Event(0, "view", "a is the primary.", {"primary": "a", "backups": ["b"]}),
        message(0.1, "client", "a", label="put"),
        step(0.1, "on_put('x', 1) returns None.", "a", data="{'x': 1}"),
        message(0.2, "a", "b", shown="copy x=<1>", dropped=True),
        Event(0.3, "crash", "a crashes.", {"node": "a"}),
        step(0.4, "on_get('x') returns None.", "b", data="{}"),
        Event(0.4, "broken", VERDICT),
        Event(0.5, "restart", "a restarts.", {"node": "a", "attributes": {}, "fresh": True}),
    ]
    return Trace("register", {"nodes": ["client", "a", "b"]}, events)


def broken_file_system():
    trace = gfs.scenario("duplicate").trace
    cut = [n for n, event in enumerate(trace.events) if event.kind == "order"][1]
    now = trace.events[cut].time
    own = [step(now, "on_mutate() returns 2.", "chunkserver-0", handle=1, serial="2")]
    own += [step(now, "on_apply() returns None.", "chunkserver-2", handle=1, applied="[2]")]
    own += [Event(now, "broken", VERDICT)]
    return replace(trace, events=[*trace.events[:cut], *own, *trace.events[cut:]])
