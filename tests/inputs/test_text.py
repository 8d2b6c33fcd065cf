import bz2
import gzip
import io
import lzma
import os
import pickle
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrlab.errors import InputError
from mrlab.inputs import file_source, read_jsonl, read_text, scan
from mrlab.inputs.convert import as_source
from mrlab.inputs.formats import MAX_RECORD_BYTES
from tests.inputs.helpers import link, read, read_skipping, save, values

LINES = ["the café", "", "the end"]
CLEAN = "the café\n\nthe end\n"


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    files=st.lists(st.tuples(st.text("aé \n\r\x0c\u2028", max_size=30), st.booleans()), min_size=1),
    count=st.integers(1, 12),
    block=st.integers(3, 40),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    skip=st.integers(0, 2),
)
def test_any_cut_gives_the_lines_that_python_reads(
    tmp_path_factory, files, count, block, encoding, skip
):
    folder, expected, places = tmp_path_factory.mktemp("text"), [], 0
    for number, (text, packed) in enumerate(files):
        name, raw = f"{number:02}.txt{'.gz' * packed}", text.encode(encoding)
        save(folder / name, gzip.compress(raw) if packed else raw)
        lines = list(enumerate(io.StringIO(text, newline=None), 1))[skip:]
        expected += [((name, n), line.removesuffix("\n")) for n, line in lines]
        places += bool(lines) if packed else len(lines)
    source = read_text(folder, encoding=encoding, skip_lines=skip)
    with mock.patch.object(scan, "BLOCK_BYTES", block):
        splits = source.split(count)
        assert list(source) == expected
    shares = [list(split.read()) for split in splits]
    assert [pair for share in shares for pair in share] == expected
    assert len(splits) == max(1, min(count, places))
    assert [split.records for split in splits] == [len(share) for share in shares]
    assert all(shares) or not expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", CLEAN.replace("\n", "\r\n")),
        ("a.txt", CLEAN.replace("\n", "\r")),
        ("a.txt", "\ufeff" + CLEAN),
        ("a.txt", CLEAN.rstrip()),
        ("my data [1]/copy (2) [final].TXT", CLEAN),
        ("a.txt.GZ", gzip.compress(CLEAN.encode(), mtime=0)),
        ("a.bz2", bz2.compress(CLEAN.encode())),
        ("a.xz", lzma.compress(CLEAN.encode())),
    ],
    ids=["crlf", "cr", "bom", "no final newline", "brackets", "gzip", "bz2", "xz"],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert values(as_source(str(save(tmp_path / name, content)))) == LINES


def test_an_empty_file_is_one_empty_split(tmp_path):
    [split] = read_text(save(tmp_path / "a.txt", "")).split(3)
    assert (split.records, list(split.read())) == (0, [])


def test_splits_are_even_and_say_where_they_are(tmp_path):
    path = save(tmp_path / "a.txt", "word\n" * 8)
    splits = read_text(path).split()
    assert [split.label for split in splits] == [f"a.txt, lines {n}-{n + 1}" for n in (1, 3, 5, 7)]
    assert splits[1].where(("a.txt", 3)) == "a.txt, line 3"
    assert splits[1].paths() == [str(path)]


def test_a_split_carries_no_records(tmp_path):
    splits = read_text(save(tmp_path / "a.txt", "some words\n" * 200_000)).split(2)
    assert all(len(pickle.dumps(split)) < 2000 for split in splits)


def test_folders_and_patterns(tmp_path, monkeypatch):
    root = tmp_path / "week [2]"
    for name in ["b.txt", "sub/a.txt", "c.md", ".DS_Store", ".ipynb_checkpoints/b.txt", "~$b.txt"]:
        save(root / name, "x")
    monkeypatch.chdir(root)
    sources = [read_text(paths) for paths in (".", "*.txt", "**/*.txt", ["c.md", "*", "b.txt"])]
    monkeypatch.chdir(tmp_path)
    assert [[name for (name, _), _ in read(source)] for source in sources] == [
        ["b.txt", "c.md", "sub/a.txt"],
        ["b.txt"],
        ["b.txt", "sub/a.txt"],
        ["c.md", "b.txt", "sub/a.txt"],
    ]


@pytest.mark.parametrize("pattern", ["data", "data/**", "data/**/*.txt"])
def test_links_are_followed_and_each_folder_is_read_once(tmp_path, pattern):
    for name in ["data/a.txt", "data/new/b.txt", "elsewhere/c.txt", "other.txt"]:
        save(tmp_path / name, name)
    links = {"more": "elsewhere", "latest": "data/new", "up": ".", "new/back": "data", "me": "data"}
    for name, target in links.items():
        link(tmp_path / "data" / name, tmp_path / target)
    link(tmp_path / "elsewhere/round", tmp_path / "data")
    assert read(read_text(tmp_path / pattern)) == [
        (("a.txt", 1), "data/a.txt"),
        (("more/c.txt", 1), "elsewhere/c.txt"),
        (("new/b.txt", 1), "data/new/b.txt"),
    ]
    assert len(read(read_text([tmp_path / "data/new", tmp_path / "data/latest"]))) == 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: read_text("wrods.txt"), "Did you mean 'words.txt'"),
        (lambda: read_text("nowhere/words.txt"), "no folder .*nowhere"),
        (lambda: read_text("*.csv"), "No file matches"),
        (lambda: read_text("empty"), "no files in"),
        (lambda: read_text([]), "at least one path"),
        (lambda: read_text(3), "3 is not a path"),
        (lambda: read_text("book.xlsx"), "Save it as CSV"),
        (lambda: read_text("words.txt", encoding="ansi-ish"), "not an encoding"),
        (lambda: read_text("words.txt", skip_lines=-1), "skip_lines must be"),
        (lambda: read_text("words.txt").split(0), "splits must be"),
        (lambda: read(read_text("plain.gz")), "not really gzip"),
        (lambda: read(read_text("plain.bz2")), "not really bz2"),
        (lambda: read(read_text("plain.xz")), "not really lzma"),
        (lambda: read(read_text("cut.gz")), "cut short"),
    ],
)
def test_mistakes_are_explained(tmp_path, monkeypatch, call, words):
    monkeypatch.chdir(tmp_path)
    for name in "words.txt", "book.xlsx", "plain.gz", "plain.bz2", "plain.xz":
        save(tmp_path / name, CLEAN)
    save(tmp_path / "cut.gz", gzip.compress(CLEAN.encode())[:-9])
    Path("empty").mkdir()
    with pytest.raises(InputError, match=words):
        call()


def test_undecodable_bytes_name_the_line_and_the_option(tmp_path):
    path = save(tmp_path / "a.txt", "one\ncafé\nthree\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.txt, line 2 .*encoding='cp1252'"):
        read(read_text(path))
    assert values(read_text(path, encoding="cp1252")) == ["one", "café", "three"]
    good, [(key, raw, _)] = read_skipping(read_text(path))
    assert ([line for _, line in good], key, raw) == (["one", "three"], ("a.txt", 2), b"caf\xe9")


def test_utf16_is_named_when_it_is_not_given_and_checked_when_it_is(tmp_path):
    path = save(tmp_path / "a.txt", CLEAN.encode("utf-16"))
    with pytest.raises(InputError, match=r"line 1 .*encoding='utf-16'"):
        read(read_text(path))
    with pytest.raises(InputError, match=r"line 4 is not utf-16.*encoding="):
        read(read_text(save(path, CLEAN.encode("utf-16") + b"x"), encoding="utf-16"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("good_lines", [2, 50_000])
def test_damage_in_a_wide_encoding_is_placed_on_its_line(tmp_path, encoding, good_lines):
    text = "上海\n" * good_lines + "\udc00\nend\n"  # one of the bytes of 上 is that of a line feed
    path = save(tmp_path / "a.txt", text.encode(encoding, "surrogatepass"))
    with pytest.raises(InputError, match=f"a.txt, line {good_lines + 1} is not {encoding} text"):
        read(read_text(path, encoding=encoding))


def test_utf8_is_not_taken_for_utf16(tmp_path):
    with pytest.raises(InputError, match=r"line 1 is not utf-16.*encoding="):
        read(read_text(save(tmp_path / "a.txt", CLEAN), encoding="utf-16"))


def test_the_record_limit(tmp_path):
    path = save(tmp_path / "a.txt", b"short\r\n" + b"x" * MAX_RECORD_BYTES + b"\r\nend")
    assert [len(line) for _, line in read_text(path)] == [5, MAX_RECORD_BYTES, 3]
    save(path, b"short\n" + b"x" * (MAX_RECORD_BYTES + 10))
    with pytest.raises(InputError, match=r"a\.txt, line 2 is longer than 16 MB"):
        read_text(path).split()


@pytest.mark.parametrize("edited", ["one\ntwo\nthree\n", "one\n", "one\nTWO\n"])
def test_a_file_that_changed_is_refused_and_then_scanned_afresh(tmp_path, edited):
    path = save(tmp_path / "a.txt", "one\ntwo\n")
    source = read_text(path)
    [split], before = source.split(1), source.fingerprint()
    save(path, edited)
    with pytest.raises(InputError, match="has changed"):
        list(split.read())
    assert values(source) == edited.split()
    assert source.fingerprint() != before


def test_a_deleted_file_is_refused(tmp_path):
    path = save(tmp_path / "a.txt", CLEAN)
    [split] = read_text(path).split(1)
    path.unlink()
    with pytest.raises(InputError, match=r"a\.txt cannot be found"):
        split.read()


def test_a_file_at_rest_is_scanned_once(tmp_path):
    path = save(tmp_path / "a.txt", CLEAN)
    os.utime(path, (10**9, 10**9))
    source = read_text(path)
    with mock.patch.object(file_source, "scan", wraps=scan.scan) as scans:
        source.split(), source.fingerprint(), source.split(2)
    assert scans.call_count == 1


def test_a_copy_elsewhere_has_the_same_fingerprint(tmp_path):
    one, two = (read_text(save(tmp_path / folder / "a.txt", CLEAN)) for folder in "12")
    assert one.fingerprint() == two.fingerprint()


def test_json_lines(tmp_path):
    source = as_source(save(tmp_path / "a.JSONL", '\ufeff{"a": 1}\r\n \r\n{"a": [null]}\r\n\r\n'))
    assert read(source) == [(("a.JSONL", 1), {"a": 1}), (("a.JSONL", 3), {"a": [None]})]
    assert [split.records for split in source.split(9)] == [1, 1]


def test_a_line_that_is_not_json_can_be_skipped(tmp_path):
    source = read_jsonl(save(tmp_path / "a.jsonl", '{"a": 1}\n{"a": \n{"a": 3}'))
    with pytest.raises(InputError, match=r"a\.jsonl, line 2: .* is not JSON"):
        read(source)
    good, [(key, text, _)] = read_skipping(source)
    assert (len(good), key, text) == (2, ("a.jsonl", 2), '{"a": ')


def test_reading_a_local_file_loads_nothing_heavy(tmp_path):
    code = (
        "import sys; from mrlab.inputs.convert import as_source;"
        "[list(split.read()) for split in as_source(sys.argv[1]).split()];"
        "print({'pandas', 'numpy', 'fsspec', 'aiohttp', 'dask'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, save(tmp_path / "a.csv", "a,b\n1,2\n")]
    assert subprocess.check_output(command, text=True).strip() == "set()"
