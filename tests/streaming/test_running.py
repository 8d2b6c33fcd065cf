import random
from pathlib import Path

import psutil
import pytest

import mrlab
from mrlab import JobError, MrlabError, streaming
from mrlab.faults import Fail, Kill
from tests.streaming.helpers import COUNTS, LECTURE, LIB, WORD_COUNT, folder, shell


def printed(run):
    return "".join(attempt.printed for attempt in run.trace.attempts)


def test_words_land_in_hadoops_part_files():
    run = streaming.run("in.txt", **WORD_COUNT, combiner="reduce.sh", partitions=4, output="out")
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
    options = {"mapper": "cat", "reducer": "cat", "env": {"LC_ALL": "C"}}
    streaming.run("bytes", **options, output="out", splits=3)
    assert folder("out")["part-00000"] == shell("sort bytes").replace(b"\n", b"\t\n")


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
        reducer="cat",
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
    names = "$map_input_file $mapreduce_map_input_start $mapreduce_task_ismap $my_own $A"
    run = streaming.run(
        "in.txt",
        mapper=f"sh -c 'echo {names} $(cat alias) ${{mapreduce_task_attempt_id#*_0001_}}'",
        reducer="NONE",
        files="words#alias",
        env={"A": "b"},
        properties={"my.own": 7},
    )
    assert [key for key, _ in run.output] == [
        f"file:{home}/in.txt 0 true 7 b shipped m_000000_0",
        f"file:{home}/in.txt 46 true 7 b shipped m_000001_0",
    ]


def test_a_program_never_sees_two_files():
    Path("z.txt").write_text("one\n")
    mapper = """sh -c 'echo $map_input_file $(wc -l)'"""
    run = streaming.run(mrlab.read_text("*.txt"), mapper=mapper, splits=1)
    assert run.output == [("in.txt 8", ""), ("z.txt 1", "")]


def test_reporter_lines_count_once_despite_faults(three_workers):
    Path("map.sh").write_text(
        Path("map.sh").read_text()
        + "for l in counter:G,n,2 counter:G,n status:fine; do echo reporter:$l >/dev/stderr; done"
    )
    faults = [Kill(after="map-0"), Fail("reduce-0", 1)]
    run = streaming.run("in.txt", **WORD_COUNT, faults=faults, cluster=three_workers)
    assert run.to_dict() == COUNTS
    assert run.counters["total_launched_maps"] > 2
    assert run.counters["G.n"] == 4
    assert "Status: fine" in printed(run)
    assert "Warning: 'reporter:counter:G,n'" in printed(run)


def test_a_reducer_with_no_input_has_no_output():
    assert streaming.run(["a"], reducer="sh -c 'cat; echo end'", partitions=2).output == [
        ("a", ""),
        ("end", ""),
    ]


def test_aggregate():
    lines = ["LongValueSum:a\t2", "DoubleValueSum:b\t5e6", "UniqValueCount:c\tx"] * 2
    run = streaming.run(lines, reducer="aggregate")
    assert run.to_dict() == {"a": "4", "b": "1.0E7", "c": "1"}


def test_key_value_input_and_an_earlier_run():
    first = streaming.run("in.txt", **WORD_COUNT, output="out")
    assert streaming.run(first, mapper="cat").to_dict() == COUNTS
    run = streaming.run("out", mapper="cat", input_format="KeyValueTextInputFormat")
    assert run.to_dict() == COUNTS


def test_the_reference_can_run_a_streaming_job():
    job = streaming.job(**WORD_COUNT, combiner="reduce.sh", partitions=3)
    assert dict(mrlab.reference.run(job, list(enumerate(LECTURE.splitlines())), splits=2)) == COUNTS


def test_full_pipes_and_looking_into_a_large_run():
    Path("big").write_text("".join(f"{n:050}\n" for n in range(60_000)))
    noisy = """awk '{ print $0 "\\t" ENVIRON["map_input_start"]; print $0 > "/dev/stderr" }'"""
    run = streaming.run("big", mapper=noisy, reducer="cat", output="out")
    assert shell("cut -f1 out/part-00000") == Path("big").read_bytes()
    assert len(printed(run)) < 10_000
    assert list(run.map.records(1, limit=1)) == [(f"{30_001:050}", "1530000")]
    assert list(run.why(f"{59_999:050}").values) == ["1530000"]


def test_a_program_that_stops_reading():
    Path("big").write_text("line\n" * 100_000)
    run = streaming.run("big", mapper="head -n 1", splits=1)
    assert run.output == [("line", "")]
    assert "stopped reading" in printed(run)


def test_python_under_the_c_locale():
    Path("map.py").write_text("#!/usr/bin/env python3\nprint(input().upper())\n")
    run = streaming.run(["café"], mapper="./map.py", files=["map.py"], env={"LC_ALL": "C"})
    assert run.output == [("CAFÉ", "")]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (b"import sys\n", "no #! line.*'python3 bad.py'"),
        (b"#!/usr/bin/env python3\r\n", "CRLF.*dos2unix"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "byte order mark"),
        (b"#!/usr/bin/python1\n", "python1, which is not installed.*env python3"),
        (b"#!/usr/bin/env nothing-like-it\n", "nothing-like-it, which is not installed"),
    ],
)
def test_a_script_that_cannot_start_is_found_before_any_task(script, message):
    Path("bad.py").write_bytes(script)
    with pytest.raises(JobError, match=message):
        streaming.job(reducer="bad.py", files="bad.py")


def test_a_debug_print_is_data_and_the_failure_points_to_it():
    reducer = """awk '$2 == "" { print "no count" > "/dev/stderr"; exit 3 }'"""
    with pytest.raises(JobError, match=r"(?s)status 3.*no count.*'debug'.*standard error.*4 times"):
        streaming.run(["a\t1"], mapper="sh -c 'echo debug; cat'", reducer=reducer, output="out")
    assert not Path("out").exists()


def test_there_is_no_shell():
    assert streaming.run(["a"], mapper="echo $HOME '*  ;'").output == [("$HOME *  ;", "")]
    with pytest.raises(JobError, match="no shell"):
        streaming.run(["a"], mapper="cat | sort")


def test_a_failing_status_can_be_allowed():
    properties = {"stream.non.zero.exit.is.failure": False}
    assert streaming.run(["a"], mapper="grep b", properties=properties).output == []


def test_a_silent_program_is_ended():
    mapper = "sh -c 'echo $$ >> pids; exec sleep 100'"
    with pytest.raises(JobError, match="endless loop"):
        streaming.run(["a"], mapper=mapper, properties={"mapred.task.timeout": 200})
    assert not any(psutil.pid_exists(int(pid)) for pid in Path("pids").read_text().split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output": "."}, "already exists"),
        ({"mapper": "missing.py"}, "missing.py was not found"),
        ({"mapper": len}, "must be a command"),
        ({"mapper": "grep 'a"}, "quote"),
        ({"files": "missing"}, "cannot be shipped"),
        ({"partitioner": "com.example.Mine"}, "com.example.Mine is not supported"),
        ({"input_format": "NLineInputFormat"}, "NLineInputFormat is not supported"),
        ({"properties": {"mapreduce.job.reducers": 2}}, "mean 'mapreduce.job.reduces'"),
        ({"properties": {"mapred.output.compress": True}}, "mapred.output.compress is not"),
        ({"properties": {"mapred.reduce.tasks": "two"}}, "whole number"),
        ({"properties": {"mapred.text.key.comparator.options": "-k1,1f"}}, "-k1,1f"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(MrlabError, match=message):
        streaming.run("in.txt", **options)
