import re

import pytest

from mrlab import MrlabError, gfs
from mrlab.gfs.judging.anomalies import ANOMALIES


def shows(name, faults, seed):
    return name in {anomaly.name for anomaly in gfs.play(faults, seed=seed).anomalies()}


@pytest.mark.parametrize("name", ANOMALIES)
def test_every_anomaly_can_be_found(name):
    search = gfs.explore(name)
    assert name in {anomaly.name for anomaly in search.fs.anomalies()}


def test_what_is_found_replays_and_needs_every_fault():
    search = gfs.explore("hole")
    faults = eval(repr(list(search.faults)), {"Fault": gfs.Fault})
    assert shows("hole", faults, search.seed)
    for n in range(len(faults)):
        assert not shows("hole", faults[:n] + faults[n + 1 :], search.seed)


def write_lines(client, path, records):
    for number, record in enumerate(records):
        client.append(path, b"%d:%s\n" % (number, record))


def lines(client, path):
    return [line.split(b":") for line in client.read(path).replace(b"\0", b"").splitlines()]


@pytest.mark.parametrize(
    ("reader", "complaint"),
    [
        (lambda c, p: [record for _, record in lines(c, p)], "the reader returned it [2-9]"),
        (lambda c, p: {record for _, record in lines(c, p)}, "the reader returned it 1 time"),
        (lambda c, p: 1 / 0, "the reader raised ZeroDivisionError"),
        (lambda c, p: c.read(p), "as a record, but each must be bytes"),
    ],
    ids=["keeps duplicates", "merges equal records", "raises", "returns the whole file"],
)
def test_a_wrong_reader_is_caught(reader, complaint):
    search = gfs.explore(writer=write_lines, reader=reader)
    assert re.search(complaint, search.text)
    assert len(search.faults) <= 2


def test_right_readers_pass():
    assert not gfs.explore(
        writer=write_lines, reader=lambda c, p: dict(lines(c, p)).values(), schedules=40
    )
    search = gfs.explore(reader=lambda c, p: gfs.RecordReader(c, p).read(), schedules=40)
    assert repr(search) == "Nothing found in 40 fault schedules."


def test_a_writers_bad_call_is_not_taken_for_a_fault():
    with pytest.raises(MrlabError, match="stores bytes"):
        gfs.explore(writer=lambda client, path, records: client.append(path, "text"))


def test_giving_up_on_one_of_several_appends_is_no_mistake_of_the_writers():
    def all_at_once(client, path, records):
        for append in [client.append(path, record, wait=False) for record in records]:
            append.result()

    fs = gfs.play([gfs.Fault("crash", "master")], writer=all_at_once)
    assert fs.client().read("/log") == b""


def test_a_writers_bad_call_is_raised_even_just_after_a_fault():
    def slips_when_retrying(client, path, records):
        try:
            client.append(path, records[0])
        except MrlabError:
            client.append(path, "text")

    with pytest.raises(MrlabError, match="stores bytes"):
        gfs.play([gfs.Fault("crash", "master")], writer=slips_when_retrying)
