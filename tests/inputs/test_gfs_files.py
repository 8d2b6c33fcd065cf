import json

import pytest

from mrlab import gfs
from mrlab.errors import InputError
from mrlab.inputs.convert import as_source
from tests.inputs.helpers import read

HEADER = {"format": "mrlab-parts", "version": 1, "parts": 2}
OUTPUT = {"_SUCCESS": json.dumps(HEADER), "part-00000": "a\t1\n", "part-00001": "b\t2\n"}


def folder_of(files):
    fs = gfs.FileSystem()
    client = fs.client()
    for name, text in files.items():
        if text is not None:
            client.create(f"/out/{name}")
        if text:
            client.write(f"/out/{name}", 0, text.encode())
    return fs.file("/out")


def test_an_output_folder_gives_its_parts_and_nothing_else():
    folder = folder_of(OUTPUT | {"notes.txt": "mine\n"})
    assert read(as_source(folder)) == [("a", 1), ("b", 2)]


def test_an_empty_marker_does_not_say_how_many_parts_there_are():
    assert read(as_source(folder_of(OUTPUT | {"_SUCCESS": ""}))) == [("a", 1), ("b", 2)]


def test_a_part_file_by_itself_is_text():
    part = folder_of(OUTPUT).fs.file("/out/part-00000")
    assert read(as_source(part)) == [(("/out/part-00000", 1), "a\t1")]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"_SUCCESS": json.dumps(HEADER | {"version": 2})}, "version 2.*Upgrade mrlab"),
        ({"_SUCCESS": None}, "did not finish"),
        ({"part-00001": None}, "part-00001 is missing"),
    ],
)
def test_an_output_folder_is_checked_as_on_a_disk(change, words):
    with pytest.raises(InputError, match=words):
        as_source(folder_of(OUTPUT | change))
