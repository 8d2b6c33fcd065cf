"""Assertions for homework on GFS: code that must survive faults, and faults that must do harm."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from mrlab import gfs
from mrlab.display import plural, short
from mrlab.errors import MrlabError
from mrlab.gfs.extras.explorer import LOG, Reader, Writer
from mrlab.gfs.judging.anomalies import ANOMALIES
from mrlab.gfs.judging.invariants import INVARIANTS
from mrlab.gfs.system.checks import one_of
from mrlab.grading.assertions.verdicts import failure, listed, seeds_from, stop_if_unanswered
from mrlab.shipping import Shipment, Surroundings, pack
from mrlab.tasks.printing import catching_prints


def expect_exactly_once(
    *,
    writer: Writer | None = None,
    reader: Reader | None = None,
    schedules: int = 40,
    seed: int = 0,
) -> None:
    """Raise AssertionError unless each record is read exactly once, under many fault schedules.

    The functions are as for `gfs.explore`; one that is left out is mrlab's own. The message has
    the fewest faults that show the mistake. Writer and reader share nothing but the file.

    >>> expect_exactly_once(reader=lambda client, path: gfs.RecordReader(client, path).read())
    """
    if writer is None and reader is None:
        raise MrlabError("There is nothing to test. Pass writer=, reader= or both.")
    for name, function in (("writer", writer), ("reader", reader)):
        if function is not None and not callable(function):
            raise MrlabError(f"{name} must be a function, but it is {short(function)}.")
    pair = _Application(pack(writer), pack(reader))
    with Surroundings.now().entered(), catching_prints():  # they run hundreds of times
        found = gfs.explore(writer=pair.write, reader=pair.read, schedules=schedules, seed=seed)
    if not found:
        return
    stop_if_unanswered(pair.error)
    faults = f"Under these faults:\n{listed(list(map(repr, found.faults)), 8)}\n"
    writing = f", writer={getattr(writer, '__name__', '...')}" if writer else ""
    schedule = ", ".join(f"gfs.{fault!r}" for fault in found.faults)
    replay = (
        f"To see that history: fs = gfs.play([{schedule}], seed={found.seed}{writing}). "
        f"The file is {LOG!r}."
    )
    raise failure(
        f"{faults if found.faults else 'With no fault at all, '}{found.text}.",
        replay if writer else "",
        mistake=pair.mistake(),
    )


@dataclass
class _Application:
    """Runs a fresh copy of each function, as on two machines, and notes what they last did."""

    writer: Shipment
    reader: Shipment
    written: list[bytes] = field(default_factory=list)
    returned: list[Any] = field(default_factory=list)
    error: Exception | None = None

    def write(self, client: gfs.Client, path: str, records: list[bytes]) -> None:
        self.written = list(records)
        with self.writer.opened() as writer:
            if writer:
                writer(client, path, records)
                return
        ours = gfs.RecordWriter(client, path)
        for record in records:
            ours.append(record)

    def read(self, client: gfs.Client, path: str) -> list[bytes]:
        self.error = None
        try:
            with self.reader.opened() as reader:
                records = reader(client, path) if reader else gfs.RecordReader(client, path).read()
                self.returned = list(records or [])
        except Exception as error:
            self.error = error
            raise
        return self.returned

    def mistake(self) -> str:
        if self.error:
            return f"the reader raised {type(self.error).__name__}"
        if not all(isinstance(record, bytes) for record in self.returned):
            return "records returned as something other than bytes"
        written, returned = Counter(self.written), Counter(self.returned)
        if returned.keys() - written.keys():
            return "returned what was never written"
        if returned - written:
            return "duplicates kept"
        if returned.keys() == written.keys():
            return "equal records taken for duplicates"
        return "records lost"


def expect_anomaly(
    faults: Iterable[gfs.Fault],
    anomaly: str,
    *,
    but_not: Iterable[str] = (),
    writer: Writer | None = None,
    max_faults: int | None = None,
    seeds: Sequence[int] = range(3),
) -> None:
    """Raise AssertionError unless `gfs.play(faults)` shows `anomaly` under each of `seeds`.

    It must show none of the anomalies in `but_not`. `writer` is the workload, as for `play`.

    >>> expect_anomaly([gfs.Fault("drop", "secondary", step=5, times=3)], "hole", seeds=[0])
    """
    unwanted = [but_not] if isinstance(but_not, str) else list(but_not)
    for name in (anomaly, *unwanted):
        one_of("an anomaly", name, ANOMALIES)
    for story, fs in _histories(faults, max_faults, seeds, writer, ()):
        seen = {sighting.name: sighting.text for sighting in fs.anomalies()}
        if anomaly not in seen:
            raise failure(
                f"{story} shows no {anomaly!r}. It shows: {', '.join(seen) or 'no anomaly'}.",
                f"What to aim for: {ANOMALIES[anomaly]}",
                mistake=f"no {anomaly}",
            )
        if name := next((name for name in unwanted if name in seen), ""):
            raise failure(
                f"{story} shows {anomaly!r}, but also {name!r}, which it must not: {seen[name]}.",
                mistake=f"{name} as well",
            )


def expect_violation(
    faults: Iterable[gfs.Fault],
    *,
    without: str,
    invariant: str | None = None,
    writer: Writer | None = None,
    max_faults: int | None = None,
    seeds: Sequence[int] = range(3),
) -> None:
    """Raise AssertionError unless `faults` break an invariant of GFS `without` a safeguard.

    They must do so under each of `seeds`. `invariant` names the one to break, as in
    `fs.violations()`; by default any will do. `writer` is the workload, as for `gfs.play`.

    >>> expect_violation([gfs.Fault("crash", "primary", after=20)], without="lease_wait", seeds=[1])
    """
    if invariant is not None:
        one_of("an invariant", invariant, list(INVARIANTS.values()))
    for story, fs in _histories(faults, max_faults, seeds, writer, without):
        broken = list(dict.fromkeys(violation.name for violation in fs.violations()))
        if broken and invariant and invariant not in broken:
            raise failure(
                f"{story} breaks {', '.join(map(repr, broken))}, but not {invariant!r}.",
                mistake="another invariant broken",
            )
        if not broken:
            raise failure(
                f"{story} breaks no invariant, even without {without!r}.",
                "Ask what that safeguard is there for, and make that happen while records are "
                "still being written. A fault that ends too soon may do no harm.",
                mistake=f"nothing broken without {without}",
            )


def _histories(
    faults: Any, most: int | None, seeds: Sequence[int], writer: Writer | None, without: Any
) -> Iterator[tuple[str, gfs.FileSystem]]:
    gfs.FileSystem(without=without)  # a mistake in that name is the instructor's, not the student's
    many = isinstance(faults, Iterable) and not isinstance(faults, str)
    schedule = list(faults) if many else [faults]
    if not all(isinstance(fault, gfs.Fault) for fault in schedule):
        raise failure(
            f"The answer should be a list of gfs.Fault(...), not {short(faults)}.",
            mistake="not a list of faults",
        )
    if most is not None and len(schedule) > most:
        raise failure(
            f"The schedule has {plural(len(schedule), 'fault')}, and may have {most}. "
            "Find those that matter.",
            mistake="too many faults",
        )
    for seed in seeds_from(seeds):
        try:
            fs = gfs.play(schedule, seed=seed, without=without, writer=writer)
        except MrlabError as error:
            raise failure(str(error), mistake="the schedule could not be played") from None
        yield f"With seed={seed}, the schedule {schedule}", fs
