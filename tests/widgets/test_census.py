import json
from collections import Counter
from xml.etree import ElementTree

import pytest

import mrlab
from mrlab import reference
from mrlab.datasets import census_forms
from mrlab.widgets import Census

SMALL = {"forms": 3_000, "stack": 100}


def outcomes(census):
    return Counter(attempt.outcome for attempt in census.trace.attempts)


def test_the_totals_are_those_of_the_same_job_whatever_goes_wrong():
    def mapper(number, form):
        if isinstance(form["people"], int):
            yield f"{form['city']}, {form['state']}", form["people"]

    job = mrlab.Job(mapper, lambda city, people: [(city, sum(people))])
    expected = dict(reference.run(job, census_forms(3_000, seed=2, bad=0.05)))
    census = Census(**SMALL, seed=2, spoiled=0.05, sick=0.5, slow=0.2, backups=True)
    assert {"output_lost", "worker_lost", "outrun"} <= set(outcomes(census))
    assert census.totals == expected
    assert list(census.totals.values()) == sorted(expected.values(), reverse=True)
    assert census.set_aside == 150


def test_the_finishing_time_can_be_worked_out_by_hand():
    census = Census(**SMALL, clerks=10, desks=1, uneven=0)
    three_stacks_each, one_desk = 3 * (300 + 100 * 6.25), 300 + 3_000
    assert census.hours * 3600 == pytest.approx(three_stacks_each + one_desk)
    assert repr(census) == "<Census: 10 clerks count 3,000 forms in 1 h 41 min>"


def test_clerks_beyond_the_number_of_stacks_are_no_help():
    hours = [Census(**SMALL, clerks=n, uneven=0).hours for n in (3, 10, 30, 10_000)]
    assert hours[0] > hours[1] > hours[2] == hours[3]


def test_each_trouble_costs_time_and_backups_win_some_back():
    def hours(**settings):
        return Census(**SMALL, **settings).hours

    assert min(hours(sick=0.3), hours(spoiled=0.1), hours(slow=0.1)) > hours()
    assert hours(slow=0.1, backups=True) < 0.8 * hours(slow=0.1)


@pytest.mark.parametrize(
    "settings",
    [
        {"forms": 1, "spoiled": 1},
        {**SMALL, "clerks": 3, "sick": 1, "slow": 1, "uneven": 1, "backups": True},
        {**SMALL, "clerks": 200, "sick": 1, "desks": 1_000},
        {"forms": 3_000, "stack": 2, "clerks": 12, "sick": 0.5},
    ],
)
def test_an_extreme_census_ends_and_has_a_small_still(settings):
    census = Census(**settings)
    assert census.trace.about["jobs"][0]["status"] == "done"
    assert len(census._still_html()) < 25_000
    assert repr(census)[1:-1] in ElementTree.fromstring(census._still()).itertext()
    assert len(json.dumps(census._scene)) < 200_000


def test_its_settings_repeat_it():
    first = Census(**SMALL, sick=0.2, seed=5)
    second = Census(**first.settings)
    assert (second._scene, second._still()) == (first._scene, first._still())
    assert Census(**first.settings | {"seed": 6}).totals != first.totals


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clerks": 2}, "clerks must be a whole number, 3 or more"),
        ({"clerks": 10_001}, "at most 10,000"),
        ({"stack": 9}, "Use stack=10 or more"),
        ({"sick": 10}, "sick must be a number, from 0 to 1"),
        ({"backups": "yes"}, "backups must be True or False"),
    ],
)
def test_a_bad_setting_is_explained(settings, message):
    with pytest.raises(mrlab.MrlabError, match=message):
        Census(**settings)


def test_a_refused_change_leaves_the_census_as_it_was():
    census = Census(**SMALL)
    census._receive({"settings": {"clerks": 1}})
    assert "3 or more" in census._scene["refusal"]
    assert census.settings["clerks"] == 12
