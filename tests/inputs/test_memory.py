import gzip
import io
import itertools
import os
import subprocess
import sys
import threading

import pandas as pd
import pytest

from mrlab.errors import InputError
from mrlab.inputs import convert, named, source
from mrlab.inputs.convert import as_source
from tests.inputs.helpers import read, read_skipping, save, values

NUMBERED = [(1, "a"), (2, "b")]


class EarlierRun:
    def as_source(self):
        return as_source(NUMBERED)


@pytest.mark.parametrize(
    ("data", "pairs"),
    [
        (["a", "b"], NUMBERED),
        (("a", "b"), NUMBERED),
        ({"b", "a"}, NUMBERED),
        ((line for line in "ab"), NUMBERED),
        (io.StringIO("a\r\nb\n"), NUMBERED),
        (NUMBERED, NUMBERED),
        ([[1, "a"], [2, "b"]], NUMBERED),
        (dict(NUMBERED), NUMBERED),
        (dict(NUMBERED).items(), NUMBERED),
        (EarlierRun(), NUMBERED),
        (pd.Series(["a", "b"]), NUMBERED),
        (pd.Series({"x": 5}), [("x", 5)]),
        (pd.DataFrame({"N": [7], "x": [0.5]}, index=[9]), [(1, {"N": 7, "x": 0.5})]),
        (pd.DataFrame({"k": ["a"], "n": [7]}).set_index("k"), [(1, {"k": "a", "n": 7})]),
        (range(5, 7), [(1, 5), (2, 6)]),
        ([(1, 2, 3)], [(1, (1, 2, 3))]),
        ([["x"], ["x", "y"]], [(1, ["x"]), (2, ["x", "y"])]),
        ([], []),
    ],
)
def test_every_kind_of_data(data, pairs):
    assert read(as_source(data)) == pairs


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("the quick brown fox", r"\[text\]"),
        ("Is it this and/or that?", r"\[text\]"),
        ("one\ntwo.txt", r"\[text\]"),
        ("hello", r"\[text\]"),
        ("", r"\[text\]"),
        ("a long text " * 1000, r"\[text\]"),
        ("my notes.txt", "no file or folder 'my notes.txt'"),
        ([("a", 1), "b"], "Item 1 .* pair.* item 2 is not"),
        ([("a", 1), ("b", 2, 3)], "item 2 is not"),
        ([as_source(["a"]), as_source(["b"])], r"named\("),
        (None, "cannot be a job's data"),
        (b"bytes", "cannot be a job's data"),
        (os.getcwd, r"write getcwd\(\)"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns called 'a'"),
        ({"a": 1, "b": threading.Lock(), "c": 3}, r"record \('b', .*cannot be sent"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_mistakes_are_explained(data, words):
    with pytest.raises(InputError, match=words):
        as_source(data).split(1)


DAY = pd.Timestamp("2024-01-31")


@pytest.mark.parametrize(
    ("columns", "index", "row"),
    [
        (["n"], ["Leeds"], {"index": "Leeds", "n": 7}),
        (["n"], [DAY], {"index": DAY, "n": 7}),
        (["n"], [0.5], {"index": 0.5, "n": 7}),
        (["n"], pd.CategoricalIndex(["a"]), {"index": "a", "n": 7}),
        (["n"], [["Leeds"], [2024]], {"level_0": "Leeds", "level_1": 2024, "n": 7}),
        (["n"], pd.Index([("a", DAY)], name=("k", None)), {"k": "a", "level_1": DAY, "n": 7}),
        (["n"], pd.Index([("a", "b")], name=("k", "k")), {"k": "a", "level_1": "b", "n": 7}),
        (["index"], ["Leeds"], {"level_0": "Leeds", "index": 7}),
        (["n"], pd.Index(["Leeds"], name="n"), {"index": "Leeds", "n": 7}),
        (["n"], pd.Index([7], name="n"), {"n": 7}),
        ([["n"], ["sum"]], ["Leeds"], {("index", ""): "Leeds", ("n", "sum"): 7}),
    ],
)
def test_an_index_that_holds_data_is_kept(columns, index, row):
    frame = pd.DataFrame([[7]], columns=columns, index=index)
    assert read(as_source(frame)) == [(1, row)]
    series = frame.iloc[:, 0]
    assert read(as_source(series)) == list(series.items())


def test_an_endless_generator_is_refused(monkeypatch):
    monkeypatch.setattr(convert, "MAX_GENERATED_RECORDS", 1000)
    with pytest.raises(InputError, match="more than 1,000 records"):
        as_source(itertools.count())


def test_a_list_of_paths_is_files_and_a_list_of_text_is_lines(tmp_path):
    paths = [save(tmp_path / "b.txt", "bee"), save(tmp_path / "a.txt", "ay")]
    assert values(as_source(paths)) == ["bee", "ay"]
    assert values(as_source([str(paths[0])])) == [str(paths[0])]
    save(tmp_path / "c.csv", "x\n1\n")
    with pytest.raises(InputError, match=r"mixes kinds of file: a\.txt and c\.csv"):
        as_source(tmp_path)


def test_boundaries():
    splits = as_source(list("abcdefghij")).split()
    assert [s.label for s in splits] == ["lines 1-2", "lines 3-5", "lines 6-7", "lines 8-10"]
    assert len(as_source(["a", "b"]).split(5)) == 2
    assert splits[0].where(2) == "line 2 of the input"


def test_large_data_gets_more_splits(monkeypatch):
    monkeypatch.setattr(source, "SPLIT_BYTES", 1000)
    assert len(as_source([f"{n:0100}" for n in range(100)]).split()) == 11


def test_a_split_is_a_snapshot():
    data = {"a": [1]}
    [split] = as_source(data).split()
    next(split.read())[1].append("from a mapper")
    assert data == {"a": [1]}
    data["a"].append("from the user")
    assert list(split.read()) == [("a", [1])]


def test_fingerprints_follow_the_records_and_not_the_process():
    code = (
        "from mrlab.inputs.convert import as_source\n"
        "class Node:\n"
        "    def __init__(self): self.links = set('abcdef')\n"
        "print(as_source([Node(), set('abcdef')]).fingerprint(),"
        "      as_source({frozenset('ab'), frozenset('cd'), 'e'}).fingerprint())"
    )
    prints = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    }
    assert len(prints) == 1
    assert len({as_source({"a": v}).fingerprint() for v in (1, "1", 1.0, [1], (1,))}) == 5


def test_to_frame():
    assert as_source(["a"]).to_frame().to_dict("list") == {"key": [1], "value": ["a"]}
    assert as_source({"k": {"n": 1}}).to_frame().to_dict("index") == {"k": {"n": 1}}
    assert as_source([]).to_frame().empty


def test_named_inputs_share_the_splits_by_size(tmp_path):
    path = save(tmp_path / "big.txt", "a line of some length\n" * 90)
    both = named(big=path, small={"k": 1}, none=[])
    splits = both.split(6)
    assert [split.name for split in splits] == ["big"] * 4 + ["small", "none"]
    assert [split.name for split in both.split(1)] == ["big", "small", "none"]
    assert read(both) == list(both)
    assert read(both)[-2:] == [
        (("big", ("big.txt", 90)), "a line of some length"),
        (("small", "k"), 1),
    ]
    assert splits[0].where(("big", ("big.txt", 2))) == "big.txt, line 2 (big)"
    assert splits[0].portable().paths() == splits[0].inner.paths() == [str(path)]
    assert "small" in both._repr_html_()


def test_named_makes_up_for_a_file_that_cannot_be_cut(tmp_path):
    packed = save(tmp_path / "a.gz", gzip.compress(b"line\n" * 1000))
    assert [split.name for split in named(a=packed, b=list("wxyz")).split(4)] == list("abbb")


def test_named_says_which_input_is_wrong(tmp_path):
    with pytest.raises(InputError, match=r"In named\(right=\.\.\.\)"):
        named(left=["a"], right=3)
    _, [(key, _, _)] = read_skipping(named(log=save(tmp_path / "a.jsonl", "oops")))
    assert key == ("log", ("a.jsonl", 1))
