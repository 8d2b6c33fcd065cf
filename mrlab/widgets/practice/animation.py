"""The animation of the run that gave a question its answer."""

from typing import TypedDict

import mrlab
from mrlab.questions.question import AnswerSource, GfsAndStart, JobAndInput
from mrlab.widgets.base import SceneWidget
from mrlab.widgets.control_room.widget import ControlRoom
from mrlab.widgets.gfs.widget import Gfs
from mrlab.widgets.shuffle.widget import Shuffle


class PackedView(TypedDict):
    """All that static/practice.js needs in order to play another widget inside itself."""

    script: str
    stylesheet: str
    scene: object


def animation_of(source: AnswerSource) -> PackedView:
    widget = _widget_for(source)
    packed = PackedView(script=str(widget._esm), stylesheet=str(widget._css), scene=widget._scene)
    for part in (widget, widget.layout):
        part.close()  # or endless practice would keep them all, here and in the browser
    return packed


def _widget_for(source: AnswerSource) -> SceneWidget:
    match source:
        case JobAndInput(job, data, splits, labels):
            return Shuffle(mrlab.run(job, data, splits=splits), labels=labels)
        case GfsAndStart(fs, at):
            return Gfs(fs.trace, at=at)
        case _:
            return ControlRoom(source)
