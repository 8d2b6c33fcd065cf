import os
import subprocess
import sys

import pytest
from mrjob.compat import jobconf_from_env
from mrjob.job import MRJob
from mrjob.protocol import JSONProtocol, RawValueProtocol
from mrjob.step import MRStep

import mrlab
from mrlab import InputError, JobError, reference
from mrlab.faults import Fail, Kill, KillCoordinator
from mrlab.grading import expect
from tests.mrjob_classes.inline import inline, own_counters, written

LINES = ["to be or", "not to be", "that is it", "to"]


class Count(MRJob):
    def mapper(self, _, line):
        for word in line.split():
            self.increment_counter("seen", "words")
            yield word, 1

    def combiner(self, word, counts):
        yield word, sum(counts)

    def reducer(self, word, counts):
        yield word, sum(counts)


class ByCount(Count):
    JOBCONF = {"mapred.reduce.tasks": 2}  # noqa: RUF012

    def steps(self):
        return [
            MRStep(mapper=self.mapper, combiner=self.combiner, reducer=self.swap),
            MRStep(reducer=self.gather),
        ]

    def swap(self, word, counts):
        yield ("times", sum(counts)), word

    def gather(self, key, words):
        self.increment_counter("seen", "groups")
        yield key[1], sorted(words)


BY_COUNT = {1: ["is", "it", "not", "or", "that"], 2: ["be"], 3: ["to"]}


def variant(base=Count, **members):
    return type("Variant", (base,), members)


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("\n".join(LINES))
    return tmp_path


def test_the_stages_show_plain_pairs_and_the_widgets_take_the_run():
    run = mrlab.run(Count, LINES, splits=2)
    assert isinstance(run, mrlab.Run) and run.steps == [run]
    assert run.map.records(0, limit=2) == [("to", 1), ("be", 1)]
    assert run.sort.records()[-1] == ("to", [2, 1])
    assert "to" in mrlab.widgets.Shuffle(run)._repr_mimebundle_()[0]["text/html"]
    assert mrlab.widgets.Predict.reducer(run, "be")


def test_lineage_and_counters_reach_through_the_steps_of_a_large_run(large):
    run = mrlab.run(ByCount, LINES, splits=2)
    assert run.to_dict() == BY_COUNT
    story = run.why(["times", 2])
    assert story.inputs == [(1, "to be or"), (2, "not to be")]
    assert [name for name, _ in story.steps] == ["ByCount, step 2 of 2", "ByCount, step 1 of 2"]
    assert story.outputs == [(2, ["be"])]
    assert own_counters(run) == {"seen.words": 10, "seen.groups": 3}
    assert own_counters(run.steps[0]) == {"seen.words": 10}


def test_why_finds_a_key_that_mrlab_itself_would_refuse():
    job = variant(mapper=lambda self, _, line: [({"length": len(line)}, 1), (len(line) / 1, 1)])
    run = mrlab.run(job, LINES)
    assert run.why({"length": 2}).inputs == run.why(2.0).inputs == [(4, "to")]


def test_faults_strike_in_each_step_and_change_nothing():
    run = mrlab.run(ByCount, LINES, splits=2, faults=[Kill(after="map-1"), Fail("reduce-1")])
    assert run.to_dict() == BY_COUNT
    assert own_counters(run) == {"seen.words": 10, "seen.groups": 3}
    assert [step.counters["num_failed_reduces"] for step in run.steps] == [1, 1]
    with pytest.raises(JobError, match="can never happen"):
        mrlab.run(ByCount, LINES, faults=[Fail("reduce-2")])


def test_a_checkpoint_carries_on_in_the_step_that_stopped(here):
    with pytest.raises(JobError, match="same checkpoint"):
        mrlab.run(ByCount, "in.txt", checkpoint="saved", faults=[KillCoordinator(after="reduce-0")])
    assert mrlab.run(ByCount, "in.txt", checkpoint="saved").to_dict() == BY_COUNT
    again = mrlab.run(ByCount, "in.txt", checkpoint="saved")
    assert [len(step.trace.attempts) for step in again.steps] == [0, 0]


def test_a_skipped_first_record_does_not_take_what_the_init_hook_gave():
    class Numbers(MRJob):
        def mapper_init(self):
            self.increment_counter("hooks", "init")
            yield "header", None

        def mapper(self, _, line):
            yield "number", int(line)

    run = mrlab.run(Numbers, ["x", "2"], splits=1, skip_bad_records=1)
    assert run.output == [("header", None), ("number", 2)]
    assert own_counters(run) == {"hooks.init": 1}


def test_a_combiner_has_hooks_and_needs_no_reducer(here):
    class Hooked(MRJob):
        mapper = Count.mapper

        def combiner_init(self):
            self.totals = {}

        def combiner(self, word, counts):
            self.totals[word] = sum(counts)

        def combiner_final(self):
            yield from self.totals.items()

    expected = inline(Hooked, ["in.txt"], one_task=True).pairs
    assert mrlab.run(Hooked, "in.txt", splits=1).output == expected
    assert reference.run(Hooked, "in.txt") == expected


def test_each_file_has_its_own_mappers_even_where_a_split_is_given_two(here):
    class Files(MRJob):
        def mapper_init(self):
            self.file = os.path.basename(jobconf_from_env("map.input.file"))
            self.lines = 0

        def mapper(self, _, line):
            self.lines += 1

        def mapper_final(self):
            yield self.file, self.lines

    (here / "other.csv").write_bytes(b"\xef\xbb\xbfname,age\r\nAda,36\r\n")
    paths, expected = [here / "in.txt", here / "other.csv"], [("in.txt", 4), ("other.csv", 2)]
    run = mrlab.run(Files, paths, splits=1)
    assert run.output == reference.run(Files, paths) == expected
    assert [line for _, line in run.why("other.csv").inputs] == ["name,age", "Ada,36"]


def test_an_earlier_run_gives_its_pairs_and_its_folder_gives_lines(here):
    class Double(MRJob):
        INPUT_PROTOCOL = JSONProtocol

        def mapper(self, key, words):
            yield key * 2, words[0]

    first = mrlab.run(ByCount, LINES, output="out")
    expected = {2: "is", 4: "be", 6: "to"}
    assert mrlab.run(Double, first).to_dict() == mrlab.run(Double, "out").to_dict() == expected
    with pytest.raises(InputError, match="already exists"):
        mrlab.run(variant(ByCount, swap=None), LINES, output="out")


def test_an_output_protocol_that_cannot_read_keeps_its_lines(here):
    class Commas:
        def write(self, key, value):
            return f"{key},{value:03d}".encode()

        def read(self, line):
            return line.decode().split(",")

    run = mrlab.run(variant(OUTPUT_PROTOCOL=Commas), ["b a b"], output="out")
    assert written("out") == b"a,001\nb,002\n"
    assert run.output == [(None, "a,001"), (None, "b,002")]


CELL = """
import os
from dataclasses import dataclass
from mrjob.job import MRJob
from mrjob.protocol import PickleProtocol

@dataclass
class Length:
    letters: int

MADE = []

class Lengths(MRJob):
    INTERNAL_PROTOCOL = PickleProtocol
    FILES = ["stop*.txt", "helper.py#aide.py"]
    DIRS = ["lists"]

    def configure_args(self):
        super().configure_args()
        MADE.append(1)
        self.add_file_arg("--more")

    def mapper_init(self):
        import aide
        paths = ["stop1.txt", "lists/deep/stop.txt", self.options.more]
        self.stop = {open(path).read() for path in paths} | {aide.WORD, os.environ["WORD"]}
        open("scratch.txt", "w").close()

    def mapper(self, _, line):
        for word in set(line.split()) - self.stop:
            yield word, Length(len(word) * SCALE)

    def reducer(self, word, lengths):
        yield word, sum(length.letters for length in lengths)

SCALE = 1
"""


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_class_in_a_cell_has_its_side_files_and_leaves_the_notebook_alone(notebook, monkeypatch):
    monkeypatch.chdir(notebook.folder)
    files = {"stop1.txt": "to", "lists/deep/stop.txt": "or", "sub/stop1.txt": "is"}
    for name, text in {**files, "helper.py": "WORD = 'it'"}.items():
        notebook.write(name, text)
    notebook.run(CELL)
    job = notebook["Lengths"](["--more", "sub/stop1.txt", "--cmdenv", "WORD=not"])

    def state():
        listing = sorted(notebook.folder.rglob("*"))
        process = os.getcwd(), dict(os.environ), list(sys.path), sys.modules["__main__"]
        return listing, process, list(notebook["MADE"]), "aide" in sys.modules

    before = state()
    run = mrlab.start(job, LINES, pause_after="map-0").wait()
    expect(job, LINES, equals={"be": 4, "that": 4}, check=False)
    assert state() == before
    notebook.run("SCALE = 100")
    notebook.write("stop1.txt", "that")
    assert run.resume().to_dict() == {"be": 4, "that": 4}


def test_a_failure_in_this_process_leaves_it_as_it_was():
    before = os.getcwd(), dict(os.environ), list(sys.path)
    with pytest.raises(ZeroDivisionError):
        reference.run(variant(reducer=lambda self, key, values: 1 / 0), LINES)
    assert (os.getcwd(), dict(os.environ), sys.path) == before


def test_an_error_names_the_step_the_key_and_the_line():
    def gather(self, key, words):
        yield key, 1 / (key[1] - 2)

    with pytest.raises(JobError, match=r"(?s)ZeroDiv.*'times', 2.*1 / \(key.*step 2 of 2"):
        mrlab.run(variant(ByCount, gather=gather), LINES)


def test_a_pair_that_cannot_be_written_shows_its_yield_and_a_combiner_shows_its_key():
    def mapper(self, _, line):
        yield line, {1}

    with pytest.raises(JobError, match=r"(?s)cannot be written.*yield line, \{1\}"):
        mrlab.run(variant(mapper=mapper), LINES)
    with pytest.raises(JobError, match=r"(?s)^The combiner raised KeyError.*values: \[1, 1\]"):
        mrlab.run(variant(combiner=lambda self, word, ones: {}[word]), ["a a"])


def steps(*made):
    return {"steps": lambda self: [make(self) for make in made]}


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"mapper": lambda self, _, line: [(line, {1})]}, r"JSONProtocol.*set.*into a list"),
        ({"OUTPUT_PROTOCOL": RawValueProtocol}, r"\('be', 2\).*use str\(\)"),
        ({"mapper": lambda self, _, line: (line, 1)}, "Write `yield key, value`"),
        ({"combiner": lambda self, key, ones: [(None, 1)]}, "yielded the key None"),
        ({"mapper": lambda self, _, line: self.stdout.write(b"x")}, "self.stdout"),
        ({"mapper_init": lambda self: open("in.txt")}, r"FILES = \['in.txt'\]"),  # noqa: SIM115
        ({"PARTITIONER": "org.apache.X"}, "PARTITIONER = 'org.apache.X'"),
        ({"ARCHIVES": ["a.zip"]}, "ARCHIVES.*DIRS"),
        ({"JOBCONF": {"mapred.text.key.comparator.options": "-n"}}, "jobconf mapred.text.key"),
        ({"JOBCONF": {"stream.num.map.output.key.fields": 2}}, "jobconf stream.num"),
        ({"JOBCONF": {"mapreduce.job.reduces": 0}}, "1 or more"),
        ({"run_mapper": lambda self, step_num: None}, r"its own run_mapper\(\)"),
        ({"configure_options": lambda self: None}, "Rename it to configure_args"),
        (steps(lambda self: self.mr(mapper=self.mapper)), r"Write MRStep\("),
        (steps(lambda self: self.mapper), "Each must be an MRStep"),
        (steps(), "has no steps"),
        ({"steps": lambda self: None}, "must return a list"),
    ],
)
def test_mistakes_and_what_is_not_supported_are_named(members, said, here):
    with pytest.raises(JobError, match=f"(?s){said}"):
        reference.run(variant(**members), LINES)


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["-r", "emr"], "option -r emr"),
        (["--setup", "make"], "option --setup"),
        (["-c", "mrjob.conf"], "option --conf-path"),
        (["in.txt"], "pass the input as the data"),
        (["--files", "absent.txt"], "absent.txt cannot be read"),
    ],
)
def test_options_that_cannot_be_followed_are_named(args, said):
    with pytest.raises(mrlab.MrlabError, match=said):
        mrlab.run(Count(args), LINES)


def test_a_class_given_as_a_mapper_is_told_what_to_do():
    with pytest.raises(JobError, match=r"mrlab.run\(Count, data\)"):
        mrlab.Job(Count)


def test_side_files_over_the_limit_are_refused_unread(here):
    with (here / "huge").open("wb") as file:
        file.truncate(65 * 2**20)
    with pytest.raises(InputError, match="64 MB"):
        mrlab.run(Count(["--files", "huge"]), LINES)


def test_utf_16_is_refused_with_a_cure_that_works(here):
    (here / "wide.txt").write_text("a b\na\n", "utf-16")
    with pytest.raises(InputError, match="encoding='utf-16'"):
        mrlab.run(Count, "wide.txt")
    assert reference.run(Count, mrlab.read_text("wide.txt", encoding="utf-16"))[0] == ("a", 2)


def test_ordinary_jobs_never_load_mrjob():
    code = "import sys, mrlab.cli.run, mrlab.grading.assertions.jobs; "
    code += "print('mrjob' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
