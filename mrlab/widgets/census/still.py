"""The chart that stands in for the census: what each clerk did and when, beside the totals."""

from mrlab.drawing import charts, still
from mrlab.drawing.palette import ORANGE
from mrlab.drawing.timeline import Bar, Timeline
from mrlab.widgets.census.captions import in_office_words
from mrlab.widgets.census.office import HOUR, Office
from mrlab.widgets.census.scene import CITIES_SHOWN

MOST_CLERKS, MOST_BARS = 12, 40
_LEGEND = {"map": "a stack", "reduce": "a desk", "output lost": "slips locked away"}
_LEGEND |= {"failed or killed": "left unfinished", "backup": "a backup", "stopped": "wasted"}


def draw(office: Office, title: str) -> str:
    hours, everyone = office.trace.duration / HOUR, office.trace.about["workers"]
    timeline = Timeline(office.trace, MOST_CLERKS, (clerk["name"] for clerk in everyone))

    def label(bar: Bar) -> str:
        forms = in_office_words(bar.task), bar.task.partition("-")[2]
        return next((f for f in forms if len(f) + 1 < 66 * (bar.end - bar.start) / hours), "")

    work = timeline.marks([_in_hours(bars) for bars in timeline.workers.values()], label)
    clerks, cities = (
        list(map(in_office_words, timeline.workers)),
        list(office.totals)[:CITIES_SHOWN],
    )
    people = [office.totals[city] for city in cities]
    names = [f"{city} · desk {office.desk_for(city)}" for city in cities]
    some = f", for {len(clerks)} of the clerks" * (len(clerks) < len(everyone))
    total = f"People in all {len(office.totals):,} cities: {sum(office.totals.values()):,}"
    marks = [mark | {"name": _LEGEND[mark["name"]]} for mark in work]
    marks.append(charts.bars(people, ORANGE) | {"xaxis": "x2", "yaxis": "y2"})
    layout = charts.layout(
        title,
        marks,
        height=420,
        showlegend=True,
        xaxis={"domain": [0, 0.58], "range": [0, hours], "title": {"text": f"hours{some}"}},
        yaxis=charts.named_axis(clerks, most=MOST_CLERKS, downward=True),
        xaxis2={"domain": [0.85, 0.97], "tickvals": []},
        yaxis2=charts.named_axis(names, most=CITIES_SHOWN, downward=True),
        annotations=[charts.note(total, 0.82, -0.1)],
    )
    return still.draw(marks, layout, width=920)


def _in_hours(bars: list[Bar]) -> list[Bar]:
    """In a crowded row, neighbours of one kind become one bar, with no name."""
    joined: list[Bar] = []
    for bar in bars:
        bar = bar._replace(start=bar.start / HOUR, end=bar.end / HOUR)
        touches = joined and joined[-1].legend == bar.legend and bar.start - joined[-1].end < 0.01
        crowded = touches and len(bars) > MOST_BARS
        joined.append(joined.pop()._replace(task="", end=bar.end) if crowded else bar)
    return joined
