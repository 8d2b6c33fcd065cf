import pickle
from collections import Counter
from unittest import mock

import networkx as nx
import pandas as pd
import pytest

from mrlab import datasets
from mrlab.bundled import bundled
from mrlab.errors import InputError
from mrlab.inputs.files import InputFile
from tests.inputs.helpers import read, values


def test_speeches():
    pairs = read(datasets.speeches())
    words = Counter(word for _, line in pairs for word in line.lower().split())
    assert len({name for (name, _), _ in pairs}) == 249
    assert (words.total(), len(words)) == (2_019_452, 60_292)
    assert words.most_common(3) == [("the", 167_669), ("of", 107_609), ("to", 68_870)]
    assert [round(split.size / 1e6) for split in datasets.speeches().split()] == [3, 3, 3, 3]


@pytest.mark.parametrize(
    ("name", "rows"), [("cities", 7555), ("routes", 5366), ("airports", 3376), ("weather", 26115)]
)
def test_a_table_has_the_values_and_types_that_pandas_reads(name, rows):
    frame = getattr(datasets, name)().to_frame()
    expected = pd.read_csv(bundled("datasets") / f"{name}.csv", keep_default_na=name == "weather")
    assert len(frame) == rows
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), expected)


def test_routes():
    graph = nx.DiGraph((row["origin"], row["destination"]) for row in values(datasets.routes()))
    assert (len(graph), graph.size()) == (305, 5366)
    assert {airport for airport, leaving in graph.out_degree if not leaving} == {"CYS", "OGD"}
    ranks = Counter(nx.pagerank(graph, 0.85, tol=1e-12, max_iter=500)).most_common(3)
    assert dict(ranks) == pytest.approx(
        {"ATL": 0.03595, "DFW": 0.025913, "ORD": 0.025271}, abs=1e-6
    )
    assert set(graph) <= {row["iata"] for _, row in datasets.airports()}


def test_weather_keeps_its_flaws():
    readings = values(datasets.weather())
    assert sum(reading["temp"] is None for reading in readings) == 1
    assert [r["wind_speed"] for r in readings if (r["wind_speed"] or 0) > 100] == [1048.36]


def test_a_dataset_reaches_a_worker_that_lacks_its_files():
    split = datasets.routes().split()[1]
    expected, sent = list(split.read()), pickle.loads(pickle.dumps(split.portable()))
    with mock.patch.object(InputFile, "open", side_effect=AssertionError):
        assert (list(sent.read()), sent.paths(), sent.label) == (expected, [], split.label)


def test_census_forms_follow_the_population_and_leave_out_districts():
    places = datasets.cities().to_frame().groupby(["name", "state"])["population"].max()
    forms = datasets.census_forms(100_000, seed=1).to_frame().value_counts(["city", "state"])
    largest = forms.head(6)
    assert [city for city, _ in largest.index[:4]] == [
        "New York City",
        "Los Angeles",
        "Chicago",
        "Houston",
    ]
    ratios = [largest[place] / places[place] for place in largest.index]
    assert max(ratios) / min(ratios) < 1.15
    districts = ["Brooklyn", "Queens", "Manhattan", "The Bronx", "Staten Island", "Jamaica"]
    districts = [(name, "NY") for name in districts] + [("South Boston", "MA"), ("Maryvale", "AZ")]
    districts += [("New South Memphis", "TN"), ("West Raleigh", "NC"), ("Koreatown", "CA")]
    assert all(place in places and place not in forms for place in districts)


def test_bad_only_spoils_some_of_the_same_forms():
    good, mixed = (values(datasets.census_forms(500, 7, bad)) for bad in (0, 0.1))
    spoilt = [form for form, original in zip(mixed, good, strict=True) if form != original]
    assert len(spoilt) == 50
    for form in spoilt:
        with pytest.raises(ValueError):
            int(form["people"])
    assert good != values(datasets.census_forms(500, 8))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((-1,), "n must"), ((10**9,), "at most"), ((5, None), "seed must"), ((5, 0, 5), "fraction")],
)
def test_census_mistakes(arguments, words):
    with pytest.raises(InputError, match=words):
        datasets.census_forms(*arguments)
