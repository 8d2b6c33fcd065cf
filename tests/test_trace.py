import json

import pytest

import mrlab
from mrlab import InputError, Trace
from tests.jobs import LINES, WORD_COUNT


@pytest.fixture
def saved(tmp_path):
    run = mrlab.run(WORD_COUNT, LINES, faults=[mrlab.faults.Fail("map-1")])
    run.trace.save(tmp_path / "trace.json")
    return run.trace, tmp_path / "trace.json"


def test_a_trace_comes_back_whole(saved):
    trace, path = saved
    assert Trace.load(path) == trace
    assert json.loads(path.read_text())["version"] == 1


def test_a_later_version_asks_for_an_upgrade(saved):
    _, path = saved
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    with pytest.raises(InputError, match="Upgrade mrlab"):
        Trace.load(path)


@pytest.mark.parametrize(
    "content", [b"", b'{"format": "mrlab-trace", "version": 1', b"[]", b"\xff\x00"]
)
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "t.json").write_bytes(content)
    with pytest.raises(InputError, match=r"t\.json is not"):
        Trace.load(tmp_path / "t.json")


@pytest.mark.parametrize("version", [None, "1", True, 0])
def test_a_version_that_no_mrlab_writes_does_not_ask_for_an_upgrade(tmp_path, version):
    Trace("job").save(path := tmp_path / "t.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": version}))
    with pytest.raises(InputError, match=r"t\.json is damaged"):
        Trace.load(path)
