"""What static/control_room.js is given to draw."""

from mrlab.widgets.base import PlayerStep
from mrlab.widgets.control_room.story import JobStory
from mrlab.widgets.control_room.tables import Tables, tables

_CHAPTERS = {
    "start": "Submitted",
    "worker_down": "A worker is lost",
    "backup": "A backup",
    "barrier": "The barrier",
    "done": "Done",
}


class RoomStep(PlayerStep):
    span: tuple[float, float]


class RoomScene(Tables):
    title: str
    steps: list[RoomStep]
    live: str  # "running" or "paused", or "" for a replay
    buttons: bool  # whether each worker has them
    notice: str


def scene(story: JobStory, name: str, *, live: str, buttons: bool, notice: str) -> RoomScene:
    chapters = {} if live else story.chapters(_CHAPTERS)
    steps = [
        RoomStep(
            caption=story.caption(step),
            seconds=story.seconds(step),
            span=story.span(step),
            chapter=chapters.get(n),
        )
        for n, step in enumerate(story.steps)
    ]
    title = f"Control room: {name}"
    return RoomScene(
        **tables(story), title=title, steps=steps, live=live, buttons=buttons, notice=notice
    )
