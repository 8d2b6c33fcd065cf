import subprocess
import sys
from dataclasses import replace

import pytest

import mrlab
from mrlab import Job, JobError
from mrlab.faults import KillCoordinator
from mrlab.shipping.fingerprint import fingerprint
from tests.jobs import COUNTS, LINES, WORD_COUNT, record_counters, total


def interrupted(after, job=WORD_COUNT, **options):
    with pytest.raises(JobError, match="same checkpoint="):
        mrlab.run(job, LINES, faults=[KillCoordinator(after=after)], **options)


def tasks_run(run):
    return sorted(attempt.task for attempt in run.trace.attempts)


def test_without_a_checkpoint_the_job_aborts(tmp_path):
    with pytest.raises(JobError, match=r"aborted.*checkpoint="):
        mrlab.run(WORD_COUNT, LINES, faults=[KillCoordinator(after="map-1")], output=tmp_path / "o")
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize("output", [None, "out"])
@pytest.mark.parametrize(
    ("after", "left"),
    [
        ("map-1", ["map-2", "map-3", "reduce-0", "reduce-1", "reduce-2", "reduce-3"]),
        ("reduce-1", ["reduce-2", "reduce-3"]),
        ("reduce-3", []),
    ],
)
def test_a_resumed_job_repeats_nothing(tmp_path, after, left, output):
    options = {"checkpoint": tmp_path / "checkpoint", "output": output and tmp_path / output}
    interrupted(after, **options)
    assert not (tmp_path / "out" / "_SUCCESS").exists()
    run, healthy = mrlab.run(WORD_COUNT, LINES, **options), mrlab.run(WORD_COUNT, LINES)
    assert tasks_run(run) == left
    assert (run.output, record_counters(run)) == (healthy.output, record_counters(healthy))
    assert run.why("apple").inputs == healthy.why("apple").inputs
    assert (tmp_path / "out" / "_SUCCESS").exists() == bool(output)


def test_map_output_that_died_meanwhile_is_made_again(tmp_path, three_workers):
    interrupted("reduce-2", checkpoint=tmp_path)
    three_workers.restart("worker-1")
    run = mrlab.run(WORD_COUNT, LINES, checkpoint=tmp_path)
    assert (tasks_run(run), run.to_dict()) == (["map-1", "reduce-3"], COUNTS)


def test_a_checkpoint_of_another_job_is_refused(tmp_path):
    def job_with(weight):
        return Job(lambda key, line: [(word, weight) for word in line.split()], total)

    interrupted("map-1", job_with(1), checkpoint=tmp_path)
    for job, lines, reason in [
        (job_with(1), LINES[::-1], "other input"),
        (replace(job_with(1), partitions=3), LINES, "number of partitions"),
        (job_with(2), LINES, "edited"),
        (WORD_COUNT, LINES, "edited"),
    ]:
        with pytest.raises(JobError, match=reason):
            mrlab.run(job, lines, checkpoint=tmp_path)
    assert mrlab.run(job_with(1), LINES, checkpoint=tmp_path).to_dict() == COUNTS


def test_somebody_elses_folder_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(mrlab.InputError, match="not an mrlab checkpoint"):
        mrlab.run(WORD_COUNT, LINES, checkpoint=tmp_path)
    with pytest.raises(mrlab.InputError, match="already exists"):
        mrlab.run(WORD_COUNT, LINES, checkpoint=tmp_path / "c", output=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_the_fingerprint_sees_edits_to_helpers_but_not_moved_lines():
    def digest(source):
        names = {"__name__": "__main__"}
        exec(source, names)
        return fingerprint(names["Mapper"])

    source = "import re\nW = re.compile('a+')\ndef f(x): return W.findall(x)\n"
    source += "class Mapper:\n def __call__(self, k, v): return [(w, 1) for w in f(v)]\n"
    assert digest(source) == digest("\n# moved\n" + source)
    assert (
        len({digest(source), digest(source.replace("a+", "b+")), digest(source.replace("1", "2"))})
        == 3
    )


SCRIPT = """
import os, sys, psutil, mrlab
STOP = {"is", "an", "not", "the", "a", "of"}
def mapper(key, line):
    yield from ((word, 1) for word in line.split() if word not in STOP)
def reducer(word, counts):
    yield word, sum(counts)
options = {"pause_after": "reduce-1"} if sys.argv[1] == "die" else {}
run = mrlab.start(mrlab.Job(mapper, reducer), %r, checkpoint="c", output="out", **options).wait()
if options:
    psutil.Process().kill()
print(sorted(a.task for a in run.trace.attempts if "reduce" in a.task), run.to_dict()["apple"])
"""


def test_a_new_process_resumes_after_the_old_one_is_killed(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT % LINES)
    for mode in ("die", "resume"):
        done = subprocess.run(
            [sys.executable, "job.py", mode], cwd=tmp_path, capture_output=True, text=True
        )
    assert (done.stdout, done.stderr) == ("['reduce-2', 'reduce-3'] 3\n", "")
