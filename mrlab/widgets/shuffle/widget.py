"""`Shuffle`: a run's own records, on their way from the input to the output."""

from typing import TYPE_CHECKING, Any, TypedDict

from mrlab.display import clip, plural, short
from mrlab.errors import MrlabError, did_you_mean
from mrlab.trace import Trace
from mrlab.widgets.base import LARGEST_STILL, Playable
from mrlab.widgets.shuffle.captions import TERMS
from mrlab.widgets.shuffle.film import Film, FilmScene
from mrlab.widgets.shuffle.layout import SHORT_HEIGHT, lay_out
from mrlab.widgets.shuffle.sample import sample_of

if TYPE_CHECKING:
    from mrlab.engine import Run


class ShuffleScene(TypedDict):
    title: str
    labels: str  # the film that plays first
    films: dict[str, FilmScene]
    short: dict[str, FilmScene] | None  # the same, for a window that those are too tall for


class Shuffle(Playable):
    """Watch a run's records being mapped, partitioned, combined, shuffled, sorted and reduced.

    Click a key to follow it from its input lines to its output. A big run shows a sample of its
    records, among counts and flows that are exact. `labels="census"` tells the same story with
    forms, clerks and desks.

    >>> import mrlab
    >>> job = mrlab.Job(lambda key, line: [(line, 1)], lambda k, ns: [(k, sum(ns))], name="tally")
    >>> Shuffle(mrlab.run(job, ["a", "b", "a"]))
    <Shuffle of 'tally': 3 records in, 3 pairs shuffled, 2 out>
    """

    _script = "shuffle"

    def __init__(self, run_or_trace: "Run | Trace", *, labels: str = "mapreduce") -> None:
        if not isinstance(labels, str) or labels not in TERMS:
            raise MrlabError(
                f'labels must be "mapreduce" or "census", but it is {short(labels)}.'
                f"{did_you_mean(labels, TERMS)}"
            )
        trace = _finished_trace(run_or_trace)
        try:
            self._sample = sample_of(trace)
        except (LookupError, TypeError):
            raise MrlabError(
                "Part of this trace's sample or counts is missing. "
                "Make it again with run.trace.save(path)."
            ) from None
        self._labels, self._layout = labels, lay_out(self._sample)
        name = self._sample.name
        tall = self._layout.height > SHORT_HEIGHT
        low = lay_out(self._sample, SHORT_HEIGHT) if tall else self._layout
        super().__init__()
        self._scene = ShuffleScene(
            title="Inside the job" + f" “{clip(name, 60)}”" * (name != "job"),
            labels=labels,
            films={words: Film(self._layout, words).scene() for words in TERMS},
            short={words: Film(low, words).scene() for words in TERMS}
            if low.height < self._layout.height
            else None,
        )

    def _summary(self) -> str:
        sample = self._sample
        records = plural(sample.counters["map_input_records"], "record")
        shuffled = plural(sample.shuffled, "pair") if sample.reducers else "nothing"
        name = sample.name
        return f"Shuffle of {name!r}: {records} in, {shuffled} shuffled, {sample.written:,} out"

    def _still(self) -> str:
        """How the story ends, with fewer records if the picture would be too heavy."""
        layout, height = self._layout, self._layout.height
        while len((still := Film(layout, self._labels).still()).encode()) > LARGEST_STILL:
            if (height := height - 50) <= 0:
                break
            layout = lay_out(self._sample, height)
        return still


def _finished_trace(source: Any) -> Trace:
    if getattr(source, "status", None) == "running":
        source.wait()
    trace = getattr(source, "trace", source)
    if not isinstance(trace, Trace):
        raise MrlabError(
            f"Shuffle shows a run or its trace, but got {short(source)}. "
            "Try Shuffle(mrlab.run(job, data)), or Shuffle(mrlab.Trace.load(path))."
        )
    if trace.kind == "simulation":
        raise MrlabError("A simulation has no records to show. Try mrlab.plots.timeline(trace).")
    if trace.kind != "job":
        raise MrlabError(f"This is the trace of a {trace.kind} run, not of a job. Try Gfs(trace).")
    status = trace.about.get("status")
    if status == "paused":
        raise MrlabError("The job is paused, so its story has no end. Call run.resume() first.")
    if status != "done":
        raise MrlabError(
            f"Shuffle needs a job that ran to its end, but this one's status is {status!r}. "
            "mrlab.plots.timeline(run) shows how far it got."
        )
    return trace
