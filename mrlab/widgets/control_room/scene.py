"""What static/control_room.js is given to draw."""

from mrlab.widgets import attributes
from mrlab.widgets.base import PlayerStep
from mrlab.widgets.control_room.story import JobStory
from mrlab.widgets.control_room.tables import FloorScene

_CHAPTERS = {
    "start": "Submitted",
    "worker_down": "A worker is lost",
    "backup": "A backup",
    "barrier": "The barrier",
    "done": "Done",
    "broken": "What went wrong",
}


class RoomStep(PlayerStep):
    span: tuple[float, float]


class RoomScene(FloorScene):
    """`live` is "running" or "paused", or "" for a replay."""

    def __init__(self, story: JobStory, name: str, *, live: str, buttons: bool, notice: str):
        super().__init__(story)
        chapters = {} if live else story.chapters(_CHAPTERS)
        self.title = f"Control room: {name}"
        self.live, self.buttons, self.notice = live, buttons, notice
        self.attributes = attributes.scene(attributes.panels(step.events for step in story.steps))
        self.position = story.broken or 0
        self.steps = [
            RoomStep(
                caption=story.caption(step),
                seconds=story.seconds(step),
                span=story.span(step),
                chapter=chapters.get(n),
                failed=step.is_broken,
            )
            for n, step in enumerate(story.steps)
        ]
