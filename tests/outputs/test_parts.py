import datetime
import errno
import json
import os
import pickle
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrlab.errors import InputError
from mrlab.inputs import read_parts
from mrlab.inputs.convert import as_source
from mrlab.outputs.folder import PartFolder
from mrlab.outputs.lines import decode_pair, encode_pair
from tests.inputs.helpers import read, save

LATER = {"format": "mrlab-parts", "version": 99}

scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(max_size=5),
    st.text('01e.-"[{$\\ \t\r\n\x85\u2028\ufeff\ud800', max_size=4),
    st.sampled_from(["true", "null", "NaN", "$tuple"]),
    st.binary(max_size=4),
    st.dates(),
    # ISO 8601 has no place for `fold`, which equality ignores too.
    (st.datetimes() | st.times()).map(lambda moment: moment.replace(fold=0)),
    st.timedeltas(),
    st.fractions(),
    st.decimals(allow_nan=False),
)
anything = st.recursive(
    scalars,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(scalars, inner),
    max_leaves=5,
)


def finished(path, *parts):
    folder = PartFolder(path)
    folder.open()
    for index, pairs in enumerate(parts):
        pickle.loads(pickle.dumps(folder)).write(f"reduce-{index}.1", pairs)
        folder.commit(f"reduce-{index}.1", index)
    folder.finish()
    return folder


@pytest.fixture
def folder(tmp_path):
    folder = PartFolder(tmp_path / "new" / "out")
    folder.open()
    return folder


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(scalars, anything)
def test_a_pair_is_one_line_and_comes_back_with_its_types(key, value):
    line = encode_pair(key, value).encode().decode("utf-8-sig")
    assert len(line.splitlines()) == line.count("\t") == 1
    assert repr(decode_pair(line)) == repr((key, value))


@pytest.mark.parametrize(
    ("value", "field"),
    [
        (167669, "167669"),
        (0.5, "0.5"),
        ("café au lait", "café au lait"),
        ("007", "007"),
        ("1st", "1st"),
        ('say "a\\b"', 'say "a\\b"'),
        ("123", '"123"'),
        ("true", '"true"'),
        ("[sic]", '"[sic]"'),
        ("a\tb", '"a\\tb"'),
        ("", '""'),
        ({"b", "a"}, '{"$set":["a","b"]}'),
        (frozenset([(1,)]), '{"$frozenset":[{"$tuple":[1]}]}'),
        (1 + 2j, '{"$complex":"(1+2j)"}'),
        (Counter("aa"), '{"a":2}'),
        (np.int64(3), "3"),
        (np.str_("a"), "a"),
    ],
)
def test_the_format(value, field):
    assert encode_pair("the", value) == f"the\t{field}\n"
    assert decode_pair(f"the\t{field}\r\n") == ("the", value)


def test_values_that_json_would_lose():
    day = datetime.datetime(2024, 1, 31)
    written = [10**5000, np.datetime64(day, "ns"), pd.Timestamp(day), pd.NaT, np.arange(2)]
    assert decode_pair(encode_pair(0, written))[1] == [10**5000, day, day, None, [0, 1]]


def test_a_finished_folder_reads_back(tmp_path):
    parts = [[("the", 3), (("a", 1), {"x"})], [], [("", ""), (" ", " "), ("123", None)]]
    folder = finished(tmp_path / "out [1]", *parts)
    assert sorted(os.listdir(folder.path)) == ["_SUCCESS", "part-00000", "part-00001", "part-00002"]
    assert [list(folder.read(index)) for index in range(3)] == parts
    assert read(read_parts(folder.path)) == read(as_source(folder.path)) == parts[0] + parts[2]
    assert "('a', 1) in part-00000" in read_parts(folder.path).split(5)[1].where(("a", 1))


def test_nothing_shows_until_it_is_committed(folder):
    folder.write("winner", [("a", 1)])
    folder.write("loser", [("a", 2)])
    assert os.listdir(folder.path) == ["_temporary"] and not folder.part(0).is_file()
    folder.commit("winner", 0)
    folder.discard("loser")
    folder.discard("never started")
    assert folder.part(0).is_file() and list(folder.read(0)) == [("a", 1)]
    with pytest.raises(InputError, match="did not finish"):
        as_source(folder.path)


def test_a_folder_that_exists_is_refused_and_left_alone(tmp_path):
    first = finished(tmp_path / "out", [("a", 1)])
    second = PartFolder(first.path)
    with pytest.raises(InputError, match="already exists"):
        second.open()
    second.abandon()
    first.abandon()
    assert read(read_parts(first.path)) == [("a", 1)]


def test_abandoning_removes_only_what_it_made(tmp_path, folder):
    folder.write("a", [("a", 1)])
    folder.commit("a", 0)
    resumed = PartFolder(folder.path)
    resumed.open(reopen=True)
    resumed.write("b", [])
    resumed.commit("b", 1)
    resumed.abandon()
    assert os.listdir(folder.path) == ["part-00000"]
    save(tmp_path / "new" / "notes.txt", "mine")
    folder.abandon()
    assert os.listdir(tmp_path / "new") == ["notes.txt"]


def test_the_reducers_own_errors_pass_through(folder):
    mine = OSError(errno.ENOSPC, "the reducer's own")

    def pairs():
        yield "a", 1
        raise mine

    with pytest.raises(OSError) as raised:
        folder.write("a", pairs())
    assert raised.value is mine
    assert os.listdir(Path(folder.path, "_temporary")) == []


@pytest.mark.parametrize("failing", ["write", "close"])
def test_a_full_disk(folder, failing):
    with mock.patch.object(Path, "open") as opened:
        getattr(opened.return_value, failing).side_effect = OSError(errno.ENOSPC, "No space")
        with pytest.raises(InputError, match="disk is full"):
            folder.write("a", [("a", 1)])


def test_values_that_cannot_be_written(folder):
    circle = []
    circle.append(circle)
    for value, words in (map(str, "a"), "because it is a map"), (circle, "contains itself"):
        with pytest.raises(InputError, match=words):
            folder.write("a", [("a", value)])


def test_an_output_that_is_no_folder(tmp_path):
    for path in 3, "", "s3://bucket/out", save(tmp_path / "file", "") / "out":
        with pytest.raises(InputError, match="output="):
            PartFolder(path).open()


def test_hadoops_output_is_text(tmp_path):
    save(tmp_path / "_SUCCESS", "")
    save(tmp_path / "part-r-00000", 'the\t3\n"a\tb\tc\nalone\n')
    save(tmp_path / ".part-r-00000.crc", b"\xff")
    assert read(as_source(tmp_path)) == [("the", "3"), ('"a', "b\tc"), ("alone", "")]


@pytest.mark.parametrize("name", ["part-r-00000.deflate", "part-00000-3f2a-c000.csv"])
def test_parts_of_another_kind_are_not_taken_for_no_pairs(tmp_path, name):
    save(tmp_path / "_SUCCESS", "")
    save(tmp_path / name, "the,3\n")
    with pytest.raises(InputError, match=f"{name} .*read_text"):
        read_parts(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("_SUCCESS", None, "did not finish"),
        ("_SUCCESS", json.dumps(LATER), "Upgrade mrlab"),
        ("_SUCCESS", json.dumps(LATER | {"sums": [0] * 5000}), "Upgrade mrlab"),
        ("_SUCCESS", json.dumps({"format": "mrlab-parts", "parts": 2}), "is damaged"),
        ("_SUCCESS", "hello", "not in the mrlab-parts format"),
        ("part-00001", None, "part-00001 is missing"),
        ("part-00001", "b\t2\nno tab\n", "part-00001, line 2: .*no tab"),
        ("part-00001", 'b\t{"$date":"soon"}\n', "part-00001, line 1: .*not a pair"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_damaged_folder(tmp_path, name, content, words):
    path = Path(finished(tmp_path / "out", [("a", 1)], [("b", 2)]).path)
    (path / name).unlink() if content is None else save(path / name, content)
    with pytest.raises(InputError, match=words):
        read(read_parts(path))
