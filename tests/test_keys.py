import datetime as dt
import zlib
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mrlab import JobError, keys

SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 3),
    st.integers(),
    st.floats(allow_nan=False),
    st.sampled_from([0.0, 1.0, 2.5, Decimal("2.5"), Fraction(5, 2)]),
    st.text("abé\t\n", max_size=2),
    st.binary(max_size=2),
    st.dates(),
    st.datetimes(),
)
KEYS = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=4)


@pytest.mark.parametrize(
    ("key", "encoded"),
    [
        ("café", "café".encode()),
        (-12, b"-12"),
        (2.5, b"5/2"),
        (None, b""),
        (b"\xff", b"\xff"),
        (float("-inf"), b"-inf"),
        (dt.date(2003, 10, 19), b"2003-10-19"),
        (("a", (1, None)), b"(a,(1,))"),
    ],
)
def test_the_partition_hash_never_changes(key, encoded):
    assert keys.hash_partition(key, 1009) == zlib.crc32(encoded) % 1009


def test_equal_keys_hash_alike():
    point = namedtuple("point", "x y")
    noon = dt.datetime(2020, 1, 1, 12, tzinfo=dt.UTC)
    for equals in [
        [1, 1.0, True, np.int64(1), np.float32(1), np.bool_(True), Decimal(1), Fraction(1)],
        [0, -0.0],
        [(1, 2), point(1.0, 2)],
        [noon, noon.astimezone(dt.timezone(dt.timedelta(hours=5)))],
    ]:
        assert len({keys.encode(key) for key in equals}) == 1


def test_mixed_keys_sort_in_the_documented_order():
    day = dt.date(2020, 1, 2)
    ordered = [
        None,
        -1.5,
        2,
        10,
        "10",
        "2",
        "a",
        b"a",
        dt.datetime(2020, 1, 1, 9),
        day,
        (),
        (1,),
        ("a",),
    ]
    assert sorted(ordered[1::2] + ordered[::2], key=keys.order) == ordered


@given(KEYS, KEYS)
def test_the_order_is_total_and_agrees_with_python(a, b):
    assert (keys.order(a) == keys.order(b)) == (a == b)
    less = keys.order(a) < keys.order(b)
    try:
        native = a < b
    except TypeError:
        return
    assert less == native


@pytest.mark.parametrize(
    ("key", "cure"),
    [
        ([1], "tuple"),
        ({"a": 1}, "fields"),
        ({1}, "sorted"),
        ((1, [2]), "tuple"),
        (float("nan"), "None"),
    ],
)
def test_a_bad_key_says_what_to_use(key, cure):
    with pytest.raises(JobError, match=cure):
        keys.encode(key)
