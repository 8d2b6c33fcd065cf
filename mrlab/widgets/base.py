"""What every widget shares: its bundled script, a still picture, and a page that plays offline.

To add a view called `thing`:

1. Subclass `SceneWidget` (or `Playable`, which adds `save_html`) with `_script = "thing"`. Give it
   `_summary()`, one line that is the same on every run, and `_still()`, made with mrlab.drawing.
2. Put all that the picture needs into `self._scene`, as plain JSON. Assign a new one to redraw.
3. Write static/thing.js, and static/thing.css if mrlab.css is not enough:

       import { svg, label } from "./draw.js";
       import { Player } from "./player.js";

       export function render({ model, root, notice }) {
         const arrange = ({ width, height }) => player.stage.replaceChildren(svg("svg"));
         const draw = ({ index, progress }) => {};
         const player = new Player(root, { title: "Thing", arrange, draw, notice });
         player.load([{ caption: "Before." }, { caption: "It moves.", seconds: 2 }]);
         return () => player.close();
       }

   `model` is like anywidget's: `model.get("_scene")`, `model.on("change:_scene", ...)`. What
   `model.send({...})` sends arrives at `_receive`. With no kernel `model.offline` is true, so
   leave out the controls that need Python, and set `_kernel_is_for` to say what is missing.
   Scripts may import one another; bundle.py says in which forms.
4. Test it with the fixtures in tests/widgets/conftest.py.
"""

import os
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NotRequired, TypedDict

import anywidget
import traitlets

from mrlab.drawing import front_end, svg
from mrlab.errors import InputError
from mrlab.widgets import bundle

LARGEST_STILL = 18_000  # bytes, which base64 makes 24 KB


class PlayerStep(TypedDict):
    """What static/player.js needs of each step of a story."""

    caption: str
    seconds: float
    chapter: NotRequired[str | None]
    failed: NotRequired[bool]  # it is the moment that decides a failure


class SceneWidget(anywidget.AnyWidget):
    """A widget that static/`_script`.js draws from `_scene`."""

    _script: ClassVar[str]
    _scene: Any = traitlets.Dict().tag(sync=True)  # each view has a class that lists its fields
    _id = traitlets.Unicode().tag(sync=True)  # by which a cell's output finds its widget
    _kernel_is_for = traitlets.Unicode().tag(sync=True)  # follows "Run this cell again"

    def __init_subclass__(cls, **options: Any) -> None:
        if "_script" in vars(cls):
            cls._esm = bundle.script(cls._script)
            cls._css = bundle.stylesheet(cls._script)
        super().__init_subclass__(**options)

    def __init__(self, **traits: Any) -> None:
        super().__init__(_id=uuid.uuid4().hex, **traits)
        self.on_msg(self._hear)

    def _hear(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        self.send("heard")  # or else the page will say that the kernel is busy
        self._receive(message)

    def _summary(self) -> str:
        """One line for terminals, screen readers and nbval: no timings, no addresses."""
        raise NotImplementedError

    def _still(self) -> str:
        """An SVG document, for viewers that run no scripts. Small, and the same on every run."""
        raise NotImplementedError

    def _receive(self, message: dict[str, Any]) -> None:
        """Act on what the script sent with `model.send`."""

    def _answer_with(self, scene: Mapping[str, object]) -> None:
        """Each answer has a new edition, so the page hears it even if nothing else has changed."""
        self._scene = {**scene, "edition": self._scene.get("edition", 0) + 1}

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        still = self._still_html() + self._still_note()
        if front_end.is_jupyters_own():
            # A saved reference to a widget would be an error message once its kernel is gone.
            page = bundle.output(self._script, self._saved_state(), still)
            return {"text/plain": repr(self), "text/html": page}, {}
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return data | {"text/plain": repr(self), "text/html": still}, metadata

    def _saved_state(self) -> dict[str, object]:
        """What the script can `get` when there is no kernel."""
        return {name: getattr(self, name) for name in ("_id", "_scene", "_kernel_is_for")}

    def _still_note(self) -> str:
        words = "A still picture. Run this cell to play it, after the cells above it."
        return f'<div style="opacity:0.75;font-size:12px">{words}</div>'

    def _still_html(self) -> str:
        return svg.image(self._still(), self._summary())


class Playable(SceneWidget):
    """A view whose scene holds a whole story, so that it plays without Python."""

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write one web page that plays this, with no need of Python or a network."""
        page = bundle.page(self._script, self._summary(), self._scene, self._still_html())
        try:
            Path(path).write_text(page, encoding="utf-8")
        except OSError as error:
            raise InputError(
                f"The page cannot be saved as {path}: {error.strerror}. Choose another path."
            ) from None
