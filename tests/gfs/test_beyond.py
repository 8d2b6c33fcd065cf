"""Before and after GFS: the register, the master's limits, and erasure codes."""

import random
from itertools import combinations

import pytest

from mrlab import MrlabError, Trace, gfs


def test_waiting_for_backups_trades_latency_and_availability_for_safety():
    none, one, both = gfs.compare_acknowledgements()
    assert none.ms_per_write < one.ms_per_write < both.ms_per_write
    assert [row.works_with_a_dead_backup for row in (none, one, both)] == [True, True, False]
    assert none.lost_if_primary_dies > one.lost_if_primary_dies == 0
    assert one.lost_if_a_backup_dies_too > both.lost_if_a_backup_dies_too == 0


def test_a_failover_loses_the_latest_writes_and_then_goes_on():
    register = gfs.Register()
    for value in range(30):
        register.write(value)
    register.crash(register.primary)
    with pytest.raises(MrlabError, match="failover"):
        register.read()
    lost = register.failover()
    assert lost == list(range(register.read() + 1, 30)) != []
    register.write("later")
    register.advance(1)
    register.crash(register.primary)
    assert (register.failover(), register.read()) == ([], "later")


def test_a_registers_trace_can_be_saved(tmp_path):
    register = gfs.Register(wait_for=1)
    register.write("paid")
    register.trace.save(tmp_path / "trace.json")
    assert Trace.load(tmp_path / "trace.json") == register.trace
    assert register.trace.events[-1].text == "server-0 acknowledges the write."


def test_any_six_of_nine_fragments_will_do_and_five_will_not():
    data = random.Random(0).randbytes(20)
    for lost in combinations(range(9), 3):
        stripe = gfs.Stripe(data)
        whole = stripe.fragments
        stripe.lose(*lost)
        assert (stripe.read(), stripe.repair(), stripe.fragments) == (data, 24, whole)
    stripe.lose(0, 1, 2, 3)
    with pytest.raises(MrlabError, match="data is lost"):
        stripe.read()


def test_copies_and_codes_measure_as_theory_says():
    assert [row[1:] for row in gfs.compare_storage(codes=[(6, 3)])] == [(3, 2, 1), (1.5, 3, 6)]


def test_small_files_fill_the_master_and_shards_multiply_it():
    one, ten = gfs.master_limits(file_size=1e6, memory=128e6, masters=[1, 10])
    assert (one.files, one.petabytes, ten.files) == (10**6, 0.001, 10**7)
    [big] = gfs.master_limits(file_size=63 * 2**26, memory=128e6, masters=1)
    assert big.files == 128e6 / (64 * 64)
