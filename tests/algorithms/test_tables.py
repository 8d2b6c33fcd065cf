from collections import Counter

import numpy
import pytest

import mrlab
from mrlab import algorithms, datasets, reference
from tests.algorithms.helpers import speeches


def test_mean_leaves_out_the_missing_reading():
    run = mrlab.run(algorithms.mean(of="temp", by=("origin", "month")), datasets.weather())
    expected = datasets.weather().to_frame().groupby(["origin", "month"]).temp.mean()
    assert run.to_dict() == pytest.approx(expected.to_dict())
    assert run.counters["missing"] == 1


def test_top_k_sends_k_from_each_split():
    run = mrlab.run(algorithms.top_k(10, by="population"), datasets.cities(), splits=3)
    expected = datasets.cities().to_frame().nlargest(10, "population")
    assert [city["name"] for _, city in run] == list(expected.name)
    assert run.counters["reduce_input_records"] == 30


def test_numpys_small_integers_do_not_wrap_round():
    scores = [("a", numpy.uint8(n)) for n in (0, 200, 250)]
    assert mrlab.reference.run(algorithms.mean(), scores) == [("a", 150)]
    assert mrlab.reference.run(algorithms.top_k(1), scores) == [("a", 250)]


def test_a_weight_that_is_text_is_refused():
    job = algorithms.adjacency_lists(source=0, target=1, weight=2)
    with pytest.raises(mrlab.JobError, match=r"The weight '740' is not a number.*types="):
        mrlab.reference.run(job, [(1, ("JFK", "ORD", "740"))])


def test_sort_is_total_and_balanced():
    chain = algorithms.sort(datasets.cities(), by="latitude")
    assert list(chain) == sorted(datasets.cities(), key=lambda pair: pair[1]["latitude"])
    loads = [sum(column) for column in zip(*chain.runs[0].shuffle.matrix, strict=True)]
    assert max(loads) < 1.3 * min(loads)


def test_secondary_sort():
    readings = datasets.weather().head(12_000)[::-1]
    job = algorithms.secondary_sort(group="origin", by=("month", "day", "hour"), value="precip")
    frame = datasets.weather().to_frame()[:12_000]
    in_time = frame.sort_values(["month", "day", "hour"], kind="stable")
    assert (
        mrlab.run(job, readings).to_dict() == in_time.groupby("origin").precip.agg(list).to_dict()
    )


@pytest.mark.parametrize("method", ["plain", "combiner", "in-mapper"])
def test_salting_keeps_the_answer(method):
    job = algorithms.word_count(method=method)
    parts = reference.run(algorithms.salted(job, ["the", "of"]), speeches(), splits=3)
    expected = Counter(word for _, line in speeches() for word in line.lower().split())
    assert dict(reference.run(algorithms.unsalt(job), parts)) == expected


def test_salting_evens_out_the_load():
    def heaviest(job):
        return max(map(len, reference.partition(job, reference.map_task(job, lines))))

    lines, job = [(n, "hot") for n in range(4000)], algorithms.word_count(method="plain")
    assert heaviest(job) == 4000
    assert heaviest(algorithms.salted(job, ["hot"])) < 1100


def test_salting_refuses_a_reducer_whose_last_pairs_it_would_lose():
    class Total:
        def __call__(self, key, counts):
            pass

        def close(self):
            yield "total", 0

    for reducer in (Total, Total()):
        with pytest.raises(mrlab.JobError, match="cannot be salted"):
            algorithms.salted(mrlab.Job(lambda key, line: [(line, 1)], reducer), ["the"])


def joined(method, left, right, left_on, right_on):
    if method == "reduce-side":
        job = algorithms.reduce_side_join(left=left_on, right=right_on)
        return mrlab.run(job, mrlab.named(right=right, left=left))
    if method == "memory":
        return mrlab.run(algorithms.memory_join(left, left_on=left_on, right_on=right_on), right)
    left, right = algorithms.sort(left, by=left_on), algorithms.sort(right, by=right_on)
    job = algorithms.map_side_join(left, left_on=left_on, right_on=right_on)
    return mrlab.run(job, right, splits=7)


@pytest.mark.parametrize("method", ["reduce-side", "memory", "map-side"])
def test_joins_agree_with_pandas(method):
    airports, routes = datasets.airports(), datasets.routes()
    run = joined(method, airports, routes, "iata", "destination")
    merged = airports.to_frame().merge(routes.to_frame(), left_on="iata", right_on="destination")
    found = Counter((key, airport["city"], route["origin"]) for key, (airport, route) in run)
    assert found == Counter(zip(merged.iata, merged.city, merged.origin, strict=True))
    assert (run.counters["reduce_input_records"] > 0) == (method == "reduce-side")


@pytest.mark.parametrize("method", ["reduce-side", "memory", "map-side"])
def test_joins_of_many_to_many_with_gaps(method):
    left = list(enumerate([{"k": k, "l": n} for n, k in enumerate([3, None, 1, 3, 3, 9, 5])]))
    right = list(enumerate([{"k": k, "r": n} for n, k in enumerate([3, 0, None, 3, 5, 4, 10])]))
    found = sorted((a["l"], b["r"]) for _, (a, b) in joined(method, left, right, "k", "k"))
    assert found == [(0, 0), (0, 3), (3, 0), (3, 3), (4, 0), (4, 3), (6, 4)]


def unsorted_right():
    job = algorithms.map_side_join({1: "a"}, left_on=0, right_on=0)
    reference.run(job, {1: "b", 2: "a"})


def nan_on_the_right():
    job = algorithms.map_side_join({1: [1.0]}, left_on=0, right_on=0)
    reference.run(job, {1: [float("nan")], 2: [1.0]})


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda: reference.run(algorithms.mean(of="tmp"), {1: {"temp": 3}}), "mean 'temp'"),
        (lambda: reference.run(algorithms.top_k(1), {1: "3"}), "is text, not a number"),
        (lambda: algorithms.reduce_side_join(a="x"), "two inputs"),
        (lambda: reference.run(algorithms.reduce_side_join(a=0, b=0), {1: "x"}), r"named\(a="),
        (lambda: algorithms.map_side_join(["b", "a"], left_on=0, right_on=0), "left side 'a'"),
        (unsorted_right, "job's data 'a' comes after"),
        (nan_on_the_right, "NaN cannot be a key"),
        (lambda: algorithms.salted(algorithms.word_count(), "the"), "list of keys"),
        (lambda: algorithms.salted(algorithms.grep("a"), ["the"]), "has a reducer"),
    ],
)
def test_slips_are_explained(slip, message):
    with pytest.raises(mrlab.JobError, match=message):
        slip()
