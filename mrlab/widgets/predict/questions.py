"""The ready questions of `Predict`. Each reads its answer and its reasons from what happened."""

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

from mrlab.display import plural, short
from mrlab.errors import MrlabError, whole_number
from mrlab.trace import Attempt, Trace

if TYPE_CHECKING:
    from mrlab.gfs.judging.frames import ReplicaFrame, SpanFrame

MOST_CHOICES = 40
MOST_REASONS = 8
LONGEST_REPLICA = 64


class ReadyQuestion(NamedTuple):
    text: str
    given: str  # what the student needs in order to work it out
    answer: Any
    choices: list[Any] | None
    explanation: str


def reducer(run: Any, key: Any) -> ReadyQuestion:
    if not hasattr(run, "why"):
        raise MrlabError(f"Predict.reducer takes what mrlab.run returns, but got {short(run)}.")
    story, partitions = run.why(key), run.job.partitions
    if story.partition is None:
        raise MrlabError("This job has no reducer, so its keys go to none. Give the job one.")
    # Nobody can hash in their head, so the hash is given and the remainder is left to them.
    words = story.reason.split()
    given = f"Its hash is {words[1]}. " if words[0] == "hash" else ""
    given += f"The job has {plural(partitions, 'reducer')}, numbered from 0."
    few = partitions <= MOST_CHOICES
    return ReadyQuestion(
        f"Which reducer gets the key `{short(key)}`?",
        given,
        f"reduce-{story.partition}" if few else story.partition,
        [f"reduce-{r}" for r in range(partitions)] if few else None,
        f"The partitioner decides: {story.reason}. Every mapper applies the same rule, so "
        f"reduce-{story.partition} got all the values: `{short(story.values)}`.",
    )


def reruns(run: Any) -> ReadyQuestion:
    trace = run.wait().trace if hasattr(run, "wait") else run
    if not isinstance(trace, Trace) or not trace.attempts:
        raise MrlabError(f"Predict.reruns takes what mrlab.run returns, but got {short(run)}.")
    if trace.about.get("status") == "paused":
        raise MrlabError("The job is paused, so its tasks have not run again yet. Resume it first.")
    if len(trace.about.get("jobs", [])) > 1:
        raise MrlabError("Predict.reruns asks about one job, and this simulation has several.")
    starts = Counter(attempt.task for attempt in trace.attempts)
    tasks = sorted(starts, key=lambda task: (task[0], len(task), task))
    again = [task for task in tasks if starts[task] > 1]
    lost = {e.details["worker"]: e.time for e in trace.events if e.kind == "worker_down"}
    faults = [event.text for event in trace.events if event.kind == "fault"]
    given = [_what_it_had_done(trace, worker, time) for worker, time in lost.items()]
    given = given or list(dict.fromkeys(faults)) or ["No fault was injected."]
    reasons = [_why_again(trace, task) for task in again[:MOST_REASONS]]
    reasons += [f"And so on, for {len(again):,} tasks in all."] * (len(again) > MOST_REASONS)
    reasons += [
        f"{a.task} does not: its output was already committed, outside {a.worker}."
        for a in trace.attempts
        if a.worker in lost and a.start <= lost[a.worker]  # a lost worker may have come back
        if a.task.startswith("reduce") and a.task not in again
    ][:MOST_REASONS]
    explanation = "\n".join(reasons) or "Each task ran once: no work that was needed was lost."
    told = "\n".join(given[:MOST_REASONS])
    if len(tasks) > MOST_CHOICES:
        return ReadyQuestion("How many tasks run again?", told, len(again), None, explanation)
    return ReadyQuestion("Which tasks run again?", told, set(again), tasks, explanation)


def _what_it_had_done(trace: Trace, worker: str, time: float) -> str:
    there = [a for a in trace.attempts if a.worker == worker and a.start <= time]
    finished = [a.task for a in there if a.outcome in ("committed", "output_lost")]
    running = [a.task for a in there if a.outcome == "worker_lost"]
    return f"{worker} is lost. It had finished {_some(finished)}, and was running {_some(running)}."


def _some(tasks: list[str]) -> str:
    more = f" and {len(tasks) - 12:,} more" if len(tasks) > 12 else ""
    return ", ".join(tasks[:12]) + more or "nothing"


def _why_again(trace: Trace, task: str) -> str:
    first: Attempt = next(attempt for attempt in trace.attempts if attempt.task == task)
    reason = {
        "output_lost": f"had finished, but its output was on {first.worker}'s own disk",
        "worker_lost": f"was running on {first.worker}, so its work was lost",
        "failed": "failed, and a failed attempt is tried again",
        "fetch_failed": "could not fetch some of its input, and had to start again",
        "paused": "was stopped by a pause",
        "cancelled": "was cancelled before it finished",
    }.get(first.outcome, "was slow, so a backup attempt raced it")
    return f"{task} {reason}."


def replica(fs: Any, path: str, which: str | int, index: int) -> ReadyQuestion:
    from mrlab.gfs import FileSystem
    from mrlab.gfs.judging.frames import chunk
    from mrlab.gfs.system.checks import checked_path, one_of
    from mrlab.gfs.system.filesystem import overview_of

    if not isinstance(fs, FileSystem):
        raise MrlabError(f"Predict.replica takes a gfs.FileSystem, but got {short(fs)}.")
    chunks, path = fs.chunks(path), checked_path(path)
    if whole_number("chunk", index, least=0) >= len(chunks):
        raise MrlabError(f"{path} has {plural(len(chunks), 'chunk')}, so none is chunk={index}.")
    held = chunks[index].replicas
    if not isinstance(which, str):
        number = whole_number("replica", which, least=0)
        which = list(held)[number] if number < len(held) else f"replica {number}"
    data = held[one_of(f"a live, current replica of that chunk of {path}", which, held)]
    if not isinstance(data, bytes) or len(data) > LONGEST_REPLICA:
        raise MrlabError(
            f"Nobody can predict {len(data):,} bytes. Use a chunk_size of {LONGEST_REPLICA} or "
            "less, or ask something else with Predict(question, answer)."
        )
    copies = chunk(overview_of(fs), chunks[index].handle)["replicas"]
    choices = {_bytes(guess) for server in held for guess in _guesses(held[server], copies[server])}
    others = [f"{name} holds `{_bytes(x)}`" for name, x in held.items() if x != data]
    reasons = [_span_sentence(span) for span in copies[which]["spans"]][:MOST_REASONS]
    reasons += [f"Byte {offset} has rotted." for offset in copies[which]["rot"]]
    reasons.append(f"But {', and '.join(others)}." if others else "All current replicas agree.")
    dots = ["A dot (·) stands for a zero byte."] * ("·" in "".join(choices))
    part = f"chunk {index} of {path}, counting from 0" if len(chunks) > 1 else path
    return ReadyQuestion(
        f"What does {which} hold of {part}?",
        "\n".join([*_what_happened(fs.trace, path), *dots]),
        _bytes(data),
        sorted(choices, key=lambda choice: (len(choice), choice)),
        "\n".join(reasons),
    )


def _what_happened(trace: Trace, path: str) -> list[str]:
    """The mutations and the faults, without their results. If they are many, the last of them."""
    told = []
    for event in trace.events:
        details = event.details
        if event.kind == "call" and details["action"] in ("write", "append"):
            told += [event.text] * (details["path"] == path)
        elif event.kind in ("crash", "restart", "isolate", "corrupt"):
            told.append(event.text)
        elif details.get("dropped") and details["step"]:
            ends = f"from {details['sender']} to {details['receiver']}"
            told.append(f"The message of step {details['step']}, {ends}, is lost.")
    return ["…"] * (len(told) > MOST_REASONS) + told[-MOST_REASONS:]


def _guesses(data: bytes, copy: "ReplicaFrame") -> list[bytes]:
    """What a replica holds, and what it would if GFS were as tidy as one might think."""
    spans = copy["spans"]

    def without(*kinds: str) -> bytes:
        return b"".join(data[s["start"] : s["end"]] for s in spans if s["kind"] not in kinds)

    before_last = data[: spans[-1]["start"]] if spans else b""
    return [data, without("hole", "padding", "duplicate", "fragment"), before_last]


def _bytes(data: bytes) -> str:
    text = "".join("·" if b == 0 else chr(b) if 32 <= b < 127 else f"\\x{b:02x}" for b in data)
    return text or "(nothing)"


def _span_sentence(span: "SpanFrame") -> str:
    what = {
        "write": "the last write applied there",
        "append": "a record, at the offset that the primary chose",
        "duplicate": "a duplicate, left by a try that the client gave up on",
        "fragment": "what is left of a record that was partly overwritten",
        "padding": "padding, because the next record did not fit in the chunk",
        "hole": "a hole, because this replica applied nothing there, and then something beyond",
    }[span["kind"]]
    return f"From {span['start']} to {span['end']}: {what}."
