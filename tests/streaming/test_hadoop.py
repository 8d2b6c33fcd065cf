"""Hashes, order and splits, against figures from Hadoop's own classes and against `sort`."""

import gzip
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrlab import InputError
from mrlab.streaming.key_fields import KeyFields, hash_partition, parse_specs, text_hash
from mrlab.streaming.lines import lines_in, to_bytes, whole_lines
from mrlab.streaming.properties import Properties
from mrlab.streaming.text_input import TextInput
from tests.inputs.helpers import link
from tests.streaming.helpers import LECTURE, posix, shell


def fields(options, separator=b"\t"):
    return KeyFields(parse_specs("options", options), separator)


def splits(path, size):
    settings = Properties({"dfs.blocksize": size, "mapred.map.tasks": 1})
    return [[line for _, line in split.read()] for split in TextInput([path], settings).split()]


@pytest.mark.parametrize(
    ("key", "hashed", "partitions", "by_field"),
    [
        ("", 1, [1, 1, 1], 0),
        ("a", 128, [2, 0, 8], 1),
        ("the", 144592, [1, 0, 2], 1),
        ("apple", 121658361, [0, 1, 1], 2),
        ("orange", -121347729, [2, 3, 9], 2),
        ("é", -1017, [2, 3, 1], 2),
    ],
)
def test_hashes(key, hashed, partitions, by_field):
    assert text_hash(key) == hashed
    assert [hash_partition(key, r) for r in (3, 4, 10)] == partitions
    assert fields("-k1,1").partition(key, 4) == by_field


def test_partitioning_on_fields():
    partition = fields("-k1,2", b".").partition
    assert partition("11.12.1.2", 2**31) == 46758063
    assert [partition(f"11.{n}.4.1", 12) for n in (11, 12, 14)] == [2, 3, 5]
    assert fields("").partition("é", 1000) == 0xE9


@posix("It compares with POSIX's sort")
@pytest.mark.parametrize(
    "options", ["-k2,2nr", "-k1,1 -k3,3n", "-k2", "-k1.2,1.3r", "-r", "-n", "-r -k1,1 -k2,2n"]
)
def test_the_comparator_agrees_with_a_stable_sort(options):
    pick = random.Random(1).choice
    numbers = ["10", "9", "-3", "2.5", "2.50", "-0.1", "007", "x"]
    words = ["abc", "abcd", "Zeb", "éa", "100", "9.5"]
    keys = [f"{pick(words)},{pick(numbers)},{pick(numbers)}" for _ in range(200)]
    expected = shell(f"sort -s -t, {options}", "\n".join(keys).encode()).decode().split()
    assert sorted(keys, key=fields(options, b",").rank) == expected


def test_an_absent_field_sorts_first_or_if_reversed_last():
    assert sorted(["a\tb", "z"], key=fields("-k2,2").rank) == ["z", "a\tb"]
    assert sorted(["z", "a\tb"], key=fields("-k2,2r").rank) == ["a\tb", "z"]


def test_a_line_on_a_boundary_belongs_to_the_earlier_split():
    lines = LECTURE.splitlines()
    assert splits("in.txt", 22) == [lines[:3], lines[3:4], lines[4:6], lines[6:], []]


@given(st.lists(st.sampled_from([b"a", b"\xe9", b"\n", b"\r", b"\x0c"])), st.integers(1, 9))
def test_every_line_is_read_once_however_the_bytes_are_cut(pieces, size):
    data = b"".join(pieces)
    Path("bytes").write_bytes(data)
    assert [to_bytes(line) for s in splits("bytes", size) for line in s] == data.splitlines()
    blocks = whole_lines((data[i : i + size] for i in range(0, len(data), size)), "it")
    assert [to_bytes(line) for block in blocks for line in lines_in(block)] == data.splitlines()


def test_a_folder_of_files(home):
    (data := home / "data").mkdir()
    (data / "a").write_bytes(b"\xef\xbb\xbfone\r\n")
    (data / "b.gz").write_bytes(gzip.compress(b"two\n" * 500))
    for name in ("c", "_log", ".hidden"):
        (data / name).touch()
    assert splits("data", 8) == [["one"], ["two"] * 500, []]
    assert splits("data/{a,c}", 8) == splits("data/a,data/c*", 8) == [["one"], []]
    (data / "inner").mkdir()
    (data / "inner/d").write_text("skipped")
    (data / "inner/inner").mkdir()
    assert splits("data", 8) == [["one"], ["two"] * 500, []]
    strict = {"mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs": False}
    with pytest.raises(InputError, match="recursive"):
        TextInput(["data"], Properties(strict))
    (data / "inner/d").unlink()
    with pytest.raises(InputError, match="recursive"):  # there is nothing else to read
        splits("data/inner", 8)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a,{b,c}", "abc"),
        ("{a,b},{c,d}", "abcd"),
        ("{a,{b,c}}", "abc"),
        ("{a,no}*", "a"),
        ("{a,a*}", "a"),
        ("a,a", "aa"),
    ],
)
def test_commas_part_patterns_and_braces_are_part_of_one(pattern, expected):
    for name in "abcd":
        Path(name).write_text(name)
    assert splits(pattern, 8) == [[name] for name in expected]


@pytest.mark.parametrize("pattern", ["{no,none}", "in.txt,none"])
def test_each_pattern_must_match_a_file(pattern):
    with pytest.raises(InputError, match="matches no file"):
        splits(pattern, 8)


def test_a_pattern_that_ends_in_a_slash_matches_only_folders():
    Path("top/inner").mkdir(parents=True)
    Path("top/inner/a").write_text("inside")
    Path("top/beside").write_text("beside")
    assert [line for _, line in TextInput(["top/*/"], Properties())] == ["inside"]


def test_a_broken_link_is_named():
    Path("gone").mkdir()
    link(Path("link.txt"), "gone")
    Path("gone").rmdir()
    with pytest.raises(InputError, match=r"link\.txt cannot be read"):
        splits("*.txt", 8)


def test_a_circle_of_links_is_read_once(home):
    (home / "data/inner").mkdir(parents=True)
    Path("data/inner/a").write_text("one")
    link(home / "data/inner/back", home / "data")
    settings = Properties({"mapreduce.input.fileinputformat.input.dir.recursive": True})
    assert [line for _, line in TextInput(["data"], settings)] == ["one"]
