"""`ControlRoom`: watch a job as its coordinator sees it, and break its workers while it runs."""

import threading
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from mrlab.display import clip, plural, short
from mrlab.errors import MrlabError
from mrlab.trace import Trace
from mrlab.widgets import attributes
from mrlab.widgets.base import Playable
from mrlab.widgets.control_room import still
from mrlab.widgets.control_room.scene import RoomScene
from mrlab.widgets.control_room.story import JobStory

if TYPE_CHECKING:
    from mrlab.engine.runs import Run

MOST_ATTEMPTS = 50_000
_BEAT = 0.2  # seconds between looks at a live job


class ControlRoom(Playable):
    """A job's queue, workers, disks and progress: live while it runs, and as a replay afterwards.

    Given a run from `mrlab.start`, each worker has buttons that act on its real process:

    - Kill ends it. Its disk is lost, so its completed maps go back to the queue. It stays dead
      until you restart it, and the job fails if no worker is left.
    - Freeze suspends it. The coordinator finds it by its silence, and starts a new process.
    - Slow lets it run only a tenth of the time, for 20 seconds, which makes a straggler.
      One long `sleep` takes no longer for that, since a suspended process sleeps as well as any.
    - Restart starts a new process under its name, with an empty disk.

    A job on a connected cluster has no such buttons. Any job can be cancelled, and a paused one
    resumed. A small job is over before you can press anything, so start it with `pause_after=`,
    or let its mapper sleep. Put `run.wait()` in a later cell: a busy kernel may not hear buttons.

    Given a finished run, or the trace of a real or a simulated job, it replays. A job of up to 40
    tasks has a step for every event. A trace keeps only an attempt's last progress, so in a replay
    its bar moves evenly. The clock leaves out pauses. What the buttons did is in `run.trace`, and
    `save_html` writes the replay of all that has happened so far.

    The history of a lab opens at the moment that decides its failure, with the student's own
    attributes under the picture.

    >>> from mrlab.simulation import Workload, simulate
    >>> ControlRoom(simulate(Workload(maps=8, reduces=2), machines=3))
    <Control room for 'job': 8 map tasks, 2 reduce tasks>
    """

    _script = "control_room"

    def __init__(self, run: "Run | Trace") -> None:
        self._trace = _trace_of(run)
        self._run = None if isinstance(run, Trace) else run
        self._closed = threading.Event()
        self._publishing = threading.Lock()
        self._notice = ""
        super().__init__()
        if self._publish():
            threading.Thread(target=self._follow, name="mrlab-control-room", daemon=True).start()

    def close(self) -> None:
        """Remove the widget. Its job carries on."""
        if hasattr(self, "_closed"):
            self._closed.set()
            super().close()

    def _follow(self) -> None:
        # A big job takes longer to draw, so it is looked at less often.
        while not self._closed.wait(_BEAT + len(self._trace.attempts) / 2_000):
            if not self._publish():
                return

    def _publish(self) -> bool:
        """Bring the picture up to date, and say whether the job is still live."""
        with self._publishing:
            run = self._run
            status = run.status if run else "over"  # read first, so no last event can be missed
            live = status in ("running", "paused")
            story = JobStory(self._trace, now=_by_hand().clock_of(run) if run and live else 0)
            scene = RoomScene(
                story,
                self._name,
                live=status if live else "",
                buttons=bool(live and run and _by_hand().has_own_workers(run)),
                notice=self._notice if live else "",
            )
            self._scene, self._kernel_is_for = vars(scene), "for a live job" * live
            return live

    def _receive(self, message: dict[str, Any]) -> None:
        if self._run and self._run.status in ("running", "paused"):
            # A restart takes seconds, and the next button should not have to wait for it.
            order = (self._run, message["action"], message.get("worker", ""))
            threading.Thread(target=self._act, args=order, daemon=True).start()

    def _act(self, run: "Run", action: str, worker: str) -> None:
        self._notice = ""
        try:
            if action == "resume":
                run.resume()
            elif action == "cancel":
                run.cancel()
            else:
                _by_hand().do_to_worker(run, action, worker)
        except MrlabError as error:
            self._notice = str(error)

    @property
    def _name(self) -> str:
        return clip(str(self._trace.about["name"]), 60)

    def _summary(self) -> str:
        maps, reduces = (plural(self._trace.about[f"{k}s"], f"{k} task") for k in ("map", "reduce"))
        return f"Control room for {self._name!r}: {maps}, {reduces}"

    def _still(self) -> str:
        return still.draw(JobStory(self._trace), self._summary())

    def _still_html(self) -> str:
        story, picture = JobStory(self._trace), super()._still_html()
        if story.broken is None:
            return picture
        steps = story.steps[: story.broken + 1]
        shown = attributes.panels(step.events for step in steps)[-1]
        return picture + attributes.still_html(story.caption(steps[-1]), shown)


def _by_hand() -> ModuleType:
    return import_module("mrlab.engine.by_hand")  # only now: a replay should not load Dask


def _trace_of(source: Any) -> Trace:
    trace = source.trace if hasattr(source, "cluster") else source
    if not isinstance(trace, Trace) or trace.kind not in ("job", "simulation"):
        raise MrlabError(
            f"ControlRoom shows a run or the trace of a job, but got {short(source)}. "
            "Try ControlRoom(mrlab.start(job, data)); for a file system, use Gfs(fs)."
        )
    if not {"name", "maps", "reduces"} <= trace.about.keys():
        raise MrlabError("This trace does not say what its job was. Use the one in run.trace.")
    if len(trace.attempts) > MOST_ATTEMPTS:
        raise MrlabError(
            f"This trace has {len(trace.attempts):,} attempts, and the control room can play "
            f"{MOST_ATTEMPTS:,}. Use a smaller job, or draw this one with mrlab.plots."
        )
    return trace
