"""The control room in one picture: each worker's attempts in order, with no times in it."""

from mrlab.display import plural
from mrlab.trace import Attempt
from mrlab.widgets import still
from mrlab.widgets.control_room.story import Story
from mrlab.widgets.still import BAD, INK, LINE, MUTED, PAPER, Still

WIDTH, TOP, ROW, LEFT, CHIP = 880, 72, 40, 130, 70
MOST_WORKERS, MOST_CHIPS = 8, 9


def draw(story: Story, title: str) -> str:
    workers = story.workers[:MOST_WORKERS]
    picture = Still(WIDTH, TOP + len(workers) * ROW + 32)
    picture.text(16, 28, title, size=16, bold=True, width=WIDTH + 100)
    maps, reduces = story.counts(story.steps[-1])
    complete = f"Complete: {plural(maps, 'map task')} and {plural(reduces, 'reduce task')}."
    picture.text(16, 52, complete, fill=MUTED)
    attempts = [story.attempt(event) for event in story.events if event.kind == "launched"]
    for n, worker in enumerate(workers):
        _row(picture, TOP - 6 + n * ROW, worker, [a for a in attempts if a.worker == worker])
    more = len(story.workers) - len(workers)
    note = "Each worker's attempts, in order. ✓ committed   ✗ lost, failed or outrun   … unfinished"
    picture.text(16, picture.height - 14, note, size=12, fill=MUTED)
    if more:
        others = f"and {plural(more, 'more worker')}"
        picture.text(WIDTH - 16, picture.height - 14, others, size=12, fill=MUTED, anchor="end")
    return str(picture)


def _row(picture: Still, y: float, worker: str, attempts: list[Attempt]) -> None:
    picture.box(12, y, WIDTH - 24, ROW - 5)
    picture.text(22, y + 22, worker, bold=True, width=LEFT - 24)
    # In a long row, what went wrong is the most worth seeing.
    shown = sorted(attempts, key=lambda attempt: attempt.outcome == "committed")[:MOST_CHIPS]
    for n, attempt in enumerate(sorted(shown, key=lambda attempt: attempt.start)):
        _chip(picture, LEFT + n * (CHIP + 4), y + 5, attempt)
    if more := len(attempts) - len(shown):
        picture.text(WIDTH - 20, y + 22, f"+{more:,}", fill=MUTED, anchor="end")


def _chip(picture: Still, x: float, y: float, attempt: Attempt) -> None:
    kind, index = attempt.task.split("-")
    mark = {"committed": "✓", "running": "…", "paused": "…"}.get(attempt.outcome, "✗")
    fill, ink, edge = PAPER, INK, LINE
    if mark == "✗":
        ink = edge = BAD
    elif kind == "reduce":
        fill, ink = still.colour(int(index)), still.ink_on(int(index))
    picture.box(x, y, CHIP, 25, fill=fill, stroke=edge)
    name = attempt.task if len(attempt.task) < 9 else f"{kind[0]}-{index}"
    picture.text(x + CHIP / 2, y + 17, f"{mark} {name}", size=11, anchor="middle", fill=ink)
