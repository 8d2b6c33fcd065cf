"""What happened, as plain data. Things that run write a trace; things that show read one.

A job on Dask, a simulated job and a GFS history all give a `Trace`. docs/formats.md lists
the fields, and what `about`, `details` and `sample` hold.
"""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mrlab import encoding
from mrlab.display import Table, plural
from mrlab.errors import InputError

FORMAT = "mrlab-trace"
VERSION = 1
_ROWS_SHOWN = 40


@dataclass(frozen=True)
class Event:
    """One thing that happened: when (in seconds), of what kind, and a sentence that says why."""

    time: float
    kind: str
    text: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass
class Attempt:
    """One try at one task on one worker.

    `outcome` is "running", "committed", "failed", "worker_lost" (its worker died under it),
    "output_lost" (a map that committed, and whose worker died later), "fetch_failed",
    "outrun" (another attempt finished first), "paused" or "cancelled".
    `locality` is "node", "rack" or "remote" for a split whose replicas are known, else None.
    """

    task: str
    number: int
    worker: str
    start: float = field(repr=False)
    end: float | None = field(default=None, repr=False)
    outcome: str = "running"
    backup: bool = False
    locality: str | None = None
    printed: str = field(default="", repr=False)
    job: str = field(default="", repr=False)
    details: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(repr=False)
class Trace:
    """The events of a "job", "simulation", "gfs" or "register" run, and a sample of its records."""

    kind: str
    about: dict[str, Any] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    sample: dict[str, Any] = field(default_factory=dict)

    @property
    def duration(self) -> float:
        """Seconds from the start to the last event."""
        return self.events[-1].time if self.events else 0.0

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trace as JSON, which `Trace.load` and every later mrlab can read."""
        content = vars(self) | {
            "events": [vars(event) for event in self.events],
            "attempts": [vars(attempt) for attempt in self.attempts],
        }
        document = {"format": FORMAT, "version": VERSION, **encoding.to_json(content)}
        try:
            Path(path).write_text(json.dumps(document), encoding="utf-8")
        except OSError as error:
            raise InputError(
                f"The trace cannot be saved as {path}: {error.strerror}. Choose another path."
            ) from None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Trace":
        """Read a trace that `save` wrote."""
        try:
            document = json.loads(Path(path).read_bytes())
            encoding.check_format(document, FORMAT, VERSION, path)
            content = encoding.from_json(document)
            events = [Event(**event) for event in content["events"]]
            attempts = [Attempt(**attempt) for attempt in content["attempts"]]
            return cls(content["kind"], content["about"], events, attempts, content["sample"])
        except OSError as error:
            raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{path} is not a whole mrlab trace: it is cut off, or another kind of file. "
                "Make it again with run.trace.save(path)."
            ) from None

    def __repr__(self) -> str:
        size = plural(len(self.attempts), "attempt") if self.attempts else None
        return f"<Trace of a {self.kind} run: {size or plural(len(self.events), 'event')}>"

    def _repr_html_(self) -> str:
        rows = [(f"{event.time:.3f}", event.text) for event in self.events[:_ROWS_SHOWN]]
        more = len(self.events) - len(rows)
        note = f"{plural(more, 'more event')} in .events" if more else ""
        return Table("Trace", ["seconds", "what happened"], rows, note).html()
