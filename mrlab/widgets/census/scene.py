"""What static/census.js is given to draw."""

from dataclasses import asdict
from typing import TypedDict

from mrlab.widgets.census import captions
from mrlab.widgets.census.captions import Told
from mrlab.widgets.census.office import Office
from mrlab.widgets.control_room.story import JobStory
from mrlab.widgets.control_room.tables import FloorScene

CITIES_SHOWN = 8
TRIES_SHOWN = 4


class CityTotal(TypedDict):
    city: str
    desk: int
    total: int


class CensusTry(TypedDict):
    settings: dict[str, float]
    seconds: float


class CensusStep(TypedDict):
    captions: Told
    chapters: Told | None
    seconds: float
    span: tuple[float, float]
    inDrawers: list[int]  # the people of each city on show whose slips are written


class CensusScene(FloorScene):
    def __init__(self, office: Office, earlier: list[CensusTry]) -> None:
        story = JobStory(office.trace, marks=captions.desk_times(office), brief=True)
        super().__init__(story)
        cities, totals = list(office.totals)[:CITIES_SHOWN], office.totals
        self.steps = _steps(office, story, cities)
        self.cities = [CityTotal(city=c, desk=office.desk_for(c), total=totals[c]) for c in cities]
        self.moreCities = len(totals) - len(cities)
        self.loads = office.loads
        self.setAside = office.set_aside
        self.smallestStack = office.settings.smallest_stack
        latest = CensusTry(settings=asdict(office.settings), seconds=office.trace.duration)
        self.tries = [*earlier[-TRIES_SHOWN:], latest]


def _steps(office: Office, story: JobStory, cities: list[str]) -> list[CensusStep]:
    place = {city: n for n, city in enumerate(cities)}
    people = [[0] * len(cities) for _ in office.stacks]
    for counted, stack in zip(people, office.stacks, strict=True):
        for city, size in filter(None, stack):
            if city in place:
                counted[place[city]] += size
    chapters = story.chapters({kind: kind for kind in captions.CHAPTERS})
    steps: list[CensusStep] = []
    for n, told in enumerate(captions.captions(office, story)):
        step = story.steps[n]
        read = [people[task] for task in step.complete if task < story.maps]
        repeated = bool(steps) and told == steps[-1]["captions"]
        steps.append(
            {
                "captions": told,
                "chapters": captions.CHAPTERS.get(chapters.get(n, "")),
                "seconds": max(story.seconds(step), 0 if repeated else len(told[0]) // 35),
                "span": story.span(step),
                "inDrawers": [sum(column) for column in zip([0] * len(cities), *read, strict=True)],
            }
        )
    return steps
