"""The chart that stands in for the control room: each worker's attempts in order, with no times."""

from dataclasses import replace

from mrlab.display import plural
from mrlab.drawing import charts, still
from mrlab.drawing.timeline import Bar, Timeline
from mrlab.trace import Trace
from mrlab.widgets.control_room.story import ENDINGS, JobStory

MOST_WORKERS, MOST_BARS = 8, 9
_SIGNS = {"committed": "✓", "running": "…", "paused": "…"}


def draw(story: JobStory, title: str) -> str:
    last = len(story.steps) - 1 if story.broken is None else story.broken
    trace = story.trace if story.broken is None else _until(story, last)
    timeline = Timeline(trace, MOST_WORKERS, story.workers)
    rows, names = list(timeline.workers.values()), list(map(charts.literal, timeline.workers))
    maps, reduces = story.counts(story.steps[last])
    complete = f"Complete: {plural(maps, 'map task')} and {plural(reduces, 'reduce task')}."
    notes = [charts.note(complete, 0, 0, xanchor="left", yshift=-28)] + [
        {"text": f"+{len(bars) - MOST_BARS:,}", "x": MOST_BARS + 0.3, "y": row}
        for row, bars in enumerate(rows)
        if len(bars) > MOST_BARS
    ]
    key = "Each worker's attempts, in order. ✓ committed, ✗ lost or wasted, … not finished."
    if more := len(story.workers) - len(rows):
        key += f" Not shown: {plural(more, 'worker')}."
    marks = timeline.marks([_first_few(bars) for bars in rows], _label)
    layout = charts.layout(
        charts.literal(title, 95),
        marks,
        left=charts.room_for(names),
        height=140 + 38 * max(1, len(rows)),
        showlegend=True,
        xaxis={"range": [0, MOST_BARS + 0.3], "tickvals": []},
        yaxis=charts.named_axis(names, most=MOST_WORKERS, downward=True),
        annotations=[*notes, charts.note(key, 0, 0, xanchor="left", yshift=-48)],
    )
    return still.draw(marks, layout, width=880)


def _until(story: JobStory, last: int) -> Trace:
    """The trace as it stood at the end of a step."""
    events = [event for step in story.steps[: last + 1] for event in step.events]
    attempts = {}
    for event in events:
        if event.kind == "launched":
            attempt = story.attempt(event)
            attempts[id(attempt)] = replace(attempt, outcome="running", end=None)
        elif event.kind in (*ENDINGS, "output_lost") and "attempt" in event.details:
            key = id(story.attempt(event))
            attempts[key] = replace(attempts[key], outcome=event.kind, end=event.time)
    return replace(story.trace, events=events, attempts=list(attempts.values()))


def _first_few(bars: list[Bar]) -> list[Bar]:
    """Side by side, and all of one length. In a long row, what went wrong is kept first."""
    kept = sorted(bars, key=lambda bar: bar.outcome == "committed")[:MOST_BARS]
    return [bar._replace(start=n, end=n + 1) for n, bar in enumerate(sorted(kept, key=bars.index))]


def _label(bar: Bar) -> str:
    name = bar.task if len(bar.task) < 9 else bar.task[0] + bar.task.partition("-")[2]
    return f"{_SIGNS.get(bar.outcome, '✗')} {name}"
