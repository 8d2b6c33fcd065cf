import os
import zlib
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

import mrlab
from mrlab import Job, MrlabError
from tests.jobs import COUNTS, LINES, WORD_COUNT, collect, identity, total, words

BY_LETTER = replace(WORD_COUNT, partitioner=mrlab.partitioners.ranges("hov"))


@pytest.fixture(scope="module")
def run():
    return mrlab.run(BY_LETTER, LINES)


def test_every_figure_of_the_eight_line_word_count():
    plain = mrlab.run(replace(BY_LETTER, combiner=None), LINES)
    assert list(plain.map.by_task.values()) == [(2, 5), (2, 5), (2, 4), (2, 4)]
    assert list(plain.reduce.by_task.values()) == [(7, 4), (4, 2), (7, 3), (0, 0)]
    assert plain.shuffle.matrix == [[3, 1, 1, 0], [2, 1, 2, 0], [1, 0, 3, 0], [1, 2, 1, 0]]
    assert [plain.reduce.records(r) for r in range(4)] == [
        [("an", 2), ("apple", 3), ("because", 1), ("green", 1)],
        [("is", 2), ("not", 2)],
        [("orange", 3), ("the", 3), ("unlike", 1)],
        [],
    ]


def test_the_seven_stages(run):
    assert [(s.name, s.records_in, s.records_out) for s in run.stages] == [
        ("input", 8, 8),
        ("map", 8, 18),
        ("partition", 18, 18),
        ("combine", 18, 17),
        ("shuffle", 17, 17),
        ("sort", 17, 9),
        ("reduce", 17, 9),
    ]
    assert list(run.combine.by_task.values()) == [(5, 4), (5, 5), (4, 4), (4, 4)]
    assert "kept 1 pair (6%) off the network" in run.combine._repr_html_()
    assert run.input.records("map-1") == [(3, "not an orange"), (4, "because the")]
    assert run.map.records(0) == [("the", 1), ("apple", 1), ("is", 1), ("an", 1), ("apple", 1)]
    assert run.combine.records(0) == [("an", 1), ("apple", 2), ("is", 1), ("the", 1)]
    assert run.shuffle.to_frame(1)["from"].tolist() == ["map-0", "map-1", "map-3", "map-3"]
    assert run.sort.records("reduce-1") == [("is", [1, 1]), ("not", [1, 1])]
    assert repr(run.map) == "<map stage: 4 tasks, 8 records in, 18 out>"
    assert repr(run) == "<Run of 'word count': 8 records in, 9 out>"


def test_the_partition_stage_says_why(run):
    assert run.partition.to_frame(0).iloc[0].tolist()[3:] == [
        "reduce-2",
        "in the range from 'o', below 'v'",
    ]
    crc = zlib.crc32(b"the")
    assert mrlab.run(WORD_COUNT, LINES).why("the").reason == f"hash {crc} % 4 = {crc % 4}"


def test_a_large_run_gives_the_same_records_and_says_how(run, large):
    again = mrlab.run(BY_LETTER, LINES)
    for kept, rerun in zip(run.stages, again.stages, strict=True):
        assert rerun.records() == kept.records()
        assert kept.records().note == ""
        assert ("run again" in rerun.records().note) == (rerun.name not in ("input", "reduce"))
    assert "run again" in repr(again.why("apple"))


def test_tasks_run_again_with_the_job_as_it_was(large):
    settings = {"value": 1}
    run = mrlab.run(Job(lambda key, line: [(key, settings["value"])], total), ["a"])
    settings["value"] = 2
    assert run.map.records() == [(1, 1)]


def test_a_changed_input_is_refused(tmp_path, large):
    (tmp_path / "a.txt").write_text("one two\n")
    run = mrlab.run(WORD_COUNT, tmp_path / "a.txt")
    (tmp_path / "a.txt").write_text("one too\n")
    for look in (run.map.records, run.sort.records, lambda: run.why("one")):
        with pytest.raises(mrlab.InputError, match="changed"):
            look()


def test_a_task_that_behaves_differently_the_second_time_is_refused(tmp_path, large):
    flag = tmp_path / "flag"
    run = mrlab.run(Job(lambda key, line: [(key, 1)] * (1 + flag.exists()), total), ["a"])
    flag.touch()
    with pytest.raises(MrlabError, match="not deterministic"):
        run.map.records()


@pytest.mark.parametrize("reducer", [None, collect])
@pytest.mark.parametrize(
    "pairs",
    [
        lambda key, changed: [(key, int(changed))],  # another value
        lambda key, changed: [(key + changed * 100, 1)],  # another key
        lambda key, changed: [(0, {"a": [changed and key == 40]})],  # past the limit, and deep
    ],
)
def test_a_rerun_with_as_many_pairs_but_other_ones_is_refused(tmp_path, large, pairs, reducer):
    flag = tmp_path / "flag"
    job = Job(lambda key, line: pairs(key, flag.exists()), reducer, partitions=1)
    run = mrlab.run(job, ["a"] * 40, splits=1)
    flag.touch()
    with pytest.raises(MrlabError, match="it gave other pairs"):
        run.map.records(limit=1)


def test_a_rerun_of_a_reducer_with_other_output_is_refused(tmp_path, large):
    flag = tmp_path / "flag"
    job = Job(identity, lambda key, values: [(key, flag.exists())], partitions=1)
    run = mrlab.run(job, ["a"] * 200, splits=1)
    assert run.why(200).outputs == [(200, False)]
    flag.touch()
    with pytest.raises(MrlabError, match="reduce-0 was run again"):
        run.why(200)


def test_reruns_have_the_workers_hash_seed(large):
    def mapper(key, line):
        for rank, word in enumerate(set(line.split())):
            yield word, (key, rank, hash(word))

    job = Job(mapper, collect, partitioner=lambda word, n: hash(word) % n, sort_key=hash)
    run = mrlab.run(job, [" ".join(LINES)] * 8)
    happened = [(word, value) for word, values in run.output for value in values]
    assert sorted(run.map.records()) == sorted(happened)
    assert run.sort.records() == run.output
    assert run.why("apple").values == run.to_dict()["apple"]
    homes = {word: f"reduce-{r}" for r in range(4) for word, _ in run.reduce.records(r)}
    assert dict(run.partition.to_frame()[["key", "reducer"]].values) == homes


def test_reruns_have_the_runs_surroundings_and_leave_no_process(tmp_path, monkeypatch, large):
    (tmp_path / "word.txt").write_text("then")
    with monkeypatch.context() as earlier:
        earlier.chdir(tmp_path)
        earlier.setenv("WORD", "there")
        job = Job(lambda key, line: [(Path("word.txt").read_text(), os.environ["WORD"])], collect)
        run = mrlab.run(job, ["a"])
    before = psutil.Process().children()
    assert run.map.records() == [("then", "there")]
    assert psutil.Process().children() == before


def test_kept_records_are_as_emitted_even_if_the_combiner_changes_them():
    def merge(key, lists):
        first = next(lists)
        for other in lists:
            first += other
        yield key, first

    run = mrlab.run(
        Job(lambda key, line: [(0, [line])], merge, combiner=merge), ["a", "b"], splits=1
    )
    assert run.map.records() == [(0, ["a"]), (0, ["b"])]


def test_changing_a_record_that_was_shown_does_not_change_the_next_look():
    run = mrlab.run(Job(identity, collect), {"a": [1]})
    for stage in (run.input, run.map):
        stage.records()[0][1].append("never there")
        assert stage.records() == [("a", [1])]


def test_a_large_runs_sets_are_not_taken_for_other_pairs(large):
    job = Job(lambda key, n: [(0, [set(range(n, 0, -7)) - set(range(n // 2))])], collect)
    run = mrlab.run(job, range(0, 4_000, 37), splits=1)
    assert [value for _, value in run.map.records()] == run.to_dict()[0]


def test_limit_says_what_it_left_out(run):
    assert len(run.map.records(limit=3)) == 3
    assert "first 3 of 18" in repr(run.map.records(limit=3))
    with pytest.raises(MrlabError, match="map-0 to map-3"):
        run.map.records("reduce-0")


def test_why(run):
    story = run.why("apple")
    assert story.inputs == [(1, "the apple"), (2, "is an apple"), (6, "unlike the apple")]
    assert (story.partition, story.values, story.outputs) == (0, [2, 1], [("apple", 3)])
    with pytest.raises(MrlabError, match="No reducer was sent the key 'Apple'"):
        run.why("Apple")


@pytest.mark.parametrize("is_large", [False, True])
def test_why_follows_chained_jobs_to_the_first_input(is_large, request):
    if is_large:
        request.getfixturevalue("large")
    counted = mrlab.run(WORD_COUNT, LINES)
    swapped = mrlab.run(Job(lambda word, n: [(n, word)], name="swap"), counted)
    joined = mrlab.named(counts=swapped, extra={1: "spare"})
    story = mrlab.run(Job(lambda key, word: [(key[1], word)], collect), joined).why(1)
    assert sorted(story.values) == ["because", "green", "spare", "unlike"]
    lines = [(4, "because the"), (6, "unlike the apple"), (8, "not green")]
    assert story.inputs == [(("extra", 1), "spare"), *lines]
    assert [name for name, _ in story.steps] == ["job", "swap", "word count"]


def test_pairs_from_close_come_from_their_whole_split():
    class Lines:
        n = 0

        def __call__(self, key, line):
            self.n += 1

        def close(self):
            yield "lines", self.n

    story = mrlab.run(Job(Lines, total), LINES).why("lines")
    assert len(story.inputs) == 8
    assert "any record of its split" in repr(story)


def test_why_finds_what_a_reducer_kept_until_it_closed():
    class Totals:
        def __init__(self):
            self.totals = {}

        def __call__(self, word, counts):
            self.totals[word] = sum(counts)

        def close(self):
            yield from self.totals.items()

    assert mrlab.run(Job(words, Totals, partitions=1), LINES).why("apple").outputs == [("apple", 3)]


def test_why_takes_a_group_key_or_any_key_of_the_group():
    job = Job(identity, collect, group_key=lambda key: key[0], partitions=1)
    run = mrlab.run(job, [(("a", 2), "x"), (("b", 1), "y"), (("a", 1), "z")])
    assert run.why("a").outputs == run.why(("a", 2)).outputs == [(("a", 1), ["z", "x"])]


def test_a_map_only_job():
    run = mrlab.run(Job(words), LINES)
    assert run.map.records() == run.output
    assert (run.shuffle.tasks, run.shuffle.records(), run.shuffle.records_in) == ([], [], 0)
    assert run.why("green").inputs == [(8, "not green")]


def test_graph(run):
    graph = run.graph()
    assert graph["map-0"]["reduce-0"]["records"] == 2
    assert graph["reduce-2"]["part-00002"]["records"] == 3
    assert graph.in_degree("reduce-3") == 0


def test_users_text_stays_text_in_every_table():
    evil = "<script>alert(1)</script>"
    run = mrlab.run(Job(identity, collect, name=evil), {evil: evil})
    shown = [run, run.output, run.why(evil), run.trace, run.counters, run.graph(), run.stages]
    shown += [*run.stages, *(stage.records() for stage in run.stages)]
    assert all("<script" not in thing._repr_html_() for thing in shown)
    assert "&lt;script&gt;" in run.output._repr_html_()


def test_the_sample_in_the_trace_is_whole_when_small_and_bounded_when_not(run):
    assert run.trace.sample["complete"]
    assert (
        sum(len(r["emitted"]) for task in run.trace.sample["maps"] for r in task["records"]) == 18
    )
    sample = mrlab.run(WORD_COUNT, [f"w{n} x" for n in range(30_000)]).trace.sample
    assert not sample["complete"]
    assert len(repr(sample)) < 50_000


def test_a_job_can_be_walked_through_stage_by_stage():
    run = mrlab.start(BY_LETTER, LINES, pause_after="input").wait()
    assert (run.status, run.trace.attempts, run.input.records_out) == ("paused", [], 8)
    assert run.resume(pause_after="map-1").wait().map.records_out == 10
    run.resume(pause_after="map").wait()
    assert (run.combine.records_out, repr(run.shuffle)) == (17, "<shuffle stage: not run yet>")
    with pytest.raises(MrlabError, match="resume"):
        run.to_dict()
    run.resume(pause_after="sort").wait()
    assert (run.sort.records_out, run.reduce.records_out) == (9, 0)
    assert run.resume().wait().to_dict() == COUNTS


def test_an_unknown_pause_is_refused():
    with pytest.raises(mrlab.JobError, match="Did you mean 'shuffle'"):
        mrlab.start(WORD_COUNT, LINES, pause_after="shufle")
