import ast
import copy
import csv
import datetime
import io
import operator
import pickle
import re
import zipfile
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mrlab.errors import InputError
from mrlab.inputs import read_csv, scan
from mrlab.inputs.convert import as_source
from mrlab.inputs.formats import MAX_RECORD_BYTES
from tests.inputs.helpers import read, read_skipping, save, values

CLEAN = "city,people\nSão Paulo,12\nLeeds,5\n"
ROWS = [{"city": "São Paulo", "people": "12"}, {"city": "Leeds", "people": "5"}]


@pytest.fixture
def table(tmp_path):
    return lambda content, **options: read_csv(save(tmp_path / "t.csv", content), **options)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    rows=st.lists(st.tuples(*[st.text('aé ,;"\n', max_size=5)] * 2), max_size=20),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    count=st.integers(1, 8),
    block=st.integers(3, 80),
)
def test_any_cut_gives_the_rows_that_were_written(
    tmp_path_factory, rows, delimiter, ending, quoting, count, block
):
    text, expected = io.StringIO(), []
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerow("xy")
    for x, y in rows:
        if (x + y).strip(" "):
            expected.append((("t.csv", text.getvalue().count("\n") + 1), {"x": x, "y": y}))
        writer.writerow([x, y])
    path = save(tmp_path_factory.mktemp("csv") / "t.csv", text.getvalue().replace("\n", ending))
    with mock.patch.object(scan, "BLOCK_BYTES", block):
        splits = read_csv(path).split(count)
    shares = [list(split.read()) for split in splits]
    assert [pair for share in shares for pair in share] == expected
    assert len(splits) == max(1, min(count, len(expected)))
    assert [split.records for split in splits] == [len(share) for share in shares]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",,\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "\n,\n" + CLEAN.replace("12\n", "12\n\n , \n") + ",\n\n",
        ";\n" + CLEAN.replace(",", ";") + ";\n",
        CLEAN.replace("city,people", " City ,PEOPLE "),
        '\ufeff"city";"people"\n"São Paulo";"12"\n"";""\n"Leeds";"5"',
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    source = as_source(save(tmp_path / "My table [1].CSV", content))
    assert values(source) == ROWS
    assert [split.records for split in source.split()] == [1, 1]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("", []),
        ("a,b\n", []),
        ("a\n007\nx;y\nz\n", [{"a": "007"}, {"a": "x;y"}, {"a": "z"}]),
        ("a;b\n1,5;2,5\n", [{"a": "1,5", "b": "2,5"}]),
        ("a;b, net\n1;2\n", [{"a": "1", "b, net": "2"}]),
        ('a,b\n5" nail,x\n6" nail,y\n', [{"a": '5" nail', "b": "x"}, {"a": '6" nail', "b": "y"}]),
        (",a\n0,x\n", [{"column 1": "0", "a": "x"}]),
        ('"a\nb",c\n1,2\n', [{"a b": "1", "c": "2"}]),
        ('"a, b",c\n1, 2\n', [{"a, b": "1", "c": " 2"}]),
    ],
)
def test_unusual_tables(table, content, rows):
    assert values(table(content)) == rows


def test_a_cell_may_be_longer_than_the_csv_module_allows(table):
    assert values(table(f'a,b\n"{"x" * 600_000}",2\n')) == [{"a": "x" * 600_000, "b": "2"}]


@pytest.mark.parametrize(
    "title",
    ["Cities\n", "Cities\n\n", "Cities,\n,\n", "# one\n# two\n", '"Big" cities\n', "A; B; C\n"],
)
def test_a_title_names_the_skip_lines_that_works(table, title):
    with pytest.raises(InputError, match=r"t\.csv, line 1 .*skip_lines=\d") as refusal:
        read(table(title + CLEAN))
    advice = int(re.search(r"skip_lines=(\d+)", str(refusal.value))[1])
    pairs = read(table(title + CLEAN, skip_lines=advice))
    assert [row for _, row in pairs] == ROWS
    assert pairs[0][0] == ("t.csv", title.count("\n") + 2)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("a,b;c\n1,2;3\n", {}, "line 1 .*delimiter=',' or delimiter=';'"),
        ("a,A\n1,2\n", {}, "line 1 has 2 columns called 'a'.*columns="),
        ("a,b\n1,2\n3\n", {}, "line 3 has 1 cell"),
        ("a,b\n1,2\n3,4,5\n", {}, "line 3 has 3 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', {}, "line 3 has a quote"),
        (CLEAN.encode("cp1252"), {}, "line 2 .*encoding="),
        ("café,b\n1,2\n".encode("cp1252"), {}, "line 1 .*encoding="),
        (CLEAN.encode("utf-16"), {}, "line 1 .*encoding='utf-16'"),
        (CLEAN, {"types": {"peeple": int}}, "Did you mean 'people'"),
        (CLEAN, {"types": {"city": int}}, "line 2 has 'São Paulo' in column 'city'"),
        ("a;b\n1;2,5\n", {"types": {"b": float}}, "line 2 has '2,5' .*types="),
        (CLEAN, {"types": {"people": "int"}}, "no quotes around int"),
        (CLEAN, {"delimiter": "tab"}, "one ASCII character"),
        (CLEAN, {"delimiter": r"\s+"}, "one ASCII character"),
        (CLEAN, {"quoting": False}, "csv.QUOTE_NONE"),
        (CLEAN, {"header": False}, "name its columns with columns="),
        (CLEAN, {"columns": "city"}, "a different name for each column"),
    ],
)
def test_doubt_is_a_message_and_never_a_guess(table, content, options, words):
    with pytest.raises(InputError, match=words):
        read(table(content, **options))


def test_the_options_that_messages_name(table):
    assert values(table("a,b;c\n1,2;3\n", delimiter=";")) == [{"a,b": "1,2", "c": "3"}]
    assert values(table("São Paulo,12\nLeeds,5", columns=["City", "people"])) == ROWS
    assert values(table(CLEAN, columns=["city", "people"], skip_lines=1)) == ROWS
    assert values(table(CLEAN.encode("cp1252"), encoding="cp1252")) == ROWS
    assert values(table(CLEAN.replace(",", "\t").encode("utf-16"), encoding="utf-16")) == ROWS


@pytest.mark.parametrize("gap", ["", "\n"], ids=["whole block", "row by row"])
def test_types(table, gap):
    types = {"N": int, "ok": bool, "on": datetime.date, "x": lambda c: float(c.replace(",", "."))}
    source = table(f"n;ok;on;x;s\n 1;False;2024-01-31;1,5;007\n{gap};yes;;;\n", types=types)
    assert values(source, 1) == [
        {"n": 1, "ok": False, "on": datetime.date(2024, 1, 31), "x": 1.5, "s": "007"},
        {"n": None, "ok": True, "on": None, "x": None, "s": ""},
    ]


def test_options_are_part_of_the_fingerprint(table):
    prints = [table(CLEAN, types={"people": kind}).fingerprint() for kind in (int, int, float)]
    assert prints[0] == prints[1] != prints[2]


def test_bad_rows_can_be_skipped(table):
    content = b'a,b\n1,2\n3\n4,x\n"5"5,6\n\xe9,7\n8,9\n'
    good, skipped = read_skipping(table(content, types={"b": int}))
    assert [row["b"] for _, row in good] == [2, 9]
    assert [line for (_, line), _, _ in skipped] == [3, 4, 5, 6]


def test_an_open_quote_is_never_skipped_with_the_rows_it_swallowed(table):
    with pytest.raises(InputError, match="line 2 has a quote"):
        read_skipping(table('a,b\n"1,2\n3,4\n5,6\n'))


def test_an_open_quote_in_a_large_file_stops_at_the_limit(table):
    line = b"x" * 1022 + b",\n"
    with pytest.raises(InputError, match="line 3 starts a row longer than 16 MB"):
        table(b'a,b\n1,2\n"' + line * (MAX_RECORD_BYTES // 1024 + 1)).split()


def test_each_file_has_its_own_header(tmp_path):
    save(tmp_path / "1.csv", "city,people\nSão Paulo,12\n")
    save(tmp_path / "2.csv", "")
    save(tmp_path / "3.tsv", "People\tCity\n5\tLeeds\n")
    assert values(as_source(tmp_path), 1) == ROWS


def test_a_row_answers_to_the_headers_own_spelling(table):
    [row] = pickle.loads(pickle.dumps(values(table("Zip Code,b\n1,2\n"))))
    assert (row["Zip Code"], row.get("ZIP CODE"), "Zip Code" in row) == ("1", "1", True)
    row["Zip Code"] = row.pop("B")
    assert row == {"zip code": "2"}
    with pytest.raises(KeyError, match="Did you mean 'zip code'"):
        row["zipcode"]


def test_the_notebook_table_keeps_text_as_text_and_shows_errors(table):
    html = table("<b>,x\n<script>,1\n")._repr_html_()
    assert "&lt;script&gt;" in html and "<script>" not in html
    assert "skip_lines=1" in table("Title\n" + CLEAN)._repr_html_()


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("1,31,2.5\n1,1029,3.0\n2,10,4.0\n", {}),
        ("1,2,3\n4,5,6\n7,8,9\n", {}),
        ("196\t242\t3\t881250949\n186\t302\t3\t891717742\n", {}),
        ("1::Toy Story (1995)::Comedy\n2::Jumanji (1995)::Fantasy\n", {"delimiter": "::"}),
        ("1,1,5\n2,3,4\n", {}),
        ("5\n6\n7\n", {}),
        ("7,8\n", {}),
        ("Ada,36\nAlan,41\n", {}),
        ("1,Up\n2,Rocky 2\n3,Rocky 3\n", {}),
        ("Tea,$2\nCake,$3.50\n", {}),
        ("Ada,1815\nAlan,1912\n", {}),
        ("Ada,NA,36\nAlan,1.8,41\n", {}),
        ("Ada,,36\nAlan,1.8,41\n", {}),
        ("1914,1918\n1939,1945\n", {}),
        ("Leeds;-1,5\nYork;2,25\n", {"delimiter": ";"}),
        ("2024-01-31,rain\n2024-02-01,sun\n", {}),
        ("tt0000001,Carmencita\ntt0000002,Le clown\n", {}),
        ("ada@example.org,Ada\nalan@example.org,Alan\n", {}),
        ("EWR,JFK\nLAX,SFO\nEWR,LAX\n", {}),
    ],
)
def test_a_first_row_of_data_is_not_taken_for_the_header(table, content, options):
    with pytest.raises(InputError, match=r"line 1 looks like a row of data.*columns=") as refusal:
        read(table(content, **options))
    first = ast.literal_eval(re.search(r"If (\[.*\]) is the header", str(refusal.value))[1])
    rows = values(table(content, columns=list("abcd")[: len(first)], **options))
    assert (len(rows), list(rows[0].values())) == (content.count("\n"), first)


@pytest.mark.parametrize(
    "content",
    [
        "2019,2020,2021\n5,6.5,7\n8,9,10\n",
        "2019,2020\n5,6\n8,9\n",
        "1990,2000,2010\n1950,1980,2020\n1890,1900,2001\n",
        "country,2019,2020\nPeru,5,6\nChad,8,9\n",
        "country,2020\nPeru,6\nChad,9\n",
        "country,1/22/20,1/23/20\nPeru,0,1\nChad,2,3\n",
        "id,10,25\n1,0.5,0.7\n2,0.4,0.6\n",
        ",0,1\n0,5,6\n1,8,9\n",
        "q1,q2\n5,6\n8,9\n",
        "1,2\nyes,no\nno,yes\n",
        "word,count\nword,5\ncount,3\n",
        "from,to\nfrom,to\nLeeds,York\n",
    ],
)
def test_a_header_may_have_numbers(table, content):
    assert len(values(table(content))) == 2


def test_the_user_can_say_that_there_is_a_header(table):
    assert values(table("1,2\n3,4\n", header=True)) == [{"1": "3", "2": "4"}]
    assert values(table(CLEAN.upper(), header=True, columns=["a", "b"]))[1]["a"] == "LEEDS"
    assert len(values(table("1,2\n3,4\n", header=False, columns=["a", "b"]))) == 2


FILMS = [
    ["id", "title", "year"],
    ["1", '"Weird', "1990"],
    ["2", "Up", "2009"],
    ["3", '12"', "1985"],
]


@pytest.mark.parametrize("delimiter", ["\t", ",", ";", "|", "::"])
@pytest.mark.parametrize(
    "rows",
    [
        FILMS,
        [row[:2] for row in FILMS],
        [row[1:] for row in FILMS],
        [FILMS[0], FILMS[1], FILMS[3]],
        [["who", "title"], ["Al", '"Weird'], ["Bo", "Up"], ["Cy", 'Disc 12"']],
        [FILMS[0], ["1", '"', "1990"], ["2", "Up", "2009"], ["3", '"', "1985"]],
        [FILMS[0], FILMS[1], FILMS[2], ["3", "Disc", '12"']],
        [FILMS[0], FILMS[1], FILMS[2]],
    ],
    ids=["middle", "last", "first", "two rows", "all text", "ditto", "other column", "open"],
)
def test_stray_quotes_never_join_rows(table, rows, delimiter):
    content = "".join(delimiter.join(row) + "\n" for row in rows)
    with pytest.raises(InputError, match=r"line 2 .*quoting=csv\.QUOTE_NONE"):
        read_skipping(table(content, delimiter=delimiter))
    source = table(content, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    assert [list(row.values()) for row in values(source, 3)] == rows[1:]


def test_a_quote_at_the_start_of_a_title_has_a_cure(table):
    content = 'id\ttitle\n1\t"Go" Home\n'
    with pytest.raises(InputError, match=r"quoting=csv\.QUOTE_NONE"):
        read(table(content))
    assert values(table(content, quoting=csv.QUOTE_NONE)) == [{"id": "1", "title": '"Go" Home'}]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('name,address\nAda,"12 High St\nLeeds, UK"\n', {}),
        ('id,note\n1,"one\ntwo,three"\n', {}),
        ('id\tnote\n1\t"one\ntwo"\n', {}),
        ('note\n"one\ntwo"\n', {}),
        ('id,note\n1,"x\n2,y"\n', {"quoting": csv.QUOTE_MINIMAL}),
    ],
)
def test_a_cell_may_really_have_several_lines(table, content, options):
    [row] = values(table(content, **options))
    assert [*row.values()][-1] == content.split('"')[1]


def test_a_delimiter_of_several_marks(table):
    content = 'id::title\n1::Alien: 3\n::\n2::"a::b\nc"\n'
    rows = [{"id": "1", "title": "Alien: 3"}, {"id": "2", "title": "a::b\nc"}]
    assert values(table(content, delimiter="::")) == rows
    assert values(table('a||b\n"x||y"||2\n', delimiter="||")) == [{"a": "x||y", "b": "2"}]


@settings(max_examples=150)
@given(
    titles=st.lists(st.from_regex(r'"?[aé][aé 2]{0,3}"?', fullmatch=True), min_size=1, max_size=12),
    delimiter=st.sampled_from(["\t", ",", "::"]),
    count=st.integers(1, 8),
    block=st.integers(3, 80),
)
def test_a_table_with_no_quoting_is_read_whole_or_refused(
    tmp_path_factory, titles, delimiter, count, block
):
    rows = [["id", "title", "year"], *([str(n), title, "1999"] for n, title in enumerate(titles))]
    path = save(tmp_path_factory.mktemp("csv") / "t.csv", "\n".join(map(delimiter.join, rows)))
    with mock.patch.object(scan, "BLOCK_BYTES", block):
        plain = values(read_csv(path, delimiter=delimiter, quoting=csv.QUOTE_NONE), count)
        assert [list(row.values()) for row in plain] == rows[1:]
        try:
            usual = values(read_csv(path, delimiter=delimiter), count)
        except InputError as error:
            assert "QUOTE_NONE" in str(error)
        else:
            assert [row["id"] for row in usual] == [row["id"] for row in plain]


@pytest.mark.parametrize(
    "change",
    [
        lambda row, city: row.update({city: "York"}) or row,
        lambda row, city: row.update([(city, "York"), ("New", 1)]) or row,
        lambda row, city: row.update(**{city: "York"}) or row,
        lambda row, city: (row.setdefault(city, "York"), row.setdefault("New"), row),
        lambda row, city: row | {city: "York"},
        lambda row, city: {city: "York", "New": 1} | row,
        lambda row, city: operator.ior(row, [(city, "York")]),
        lambda row, city: (row | {"New": 1})[city],
        lambda row, city: (row.copy().pop(city), copy.deepcopy(row)[city], row),
        lambda row, city: operator.delitem(row, city) or row,
    ],
)
def test_a_row_does_what_a_dict_does_whatever_the_spelling(table, change):
    row = values(table(CLEAN))[0]
    assert change(row.copy(), "City") == change(dict(row), "city")


@pytest.mark.parametrize("cells", [["Paris, Texas", "Leeds, UK"], ["a;b", "c;d"], ["x|y", "z"]])
def test_a_tsv_file_of_one_column_is_not_cut_at_other_marks(tmp_path, cells):
    path = save(tmp_path / "t.tsv", "\n".join(["place", *cells]))
    assert values(read_csv(path)) == [{"place": cell} for cell in cells]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark_is_told_an_encoding_that_works(table, encoding):
    with pytest.raises(InputError, match=f"encoding='{encoding}'"):
        values(table(CLEAN.encode(encoding)))
    assert values(table(CLEAN.encode(encoding), encoding=encoding)) == ROWS


def test_a_workbook_that_was_only_renamed_is_told_to_be_saved_as_csv(table):
    workbook = io.BytesIO()
    with zipfile.ZipFile(workbook, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), "<workbook/>")
    with pytest.raises(InputError, match=r"t\.csv is an Excel.*Save it as CSV"):
        values(table(workbook.getvalue()))
