import pytest
from mrjob.job import MRJob
from mrjob.step import MRStep

import mrlab
from mrlab.cli import main
from mrlab.grading import expect

LINES = ["b a", "c a b"]


class Longest(MRJob):
    """Its first step's output depends on the splits. Its second step evens that out."""

    def steps(self):
        hooks = {"mapper_init": self.begin, "mapper_final": self.end}
        return [MRStep(mapper=self.measure, **hooks), MRStep(reducer=self.pick)]

    def begin(self):
        self.longest = 0

    def measure(self, _, line):
        self.longest = max(self.longest, len(line))

    def end(self):
        yield "longest", self.longest

    def pick(self, key, lengths):
        yield key, max(lengths)


class First(MRJob):
    def steps(self):
        return [MRStep(mapper=self.words), MRStep(reducer=self.first)]

    def words(self, _, line):
        yield from ((None, word) for word in line.split())

    def first(self, key, words):
        yield "first", next(words)


class Smallest(First):
    SORT_VALUES = True


def test_check_passes_what_a_later_step_evens_out():
    assert mrlab.check(Longest, LINES).ok


def test_check_names_the_step_and_gives_a_cure_that_works():
    [finding] = mrlab.check(First, LINES).findings
    assert finding.kind == "value-order"
    assert finding.message.startswith("Step 2: ") and "SORT_VALUES = True" in finding.message
    for lines in (LINES, LINES[::-1]):
        expect(Smallest, lines, equals={"first": "a"}, max_shuffled=6, check=False)


def test_expect_fails_a_wrong_class_and_one_that_cannot_run():
    with pytest.raises(AssertionError, match="expected 6, got 5"):
        expect(Longest, LINES, equals={"longest": 6}, mistakes={"no line break": {"longest": 5}})
    with pytest.raises(AssertionError, match="has no steps"):
        expect(type("Empty", (MRJob,), {}), LINES)


SCRIPT = """
from mrjob.job import MRJob

class Base(MRJob):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--column", type=int, required=True)

class Column(Base):
    def mapper(self, _, line):
        self.increment_counter("rows", "read")
        yield line.split(",")[self.options.column], (1, "é")

if __name__ == "__main__":
    Column.run()
"""
PRINTED = '"age"\t[1, "\\u00e9"]\n"36"\t[1, "\\u00e9"]\n'


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "job.py").write_text(SCRIPT, "utf-8-sig", newline="\r\n")
    (tmp_path / "in.csv").write_text("name,age\nAda,36\n")
    return tmp_path / "job.py"


def test_the_command_prints_as_mrjob_does(script, capsys):
    assert main(["run", "job.py", "--column", "1", "in.csv", "--splits", "1", "-r", "inline"]) == 0
    assert capsys.readouterr() == (PRINTED, "rows.read=2\n")


def test_what_a_task_prints_stays_out_of_the_commands_output(script, capsys):
    script.write_text(SCRIPT.replace("self.increment_counter(", "print('debug', "), "utf-8")
    assert main(["run", "job.py", "--column", "1", "in.csv"]) == 0
    out, err = capsys.readouterr()
    assert out == PRINTED and err.count("debug") == 2


def test_an_option_that_both_have_is_not_taken_from_the_class(script, capsys):
    script.write_text(SCRIPT.replace('"--column"', '"--column", "--splits"'), "utf-8")
    with pytest.raises(SystemExit):
        main(["run", "job.py", "in.csv", "--column=1", "--splits", "1"])
    assert "both have --splits" in capsys.readouterr().err
    assert main(["run", "job.py", "in.csv", "--", "--splits", "1"]) == 0
    assert capsys.readouterr().out == PRINTED


def test_the_command_says_what_is_wrong(script, capsys):
    assert main(["check", "job.py", "in.csv"]) == 1
    assert "are required: --column" in capsys.readouterr().err
    assert main(["check", "job.py", "in.csv", "--", "--column=1", "--seed=1"]) == 1
    assert "do not suit Column: unrecognized arguments: --seed=1" in capsys.readouterr().err
    script.write_text(SCRIPT.replace("Column.run()", "pass"), "utf-8")
    assert main(["run", "job.py", "in.csv"]) == 1
    assert "`job = Column`" in capsys.readouterr().err
