"""Homework that was written for madoop, for a real cluster, or for Python 2."""

import gzip
import random
import shutil
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

import mrlab
from mrlab import InputError, JobError, streaming
from mrlab.cli import main
from mrlab.policies import Phase, Running
from mrlab.streaming.one_process import part_files
from mrlab.streaming.properties import Properties
from mrlab.streaming.speculation import backup_policy
from mrlab.streaming.text_input import TextInput
from tests.streaming.helpers import COUNTS, LIB, WORD_COUNT, folder, posix, script

N_LINE = "NLineInputFormat"
PARTITIONERS = {
    "its own hash": None,
    "by value, with a gap": "for line in sys.stdin: print(len(line) % 2 * (int(sys.argv[1]) - 1))",
    "in turn": "for n, line in enumerate(sys.stdin): print(n % int(sys.argv[1]))",
}


@posix("madoop starts scripts by their run bit")
@pytest.mark.parametrize("name", PARTITIONERS)
def test_the_output_folder_is_madoops_byte_for_byte(name, capsys, monkeypatch):
    # The workers that other tests have started will do.
    monkeypatch.setattr("mrlab.cli.streaming.cluster_from", lambda args: nullcontext())
    chance = random.Random(name)
    pieces = ["a", "b", "ab", "é", "😀", "10", "9", " ", "\t", "\t", "\x01"]
    Path("input/inner").mkdir(parents=True)
    for file, lines in [("long", 400), ("short", 30), ("empty", 0), ("inner/skipped", 5)]:
        text = ["".join(chance.choices(pieces, k=chance.randrange(5))) for _ in range(lines)]
        Path("input", file).write_bytes("".join(f"{line}\n" for line in text).encode())
    # Each tells how much it was given, so that the splits and the reducers are compared too.
    script("tell.py", "text = sys.stdin.read(); print(text + str(len(text)))")
    words = [
        "jar",
        "hadoop-streaming.jar",
        "-input",
        "input",
        "-mapper",
        "./tell.py",
        "-reducer",
        "./tell.py",
    ]
    if code := PARTITIONERS[name]:
        words += ["-partitioner", "./" + script("part.py", code)]
    for path in Path().glob("*.py"):
        path.chmod(0o755)
    subprocess.run([sys.executable, "-m", "madoop", *words, "-output", "theirs"], check=True)
    assert main(["streaming", *words, "-output", "ours", *["--madoop"] * (not code)]) == 0
    assert folder("ours") == folder("theirs")
    assert len(folder("ours")) == (2 if "gap" in name else 4)
    assert "skipped inner/" in capsys.readouterr().err


def test_a_run_with_a_partitioner_script_can_be_looked_into_and_chained():
    part = script("part.py", "for line in sys.stdin: print(2 * (line > 'm'))")
    run = streaming.run("in.txt", **WORD_COUNT, partitioner=part, partitions=3, output="out")
    assert sorted(folder("out")) == ["part-00000", "part-00001"]
    assert run.output == sorted(COUNTS.items())
    assert (run.why("the").partition, run.why("the").outputs) == (2, [("the", "3")])
    bare = streaming.run(["b", "a\t"], madoop=True, partitions=1)
    assert streaming.run(bare, madoop=True, partitions=1).output == [("a", ""), ("b", None)]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print(0)", "fewer lines"),
        ("print('0\\n' * 3, end='')", "more lines"),
        ("print('hello\\n0')", "'hello' for the line 'a'.*standard error"),
        ("print('0\\n4')", "reducer 4 for the line 'b'.*0 to 3"),
        ("print('-1\\n0')", "reducer -1"),
        ("sys.exit('no good')", "(?s)`part.py 4` exited with status 1.*no good"),
    ],
)
def test_a_partitioner_that_goes_wrong(code, message):
    job = streaming.job(partitioner=script("part.py", code))
    with pytest.raises(Exception, match=message):
        mrlab.reference.run(job, [(1, "a"), (2, "b")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"partitioner": "./missing.py"}, "partitioner ./missing.py was not found"),
        ({"partitioner": "cat.py", "reducer": "aggregate"}, "aggregate is Hadoop's"),
        ({"partitioner": "HashPartitioner", "madoop": True}, "HashPartitioner is Hadoop's"),
        ({"madoop": True, "properties": {"stream.num.map.output.key.fields": 2}}, "is Hadoop's"),
        ({"properties": {"mapreduce.map.memroy.mb": 1}}, "mean 'mapreduce.map.memory.mb'"),
        ({"properties": {"mapreduce.map.failures.maxpercent": 5}}, "change the answer"),
        ({"properties": {"mapred.child.env": "A=b"}}, "-cmdenv"),
        ({"properties": {"mapreduce.map.speculative": "no"}}, "true or false"),
    ],
)
def test_what_would_change_the_answer_is_refused(options, message):
    with pytest.raises(JobError, match=message):
        streaming.run("in.txt", **options)


def test_tuning_is_accepted_in_one_line(capsys):
    tuning = {
        "mapreduce.map.memory.mb": 4096,
        "mapred.job.queue.name": "teaching",
        "mapreduce.reduce.java.opts": "-Xmx3g",
        "mapred.compress.map.output": True,
    }
    more = {"mapred.output.compress": False, "mapreduce.map.speculative": False}
    assert streaming.run("in.txt", **WORD_COUNT, properties=tuning | more).to_dict() == COUNTS
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith("have no effect: " + ", ".join(tuning))


@pytest.mark.parametrize(
    ("properties", "backed_up"),
    [
        ({}, ["map", "reduce"]),
        ({"mapreduce.map.speculative": False}, ["reduce"]),
        ({"mapred.reduce.tasks.speculative.execution": "false"}, ["map"]),
    ],
)
def test_speculation_is_switched_for_each_phase(properties, backed_up):
    policy, slow = backup_policy(None, Properties(properties)), (Running("t", "w", 100, 0.1),)
    phases = [Phase(kind, slow, (1,), 0, 2, {}) for kind in ("map", "reduce")]
    assert [phase.kind for phase in phases if policy.choose(phase)] == backed_up


def test_a_run_backs_up_only_the_phase_that_is_switched_on():
    run = streaming.run(
        "in.txt",
        splits=1,
        faults=[mrlab.faults.Slow("map-0", 1), mrlab.faults.Slow("reduce-0", 60)],
        backups=lambda phase: phase.running,
        properties={"mapreduce.map.speculative": False},
    )
    assert [attempt.task for attempt in run.trace.attempts if attempt.backup] == ["reduce-0"]


def test_each_split_has_n_lines_with_their_offsets():
    for seed in range(100):
        chance = random.Random(seed)
        data = b"".join(chance.choices([b"a", b"\xe9", b"\n", b"\r"], k=chance.randint(1, 30)))
        Path("bytes").write_bytes(data)
        n, lines = chance.randint(1, 4), data.splitlines(keepends=True)
        records = [
            (len(b"".join(lines[:at])), line.rstrip(b"\r\n").decode(errors="surrogateescape"))
            for at, line in enumerate(lines)
        ]
        settings = Properties({"mapred.line.input.format.linespermap": n})
        splits = TextInput(["bytes"], settings, N_LINE).split()
        got = [[value for _, value in split.read()] for split in splits]
        assert got == [records[at : at + n] for at in range(0, len(lines), n)]


def test_a_mapper_of_n_lines_gets_offsets_unless_they_are_switched_off():
    Path("jobs").mkdir()
    Path("jobs/a").write_bytes(b"one\ntwo\nthree")
    Path("jobs/empty").touch()
    code = "print(*(os.environ['map_input_' + x] for x in ('start', 'length')), list(sys.stdin))"
    options = {"mapper": script("show.py", code), "reducer": "NONE", "input_format": LIB + N_LINE}
    two = {"mapreduce.input.lineinputformat.linespermap": 2}
    run = streaming.run("jobs", **options, properties=two)
    assert [key for key, _ in run] == [r"0 7 ['0\tone\n', '4\ttwo\n']", r"7 5 ['8\tthree\n']"]
    run = streaming.run("jobs", **options, properties={"stream.map.input.ignoreKey": True})
    assert [key for key, _ in run] == [r"0 3 ['one\n']", r"3 4 ['two\n']", r"7 5 ['three\n']"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.gz", gzip.compress(b"a\n"), "compressed"),
        ("a", b"", "no lines"),
        ("a", b"\n" * 100_001, "100,000 map tasks"),
    ],
    ids=["compressed", "empty", "long"],
)
def test_files_that_cannot_be_cut_by_lines(name, data, message):
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        streaming.run(name, input_format=N_LINE)


@pytest.mark.parametrize(
    ("code", "cure"),
    [
        ("print '%s\\t%s' % ('a', 1)", "with brackets"),
        ("print >>sys.stderr, 'a'", "file=sys.stderr"),
        ("try: pass\nexcept ValueError, e: pass", "as error"),
        ("sorted([], key=lambda (k, v): v)", "one parameter"),
        ("input().decode('utf8')", "text already"),
        ("1 <> 2", "!="),
        ("xrange(3)", "use range"),
        ("{}.iteritems()", "use items"),
        ("import cPickle", "use pickle"),
        ("rnage(3)", None),
        ("print('a'", None),
    ],
)
def test_a_python_2_script_is_told_so(code, cure):
    job = streaming.job(mapper=script("old.py", code))
    with pytest.raises(Exception, match="exited with status 1") as caught:
        mrlab.reference.run(job, [(1, "a")])
    assert ("Python 2" in str(caught.value)) == bool(cure)
    assert (cure or "") in str(caught.value)


def test_a_missing_python_2_is_named_before_any_task():
    assert not shutil.which("python2.4")
    Path("old.py").write_text("#!/usr/bin/env python2.4\n")
    for mapper in ("old.py", "python2.4 map.py"):
        with pytest.raises(JobError, match=r"python2\.4.*Python 2.*Python 3"):
            streaming.job(mapper=mapper)


@pytest.mark.parametrize(
    "options",
    [
        {"combiner": "reduce.py", "partitions": 3},
        {"partitioner": "part.py", "partitions": 3},
        {"reducer": "NONE", "input_format": N_LINE},
    ],
)
def test_a_homework_test_sees_the_part_files_that_workers_write(options):
    chance = random.Random(0)
    lines = (" ".join(chance.choices(["ash", "Oak", "elm", "é", "yew"], k=9)) for _ in range(2))
    Path("in.txt").write_bytes("\n".join(lines).encode())
    script("part.py", "for line in sys.stdin: print(2 * (line > 'm'))")
    run = streaming.run("in.txt", **WORD_COUNT | options, output="out")
    written = part_files("in.txt", **WORD_COUNT | options)
    assert written.contents == [path.read_bytes() for path in sorted(Path("out").glob("part-*"))]
    assert written.shuffled == run.counters.get("reduce_input_records", 0)
