import pytest

from mrlab import gfs


def rates(test, limits, megabytes):
    rows = gfs.throughput(test, clients=[1, 4, 16], megabytes=megabytes, congestion=False)
    assert [round(row.network_limit, 1) for row in rows] == limits
    assert all(row.network_limit / 2 < row.mb_a_second <= row.network_limit for row in rows)
    return [row.mb_a_second for row in rows]


def test_reads_scale_until_clients_collide():
    one, four, sixteen = rates("read", [12.5, 50, 125], 64)
    assert one > four / 4 > sixteen / 16
    assert sixteen > 7 * one


def test_writes_scale_towards_a_third_of_the_servers_links():
    one, four, sixteen = rates("write", [12.5, 50, 66.7], 16)
    assert 2 * one < four < sixteen < 10 * one


def test_appends_to_one_file_do_not_scale():
    one, four, sixteen = rates("append", [12.5] * 3, 16)
    assert sixteen < 1.05 * four < 2 * one


@pytest.mark.parametrize(
    ("test", "paper"), [("read", [10, 94]), ("write", [6.3, 35]), ("append", [6.0, 4.8])]
)
def test_the_rates_are_near_the_papers(test, paper):
    rows = gfs.throughput(test, clients=[1, 16], megabytes=32)
    one, sixteen = (row.mb_a_second for row in rows)
    assert [one, sixteen] == pytest.approx(paper, rel=0.2)
    assert (sixteen < one) == (test == "append")
