import gzip
import json
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrlab.errors import InputError
from mrlab.inputs import read_jsonl, scan
from mrlab.inputs.convert import as_source
from tests.inputs.helpers import read, read_skipping, save, values

PLACES = [{"city": "São Paulo", "tags": ["a]", ","]}, {"city": "Leeds", "people": 5}]
LINES = [json.dumps(place, ensure_ascii=False) for place in PLACES]
INDENTED = json.dumps(PLACES, indent=2, ensure_ascii=False)

WORDS = st.text('aé😀"\\,]}\n', max_size=20)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)


@settings(max_examples=150)
@given(
    items=st.lists(VALUES, max_size=10),
    style=st.fixed_dictionaries(
        {"indent": st.sampled_from([None, 0, 2]), "ensure_ascii": st.booleans()}
    ),
    ending=st.sampled_from(["\n", "\r\n"]),
    count=st.integers(1, 8),
    block=st.integers(3, 80),
)
def test_any_cut_gives_the_items_that_were_written(
    tmp_path_factory, items, style, ending, count, block
):
    text = (json.dumps(items, **style) + "\n").replace("\n", ending)
    path = save(tmp_path_factory.mktemp("json") / "a.json", text)
    with mock.patch.object(scan, "BLOCK_BYTES", block):
        splits = read_jsonl(path).split(count)
    shares = [list(split.read()) for split in splits]
    expected = [(("a.json", n), item) for n, item in enumerate(items, 1)]
    assert [pair for share in shares for pair in share] == expected
    assert len(splits) == max(1, min(count, len(items)))
    assert [split.records for split in splits] == [len(share) for share in shares]


@pytest.mark.parametrize("block", [5, scan.BLOCK_BYTES])
def test_a_list_that_is_cut_short_anywhere_is_refused(tmp_path, monkeypatch, block):
    monkeypatch.setattr(scan, "BLOCK_BYTES", block)
    for size in range(1, len(INDENTED)):
        with pytest.raises(InputError, match=r"a\.json, line \d+ is not JSON"):
            read_skipping(as_source(save(tmp_path / "a.json", INDENTED[:size])))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(PLACES)),
        ("a.JSON", "\ufeff\n " + INDENTED + "\n\n"),
        ("a.json", "[\n" + ",\n".join(LINES) + "\n]"),
        ("a.json", "[" + "\n,".join(LINES) + "]"),
        ("a.json", "\n".join(LINES)),
        ("a.json", "".join(LINES)),
        ("a.json", "\n".join(json.dumps(place, indent=2) for place in PLACES)),
        ("a.json.gz", gzip.compress(INDENTED.encode(), mtime=0)),
    ],
    ids=["one line", "bom", "item a line", "comma first", "lines", "joined", "objects", "gzip"],
)
def test_json_as_people_save_it(tmp_path, name, content):
    pairs = read(as_source(save(tmp_path / name, content)))
    assert pairs == [((name, 1), PLACES[0]), ((name, 2), PLACES[1])]


@pytest.mark.parametrize(
    ("name", "content", "records"),
    [
        ("a.json", json.dumps(PLACES[0], indent=2), PLACES[:1]),
        ("a.json", " [\n]\n", []),
        ("a.json", "", []),
        ("a.json", "[1, 2]\n[3, 4]\n", [[1, 2], [3, 4]]),
        ("a.jsonl", "[1, 2]\n", [[1, 2]]),
    ],
)
def test_what_a_record_is(tmp_path, name, content, records):
    assert values(as_source(save(tmp_path / name, content))) == records


def test_the_options_of_text_hold(tmp_path):
    path = save(tmp_path / "a.json", f"// saved today\n{INDENTED}".encode("utf-16"))
    assert values(read_jsonl(path, encoding="utf-16", skip_lines=1)) == PLACES
    save(path, INDENTED.encode("cp1252"))
    assert values(read_jsonl(path, encoding="cp1252")) == PLACES
    good, [(key, _, message)] = read_skipping(read_jsonl(path))
    assert (good, key) == ([(("a.json", 2), PLACES[1])], ("a.json", 1))
    assert "item 1 is not utf-8" in message


def test_a_broken_first_line_of_json_lines_can_be_skipped(tmp_path):
    good, skipped = read_skipping(as_source(save(tmp_path / "a.json", '{"a": \n{"a": 2}\n')))
    assert (good, len(skipped)) == ([(("a.json", 2), {"a": 2})], 1)


@pytest.mark.parametrize("block", [5, scan.BLOCK_BYTES])
@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("\n[\n1,\n2\n3]", "line 5 .*Expecting ','.* at '3]'"),
        ("[\r\n1,\r\n]", "line 3 .*Expecting value"),
        ("[\n1]\n[2]", r"line 3 .*Extra data at '\[2]'"),
        ("[{'a': 1}]", "line 1 .*double quotes"),
        ("[" * 100_000, "line 1 .*recursion"),
    ],
    ids=["no comma", "last comma", "two lists", "python", "deep"],
)
def test_a_mistake_is_placed(tmp_path, monkeypatch, block, content, words):
    monkeypatch.setattr(scan, "BLOCK_BYTES", block)
    with pytest.raises(InputError, match=words):
        read(as_source(save(tmp_path / "a.json", content)))


def test_the_limit_is_for_an_item_and_not_for_the_list(tmp_path):
    items = ["x" * 2**20] * 20
    splits = as_source(save(tmp_path / "a.json", json.dumps(items))).split(2)
    assert [split.label for split in splits] == ["a.json, items 1-10", "a.json, items 11-20"]
    assert splits[1].where(("a.json", 12)) == "a.json, item 12"
    assert [item for split in splits for _, item in split.read()] == items
    with pytest.raises(InputError, match=r"line 1 starts a value longer than 16 MB.*json\.load"):
        as_source(save(tmp_path / "a.json", json.dumps({"items": items}))).split()
