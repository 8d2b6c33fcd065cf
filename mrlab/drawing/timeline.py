"""Who ran what, as bars. `plots.timeline` and the stills of two widgets are made of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mrlab.drawing.charts import Json, literal, rounded
from mrlab.drawing.palette import BLUE, COLOURS, ORANGE, SKY
from mrlab.trace import Attempt, Trace

# What became of an attempt: its colour, and a pattern so that colour is never the only sign.
# Patterned bars have paler tints of the palette, so that their names can be read.
_FATES = {
    "map": (SKY, ""),
    "reduce": (ORANGE, ""),
    "backup": ("#4DBB9D", "."),
    "output lost": ("#DBA1C1", "/"),
    "failed or killed": ("#E8825A", "x"),
    "stopped": ("#BBBBBB", "\\"),
}
_OUTCOMES = {
    "output_lost": "output lost",
    **dict.fromkeys(["failed", "worker_lost", "fetch_failed"], "failed or killed"),
    **dict.fromkeys(["outrun", "cancelled"], "stopped"),
}


class Bar(NamedTuple):
    task: str
    outcome: str
    legend: str  # what became of the attempt, or its job
    start: float
    end: float


class Timeline:
    """The bars of up to `most` workers. Any room that is left goes to the `idle` ones.

    With `by_job`, the bars of several jobs are coloured by job, and not by what became of them.
    """

    def __init__(
        self, trace: Trace, most: int, idle: Iterable[str] = (), *, by_job: bool = False
    ) -> None:
        jobs = [job["name"] for job in trace.about.get("jobs", [])]
        self.by_job = by_job and len(jobs) > 1
        self._styles = _job_styles(jobs) if self.by_job else _FATES
        bars: dict[str, list[Bar]] = defaultdict(list)
        for a in trace.attempts:
            end = trace.duration if a.end is None else a.end
            legend = a.job if self.by_job else _fate(a)
            bars[a.worker].append(Bar(a.task, a.outcome, legend, a.start, end))
        self.busy_workers = len(bars)
        shown = list(dict.fromkeys([*_most_interesting_first(bars, most), *idle]))[:most]
        self.workers = {name: bars[name] for name in _in_order(shown)}

    def marks(self, rows: list[list[Bar]], label: Callable[[Bar], str]) -> list[Json]:
        """One mark for each entry of the legend."""
        groups: dict[str, list[tuple[int, Bar]]] = defaultdict(list)
        for row, bars in enumerate(rows):
            for bar in bars:
                groups[bar.legend].append((row, bar))
        styles = self._styles.items()
        return [_mark(name, groups[name], *style, label) for name, style in styles if groups[name]]


def _fate(attempt: Attempt) -> str:
    usual = "backup" if attempt.backup else attempt.task.partition("-")[0]
    return _OUTCOMES.get(attempt.outcome, usual)


def _job_styles(jobs: list[str]) -> dict[str, tuple[str, str]]:
    colours, patterns = [*COLOURS[1:], BLUE], ["", "/", ".", "\\", "x"]
    return {job: (colours[n % 8], patterns[n % 5]) for n, job in enumerate(jobs)}


def _in_order(workers: Iterable[str]) -> list[str]:
    return sorted(workers, key=lambda name: (len(name), name))


def _most_interesting_first(bars: dict[str, list[Bar]], most: int) -> list[str]:
    """The workers that finished last, some that met trouble, and a spread of the rest."""
    names = _in_order(bars)
    late = sorted(names, key=lambda name: -max(bar.end for bar in bars[name]))
    troubled = [name for name in names if any(bar.outcome != "committed" for bar in bars[name])]
    spread = names[:: max(1, len(names) // most)]
    return [*late[: -(-most // 3)], *troubled[: most // 3], *spread, *names]


def _mark(
    name: str, placed: list[tuple[int, Bar]], colour: str, pattern: str, label: Callable[[Bar], str]
) -> Json:
    rows, bars = zip(*placed, strict=True)
    hatching = {"shape": pattern, "fillmode": "overlay", "fgcolor": "white", "fgopacity": 0.6}
    hatching |= {"solidity": 0.15, "size": 9}
    return {
        "type": "bar",
        "orientation": "h",
        "name": literal(name, 20),
        "y": rows,
        "base": [rounded(bar.start) for bar in bars],
        "x": [rounded(bar.end - bar.start) for bar in bars],
        "width": 0.8,  # left to itself, plotly fattens a bar up to the next one of its colour
        "text": [literal(label(bar)) for bar in bars],
        "hovertext": [literal(f"{bar.task}: {bar.outcome.replace('_', ' ')}") for bar in bars],
        "hoverinfo": "text",
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": "black", "size": 13},
        "marker": {"color": colour, "pattern": hatching, "line": {"color": "white", "width": 1}},
    }
