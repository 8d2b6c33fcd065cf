import os
import random
from pathlib import Path

import psutil
import pytest

import mrlab
from mrlab import JobError, MrlabError, streaming
from mrlab.faults import Fail, Kill
from tests.streaming.helpers import COUNTS, LECTURE, LIB, WORD_COUNT, folder, posix, script, shell


def printed(run):
    return "".join(attempt.printed for attempt in run.trace.attempts)


def test_words_land_in_hadoops_part_files():
    run = streaming.run("in.txt", **WORD_COUNT, combiner="reduce.py", partitions=4, output="out")
    assert folder("out") == {
        "_SUCCESS": b"",
        "part-00000": b"the\t3\n",
        "part-00001": b"apple\t3\nbecause\t1\nunlike\t1\n",
        "part-00002": b"an\t2\ngreen\t1\nnot\t2\n",
        "part-00003": b"is\t2\norange\t3\n",
    }
    assert run.to_dict() == COUNTS
    assert run.counters["reduce_input_records"] == run.counters["combine_output_records"] < 18
    assert run.why("apple").partition == 1


def test_any_bytes_pass_through_and_sort_as_bytes():
    rng = random.Random(0)
    alphabet = [bytes([b]) for b in range(11, 256) if b != 13] + ["é😀\uffff".encode()] * 30
    keys = [b"".join(rng.choices(alphabet, k=3)) for _ in range(2000)]
    Path("bytes").write_bytes(b"\n".join(keys))
    options = {"mapper": "cat.py", "reducer": "cat.py", "env": {"LC_ALL": "C"}}
    streaming.run("bytes", **options, output="out", splits=3)
    assert folder("out")["part-00000"] == b"".join(key + b"\t\n" for key in sorted(keys))


def test_secondary_sort():
    properties = {
        "stream.map.output.field.separator": ".",
        "stream.num.map.output.key.fields": 4,
        "map.output.key.field.separator": ".",
        "mapreduce.partition.keypartitioner.options": "-k1,2",
        "mapreduce.job.output.key.comparator.class": LIB + "KeyFieldBasedComparator",
        "mapreduce.partition.keycomparator.options": "-k3,3nr",
    }
    lines = ["11.12.9.2.a", "11.14.2.3.b", "11.11.4.1.c", "11.12.10.1.d", "11.12.9.3.e"]
    run = streaming.run(
        lines,
        reducer="cat.py",
        partitioner=LIB + "KeyFieldBasedPartitioner",
        partitions=12,
        properties=properties,
        output="out",
        lazy_output=True,
    )
    assert folder("out") == {
        "_SUCCESS": b"",
        "part-00002": b"11.11.4.1\tc\n",
        "part-00003": b"11.12.10.1\td\n11.12.9.2\ta\n11.12.9.2\te\n",  # a tie is one group
        "part-00005": b"11.14.2.3\tb\n",
    }
    assert len(run.output) == 5


def test_the_environment_and_shipped_files(home):
    Path("words").write_text("shipped\n")
    code = """
names = "map_input_file mapreduce_map_input_start mapreduce_task_ismap my_own A".split()
attempt = os.environ["mapreduce_task_attempt_id"].partition("_0001_")[2]
print(*(os.environ[name] for name in names), open("alias").read().strip(), attempt)
"""
    uri = home.as_uri().replace("///", "/")
    run = streaming.run(
        "in.txt",
        mapper=script("show.py", code),
        reducer="NONE",
        files="words#alias",
        env={"A": "b"},
        properties={"my.own": 7},
    )
    assert [key for key, _ in run.output] == [
        f"{uri}/in.txt 0 true 7 b shipped m_000000_0",
        f"{uri}/in.txt 46 true 7 b shipped m_000001_0",
    ]


def test_a_program_never_sees_two_files():
    Path("z.txt").write_text("one\n")
    mapper = script("wc.py", "print(os.environ['map_input_file'], len(list(sys.stdin)))")
    run = streaming.run(mrlab.read_text("*.txt"), mapper=mapper, splits=1)
    assert run.output == [("in.txt 8", ""), ("z.txt 1", "")]


def test_reporter_lines_count_once_despite_faults(three_workers):
    with open("map.py", "a") as mapper:
        for report in ("counter:G,n,2", "counter:G,n", "status:fine"):
            print(f"print('reporter:{report}', file=sys.stderr)", file=mapper)
    faults = [Kill(after="map-0"), Fail("reduce-0", 1)]
    run = streaming.run("in.txt", **WORD_COUNT, faults=faults, cluster=three_workers)
    assert run.to_dict() == COUNTS
    assert run.counters["total_launched_maps"] > 2
    assert run.counters["G.n"] == 4
    assert "Status: fine" in printed(run)
    assert "Warning: 'reporter:counter:G,n'" in printed(run)


def test_a_reducer_with_no_input_has_no_output():
    reducer = script("end.py", "print(sys.stdin.read() + 'end')")
    assert streaming.run(["a"], reducer=reducer, partitions=2).output == [("a", ""), ("end", "")]


def test_aggregate():
    lines = ["LongValueSum:a\t2", "DoubleValueSum:b\t5e6", "UniqValueCount:c\tx"] * 2
    run = streaming.run(lines, reducer="aggregate")
    assert run.to_dict() == {"a": "4", "b": "1.0E7", "c": "1"}


def test_key_value_input_and_an_earlier_run():
    first = streaming.run("in.txt", **WORD_COUNT, output="out")
    assert streaming.run(first, mapper="cat.py").to_dict() == COUNTS
    run = streaming.run("out", mapper="cat.py", input_format="KeyValueTextInputFormat")
    assert run.to_dict() == COUNTS


def test_the_reference_can_run_a_streaming_job():
    job = streaming.job(**WORD_COUNT, combiner="reduce.py", partitions=3)
    assert dict(mrlab.reference.run(job, list(enumerate(LECTURE.splitlines())), splits=2)) == COUNTS


def test_full_pipes_and_looking_into_a_large_run():
    lines = [f"{n:050}" for n in range(60_000)]
    Path("big").write_text("\n".join(lines) + "\n", newline="")
    code = """
while lines := sys.stdin.readlines(10_000):
    sys.stdout.write("".join(lines).replace("\\n", f"\\t{os.environ['map_input_start']}\\n"))
    sys.stderr.write("".join(lines))
"""
    run = streaming.run("big", mapper=script("noisy.py", code), reducer="cat.py", output="out")
    assert Path("out/part-00000").read_text().split()[::2] == lines
    assert len(printed(run)) < 10_000
    assert list(run.map.records(1, limit=1)) == [(f"{30_001:050}", "1530000")]
    assert list(run.why(f"{59_999:050}").values) == ["1530000"]


def test_a_program_that_stops_reading():
    Path("big").write_text("line\n" * 100_000)
    run = streaming.run("big", mapper=script("head.py", "print(input())"), splits=1)
    assert run.output == [("line", "")]
    assert "stopped reading" in printed(run)


LOWER = """
stop = open("stop.txt").read().split()
for word in sys.stdin.read().lower().split():
    print(word, word not in stop and len(word), sep="\\t")
"""


@pytest.mark.parametrize(
    "machine",
    [
        {"PYTHONIOENCODING": "cp1252"},
        {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
    ],
    ids=["code page", "ascii locale"],
)
def test_a_python_script_has_utf8_whatever_the_machine_has(machine, monkeypatch):
    for name, value in machine.items():
        monkeypatch.setenv(name, value)
    Path("stop.txt").write_bytes("où".encode())
    job = streaming.job(mapper=script("lower.py", LOWER))
    output = mrlab.reference.run(job, [(1, "Café voilà OÙ ŁÓDŹ")])
    assert dict(output) == {"café": "4", "voilà": "5", "où": "False", "łódź": "4"}


def test_a_python_script_passes_on_other_bytes_unless_it_is_told_their_encoding():
    Path("old.txt").write_bytes("CAFÉ\n".encode("cp1252"))
    mapper = script("lower.py", "print(input().lower())")
    streaming.run("old.txt", mapper=mapper, splits=1, output="same")
    assert folder("same")["part-00000"] == b"caf\xc9\t\n"
    env = {"PYTHONIOENCODING": "cp1252"}
    streaming.run("old.txt", mapper=mapper, splits=1, output="lower", env=env)
    assert folder("lower")["part-00000"] == b"caf\xe9\t\n"


def test_a_script_is_started_by_python_even_if_windows_counts_it_as_a_program(monkeypatch):
    monkeypatch.setenv("PATHEXT", ".COM;.EXE;.PY")
    job = streaming.job(**WORD_COUNT)
    assert dict(mrlab.reference.run(job, list(enumerate(LECTURE.splitlines())))) == COUNTS


def test_a_script_is_found_by_its_path_from_the_users_folder():
    os.mkdir("code")
    path = script(os.path.join("code", "hello.py"), "print(input(), 'there')")
    assert streaming.run(["hi"], mapper=f"python3 {path}", files=path).output == [("hi there", "")]


@posix("It uses sh and awk")
def test_a_job_gives_what_a_shell_pipeline_gives():
    Path("map.sh").write_text("awk '{ for (i = 1; i <= NF; i++) print $i }'")
    Path("reduce.sh").write_text("#!/bin/sh\nuniq -c | awk '{ print $2 \"\\t\" $1 }'")
    streaming.run("in.txt", mapper="map.sh", reducer="sh -c 'cat | sh reduce.sh'", output="out")
    assert folder("out")["part-00000"] == shell("sh map.sh < in.txt | sort | sh reduce.sh")


def test_python_under_the_c_locale():
    Path("map.py").write_text("#!/usr/bin/env python3\nprint(input().upper())\n")
    run = streaming.run(["café"], mapper="./map.py", files=["map.py"], env={"LC_ALL": "C"})
    assert run.output == [("CAFÉ", "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"import sys\n", "no #! line.*'python3 bad.py'"),
        pytest.param(
            b"#!/usr/bin/env python3\r\n",
            "CRLF.*dos2unix",
            marks=posix("CRLF spoils a #! line only on POSIX"),
        ),
        (b"\xef\xbb\xbf#!/bin/sh\n", "byte order mark"),
        (b"#!/usr/bin/python1\n", "python1, which is not installed.*env python3"),
        (b"#!/usr/bin/env nothing-like-it\n", "nothing-like-it, which is not installed"),
    ],
)
def test_a_script_that_cannot_start_is_found_before_any_task(text, message):
    Path("bad.py").write_bytes(text)
    with pytest.raises(JobError, match=message):
        streaming.job(reducer="bad.py", files="bad.py")


def test_a_debug_print_is_data_and_the_failure_points_to_it():
    mapper = script("debug.py", "print('debug', input(), sep='\\n')")
    reducer = script("fail.py", "sys.stdin.read(); print('no count', file=sys.stderr); exit(3)")
    with pytest.raises(JobError, match=r"(?s)status 3.*no count.*'debug'.*standard error.*4 times"):
        streaming.run(["a\t1"], mapper=mapper, reducer=reducer, output="out")
    assert not Path("out").exists()


def test_there_is_no_shell():
    script("echo.py", "print(*sys.argv[1:]); sys.exit('|' in sys.argv)")
    assert streaming.run(["a"], mapper="echo.py $HOME '*  ;'").output == [("$HOME *  ;", "")]
    with pytest.raises(JobError, match="no shell"):
        streaming.run(["a"], mapper="echo.py | sort")


def test_a_failing_status_can_be_allowed():
    properties = {"stream.non.zero.exit.is.failure": False}
    mapper = script("fail.py", "sys.exit(1)")
    assert streaming.run(["a"], mapper=mapper, properties=properties).output == []


def test_a_silent_program_is_ended():
    mapper = script("hang.py", "open(f'{os.getpid()}.pid', 'w').close(); time.sleep(100)")
    with pytest.raises(JobError, match="endless loop"):
        streaming.run(["a"], mapper=mapper, properties={"mapred.task.timeout": 500})
    pids = [int(file.stem) for file in Path().glob("*.pid")]
    assert pids and not any(map(psutil.pid_exists, pids))


def test_a_program_that_only_logs_is_alive():
    code = """
mark = input().encode().decode("unicode_escape")
for _ in range(20):
    print(end=mark, file=sys.stderr, flush=True)
    time.sleep(0.1)
print("done")
"""
    marks = [r"working\n", r"\r50%"]
    properties = {"mapreduce.task.timeout": 1500}
    run = streaming.run(marks, mapper=script("log.py", code), properties=properties)
    assert run.output == [("done", "")] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "."}, "already exists"),
        ({"mapper": "missing.py"}, "missing.py was not found"),
        ({"mapper": len}, "must be a command"),
        ({"mapper": "grep 'a"}, "quote"),
        ({"files": "missing"}, "cannot be shipped"),
        ({"partitioner": "com.example.Mine"}, "com.example.Mine is not supported"),
        ({"input_format": "SequenceFileInputFormat"}, "SequenceFileInputFormat is not supported"),
        ({"properties": {"mapreduce.job.reducers": 2}}, "mean 'mapreduce.job.reduces'"),
        ({"properties": {"mapred.output.compress": True}}, "mapred.output.compress is not"),
        ({"properties": {"mapred.reduce.tasks": "two"}}, "whole number"),
        ({"properties": {"mapred.text.key.comparator.options": "-k1,1f"}}, "-k1,1f"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(MrlabError, match=message):
        streaming.run("in.txt", **options)
