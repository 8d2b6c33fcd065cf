import importlib
import json
from pathlib import Path

import mrjob.examples
import pytest

import mrlab
from mrlab import JobError, reference
from tests.mrjob_classes.generated import case
from tests.mrjob_classes.inline import inline, own_counters, written

POEMS = Path(mrjob.examples.__file__).with_name("docs-to-classify")
SOME = sorted(POEMS.glob("t*"))[3:5]


def example(module):
    names = vars(importlib.import_module(f"mrjob.examples.{module}"))
    return next(c for n, c in names.items() if n[:2] == "MR" and c.__module__.endswith(module))


def rounded(pairs):
    return json.loads(json.dumps(pairs), parse_float=lambda text: round(float(text), 9))


@pytest.mark.parametrize("seed", range(20))
def test_a_generated_class_gives_the_same_pairs_in_the_same_order(seed, tmp_path):
    job, data, expected = case(seed, tmp_path)
    assert repr(reference.run(job, data)) == repr(expected.pairs)


@pytest.mark.parametrize("seed", range(40, 42))
def test_a_generated_class_writes_the_same_bytes_and_counters_on_workers(seed, tmp_path):
    job, data, expected = case(seed, tmp_path)
    run = mrlab.run(job, data, splits=1, output=tmp_path / "out")
    assert written(tmp_path / "out") == expected.text
    assert repr(list(run)) == repr(expected.pairs)
    assert own_counters(run) == expected.counters


@pytest.mark.parametrize(
    "module",
    [
        "mr_count_lines_by_file",
        "mr_count_lines_right",
        "mr_most_used_word",
        "mr_next_word_stats",
        "mr_wc",
        "mr_word_freq_count",
    ],
)
def test_the_bundled_examples(module, tmp_path):
    expected = inline(example(module), SOME)
    run = mrlab.run(example(module), SOME, output=tmp_path / "out")
    assert written(tmp_path / "out") == expected.text != b""
    assert run.output == expected.pairs


def test_the_text_classifier_reads_whole_files():
    cls, args = example("mr_text_classifier"), ["--max-ngram-size", "1", "--no-test-set"]
    expected = inline(cls, SOME, args).pairs
    assert len(expected) > len(SOME)
    assert rounded(mrlab.run(cls(args), SOME).output) == rounded(expected)


def test_the_example_that_counts_wrongly_gives_a_count_for_each_task():
    cls = example("mr_count_lines_wrong")
    run = mrlab.run(cls, SOME, splits=1)
    assert run.output == inline(cls, SOME, one_task=True).pairs
    assert len(run.output) == len(SOME)


def test_the_sampler_draws_lines_of_the_input():
    cls, args = example("mr_log_sampler"), ["--sample-size"]
    every = mrlab.run(cls([*args, "1000"]), SOME).output
    assert sorted(every) == sorted(inline(cls, SOME, [*args, "1000"]).pairs)
    few = mrlab.run(cls([*args, "5"]), SOME).output
    assert len(few) == 5 and set(few) <= set(every)


def test_the_example_that_raises():
    with pytest.raises(JobError, match=r"^The mapper_init raised Exception: BOOM") as caught:
        mrlab.run(example("mr_boom"), SOME[0])
    assert "skip_bad_records" not in str(caught.value)


@pytest.mark.parametrize(
    ("module", "args", "named"),
    [
        ("mr_grep", ["-e", "x"], "mapper_cmd"),
        ("mr_words_containing_u_freq_count", [], "mapper_pre_filter"),
        ("mr_nick_nack", [], "HADOOP_OUTPUT_FORMAT"),
        ("mr_nick_nack_input_format", [], "HADOOP_INPUT_FORMAT"),
        ("mr_jar_step_example", [], "JarStep"),
        ("mr_spark_wordcount", [], "SparkStep"),
    ],
)
def test_the_examples_that_need_a_shell_or_java_are_refused_by_name(module, args, named):
    with pytest.raises(JobError, match=f"uses (a )?{named}.*which mrlab does not support"):
        mrlab.run(example(module)(args), SOME)
