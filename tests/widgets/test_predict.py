import re
import zlib
from math import inf

import numpy
import pytest
from playwright.sync_api import expect

import mrlab
from mrlab import MrlabError, gfs
from mrlab.faults import Fail, Kill
from mrlab.simulation import Outage, Workload, simulate
from mrlab.widgets import Predict
from tests.jobs import total, words

pytestmark = pytest.mark.xdist_group("browser")

LINES = ["the apple", "is an apple", "not an orange", "because the orange"]


@pytest.fixture(scope="module")
def cluster():
    with mrlab.Cluster(workers=2) as cluster:
        yield cluster


def verdict(widget, guess=None):
    widget._receive({"guess": guess})
    return widget._verdict


def test_the_answer_is_nowhere_in_sight_before_a_guess():
    widget = Predict("How many?", 4217, explanation="Because of 4217.")
    shown = widget._repr_mimebundle_()[0]
    assert shown["text/plain"] == "Predict: How many?"
    assert "4217" not in str([widget._scene, widget._verdict])
    assert "4217" in shown["text/html"]
    assert "4217" not in re.sub("</summary>.*</details>", "", shown["text/html"])


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        (167669, ["167669", " 167,669 ", "167669.0"], ["167668", "many", "(", "[1]"]),
        (
            8,
            ["8 people", "about 8.", "It is 8", "8km"],
            ["18 people", "8 or 9", "not 8", "-8 people"],
        ),
        (8, ["8 people."], ["8 million", "8k", "more than 8", "8.5 people", "< 8", "8/2"]),
        (27.5, ["27.5 °F", "27.5 degrees"], ["27 degrees"]),
        (1200, ["1,200 bytes", "1 200 bytes"], ["1, 200 bytes"]),
        (numpy.int64(3), ["3"], ["4"]),
        (2 / 3, ["0.667"], ["0.7"]),
        (2**64, ["18,446,744,073,709,551,616"], ["18446744073709551617"]),
        (1, ["1"], ["True", "9" * 400]),
        (inf, ["inf", "Inf"], ["1"]),
        (True, ["yes", "True"], ["no"]),
        ("the", ["the", "'the'", "The", '"The"'], ["then"]),
        (b"AB", ["AB", "b'AB'"], ["BA"]),
        ([("a", 1)], ['[("a",1)]'], ["[('a', 2)]"]),
        ({"map-1", "map-3"}, ["map-3, map-1", "Map-1,Map-3"], ["map-1"]),
    ],
)
def test_a_typed_guess_is_judged_by_its_meaning(answer, right, wrong):
    widget = Predict("What?", answer)
    assert [guess for guess in right + wrong if verdict(widget, guess)["correct"]] == right


def test_the_reducer_is_the_one_that_the_partitioner_chose(cluster):
    def by_crc(key, partitions):
        return zlib.crc32(key.encode()) % partitions

    run = mrlab.run(mrlab.Job(words, total, partitioner=by_crc), LINES, cluster=cluster)
    for word in ("apple", "the", "not"):
        assert verdict(Predict.reducer(run, word), [by_crc(word, 4)])["correct"]
    assert verdict(Predict.reruns(run), [])["answer"] == "None of them"
    with pytest.raises(MrlabError, match="No reducer was sent"):
        Predict.reducer(run, "pear")


def test_finished_maps_run_again_and_finished_reduces_do_not(cluster):
    job = mrlab.Job(words, total)
    run = mrlab.run(job, LINES, splits=4, cluster=cluster, faults=[Fail("map-2", 1)])
    assert verdict(Predict.reruns(run))["answer"] == "map-2"
    run = mrlab.run(job, LINES, splits=4, cluster=cluster, faults=[Kill(during="reduce-3")])
    told = verdict(Predict.reruns(run))
    assert told["answer"] == "map-1, map-3, reduce-3"
    assert "reduce-1 does not" in told["explanation"]


def test_a_reduce_that_a_worker_ran_after_it_came_back_is_not_said_to_have_survived():
    job = Workload(maps=12, reduces=6)
    trace = simulate(job, machines=3, faults=[Outage(at=5, machines=1, back_after=15)])
    [loss] = [event for event in trace.events if event.kind == "worker_down"]
    there = [a for a in trace.attempts if a.worker == loss.details["worker"]]
    assert any(a.task.startswith("reduce") and a.start > loss.time for a in there)
    assert "does not" not in verdict(Predict.reruns(trace))["explanation"]


def test_tasks_of_different_jobs_are_not_taken_for_reruns():
    trace = simulate([Workload(maps=2, name="a"), Workload(maps=2, name="b")], machines=3)
    with pytest.raises(MrlabError, match="one job"):
        Predict.reruns(trace)


def test_a_replica_holds_what_a_read_of_it_gives():
    fs = gfs.scenario("replicas_differ")
    for replica in [0, 1, 2, *fs.chunks("/file")[0].replicas]:
        widget = Predict.replica(fs, "/file", replica)
        read = fs.fork().client().read("/file", replica=replica)
        assert verdict(widget)["answer"] == read.decode().replace("\0", "·")
        assert len(widget._scene["choices"]) > 2
    assert re.search(r"(?s)b'AAAA'.*step 5, .* to chunkserver-2, is lost", widget._scene["given"])


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: Predict(3, "How many?"), "question as text"),
        (lambda: Predict("How many?", 3, choices=[1, 2]), "not among the choices"),
        (lambda: Predict("Which?", "a", choices="abc"), "must be a list"),
        (lambda: Predict("Which?", 1, choices=range(10**9)), "Offer fewer"),
        (lambda: Predict.reducer([], "a"), "what mrlab.run returns"),
        (lambda: Predict.reruns([]), "what mrlab.run returns"),
        (lambda: Predict.replica(gfs.scenario("hole"), "/file", 3), "Choose from chunkserver-0"),
        (lambda: Predict.replica(gfs.scenario("hole"), "/file", 0, chunk=1), "has 1 chunk"),
    ],
)
def test_a_bad_question_is_explained(ask, words):
    with pytest.raises(MrlabError, match=words):
        ask()


def test_ticking_choices_in_jupyterlab(lab):
    widget = lab.show(
        """mrlab.widgets.Predict("Which `<img src=x>`?", {"</script>", "c"},
            choices=["</script>", "b", "c"], explanation="So it <b>goes</b>.")"""
    )
    expect(widget).not_to_contain_text("goes")
    widget.get_by_label("b", exact=True).check()
    widget.get_by_role("button", name="Check").click()
    expect(widget.get_by_role("status")).to_contain_text("Not quite. The answer: </script>, c")
    expect(widget).to_contain_text("So it <b>goes</b>.")
    assert widget.locator(".choices b").all_text_contents() == ["missed", "✗", "missed"]
    assert widget.locator("img, script").count() == 0

    widget.get_by_role("button", name="Ask again").click()
    expect(widget).not_to_contain_text("goes")
    for choice in ("</script>", "c"):
        widget.get_by_label(choice, exact=True).check()
    widget.get_by_role("button", name="Check").click()
    expect(widget.get_by_role("status")).to_contain_text("Right")


def test_typing_a_guess_in_jupyterlab(lab):
    widget = lab.show("mrlab.widgets.Predict('How many?', 6 * 7)")
    expect(widget.get_by_role("button", name="Check")).to_be_disabled()
    widget.get_by_label("Your prediction").press_sequentially("42\n")
    expect(widget.get_by_role("status")).to_have_text("✓ Right: 42")
