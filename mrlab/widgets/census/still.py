"""The census in one picture: what each clerk did and when, beside the totals."""

from collections import defaultdict

from mrlab.trace import Attempt
from mrlab.widgets import still
from mrlab.widgets.census.office import Office, clock
from mrlab.widgets.still import BAD, MUTED, Still

WIDTH, TOP, ROW = 880, 66, 21
LEFT, RIGHT, TOTALS = 96, 620, 650
MOST_CLERKS, MOST_BARS, MOST_CITIES = 12, 600, 8
STACK = "#8d99ad"
_WASTED = {"fill": "none", "stroke": BAD, "stroke_dasharray": "3 2"}


def draw(office: Office, title: str) -> str:
    lanes, bottom = _lanes(office), TOP + MOST_CLERKS * ROW
    picture = Still(WIDTH, bottom + 56)
    picture.text(16, 28, title, size=16, bold=True)
    some = f"{len(lanes)} of {office.settings.clerks:,} " * (len(lanes) < office.settings.clerks)
    picture.text(16, TOP - 12, f"Who did what: {some}clerks", bold=True)
    row = min(2 * ROW, (bottom - TOP) / len(lanes))
    for n, (worker, attempts) in enumerate(lanes.items()):
        y = TOP + n * row
        picture.text(16, y + row / 2 + 3, worker.replace("worker-", "clerk "), size=12)
        _lane(picture, attempts, y, row - 4, office.trace.duration)
    picture.line(LEFT, bottom, RIGHT, bottom)
    picture.text(LEFT, bottom + 16, "0", size=12, fill=MUTED)
    picture.text(RIGHT, bottom + 16, clock(office.trace.duration), anchor="end", bold=True)
    key = (LEFT, "a stack", {"fill": STACK}), (LEFT + 120, "work lost or wasted", _WASTED)
    for x, words, style in key:
        picture.box(x, bottom + 30, 22, 12, rx=0, **style)
        picture.text(x + 28, bottom + 40, words, size=12, fill=MUTED)
    picture.text(TOTALS, TOP - 12, "People, by city", bold=True)
    _totals(picture, office)
    return str(picture)


def _lanes(office: Office) -> dict[str, list[Attempt]]:
    """Those who finished last, since they set the finishing time."""
    lanes: dict[str, list[Attempt]] = {w["name"]: [] for w in office.trace.about["workers"]}
    for attempt in office.trace.attempts:
        lanes[attempt.worker].append(attempt)
    latest = sorted(lanes, key=lambda name: -max((a.end or 0 for a in lanes[name]), default=0))
    shown = set(latest[:MOST_CLERKS])
    return {name: attempts for name, attempts in lanes.items() if name in shown}


def _lane(picture: Still, attempts: list[Attempt], y: float, height: float, total: float) -> None:
    spans: dict[bool, list[list[float]]] = defaultdict(list)
    crowded = len(attempts) > MOST_BARS / MOST_CLERKS
    for attempt in attempts:
        start, end = (LEFT + (RIGHT - LEFT) * t / total for t in (attempt.start, attempt.end or 0))
        kind, index = attempt.task.split("-")
        counted = attempt.outcome == "committed"
        if kind == "reduce" and counted:
            picture.box(start, y, end - start, height, rx=2, fill=still.colour(int(index)))
            if still.text_width(name := f"desk {index}", 11) < end - start:
                ink = still.ink_on(int(index))
                picture.text(start + 3, y + height / 2 + 4, name, size=11, fill=ink)
        elif crowded and spans[counted] and start - spans[counted][-1][1] < 1:
            spans[counted][-1][1] = end
        else:
            spans[counted].append([start, end])
    for counted, found in spans.items():
        bars = (f"M{a:.0f} {y:.0f}H{max(a + 1, b - 2):.0f}v{height:.0f}H{a:.0f}z" for a, b in found)
        picture.add("path", "", d="".join(bars), **({"fill": STACK} if counted else _WASTED))


def _totals(picture: Still, office: Office) -> None:
    largest = max(office.totals.values(), default=1)
    width, y = WIDTH - 16 - TOTALS, TOP + 12
    for city, people in list(office.totals.items())[:MOST_CITIES]:
        picture.text(TOTALS, y, city, width=width - 45)
        picture.text(TOTALS + width, y, f"{people:,}", anchor="end", bold=True)
        colour = still.colour(office.desk_for(city))
        picture.box(TOTALS, y + 5, width * people / largest, 6, rx=2, fill=colour)
        y += 31
    picture.line(TOTALS, y - 8, TOTALS + width, y - 8)
    picture.text(TOTALS, y + 10, f"All {len(office.totals):,} cities")
    everyone = f"{sum(office.totals.values()):,}"
    picture.text(TOTALS + width, y + 10, everyone, anchor="end", bold=True)
