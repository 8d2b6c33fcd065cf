"""`Gfs`: a file system's history as a message chart, which a student can rewind and change.

The picture is drawn here, as pieces of SVG, so that the widget and its still are one drawing.
static/gfs.js stacks the pieces and moves them.
"""

import re
from typing import Any, TypedDict

from mrlab.display import clip, plural, short
from mrlab.drawing.svg import Svg
from mrlab.errors import MrlabError, did_you_mean, whole_number
from mrlab.gfs import FileSystem
from mrlab.gfs.settings import LEASE
from mrlab.gfs.system.checks import checked_path
from mrlab.gfs.system.filesystem import fork_until
from mrlab.trace import Event, Trace
from mrlab.widgets import attributes
from mrlab.widgets.base import LARGEST_STILL, Playable, PlayerStep
from mrlab.widgets.gfs import actions
from mrlab.widgets.gfs.chart import HEADS_TOP, ROW, ROWS_TOP, Chart
from mrlab.widgets.gfs.moments import Moment, has_files, moments, paths_ever
from mrlab.widgets.gfs.replicas import MOST_SPANS, Replicas
from mrlab.widgets.gfs.shapes import NARROW, WIDTH, document, lowered

ROWS_IN_STILL = 13
MOST_CHAPTERS = 8
MOST_UNDONE = 20
LARGEST_SCENE = 950_000  # characters


class Drawn(TypedDict):
    """A moment at one width, as places in the scene's `pieces`."""

    row: int
    top: list[int]
    bottom: list[int]


class Sheet(TypedDict):
    """The picture's measures at one width."""

    width: int
    row: int
    top: int  # where it starts
    rowsTop: int
    bottomHeight: int
    lanes: list[float]


class GfsStep(PlayerStep):
    time: float
    down: list[str]
    drawn: list[Drawn]  # one for each of the scene's `sheets`


class GfsScene(TypedDict):
    lease: float
    story: str
    sheets: list[Sheet]
    pieces: list[str]
    steps: list[GfsStep]
    attributes: attributes.AttributeScene | None
    title: str
    position: int
    controls: dict[str, object] | None
    notice: str
    refused: bool
    play: bool


class Gfs(Playable):
    """Play a GFS history message by message, with its leases, versions and every replica's bytes.

    At the top are the seven steps of a write, and the machines with their roles, versions and
    lease timers. Under them each message is an arrow: thick for file data, dashed for a reply,
    ending in a cross if it was lost. At the bottom are the replicas of up to three chunks, with
    padding, holes, duplicates and rot marked, and the file's regions. Hover over one for why.

    Given a `gfs.FileSystem`, the buttons act at the moment on show, and replace what came after:

    - Append, Write and Read are calls by the chosen client, on the file on show.
    - Crash, Restart and Cut off act on the chosen server. Heal fixes the network.
    - Drop next message loses the next one to arrive.
    - Let the lease run out, and Run on (until all repairs have ended), let time pass.
    - Undo brings back the history before the last action.

    They act on a copy, `.fs`, so the original never changes, and later calls on it are not shown.
    Given a trace, or on a page from `save_html(path)`, it only replays.

    `path` keeps one file on show; otherwise the picture follows the file that is being used.
    `at` is the number of the message to open at, as in `fs.fork(at=)`; otherwise it opens at the
    first read, write or append. Of a very long history only the end is shown.

    The history of a lab opens at the moment that decides its failure, with the student's own
    attributes under the picture.

    >>> from mrlab import gfs
    >>> Gfs(gfs.scenario("duplicate"))
    <GFS, the 'duplicate' scenario: 36 messages>
    """

    _script = "gfs"

    def __init__(
        self, fs: FileSystem | Trace, *, path: str | None = None, at: int | None = None
    ) -> None:
        trace = _trace_of(fs)
        path = None if path is None else _checked_file(path, trace)
        at = None if at is None else whole_number("at", at, least=0)
        super().__init__(_kernel_is_for="to change this history" * isinstance(fs, FileSystem))
        self._path = path
        self._fs = fs.fork() if isinstance(fs, FileSystem) else None
        self._undone: list[tuple[FileSystem, Moment]] = []
        self._look_at(trace)
        self._publish(_opening(self._moments, at))

    @property
    def fs(self) -> FileSystem:
        """The widget's own copy of the file system, with all that was done to it by the buttons."""
        if self._fs is None:
            raise MrlabError("This widget replays a trace. To change history, use Gfs(fs).")
        return self._fs

    def _look_at(self, trace: Trace) -> None:
        self._trace, self._moments = trace, moments(trace, self._path)
        chunk_size = trace.about.get("chunk_size", 0)
        self._sheets = [
            (Chart(trace, self._moments, width), Replicas(chunk_size, self._moments, width))
            for width in (WIDTH, NARROW)
        ]

    def _receive(self, message: Any) -> None:
        press: actions.ButtonPress = message
        if press["action"] == "undo":
            if self._undone:
                self._fs, moment = self._undone.pop()
                self._look_at(self._fs.trace)
                self._publish(self._place_of(moment), notice="Back to the history before that.")
            return
        moment = self._moments[min(press["moment"], len(self._moments) - 1)]
        rewound = moment is not self._moments[-1]
        fs = fork_until(self.fs, events=moment.seen) if rewound else self.fs.fork()
        if rewound and moment.cause.details.get("lapse"):  # no event of the trace is at its time
            fs.advance(max(0, moment.cause.time - fs.now))
        try:
            notice = actions.act(fs, moment.path or self._path, press)
        except MrlabError as error:
            self._publish(self._place_of(moment), notice=str(error), refused=True)
            return
        self._undone = [*self._undone, (self.fs, moment)][-MOST_UNDONE:]
        self._fs = fs
        self._look_at(fs.trace)
        notice += " What came after this moment is replaced. Undo brings it back." * rewound
        self._publish(self._place_of(moment), notice=notice.strip(), play=True)

    def _place_of(self, moment: Moment) -> int:
        """Where a moment stands in the present history, which may have grown from it."""
        return max(0, sum(other.order <= moment.order for other in self._moments) - 1)

    def _publish(
        self, position: int, *, notice: str = "", refused: bool = False, play: bool = False
    ) -> None:
        pieces: dict[str, int] = {}  # most of the picture is the same from moment to moment

        def numbers(drawn: list[Svg]) -> list[int]:
            return [pieces.setdefault(piece, len(pieces)) for piece in drawn]

        story: list[GfsStep] = []
        size = 0.0
        for place in reversed(range(len(self._moments))):
            moment, known = self._moments[place], len(pieces)
            step: GfsStep = {
                "caption": moment.caption,
                "seconds": 1.1 + len(moment.caption) / 130,
                "failed": moment.cause.kind == "broken",
                "time": moment.cause.time,
                "down": sorted(moment.down),
                "drawn": [
                    Drawn(
                        row=numbers([self._row(chart, place)])[0],
                        top=numbers([chart.strip(moment), *chart.heads(moment)]),
                        bottom=numbers(replicas.parts(moment)),
                    )
                    for chart, replicas in self._sheets
                ],
            }
            story.append(step)
            size += len(str(step)) + sum(len(piece) * 1.15 for piece in list(pieces)[known:])
            if size > LARGEST_SCENE:
                break
        story.reverse()
        left_out = len(self._moments) - len(story)
        self._moments = self._moments[left_out:]
        for place, name in _chapters(self._moments).items():
            story[place]["chapter"] = name
        scene = GfsScene(
            lease=LEASE,
            story=self._introduction(),
            sheets=[_sheet(*halves) for halves in self._sheets],
            pieces=list(pieces),
            steps=story,
            attributes=attributes.scene(
                [m.panels for m in self._moments], together=not has_files(self._trace)
            ),
            title=self._title,
            position=max(0, position - left_out),
            controls=actions.choices(self._fs) | {"undo": bool(self._undone)} if self._fs else None,
            notice=notice,
            refused=refused,
            play=play,
        )
        self._answer_with(scene)

    def _introduction(self) -> str:
        about, first = self._trace.about, self._moments[0].cause.details["at"]
        without = about.get("without", [])
        sentences = ["You have changed this history." if self._undone else about.get("story", "")]
        sentences += [f"Switched off: {', '.join(without)}."] * bool(without)
        sentences += [f"This history is long, so it is shown from message {first:,}."] * (first > 0)
        return " ".join(sentences).strip()

    @property
    def _title(self) -> str:
        usual = "The Google File System" if has_files(self._trace) else "Machines and messages"
        return self._trace.about.get("title", usual)

    def _row(self, chart: Chart, place: int) -> Svg:
        return chart.row(self._moments[place], self._moments[max(place - 1, 0)].cause.time)

    def _summary(self) -> str:
        name = self._trace.about.get("scenario")
        messages = plural(self._moments[-1].cause.details["at"], "message")
        if not has_files(self._trace):
            return f"{self._title}: {messages}"
        return f"GFS, the {name!r} scenario: {messages}" if name else f"GFS: {messages}"

    def _still_html(self) -> str:
        last, picture = self._moments[_ending(self._moments)], super()._still_html()
        if last.cause.kind != "broken":
            return picture
        return picture + attributes.still_html(last.caption, last.panels)

    def _still(self) -> str:
        """How the history ends, under as many of its last messages as there is room for."""
        count = _ending(self._moments) + 1
        last, chart = self._moments[count - 1], self._sheets[0][0]
        for most_spans in (MOST_SPANS, 16, 6, 2):
            replicas = Replicas(self._trace.about.get("chunk_size", 0), [last], WIDTH, most_spans)
            held = replicas.parts(last)
            if sum(map(len, held)) <= LARGEST_STILL / 2:
                break
        for rows in range(min(ROWS_IN_STILL, count), 0, -1):
            places = range(count - rows, count)
            bottom = ROWS_TOP + rows * ROW + 8
            still = document(
                bottom + replicas.height,
                chart.lifelines(rows),
                chart.strip(last),
                *chart.heads(last),
                *(lowered(ROWS_TOP + n * ROW, self._row(chart, at)) for n, at in enumerate(places)),
                lowered(bottom, *held),
            )
            if len(still.encode()) <= LARGEST_STILL:
                break
        return still


def _sheet(chart: Chart, replicas: Replicas) -> Sheet:
    return Sheet(
        width=chart.width,
        row=ROW,
        top=0 if chart.files else HEADS_TOP - 2,
        rowsTop=ROWS_TOP,
        bottomHeight=replicas.height,
        lanes=[round(chart.x(lane), 1) for lane in chart.lanes],
    )


def _trace_of(source: object) -> Trace:
    trace = source.trace if isinstance(source, FileSystem) else source
    if not isinstance(trace, Trace) or trace.kind not in ("gfs", "register"):
        raise MrlabError(
            f"Gfs shows a gfs.FileSystem or its trace, but got {short(source)}. "
            "Try Gfs(gfs.scenario('write')); for a job, use Shuffle(run)."
        )
    return trace


def _checked_file(path: str, trace: Trace) -> str:
    path = checked_path(path)
    known = paths_ever(trace)
    if known and path not in known:
        raise MrlabError(
            f"This history has no file {path}.{did_you_mean(path, known)} "
            f"It has {clip(', '.join(known), 200)}."
        )
    return path


def _ending(history: list[Moment]) -> int:
    """The moment that decides a failure, or else the last."""
    broken = (n for n, moment in enumerate(history) if moment.cause.kind == "broken")
    return next(broken, len(history) - 1)


def _opening(history: list[Moment], at: int | None) -> int:
    """Step `at`, or a failure; or else the first read, write or append: what is before is dull."""
    if at is None and history[_ending(history)].cause.kind == "broken":
        return _ending(history)
    if at is None and not any(moment.path for moment in history):
        return 0 if any(m.cause.kind == "message" for m in history) else len(history) - 1
    if at is not None:
        later = (n for n, moment in enumerate(history) if moment.cause.details["at"] >= at)
    else:
        later = (n for n, moment in enumerate(history) if moment.is_about_data)
    return next(later, len(history) - 1)


def _chapters(history: list[Moment]) -> dict[int, str]:
    names = {"crash": "crash", "restart": "restart", "isolate": "cut off", "corrupt": "rot"}
    names |= {"timeout": "time-out", "lease_end": "lease ends", "declared_dead": "declared dead"}
    names |= {"broken": "what went wrong"}
    found: dict[int, str] = {}
    for place, moment in enumerate(history):
        cause = moment.cause
        name = _brief(cause) if cause.kind == "call" else names.get(cause.kind)
        name = names["lease_end"] if cause.details.get("lapse") else name
        name = "renewal" if any(event.kind == "renewal" for event in moment.events) else name
        name = "lost message" if cause.details.get("dropped") else name
        if name and name != "create" and (cause.kind == "call" or name not in found.values()):
            found[place] = name
    if len(found) > MOST_CHAPTERS:
        found = {place: name for place, name in found.items() if name != "renewal"}
    return found if 1 < len(found) <= MOST_CHAPTERS else {}


def _brief(call: Event) -> str:
    """Its action, and its bytes if they are few: "append AAAA" tells one append from the next."""
    data = re.search(r" b'(\w{1,8})' ", call.text)
    return clip(call.details.get("action") or call.details.get("shown", "call"), 14) + (
        f" {data[1]}" if data else ""
    )
