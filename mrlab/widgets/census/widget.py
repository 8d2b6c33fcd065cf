"""`Census`: MapReduce as an office of clerks, with settings for a student to change."""

from dataclasses import asdict, replace
from typing import Any

from mrlab.display import plural
from mrlab.errors import MrlabError
from mrlab.trace import Trace
from mrlab.widgets.base import Playable
from mrlab.widgets.census import still
from mrlab.widgets.census.office import HOUR, CensusSettings, Office, clock
from mrlab.widgets.census.scene import CensusScene


class Census(Playable):
    """Count a nation's people by city, with an office of clerks. It is MapReduce without computers.

    A supervisor hands out stacks of forms. A clerk writes a slip for each form, and keeps the slips
    in a drawer. Once every stack is read, clerks sit down at the sorting desks, and each desk
    collects, sorts and adds up the slips for its own cities. The supervisor is the coordinator of
    real jobs, run by `simulate`, and the forms are `datasets.census_forms(forms, seed, spoiled)`.

    - `clerks`: how many, from 3 to 10,000.
    - `stack`: the forms in a stack. There can be up to 10,000 stacks.
    - `desks`: how many, up to 1,000. A city's desk is chosen by the hash of its name.
    - `uneven`: how much clerks' speeds differ, from 0 to 1. 0.2 is about 20%.
    - `slow`: the share of the clerks who are eight times slower still.
    - `sick`: the share who go home for eight hours while stacks are being read. They are missed
      after half an hour, and the stacks whose slips are in their drawers must be read again.
    - `spoiled`: the share of the forms that cannot be read. Each wastes a minute, and is left out.
    - `backups`: whether a free clerk starts on a copy of work that is taking too long.
    - `forms`: how many, up to 1,000,000.
    - `seed`: chooses the forms, the speeds and who gets sick. The same settings give one result.

    A share is from 0 to 1; if `slow` or `sick` is above 0, it is at least one clerk. At the usual
    speed, fetching a stack or taking a desk costs 5 minutes, a form 6.25 s, and a slip at a desk
    1 s. Those times are made up.

    Controls in the widget change all but `forms` and `seed`, and then `hours`, `totals`,
    `set_aside`, `trace` and `settings` follow. A page from `save_html` plays the census on show.

    >>> census = Census(clerks=4, forms=2_000, stack=500, desks=1, uneven=0)
    >>> census
    <Census: 4 clerks count 2,000 forms in 1 h 35 min>
    >>> Census(clerks=40, forms=2_000, stack=50, sick=0.5).totals == census.totals
    True
    """

    _script = "census"

    def __init__(
        self,
        *,
        clerks: int = 12,
        stack: int = 2_000,
        desks: int = 4,
        uneven: float = 0.2,
        slow: float = 0.0,
        sick: float = 0.0,
        spoiled: float = 0.0,
        backups: bool = False,
        forms: int = 100_000,
        seed: int = 0,
    ) -> None:
        settings = CensusSettings(
            clerks, stack, desks, uneven, slow, sick, spoiled, backups, forms, seed
        )
        office = Office(settings)
        super().__init__(_kernel_is_for="to change the settings")
        self._show(office)

    @property
    def hours(self) -> float:
        """The finishing time: hours of work from the first stack to the last total."""
        return self._office.trace.duration / HOUR

    @property
    def totals(self) -> dict[str, int]:
        """The people in each city, largest first, under names like "Chicago, IL"."""
        return dict(self._office.totals)

    @property
    def set_aside(self) -> int:
        """How many spoiled forms were left out of the totals."""
        return self._office.set_aside

    @property
    def trace(self) -> Trace:
        """The simulation's trace, in seconds: clerks are workers, stacks maps, desks reduces."""
        return self._office.trace

    @property
    def settings(self) -> dict[str, Any]:
        """The settings on show. `Census(**census.settings)` repeats this census."""
        return asdict(self._office.settings)

    def _receive(self, message: dict[str, Any]) -> None:
        try:
            self._show(Office(replace(self._office.settings, **message["settings"])))
        except MrlabError as error:
            self._answer_with(self._scene | {"refusal": str(error)})

    def _show(self, office: Office) -> None:
        self._office = office
        self._answer_with(vars(CensusScene(office, self._scene.get("tries", []))))

    def _summary(self) -> str:
        settings = self._office.settings
        took = clock(self._office.trace.duration)
        return (
            f"Census: {settings.clerks:,} clerks count {plural(settings.forms, 'form')} in {took}"
        )

    def _still(self) -> str:
        return still.draw(self._office, self._summary())
